/* Turns what the load counted and what the CPUs spent into a run's figures and its verdict. */
#pragma once

#include "collector/host/meter.h"
#include "harness/run/load.h"

/* What was used while the load ran. */
struct spending {
    struct host_usage server; /* on its CPUs */
    double process_ns;        /* by the server's processes; NAN if some of it is unknown */
    double background_ns;     /* the part of both that came between windows */
    double load_ns;
};

/* The CPU time of the server's processes since `*before_ns`, which it moves on. */
double process_time_since(struct subject *subject, uint64_t *before_ns);
/* Whether the server is all that runs on its CPUs, as far as can be told beforehand. */
bool server_owns_cpus(const struct stage *stage);
/* Sets the stage's outcome. The run's `by_process` and `windows` have been set. */
void figures_set(struct load *load, const struct spending *spent);

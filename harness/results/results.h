/* What an experiment has measured so far. Everything that is shown follows from this. */
#pragma once

#include "model/base/memory.h"
#include "model/host_facts.h"

#include <jansson.h>

enum figure {
    FIGURE_RATE,
    FIGURE_CPU,  /* whichever of the next two the run counts */
    FIGURE_CPUS, /* all that ran on the server's CPUs */
    FIGURE_PROCESS_CPU,
    FIGURE_P50,
    FIGURE_P90,
    FIGURE_P99,
    FIGURE_P99_99,
    FIGURE_MAX,
    FIGURE_INTERRUPTS,
    FIGURE_SOFTIRQS,
    FIGURE_SWITCHES,
    FIGURE_SERVER_BUSY,
    FIGURE_LOAD_BUSY,
    FIGURE_BACKGROUND, /* the percentage of the CPU time that came between windows */
    FIGURE_STEAL,
    FIGURE_REQUESTS,
    FIGURE_ERRORS,
    FIGURE_NON_2XX,
    FIGURES
};

/* As results.json spells them. */
extern const char *const figure_keys[FIGURES];

struct run {
    long round;   /* from 1; runs of one round are paired. With windows, it is a start. */
    long sitting; /* from 1, and one more for each --resume */
    char boot[40];
    double figures[FIGURES]; /* NAN where not known */
    long windows;            /* 0 for one long run */
    double window_ms;
    bool by_process;    /* CPU time is that of the server's processes, not of its CPUs */
    char problem[1024]; /* why it is disqualified; "" if it counts */
};

struct run_list {
    ARRAY(struct run) runs;
};

struct sentences {
    ARRAY(char *) list;
};

/* A step's row. Strings that may be absent are NULL. */
struct step_result {
    char *name;
    char *stem;               /* of its files' names */
    json_t *settings;         /* in force, as an object of strings */
    struct sentences changes; /* its own settings that act */
    struct sentences omitted; /* its knobs that cannot act, each with the reason */
    bool skipped;
    char *failure; /* of its last run, which ended the experiment */
    struct run_list measured;
    struct run_list superseded; /* measured before its settings changed */
    /* With windows: made beside steps that a --resume added, and used only to compare with them. */
    struct run_list references;

    bool has_graph;
    bool has_other_interrupt; /* once that was read: see packets_arrive_by_other_interrupt */
    char *graph_problem;
    char *trust;
    double *shares;               /* for each symbol, once the graph was read */
    struct sentences near_names;  /* likewise: what may be meant by one that it lacks, or "" */
    double interrupts_share;      /* likewise: of @interrupts */
    struct cpu_timeline timeline; /* likewise; empty for an old graph */
    char *diff_against;           /* the name of the step with which its diff was drawn */
};

struct results {
    char *title;
    json_t *conditions; /* an object: the plan's timing, the CPUs and the host */
    long sitting;
    bool complete;
    struct sentences symbols;
    struct sentences warnings; /* of incidents; warnings_of adds those that the figures show */
    ARRAY(struct step_result) steps;
};

struct results *results_new(void) NEVER_NULL;
void results_free(struct results *results);
struct step_result *results_find(const struct results *results, const char *name);
/* The nearest one before it that ran, or NULL. */
const struct step_result *results_before(const struct results *results,
                                         const struct step_result *result);
/* The first one that ran, if that comes before it; otherwise NULL. */
const struct step_result *results_first(const struct results *results,
                                        const struct step_result *result);

void step_result_release(struct step_result *result);
/* Whether it has a run that counts. */
bool step_result_ran(const struct step_result *result);
/* Whether it has a run that counts, or one that was set aside. */
bool step_result_has_data(const struct step_result *result);
/* The run of that round that counts, or NULL. */
const struct run *step_result_run(const struct step_result *result, long round);
/* Why it has not run; NULL if it has. Free it. */
char *step_result_reason(const struct step_result *result);
/* Relative to the results' directory. Free them. */
char *step_result_graph_path(const struct step_result *result) NEVER_NULL;
char *step_result_directory(const struct step_result *result) NEVER_NULL;
char *step_result_diff_path(const struct step_result *result) NEVER_NULL;

void sentences_add(struct sentences *sentences, const char *format, ...) PRINTF_LIKE(2);
/* Takes over the sentence. */
void sentences_add_once(struct sentences *sentences, char *sentence);
/* Free the result. */
char *sentences_join(const struct sentences *sentences, const char *separator) NEVER_NULL;
void sentences_release(struct sentences *sentences);
/* Frees the string at `place`, and puts a copy of `string`, or NULL, there. */
void string_replace(char **place, const char *string);

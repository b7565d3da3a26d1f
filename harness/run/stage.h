/* One step brought to life: its namespaces, its knobs, its setup and its running server. A
 * supervisor may hold several. It closes them in the reverse of the order in which it opened them.
 */
#pragma once

#include "harness/run/order.h"
#include "harness/run/subject.h"

struct stage {
    const struct run_order *order;
    const struct participant *participant;
    struct run_outcome *outcome;
    struct shell shell;
    struct network network;
    struct recipe recipe;
    struct subject subject;
    int first_status; /* with which the server answered the recipe's request; 0 if unknown */
    bool owes_teardown;
};

/* The caller has set the first three members. `previous` is the stage opened before, or NULL.
 * Leaves the supervisor in the server's namespaces. Close the stage even after a failure. */
bool stage_open(struct stage *stage, struct stage *previous, struct supervisor *supervisor,
                struct error *err);
/* Call once the server has answered a request, by when it has its workers. */
bool stage_find_server(struct stage *stage, struct error *err);
/* Stops the server, runs the teardown, restores the host and saves the log. Fails only if it cannot
 * do one of the last two. */
bool stage_close(struct stage *stage, struct error *err);

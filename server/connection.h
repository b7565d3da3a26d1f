/* A client's socket: moves bytes between it and its exchange, and keeps its deadline. */
#pragma once

#include "server/exchange.h"
#include "server/options.h"

#include <sys/queue.h>

/* What a connection waits for. */
enum phase {
    PHASE_IDLE,      /* the first byte of a request */
    PHASE_READING,   /* the rest of a request */
    PHASE_WRITING,   /* room in the socket; nothing is read meanwhile */
    PHASE_LINGERING, /* the client's close, since closing first could destroy the last answer */
    PHASE_DONE,      /* nothing: free it */
};

/* What a worker's connections share. The worker keeps the times current. */
struct surroundings {
    const struct options *options;
    int64_t now_milliseconds;
    struct date date;
    struct exchange *spare; /* lent to one connection after another; the worker frees it */
};

struct connection {
    LIST_ENTRY(connection) link;
    int socket;
    enum phase phase;
    int64_t deadline_milliseconds;
    size_t sent;               /* how much of the output */
    struct exchange *exchange; /* NULL in PHASE_IDLE */
};

/* Takes over a non-blocking socket. Without memory, closes it and returns NULL. */
struct connection *connection_new(int socket, const struct surroundings *surroundings);
void connection_free(struct connection *connection);

/* Call when the socket is ready: for writing in PHASE_WRITING, otherwise for reading.
 * Returns true if it may have left input in the socket. */
bool connection_advance(struct connection *connection, struct surroundings *surroundings);
/* Call when the deadline has passed. */
void connection_time_out(struct connection *connection, const struct surroundings *surroundings);

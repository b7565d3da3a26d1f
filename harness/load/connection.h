/* One keep-alive HTTP/1.1 connection of the load, with one request open at a time. It connects when
 * it is needed, and again whenever the server has closed it. */
#pragma once

#include "harness/load/target.h"

#include <http_parser.h>

enum {
    RECEIVE_SIZE = 64 * 1024
};

/* What the connections of one thread share. */
struct connection_context {
    const struct load_target *target;
    int epoll; /* an event's pointer is its connection */
    char buffer[RECEIVE_SIZE];
};

enum exchange {
    EXCHANGE_PENDING,  /* also of a connection that has no request open */
    EXCHANGE_ANSWERED, /* `status` is the answer's */
    EXCHANGE_FAILED,   /* `failure` says why */
};

struct connection {
    int socket; /* -1 while closed */
    bool busy;
    uint64_t due_ns; /* of the open request; the caller's to set */
    unsigned status;
    const char *failure; /* a string that is never freed */

    size_t sent;
    bool reused; /* the socket has carried an answer */
    bool heard;  /* part of this answer has come */
    bool complete;
    bool keep_alive;
    http_parser parser;
};

enum exchange connection_send(struct connection *connection, struct connection_context *context);
/* Acts on epoll's events. */
enum exchange connection_advance(struct connection *connection, struct connection_context *context,
                                 uint32_t events);
/* Gives up the open request, if there is one. */
void connection_close(struct connection *connection);

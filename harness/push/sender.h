/* A process of its own that queues requests and posts them, so that a store that is slow or down
 * never holds up sampling. */
#pragma once

#include "model/base/error.h"

#include <jansson.h>
#include <sys/types.h>

struct sender {
    pid_t pid; /* 0 if there is none */
    int socket;
};

/* How the sender's process speaks to the user. */
struct sender_voice {
    void (*say)(const char *format, ...) PRINTF_LIKE(1);
    void (*warn)(const struct error *err);
};

/* Call before the recorder starts, so that the process holds none of its memory. */
bool sender_start(struct sender *sender, const char *url, struct sender_voice voice,
                  struct error *err);
/* Does not wait for the store. A child process may call it too. Releases the body. */
bool sender_add(const struct sender *sender, json_t *body, struct error *err);
/* Gives the queue a few more seconds, and says what was delivered. Fails if there were requests and
 * none was. */
bool sender_finish(struct sender *sender);

/* Reads the state of one of the host's network devices. A failure's cause says why that state could
 * not be put back after a change. */
#pragma once

#include "collector/host/queue_interrupts.h"

struct moderation {
    bool adaptive;
    unsigned microseconds;
};

/* Fails, with a remedy, if there is no such device. */
bool device_check(const char *device, struct error *err);
bool device_read_gro(const char *device, bool *on, struct error *err);
/* Of receiving. Fails if its queues differ. */
bool device_read_moderation(const char *device, struct moderation *moderation, struct error *err);
/* Whether deleting a new root qdisc would bring back the qdiscs that it has now. */
bool device_has_default_qdisc(const char *device, struct error *err);
/* Release them even after a failure. */
bool device_read_interrupts(const char *device, struct queue_interrupts *queues, struct error *err);

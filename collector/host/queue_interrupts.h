/* The interrupts of network devices' queues, as /proc/interrupts names them. */
#pragma once

#include "collector/host/files.h"

struct interrupt_list {
    ARRAY(long) numbers;
};

struct queue_interrupts {
    struct interrupt_list receive; /* some of which also serve a transmit queue */
    struct interrupt_list transmit;
};

/* Of every device, in the order of their numbers. Fails if the table cannot be read. */
bool queue_interrupts_read(struct queue_interrupts *queues, struct host_files *files);
void queue_interrupts_release(struct queue_interrupts *queues);

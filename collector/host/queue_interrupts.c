#include "collector/host/queue_interrupts.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* The names that drivers give a receive queue's interrupt, besides the device's own name. */
static const char *const queue_names[] = {
    "*-txrx-*",      "*-tx-rx-*",    "*-rxtx-*",
    "*-rx-[0-9]*",   "*-q[0-9]*-rx", "virtio*-input.[0-9]*",
    "mlx*comp*",     "mlx4-*",       "*-fp-[0-9]*",
    "gve-ntfy-blk*", "mana_q*",      "eth[0-9]*",
};

static const char *const transmit_names[] = {"*-tx", "*-tx-[0-9]*", "virtio*-output.[0-9]*"};

/* A device's interrupts that carry no packets. */
static const char *const other_names[] = {"*mgmnt*", "*:misc", "*async*"};

static bool matches_any(const char *const *patterns, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_receive_queue(const char *name, const struct host_names *devices)
{
    if (matches_any(other_names, COUNT_OF(other_names), name)) {
        return false;
    }
    for (size_t i = 0; i < devices->names.count; i++) {
        size_t length = strlen(devices->names.items[i]);
        if (strncmp(name, devices->names.items[i], length) == 0 &&
            !isalnum((unsigned char)name[length])) {
            return true;
        }
    }
    return matches_any(queue_names, COUNT_OF(queue_names), name);
}

bool queue_interrupts_read(struct queue_interrupts *queues, struct host_files *files)
{
    struct host_names devices = host_list(files, "sys/class/net");
    char *text = host_read(files, "proc/interrupts");
    bool is_table = text && strstr(text, "CPU");
    for (char *line; is_table && (line = host_next_line(&text));) {
        char *end = NULL;
        long number = strtol(line, &end, 10);
        const char *name = line + strlen(line);
        while (name > line && !isblank((unsigned char)name[-1])) {
            name--;
        }
        if (end == line || *end != ':') {
            continue;
        }
        if (matches_any(transmit_names, COUNT_OF(transmit_names), name)) {
            ARRAY_PUSH(queues->transmit.numbers, number);
        } else if (is_receive_queue(name, &devices)) {
            ARRAY_PUSH(queues->receive.numbers, number);
        }
    }
    host_names_release(&devices);
    return is_table;
}

void queue_interrupts_release(struct queue_interrupts *queues)
{
    free(queues->receive.numbers.items);
    free(queues->transmit.numbers.items);
}

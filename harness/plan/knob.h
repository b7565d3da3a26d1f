/* The tuning steps, as a table: a row for each thing that a knob can be set to. */
#pragma once

#include "model/base/text.h"

/* As a knob's value: the user has made the change by hand. */
#define KNOB_DONE "done"
/* As a row's values: any whole number above zero, or any plain word. */
#define ANY_NUMBER "NUMBER"
#define ANY_NAME "NAME"

#define SERVER_DEVICE "server0"
#define LOAD_DEVICE "load0"

/* While a server polls, the device's napi_defer_hard_irqs and gro_flush_timeout. */
#define DEFERRED_INTERRUPTS "2"
#define DEFERRAL_NS "200000"

/* What a row needs in order to act. */
enum knob_need {
    NEEDS_OWN_SERVER = 1,
    NEEDS_CHILD = 2,       /* a server that the run itself executes */
    NEEDS_VETH = 4,        /* it would change the host under `network = host` */
    NEEDS_TWO_CPUS = 8,    /* for the server */
    NEEDS_BUSY_POLL = 16,  /* a kernel and a device with which epoll can busy-poll */
    NEEDS_NO_POLLING = 32, /* busy polling on a veth is off */
    NEEDS_COMPILER = 64,
};

/* What a run does for a row by itself, because no command can. */
enum knob_action {
    ACTION_NONE,
    ACTION_FILTER_CALLS,  /* starts the server under a seccomp filter of the value's kind */
    ACTION_PACKET_SOCKET, /* listens to the server's device, as a DHCP client does */
    ACTION_BUSY_POLL,     /* sets the value on another server's epoll descriptors */
    ACTION_CHOOSE_BUILD,  /* runs the build of our server that the value names */
};

/* What a row changes under --apply-to-host. harness/host/changes.c knows how, and how to undo it.
 */
enum host_setting {
    HOST_NONE,
    HOST_XPS,
    HOST_IRQ_AFFINITY,
    HOST_MODERATION,
    HOST_GRO,
    HOST_BUSY_POLL,
    HOST_QDISC,
    HOST_CONGESTION_CONTROL,
};

/* Commands may hold {value}, and {server_masks}: a CPU mask for each server CPU. */
struct knob {
    const char *name;
    const char *values; /* "first|second", ANY_NUMBER or ANY_NAME */
    unsigned needs;
    enum knob_action action;
    enum host_setting on_host;
    bool undoes;             /* it only turns off what another row of the knob turns on */
    const char *switches;    /* for our own server */
    const char *server_side; /* a command for the server's namespace */
    const char *load_side;
    const char *why_by_hand; /* for a row that cannot act on a veth */
    const char *by_hand;     /* the command for doing it where we cannot */
};

/* Ends with a NULL name. Rows are applied in this order. */
extern const struct knob knobs[];

bool knob_exists(const char *name);
/* NULL if the knob does not take that value. */
const struct knob *knob_find(const char *name, const char *value);
bool knob_check(const char *name, const char *value, struct error *err);

/* Takes apart the records of perf_event_open(2), from a ring or from a file. */
#pragma once

#include "collector/host/mapped_file.h"
#include "model/base/error.h"

#include <linux/perf_event.h>

enum record_kind {
    RECORD_OTHER,
    RECORD_SAMPLE,
    RECORD_MAP, /* of executable user memory */
    RECORD_NAME,
    RECORD_FORK,
    RECORD_EXIT,
    RECORD_LOST,
    RECORD_THROTTLE,
    RECORD_SWITCH,
    RECORD_KERNEL_SYMBOL,
};

struct sample {
    uint64_t address;
    uint64_t period;
    bool in_kernel;
    bool in_guest; /* in a virtual machine that the thread runs: `address` is the guest's */
    bool skidded;  /* into the kernel, though the event counts in user mode only */
    bool precise;  /* `address` is that of the event, and not of the interrupt that followed */
    const uint64_t *chain; /* innermost first, with PERF_CONTEXT_ marks; NULL if not recorded */
    size_t chain_length;
    const uint8_t *raw; /* what a tracepoint or a BPF program wrote; not aligned */
    size_t raw_size;

    bool asked_for_stack;  /* the event takes the user registers and a copy of the stack */
    uint64_t register_abi; /* PERF_SAMPLE_REGS_ABI_NONE in a thread without a user side */
    uint64_t register_mask;
    const uint64_t *registers;
    const uint8_t *stack;
    size_t stack_size; /* that the kernel could copy */
    size_t stack_room; /* that it had room for */
};

/* Its pointers lead into the bytes that it was decoded from. */
struct perf_record {
    enum record_kind kind;
    uint64_t time; /* 0 if not recorded */
    uint64_t id;   /* of the event, or of the one that it was inherited from */
    pid_t pid;
    pid_t tid;
    int32_t cpu;   /* -1 if not recorded */
    uint8_t event; /* its number among several that are recorded; decoding leaves it 0 */
    union {
        struct sample sample;
        struct mapped_file map;
        struct {
            const char *name;
            bool exec;
        } name;
        struct {
            pid_t pid;
            pid_t tid;
        } parent;
        uint64_t lost;
        struct {
            bool out;
            bool preempted;
        } switched;
        struct {
            uint64_t address;
            uint32_t length;
            const char *name;
        } kernel_symbol;
    };
};

/* `header` is aligned to eight bytes, and followed by the rest of its size. Returns false for a
 * record whose contents do not fit that size. */
bool decode_record(const struct perf_event_attr *event, const struct perf_event_header *header,
                   struct perf_record *record);
/* For a sample that was decoded by the attr of another event with the same layout. */
void decode_apply_event(struct sample *sample, const struct perf_event_attr *event);

/* The input is an event's layout and then a ring's bytes, which wrap around the ring's end. They
 * are decoded, merged and built into stacks as a recording's are. */
#include "collector/arch/x86_64/x86_64.h"
#include "collector/perf/ring_merge.h"
#include "collector/waits/switch_waits.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    RING_SIZE = 1 << 16
};

struct layout {
    uint32_t sample_type;
    uint32_t registers;
    uint32_t branch_type;
    uint8_t read_format;
    uint8_t off_cpu;
    uint8_t sample_id_all;
    uint8_t words_before_end;
};

static void add_record(void *context, const struct perf_record *record)
{
    struct perf_record harmless = *record;
    /* The input must not choose which of this machine's files are opened. */
    if (record->kind == RECORD_MAP) {
        harmless.map.path = strlen(record->map.path) % 2 ? "//anon" : "/nonexistent/library.so";
    }
    struct thread_times *times = context;
    bool waits = stack_builder_tally(times->builder)->wall;
    if (waits && record->kind == RECORD_SAMPLE) {
        switch_waits_begin(times, &harmless);
        return;
    }
    if (waits) {
        switch_waits_follow(times, &harmless);
    }
    stack_builder_add(times->builder, &harmless);
}

static void replay(struct ring *ring, const struct layout *layout)
{
    struct error err;
    const struct perf_event_attr event = {
        .sample_type = layout->sample_type,
        .sample_regs_user = layout->registers,
        .branch_sample_type = layout->branch_type,
        .read_format = layout->read_format,
        .sample_id_all = layout->sample_id_all & 1,
    };
    const struct stack_builder_options options = {
        .source = MODULES_RECORDED,
        .modules = module_set_new(MODULES_RECORDED),
        .unwinder = unwinder_new(&ARCH_X86_64, &err),
        .kallsyms = kallsyms_new("/dev/null"),
        .event.kind = layout->off_cpu & 1 ? EVENT_WALL : EVENT_CLOCK,
    };
    struct stack_builder *builder = stack_builder_new(&options);
    struct thread_times times = {.builder = builder};
    ring_merge_drain(ring, 1, &event, UINT64_MAX, add_record, &times);
    assert(ring->tail <= ring->head);
    struct tally tally;
    thread_times_cut(&times, 1000000000, &tally);
    profile_free(stack_builder_name(builder, &tally));
    tally_release(&tally);
    thread_times_release(&times);
    stack_builder_free(builder);
    unwinder_free(options.unwinder);
    module_set_free(options.modules);
    kallsyms_free(options.kallsyms);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct layout layout;
    if (size < sizeof layout || size > RING_SIZE) {
        return 0;
    }
    memcpy(&layout, data, sizeof layout);
    uint8_t *bytes = memory_new(RING_SIZE, 1);
    uint64_t tail = RING_SIZE - 8 * (uint64_t)layout.words_before_end;
    struct perf_event_mmap_page control = {.data_head = tail};
    for (size_t i = sizeof layout; i < size; i++) {
        bytes[control.data_head++ % RING_SIZE] = data[i];
    }
    struct ring ring = {.control = &control, .data = bytes, .size = RING_SIZE, .tail = tail};
    replay(&ring, &layout);
    free(ring.joined);
    free(bytes);
    return 0;
}

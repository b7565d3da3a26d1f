#include "collector/symbolize/kernel/scheduler_code.h"

#include "collector/symbolize/kernel/kallsyms_file.h"
#include "model/base/memory.h"
#include "model/base/span.h"

#include <fnmatch.h>
#include <stdio.h>

/* Besides those between __sched_text_start and __sched_text_end. */
static const char *const SCHEDULING[] = {"schedule_tail", "try_to_wake_up"};

/* x86-64's, with and without FRED, and then Arm's. Faults enter elsewhere, and are the work of the
 * thread that took them. */
static const char *const INTERRUPT_ENTRIES[] = {
    "asm_common_interrupt", "asm_spurious_interrupt", "asm_sysvec_*",       "fred_extint",
    "el1h_64_irq_handler",  "el1h_64_fiq_handler",    "el0t_*_irq_handler", "el0t_*_fiq_handler",
};

struct search {
    struct scheduler_code code;
    struct code_range *unended; /* the next symbol ends it */
};

static bool is_among(const char *name, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (name[0] == patterns[i][0] && fnmatch(patterns[i], name, 0) == 0) {
            return true;
        }
    }
    return false;
}

/* Continues the range that ends at the address, or else takes a free one. NULL if none is left. */
static struct code_range *range_from(struct code_range *ranges, size_t count, uint64_t address)
{
    for (size_t i = 0; i < count; i++) {
        ranges[i].start = ranges[i].start ? ranges[i].start : address;
        if (ranges[i].start == address || ranges[i].end == address) {
            return &ranges[i];
        }
    }
    return NULL;
}

static void take_symbol(void *context, const char *name, uint64_t address)
{
    struct search *search = context;
    struct scheduler_code *code = &search->code;
    struct span function = span_of(name);
    if (span_drop_prefix(&function, "finish_task_switch") &&
        (function.length == 0 || function.bytes[0] == '.') && !span_ends(function, ".cold")) {
        snprintf(code->finish_switch, sizeof code->finish_switch, "%s", name);
    }
    code->has_exit_tracepoint |= strcmp(name, "__traceiter_sched_exit_tp") == 0;
    if (address == 0) {
        return;
    }
    if (search->unended && address > search->unended->start && address > search->unended->end) {
        search->unended->end = address;
        search->unended = NULL;
    }
    if (strcmp(name, "__sched_text_start") == 0) {
        code->scheduling[0].start = address;
    } else if (strcmp(name, "__sched_text_end") == 0) {
        code->scheduling[0].end = address;
    } else if (is_among(name, SCHEDULING, COUNT_OF(SCHEDULING))) {
        search->unended = range_from(code->scheduling + 1, SCHEDULER_RANGES - 1, address);
    } else if (is_among(name, INTERRUPT_ENTRIES, COUNT_OF(INTERRUPT_ENTRIES))) {
        search->unended = range_from(code->interrupt_entries, WAITS_INTERRUPT_RANGES, address);
    }
}

struct scheduler_code scheduler_code_find(const char *path)
{
    struct search search = {0};
    kallsyms_file_visit(path, take_symbol, &search);
    return search.code;
}

bool scheduler_code_has(const struct scheduler_code *code, uint64_t address)
{
    for (size_t i = 0; i < SCHEDULER_RANGES; i++) {
        if (address >= code->scheduling[i].start && address < code->scheduling[i].end) {
            return true;
        }
    }
    return false;
}

size_t scheduler_code_probe_frames(const struct scheduler_code *code, const uint64_t *frames,
                                   size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (scheduler_code_has(code, frames[i])) {
            return i;
        }
    }
    return 0;
}

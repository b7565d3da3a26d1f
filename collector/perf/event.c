#include "collector/perf/event.h"

enum event_kind event_kind_of_attr(const struct perf_event_attr *attr, const char *name)
{
    if (attr->type == PERF_TYPE_SOFTWARE &&
        (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK)) {
        return EVENT_CLOCK;
    }
    /* On a hybrid processor, the upper half of the config names the PMU. */
    uint32_t counter = (uint32_t)attr->config;
    bool cycles = attr->type == PERF_TYPE_HARDWARE &&
                  (counter == PERF_COUNT_HW_CPU_CYCLES || counter == PERF_COUNT_HW_REF_CPU_CYCLES);
    enum event_kind named = event_kind_named(name);
    if (cycles || named == EVENT_CYCLES) {
        return EVENT_CYCLES;
    }
    bool instructions = attr->type == PERF_TYPE_HARDWARE && counter == PERF_COUNT_HW_INSTRUCTIONS;
    return instructions || named == EVENT_INSTRUCTIONS ? EVENT_INSTRUCTIONS : EVENT_OTHER;
}

struct event event_describe_attr(const struct perf_event_attr *attr, const char *name)
{
    struct event event = {.name = name, .kind = event_kind_of_attr(attr, name)};
    const char *counted = event.kind == EVENT_CYCLES ? "cycles" : "events";
    event.unit = unit_named(event_is_clock(&event) ? "nanoseconds" : counted);
    return event;
}

static struct sampled_event generic_event(const char *name, uint32_t type, uint64_t config)
{
    struct sampled_event event = {.attr = {.type = type, .config = config}};
    event.type = event_describe_attr(&event.attr, name);
    return event;
}

struct sampled_event event_cycles(void)
{
    return generic_event("cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
}

struct sampled_event event_cpu_clock(void)
{
    return generic_event("cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
}

struct sampled_event event_context_switches(void)
{
    struct sampled_event event =
        generic_event("off-cpu", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
    event.type.kind = EVENT_OFF_CPU;
    event.type.unit = unit_named("microseconds");
    return event;
}

bool event_needs_counter(const struct sampled_event *event)
{
    return event->attr.type != PERF_TYPE_SOFTWARE && event->attr.type != PERF_TYPE_TRACEPOINT;
}

bool event_is_counted(const struct sampled_event *event)
{
    return !event->attr.freq && !event_may_measure_time(&event->type);
}

bool event_list_in_kernel(const struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++) {
        if (!events->items[i].attr.exclude_kernel) {
            return true;
        }
    }
    return false;
}

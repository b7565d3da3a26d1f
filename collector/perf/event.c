#include "collector/perf/event.h"

#include "model/base/memory.h"
#include "model/base/text.h"
#include "model/cpu_list.h"

#include <ctype.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SUGGESTIONS = 4
};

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
    return cycles || event_kind_named(name) == EVENT_CYCLES ? EVENT_CYCLES : EVENT_OTHER;
}

static struct event describe(const char *name, const struct perf_event_attr *attr)
{
    struct event event = {.name = name, .kind = event_kind_of_attr(attr, name)};
    const char *counted = event.kind == EVENT_CYCLES ? "cycles" : "events";
    event.unit = unit_named(event_is_clock(&event) ? "nanoseconds" : counted);
    return event;
}

static struct sampled_event generic_event(const char *name, uint32_t type, uint64_t config)
{
    struct sampled_event event = {.attr = {.type = type, .config = config}};
    event.type = describe(name, &event.attr);
    return event;
}

struct sampled_event event_cycles(void)
{
    struct sampled_event event =
        generic_event("cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    event.attr.exclude_guest = 1;
    return event;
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

struct near_name {
    const char *name;
    size_t distance;
};

static void consider(struct near_name nearest[SUGGESTIONS], const char *typed, const char *name)
{
    struct near_name candidate = {name, edit_distance(typed, name)};
    if (candidate.distance > strlen(typed) / 3 + 1 && !strcasestr(name, typed)) {
        return;
    }
    for (int i = 0; i < SUGGESTIONS && candidate.name; i++) {
        if (!nearest[i].name || candidate.distance < nearest[i].distance) {
            struct near_name displaced = nearest[i];
            nearest[i] = candidate;
            candidate = displaced;
        }
    }
}

static bool suggest_names(const char *typed, struct error *err)
{
    struct near_name nearest[SUGGESTIONS] = {{0}};
    for (int pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
        pfm_pmu_info_t unit = {.size = sizeof unit};
        if (pfm_get_pmu_info((pfm_pmu_t)pmu, &unit) != PFM_SUCCESS || !unit.is_present) {
            continue;
        }
        for (int at = unit.first_event; at != -1; at = pfm_get_event_next(at)) {
            pfm_event_info_t known = {.size = sizeof known};
            if (pfm_get_event_info(at, PFM_OS_NONE, &known) == PFM_SUCCESS) {
                consider(nearest, typed, known.name);
            }
        }
    }
    struct text names = {0};
    for (int i = 0; i < SUGGESTIONS && nearest[i].name; i++) {
        text_add_string(&names, i > 0 ? ", " : "");
        /* libpfm4 ignores case, and people know the generic names in perf's lower case. */
        for (const char *letter = nearest[i].name; *letter; letter++) {
            text_add_char(&names, (char)tolower((unsigned char)*letter));
        }
    }
    if (names.length > 0) {
        error_remedy(err, "Did you mean: %s?", text_string(&names));
    } else {
        error_remedy(err, "Common events are cycles, instructions, cache-misses, cpu-clock and "
                          "page-faults. A tracepoint needs tracefs to be mounted.");
    }
    text_release(&names);
    return false;
}

bool event_from_name(struct sampled_event *event, const char *name, struct error *err)
{
    int result = pfm_initialize();
    if (result != PFM_SUCCESS) {
        error_set(err, "cannot look up events: libpfm4 says \"%s\"", pfm_strerror(result));
        return error_remedy(err, "Leave out --event.");
    }
    *event = generic_event(name, 0, 0);
    event->attr.size = sizeof event->attr;
    pfm_perf_encode_arg_t request = {.attr = &event->attr, .size = sizeof request};
    result = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    if (result == PFM_ERR_NOTFOUND) {
        error_set(err, "unknown event \"%s\"", name);
        suggest_names(name, err);
    } else if (result != PFM_SUCCESS) {
        error_set(err, "cannot use event \"%s\": %s", name, pfm_strerror(result));
        error_remedy(err, "Write it as NAME or NAME:MASK, then :u or :k for one mode only.");
    }
    pfm_terminate();
    event->type = describe(name, &event->attr);
    return result == PFM_SUCCESS;
}

static bool read_pmu_line(const char *pmu, const char *name, char *line, int size)
{
    char path[128];
    snprintf(path, sizeof path, "/sys/bus/event_source/devices/%s/%s", pmu, name);
    FILE *file = fopen(path, "re");
    bool found = file && fgets(line, size, file);
    if (file) {
        fclose(file);
    }
    return found;
}

uint64_t event_config_on(const struct sampled_event *event, int cpu)
{
    static const char *const hybrid_pmus[] = {"cpu_core", "cpu_atom", "cpu_lowpower"};
    uint64_t config = event->attr.config;
    if (event->attr.type != PERF_TYPE_HARDWARE && event->attr.type != PERF_TYPE_HW_CACHE) {
        return config;
    }
    for (size_t i = 0; i < COUNT_OF(hybrid_pmus); i++) {
        char line[1024];
        struct error ignored;
        struct cpu_list cpus = {0};
        if (read_pmu_line(hybrid_pmus[i], "cpus", line, sizeof line) &&
            cpu_list_parse(&cpus, line, &ignored) && cpu_list_has(&cpus, cpu) &&
            read_pmu_line(hybrid_pmus[i], "type", line, sizeof line)) {
            config |= (uint64_t)strtoul(line, NULL, 10) << 32;
        }
        cpu_list_release(&cpus);
    }
    return config;
}

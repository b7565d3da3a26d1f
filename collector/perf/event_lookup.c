#include "collector/perf/event_lookup.h"

#include "collector/host/tracepoint.h"
#include "collector/perf/pmu_event.h"
#include "collector/perf/uprobe.h"

#include <ctype.h>
#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_PRECISE = 3
};

static bool is_modifier(char letter)
{
    return letter != '\0' && strchr("ukpPGH", letter);
}

/* Moves the letters of "cycles:u:pp" or "cpu/mem-loads/P" to `modifiers`. libpfm4 reads its own. */
static struct span without_modifiers(struct span name, struct text *modifiers)
{
    for (;;) {
        struct span base = name;
        struct span letters = span_take_last(&base, is_modifier);
        if (letters.length == 0 || !(span_drop_suffix(&base, ":") || span_ends(base, "/"))) {
            return name;
        }
        text_add(modifiers, letters.bytes, letters.length);
        name = base;
    }
}

static bool apply_modifiers(struct sampled_event *event, const char *modifiers, struct error *err)
{
    struct perf_event_attr *attr = &event->attr;
    if (strpbrk(modifiers, "uk")) {
        attr->exclude_user = !strchr(modifiers, 'u');
        attr->exclude_kernel = !strchr(modifiers, 'k');
        attr->exclude_hv = 1;
    }
    attr->exclude_host = strchr(modifiers, 'G') && !strchr(modifiers, 'H');
    attr->exclude_guest = strchr(modifiers, 'H') && !strchr(modifiers, 'G');
    unsigned precision = 0;
    for (const char *letter = modifiers; (letter = strchr(letter, 'p')); letter++) {
        precision++;
    }
    if (precision > MOST_PRECISE) {
        error_set(err, "p may be given three times at most");
        return error_remedy(err, "For the most precision that this processor has, use :P.");
    }
    event->most_precise = strchr(modifiers, 'P') != NULL;
    precision = event->most_precise ? MOST_PRECISE : precision;
    /* The kernel's own events have no skid. */
    attr->precise_ip = event_needs_counter(event) ? precision & MOST_PRECISE : 0;
    return true;
}

static bool encode_raw(const char *name, struct perf_event_attr *attr)
{
    char *end = NULL;
    errno = 0;
    bool is_raw = name[0] == 'r' && isxdigit((unsigned char)name[1]);
    uint64_t config = is_raw ? strtoull(name + 1, &end, 16) : 0;
    if (!is_raw || *end != '\0' || errno != 0) {
        return false;
    }
    *attr = (struct perf_event_attr){.type = PERF_TYPE_RAW, .config = config};
    return true;
}

static void consider_pfm_names(struct near_names *near)
{
    struct text name = {0};
    for (int pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
        pfm_pmu_info_t unit = {.size = sizeof unit};
        if (pfm_get_pmu_info((pfm_pmu_t)pmu, &unit) != PFM_SUCCESS || !unit.is_present) {
            continue;
        }
        for (int at = unit.first_event; at != -1; at = pfm_get_event_next(at)) {
            pfm_event_info_t known = {.size = sizeof known};
            if (pfm_get_event_info(at, PFM_OS_NONE, &known) != PFM_SUCCESS) {
                continue;
            }
            /* libpfm4 ignores case, and people know the generic names in perf's lower case. */
            text_truncate(&name, 0);
            for (const char *letter = known.name; *letter; letter++) {
                text_add_char(&name, (char)tolower((unsigned char)*letter));
            }
            near_names_consider(near, text_string(&name));
        }
    }
    text_release(&name);
}

/* Returns libpfm4's result. */
static int encode_by_pfm(const char *name, struct perf_event_attr *attr, struct near_names *near)
{
    int result = pfm_initialize();
    if (result != PFM_SUCCESS) {
        return PFM_ERR_NOTFOUND;
    }
    struct perf_event_attr encoded = {.size = sizeof encoded};
    pfm_perf_encode_arg_t request = {.attr = &encoded, .size = sizeof request};
    result = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    if (result == PFM_SUCCESS) {
        *attr = encoded;
    } else if (result == PFM_ERR_NOTFOUND) {
        consider_pfm_names(near);
    }
    pfm_terminate();
    return result;
}

static void consider_tracepoints(int tracefs, struct near_names *near)
{
    struct host_files files = {0};
    char *rest = host_read(&files, "proc/self/fd/%d/available_events", tracefs);
    for (const char *line; (line = host_next_line(&rest));) {
        near_names_consider(near, line);
    }
    host_files_release(&files);
}

static bool encode_tracepoint(const char *name, struct perf_event_attr *attr,
                              struct near_names *near, struct error *err)
{
    int tracefs = tracefs_open(err);
    if (tracefs < 0) {
        return false;
    }
    int colon = (int)strcspn(name, ":");
    char *path = string_format("%.*s/%s", colon, name, name + colon + 1);
    uint64_t id = 0;
    bool found = tracepoint_id_in(tracefs, path, &id);
    *attr = (struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT, .config = id};
    if (!found && errno != ENOENT && errno != ENOTDIR) {
        tracefs_explain_denial(err);
    } else if (!found) {
        error_set(err, "this kernel has no such tracepoint");
        consider_tracepoints(tracefs, near);
        near_names_suggest(near, "To list them: sudo cat /sys/kernel/tracing/available_events",
                           err);
    }
    free(path);
    close(tracefs);
    return found;
}

static bool encode_by_sysfs(struct host_files *files, const char *name,
                            struct perf_event_attr *attr, struct near_names *near,
                            struct error *err)
{
    struct host_names found = pmu_event_find(files, name, near);
    char **spellings = found.names.items;
    bool good = found.names.count == 1 && pmu_event_encode(files, span_of(spellings[0]), attr, err);
    if (found.names.count == 0) {
        error_set(err, "unknown event \"%s\"", name);
        near_names_suggest(near,
                           "Common events are cycles, instructions, cache-misses, cpu-clock and "
                           "page-faults.\nThere are also SUBSYSTEM:TRACEPOINT, "
                           "uprobe:FILE:FUNCTION, rHEX and PMU/TERMS/.",
                           err);
    } else if (found.names.count > 1) {
        error_set(err, "several PMUs have an event \"%s\"", name);
        error_remedy(err, "Name one, as in %s or %s.", spellings[0], spellings[1]);
    }
    host_names_release(&found);
    return good;
}

static bool refuse(const char *name, struct error *err)
{
    return error_prefix(err, "cannot use event \"%s\"", name);
}

static bool encode(struct host_files *files, const char *name, struct perf_event_attr *attr,
                   struct error *err)
{
    if (strchr(name, '/')) {
        return pmu_event_encode(files, span_of(name), attr, err) || refuse(name, err);
    }
    struct near_names near = {.typed = name};
    int result = encode_raw(name, attr) ? PFM_SUCCESS : encode_by_pfm(name, attr, &near);
    if (result == PFM_SUCCESS) {
        return true;
    }
    /* libpfm4 looks for tracepoints only in debugfs. */
    const char *colon = strchr(name, ':');
    bool like_tracepoint = colon && colon == strrchr(name, ':');
    if (like_tracepoint && encode_tracepoint(name, attr, &near, err)) {
        return true;
    }
    if (result != PFM_ERR_NOTFOUND) {
        error_set(err, "%s", pfm_strerror(result));
        error_remedy(err, "Write it as NAME or NAME:MASK, then :u or :k for one mode only, and :p, "
                          ":pp or :P for precision.");
        return refuse(name, err);
    }
    return like_tracepoint ? refuse(name, err) : encode_by_sysfs(files, name, attr, &near, err);
}

static bool look_up_uprobe(struct sampled_event *event, const char *place, struct error *err)
{
    uint64_t id = 0;
    event->uprobe = uprobe_define(place, &id, err);
    event->attr = (struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT, .config = id};
    return event->uprobe != NULL;
}

static bool look_up(struct sampled_event *event, const char *name, struct error *err)
{
    *event = (struct sampled_event){0};
    struct span spelling = span_of(name);
    bool found = false;
    if (span_drop_prefix(&spelling, "uprobe:")) {
        found = look_up_uprobe(event, spelling.bytes, err) || refuse(name, err);
    } else {
        struct host_files files = {0};
        struct text modifiers = {0};
        char *base =
            string_format("%.*s", (int)without_modifiers(spelling, &modifiers).length, name);
        found = encode(&files, base, &event->attr, err) &&
                (apply_modifiers(event, text_string(&modifiers), err) || refuse(name, err));
        free(base);
        text_release(&modifiers);
        host_files_release(&files);
    }
    event->type = event_describe_attr(&event->attr, name);
    return found;
}

static bool counts_the_same(const struct perf_event_attr *one, const struct perf_event_attr *other)
{
    return one->type == other->type && one->config == other->config &&
           one->config1 == other->config1 && one->config2 == other->config2 &&
           one->exclude_user == other->exclude_user &&
           one->exclude_kernel == other->exclude_kernel &&
           one->exclude_host == other->exclude_host && one->exclude_guest == other->exclude_guest &&
           one->precise_ip == other->precise_ip;
}

/* On most kernels since 6.3, both samples of one page fault bear the first event's id. */
static bool share_occurrences(const struct sampled_event *one, const struct sampled_event *other)
{
    return one->attr.type == PERF_TYPE_SOFTWARE && other->attr.type == PERF_TYPE_SOFTWARE &&
           one->attr.config == other->attr.config && !event_is_clock(&one->type) &&
           ((!one->attr.exclude_user && !other->attr.exclude_user) ||
            (!one->attr.exclude_kernel && !other->attr.exclude_kernel));
}

static bool check_is_new(const struct event_list *events, size_t number, struct error *err)
{
    const struct sampled_event *event = &events->items[number];
    for (const struct sampled_event *earlier = events->items; earlier < event; earlier++) {
        if (strcmp(earlier->type.name, event->type.name) == 0 ||
            counts_the_same(&earlier->attr, &event->attr)) {
            error_set(err, "%s and %s are the same event", earlier->type.name, event->type.name);
            return error_remedy(err, "Give it once.");
        }
        if (share_occurrences(earlier, event)) {
            error_set(err, "%s and %s overlap, and many kernels would mix up their samples",
                      earlier->type.name, event->type.name);
            return error_remedy(err, "Give one with :u and the other with :k.");
        }
    }
    return true;
}

bool event_list_choose(struct event_list *events, const struct record_options *options,
                       struct error *err)
{
    if (options->wall) {
        events->items[events->count++] = event_cpu_clock();
    }
    if (options->event_count == 0) {
        events->items[events->count++] =
            options->off_cpu || options->wall ? event_context_switches() : event_cycles();
    }
    for (size_t i = 0; i < options->event_count; i++) {
        if (!look_up(&events->items[events->count++], options->events[i], err) ||
            !check_is_new(events, i, err)) {
            return false;
        }
    }
    return true;
}

void event_list_release(struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++) {
        uprobe_remove(events->items[i].uprobe);
    }
}

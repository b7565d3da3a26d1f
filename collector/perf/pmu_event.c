#include "collector/perf/pmu_event.h"

#include "model/cpu_list.h"

#include <errno.h>
#include <stdlib.h>

#define PMUS "sys/bus/event_source/devices"

struct encoder {
    struct host_files *files;
    const char *pmu;
    struct perf_event_attr *attr;
    struct error *err;
};

static __u64 *config_named(struct perf_event_attr *attr, const char *name)
{
    return strcmp(name, "config") == 0    ? &attr->config
           : strcmp(name, "config1") == 0 ? &attr->config1
           : strcmp(name, "config2") == 0 ? &attr->config2
                                          : NULL;
}

/* Spreads the value, lowest bits first, over the bits of a format such as "config:0-7,32-35". */
static bool set_field(const struct encoder *encoder, const char *field, char *format,
                      uint64_t value)
{
    __u64 *config = config_named(encoder->attr, strsep(&format, ":"));
    struct cpu_list bits = {0};
    bool known = config && format && cpu_list_parse(&bits, format, encoder->err);
    for (size_t i = 0; known && i < bits.cpus.count; i++, value >>= 1) {
        int bit = bits.cpus.items[i];
        known = bit < 64;
        *config = known ? (*config & ~(1ULL << bit)) | (value & 1) << bit : *config;
    }
    size_t width = bits.cpus.count;
    cpu_list_release(&bits);
    if (!known) {
        error_set(encoder->err, "the field %s is in a form that this version cannot set", field);
        return error_remedy(encoder->err, "Leave it out.");
    }
    if (value != 0) {
        error_set(encoder->err, "the value of %s does not fit its %zu bits", field, width);
        return error_remedy(encoder->err, "The fields are in /" PMUS "/%s/format.", encoder->pmu);
    }
    return true;
}

/* Beside an event's file there may be NAME.scale, NAME.unit and others. */
static void consider_names(struct host_files *files, const char *pmu, const char *folder,
                           struct near_names *near)
{
    struct host_names names = host_list(files, PMUS "/%s/%s", pmu, folder);
    for (size_t i = 0; i < names.names.count; i++) {
        if (!strchr(names.names.items[i], '.')) {
            near_names_consider(near, names.names.items[i]);
        }
    }
    host_names_release(&names);
}

static bool refuse_term(const struct encoder *encoder, const char *name)
{
    struct near_names near = {.typed = name};
    consider_names(encoder->files, encoder->pmu, "events", &near);
    consider_names(encoder->files, encoder->pmu, "format", &near);
    error_set(encoder->err, "%s has no event or field \"%s\"", encoder->pmu, name);
    return near_names_suggest(&near,
                              "Its events and fields are under /" PMUS
                              ". For a period or a frequency, use -c or -F.",
                              encoder->err);
}

static bool add_field(const struct encoder *encoder, char *term)
{
    const char *name = strsep(&term, "=");
    char *end = NULL;
    errno = 0;
    uint64_t value = term ? strtoull(term, &end, span_starts(span_of(term), "0x") ? 16 : 10) : 1;
    bool is_number = !term || (is_digit(*term) && *end == '\0' && errno == 0);
    __u64 *config = config_named(encoder->attr, name);
    char *format = host_read(encoder->files, PMUS "/%s/format/%s", encoder->pmu, name);
    if (!config && !format) {
        return refuse_term(encoder, name);
    }
    if (!is_number) {
        error_set(encoder->err, "%s needs a number, and has \"%s\"", name, term);
        return error_remedy(encoder->err, "Write it like %s=12 or %s=0xc.", name, name);
    }
    if (format) {
        return set_field(encoder, name, format, value);
    }
    *config = value;
    return true;
}

/* An event's file lists fields. One whose value is "?" must be among the `given` terms. */
static bool add_named_event(const struct encoder *encoder, const char *fields, const char *given)
{
    char *copy = string_copy(fields);
    bool good = true;
    for (char *rest = copy, *term; good && (term = strsep(&rest, ","));) {
        struct span left_open = span_of(term);
        good = (span_drop_suffix(&left_open, "?") &&
                memmem(given, strlen(given), left_open.bytes, left_open.length)) ||
               add_field(encoder, term);
    }
    free(copy);
    return good;
}

static bool add_terms(const struct encoder *encoder, const char *terms)
{
    char *copy = string_copy(terms);
    bool good = true;
    for (char *rest = copy, *term; good && (term = strsep(&rest, ","));) {
        const char *fields = host_read(encoder->files, PMUS "/%s/events/%s", encoder->pmu, term);
        good = fields ? add_named_event(encoder, fields, terms) : add_field(encoder, term);
    }
    free(copy);
    return good;
}

static bool set_type(const struct encoder *encoder)
{
    const char *type = host_read(encoder->files, PMUS "/%s/type", encoder->pmu);
    if (type) {
        encoder->attr->type = (uint32_t)strtoul(type, NULL, 10);
        return true;
    }
    struct host_names pmus = host_list(encoder->files, PMUS);
    struct near_names near = {.typed = encoder->pmu};
    for (size_t i = 0; i < pmus.names.count; i++) {
        near_names_consider(&near, pmus.names.items[i]);
    }
    host_names_release(&pmus);
    error_set(encoder->err, "this machine has no PMU \"%s\"", encoder->pmu);
    return near_names_suggest(
        &near, "Virtual machines often have none for the processor. See: ls /" PMUS, encoder->err);
}

bool pmu_event_encode(struct host_files *files, struct span spelling, struct perf_event_attr *attr,
                      struct error *err)
{
    char *copy = string_format("%.*s", (int)spelling.length, spelling.bytes);
    char *rest = copy;
    struct encoder encoder = {files, strsep(&rest, "/"), attr, err};
    const char *terms = strsep(&rest, "/");
    bool good = rest && *rest == '\0' && *terms != '\0';
    if (!good) {
        error_set(err, "it is not of the form PMU/TERMS/");
        error_remedy(err, "Write it like cpu/event=0x3c,umask=0x00/ or cpu/mem-loads/.");
    }
    good = good && set_type(&encoder) && add_terms(&encoder, terms);
    free(copy);
    return good;
}

struct host_names pmu_event_find(struct host_files *files, const char *name,
                                 struct near_names *near)
{
    struct host_names found = {0};
    struct host_names pmus = host_list(files, PMUS);
    for (size_t i = 0; i < pmus.names.count; i++) {
        const char *pmu = pmus.names.items[i];
        if (host_read(files, PMUS "/%s/events/%s", pmu, name)) {
            ARRAY_PUSH(found.names, string_format("%s/%s/", pmu, name));
        }
        consider_names(files, pmu, "events", near);
    }
    host_names_release(&pmus);
    return found;
}

uint64_t pmu_event_config_on(const struct perf_event_attr *attr, int cpu)
{
    static const char *const hybrid_pmus[] = {"cpu_core", "cpu_atom", "cpu_lowpower"};
    uint64_t config = attr->config;
    if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE) {
        return config;
    }
    struct host_files files = {0};
    for (size_t i = 0; i < COUNT_OF(hybrid_pmus); i++) {
        struct error ignored;
        struct cpu_list cpus = {0};
        const char *line = host_read(&files, PMUS "/%s/cpus", hybrid_pmus[i]);
        if (line && cpu_list_parse(&cpus, line, &ignored) && cpu_list_has(&cpus, cpu) &&
            (line = host_read(&files, PMUS "/%s/type", hybrid_pmus[i]))) {
            config |= (uint64_t)strtoul(line, NULL, 10) << 32;
        }
        cpu_list_release(&cpus);
    }
    host_files_release(&files);
    return config;
}

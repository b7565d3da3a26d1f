#include "collector/host/tracepoint.h"

#include "collector/host/files.h"
#include "collector/host/private_mount.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *read_format(struct host_files *files, const char *name, struct error *err)
{
    const char *format = host_read(files, "sys/kernel/tracing/events/%s/format", name);
    if (format) {
        return format;
    }
    int tracefs = private_mount("tracefs");
    if (tracefs < 0) {
        bool absent = errno == ENODEV;
        error_from_errno(err, "cannot read or mount tracefs");
        error_remedy(err, absent
                              ? "This kernel is built without tracing. Sample in its place: "
                                "profile --all, then profile report --softirq."
                              : "Run as root. A container needs CAP_SYS_ADMIN, or CAP_PERFMON and "
                                "the host's /sys/kernel/tracing.");
        return NULL;
    }
    format = host_read(files, "proc/self/fd/%d/events/%s/format", tracefs, name);
    close(tracefs);
    if (!format) {
        error_set(err, "cannot read the tracepoint %s: %s", name, strerror(files->failure));
        error_remedy(err, "It needs a kernel with CONFIG_EVENT_TRACING that is not locked down.");
    }
    return format;
}

static bool number_after(const char *text, const char *lead, size_t *number)
{
    const char *found = text ? strstr(text, lead) : NULL;
    *number = found ? strtoul(found + strlen(lead), NULL, 10) : 0;
    return *number > 0;
}

bool tracepoint_find(struct tracepoint *tracepoint, const char *name, const char *field,
                     struct error *err)
{
    struct host_files files = {0};
    const char *format = read_format(&files, name, err);
    char *declaration = string_format(" %s;", field);
    size_t id = 0;
    bool found = format && number_after(format, "\nID:", &id) &&
                 number_after(strstr(format, declaration), "offset:", &tracepoint->field_offset);
    tracepoint->id = (uint16_t)id;
    if (format && !found) {
        error_set(err, "the tracepoint %s has no field %s in this kernel", name, field);
    }
    free(declaration);
    host_files_release(&files);
    return found;
}

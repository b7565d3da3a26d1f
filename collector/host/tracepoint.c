#include "collector/host/tracepoint.h"

#include "collector/host/files.h"
#include "collector/host/private_mount.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool tracefs_explain_denial(struct error *err)
{
    error_from_errno(err, "cannot read tracefs");
    return error_remedy(err, "Run as root; a container needs CAP_SYS_ADMIN. Another user needs "
                             "CAP_DAC_READ_SEARCH too,\nand a mounted tracefs: "
                             "sudo mount -t tracefs tracefs /sys/kernel/tracing");
}

int tracefs_open(struct error *err)
{
    static const char *const places[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        int directory = open(places[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        struct stat events;
        if (directory >= 0 && fstatat(directory, "events", &events, 0) == 0) {
            return directory;
        }
        if (directory >= 0) {
            close(directory);
        }
    }
    int directory = private_mount("tracefs");
    if (directory < 0 && errno == ENODEV) {
        error_set(err, "this kernel is built without tracing");
        error_remedy(err, "Sample in its place. For softirqs: profile --all, then profile report "
                          "--softirq.");
    } else if (directory < 0) {
        tracefs_explain_denial(err);
    }
    return directory;
}

bool tracepoint_id_in(int tracefs, const char *name, uint64_t *id)
{
    struct host_files files = {0};
    const char *number = host_read(&files, "proc/self/fd/%d/events/%s/id", tracefs, name);
    *id = number ? strtoull(number, NULL, 10) : 0;
    int failure = files.failure;
    host_files_release(&files);
    errno = failure;
    return *id > 0;
}

static const char *read_format(struct host_files *files, const char *name, struct error *err)
{
    int tracefs = tracefs_open(err);
    if (tracefs < 0) {
        return NULL;
    }
    const char *format = host_read(files, "proc/self/fd/%d/events/%s/format", tracefs, name);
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

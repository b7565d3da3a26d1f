#include "collector/perf/uprobe.h"

#include "collector/host/clock.h"
#include "collector/host/files.h"
#include "collector/host/tracepoint.h"
#include "collector/perf/function_entries.h"
#include "model/base/span.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define GROUP "flamerig"

struct uprobe {
    int tracefs;
    int definitions; /* its uprobe_events */
    char name[64];   /* GROUP/pPID_TIME */
};

static int open_file(const char *path)
{
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* A bare name is a file here, or else a command. Sets `path` to where it was found. */
static int open_program(const char *name, struct text *path)
{
    text_add_string(path, name);
    int file = open_file(name);
    const char *directories = getenv("PATH");
    if (file >= 0 || strchr(name, '/') || !directories) {
        return file;
    }
    char *copy = string_copy(directories);
    for (char *rest = copy, *directory; file < 0 && (directory = strsep(&rest, ":"));) {
        text_truncate(path, 0);
        text_add_format(path, "%s/%s", directory, name);
        file = open_file(text_string(path));
    }
    free(copy);
    errno = ENOENT;
    return file;
}

/* The kernel refuses to remove a probe that has events, so none that is in use can be lost. */
static void remove_abandoned(const struct uprobe *uprobe)
{
    struct host_files files = {0};
    char *rest = host_read(&files, "proc/self/fd/%d/uprobe_events", uprobe->tracefs);
    for (char *line; (line = host_next_line(&rest));) {
        struct span name = span_of(strsep(&line, " "));
        struct span owner = name;
        uint64_t pid = 0;
        if (span_drop_prefix(&owner, "p:" GROUP "/p") &&
            span_to_number(span_take(&owner, is_digit), &pid) && kill((pid_t)pid, 0) != 0 &&
            errno == ESRCH) {
            dprintf(uprobe->definitions, "-%s\n", name.bytes + 1);
        }
    }
    host_files_release(&files);
}

static bool open_definitions(struct uprobe *uprobe, struct error *err)
{
    uprobe->tracefs = tracefs_open(err);
    if (uprobe->tracefs < 0) {
        return error_remedy(err, "A uprobe needs root, and a kernel with CONFIG_UPROBE_EVENTS.");
    }
    /* O_TRUNC would remove everybody's probes. */
    uprobe->definitions = openat(uprobe->tracefs, "uprobe_events", O_WRONLY | O_APPEND | O_CLOEXEC);
    if (uprobe->definitions < 0) {
        bool absent = errno == ENOENT;
        error_from_errno(err, "cannot open uprobe_events in tracefs");
        return error_remedy(err, absent ? "It needs a kernel with CONFIG_UPROBE_EVENTS."
                                        : "A uprobe needs root, and a writable tracefs.");
    }
    remove_abandoned(uprobe);
    return true;
}

/* The file is named by its descriptor, since the kernel would split a path at its spaces. */
static bool add_entries(const struct uprobe *uprobe, int file,
                        const struct function_entries *entries, struct error *err)
{
    for (size_t i = 0; i < entries->offsets.count; i++) {
        if (dprintf(uprobe->definitions, "p:%s /proc/self/fd/%d:0x%" PRIx64 "\n", uprobe->name,
                    file, entries->offsets.items[i]) < 0) {
            error_from_errno(err, "the kernel refuses the probe");
            return error_remedy(err, "%sSee: cat /sys/kernel/tracing/error_log",
                                i > 0 ? "Several functions have that name, which needs Linux 5.4. "
                                      : "");
        }
    }
    return true;
}

static bool define(struct uprobe *uprobe, const char *program, const char *function,
                   struct error *err)
{
    struct text path = {0};
    struct function_entries entries = {0};
    int file = open_program(program, &path);
    if (file < 0) {
        error_from_errno(err, "cannot read %s", program);
        error_remedy(err, "Give the path of a program or a library. A container's file is at "
                          "/proc/PID/root/PATH.");
    }
    bool defined = file >= 0 &&
                   function_entries_find(&entries, file, text_string(&path), function, err) &&
                   open_definitions(uprobe, err) && add_entries(uprobe, file, &entries, err);
    if (file >= 0) {
        close(file);
    }
    free(entries.offsets.items);
    text_release(&path);
    return defined;
}

struct uprobe *uprobe_define(const char *place, uint64_t *tracepoint_id, struct error *err)
{
    const char *colon = strchr(place, ':');
    if (!colon || colon == place || colon[1] == '\0') {
        error_set(err, "it needs a file and a function");
        error_remedy(err, "Write it like uprobe:./server:parse_request.");
        return NULL;
    }
    struct uprobe *uprobe = memory_new(1, sizeof *uprobe);
    uprobe->tracefs = uprobe->definitions = -1;
    snprintf(uprobe->name, sizeof uprobe->name, GROUP "/p%d_%" PRIu64, getpid(), clock_now_ns());
    char *program = string_format("%.*s", (int)(colon - place), place);
    bool defined = define(uprobe, program, colon + 1, err);
    free(program);
    if (defined && !tracepoint_id_in(uprobe->tracefs, uprobe->name, tracepoint_id)) {
        defined = error_from_errno(err, "cannot read the probe's number in tracefs");
    }
    if (!defined) {
        uprobe_remove(uprobe);
        return NULL;
    }
    return uprobe;
}

void uprobe_remove(struct uprobe *uprobe)
{
    if (!uprobe) {
        return;
    }
    if (uprobe->definitions >= 0) {
        dprintf(uprobe->definitions, "-:%s\n", uprobe->name);
        close(uprobe->definitions);
    }
    if (uprobe->tracefs >= 0) {
        close(uprobe->tracefs);
    }
    free(uprobe);
}

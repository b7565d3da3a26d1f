#include "collector/host/services.h"

#include "collector/host/files.h"

#include <stdlib.h>

#define UNKNOWN_SERVICE "unknown"

enum {
    CONTAINER_ID_LENGTH = 64,
    SHORT_ID_LENGTH = 12,
    MOST_ANCESTORS = 8,
};

static bool is_not_slash(char byte)
{
    return byte != '/';
}

void service_of_cgroup(struct span path, struct text *name)
{
    for (struct span rest = path; rest.length > 0; span_drop_suffix(&rest, "/")) {
        struct span part = span_take_last(&rest, is_not_slash);
        bool is_unit = span_drop_suffix(&part, ".service") || span_drop_suffix(&part, ".scope");
        struct span stem = part;
        struct span id = span_take_last(&stem, is_hex_digit);
        if (id.length == CONTAINER_ID_LENGTH) {
            text_add_format(name, "container-%.*s", SHORT_ID_LENGTH, id.bytes);
            return;
        }
        if (is_unit && part.length > 0) {
            text_add(name, part.bytes, part.length);
            return;
        }
    }
    span_drop_prefix(&path, "/");
    path = path.length > 0 ? path : span_of("host");
    text_add(name, path.bytes, path.length);
}

/* systemd's own hierarchy where there is one of version 1, and otherwise version 2's. */
static bool read_service(pid_t pid, struct text *name)
{
    struct host_files files = {0};
    const char *found = NULL;
    char *rest = host_read(&files, "proc/%d/cgroup", pid);
    for (const char *line; (line = host_next_line(&rest));) {
        if (strstr(line, ":name=systemd:") || (!found && span_starts(span_of(line), "0::"))) {
            found = strchr(line, '/');
        }
    }
    if (found) {
        service_of_cgroup(span_of(found), name);
    }
    host_files_release(&files);
    return found != NULL;
}

static struct process_service *process_of(struct services *services, pid_t pid)
{
    uint32_t number = pair_set_add(&services->pids, (uint32_t)pid, 0);
    if (number == services->processes.count) {
        ARRAY_PUSH(services->processes, (struct process_service){0});
    }
    return &services->processes.items[number];
}

void services_note_fork(struct services *services, pid_t pid, pid_t parent)
{
    process_of(services, pid)->parent = parent;
}

void services_note_sample(struct services *services, pid_t pid)
{
    if (process_of(services, pid)->name) {
        return;
    }
    struct text name = {0};
    pid_t asked = pid;
    for (int i = 0; asked > 0 && i < MOST_ANCESTORS && !read_service(asked, &name); i++) {
        asked = process_of(services, asked)->parent;
    }
    if (name.length == 0) {
        text_add_string(&name, pid == 0 ? "host" : UNKNOWN_SERVICE);
    }
    process_of(services, pid)->name = 1 + string_set_add(&services->names, name.bytes, name.length);
    text_release(&name);
}

const char *services_name(const struct services *services, pid_t pid)
{
    uint32_t number = 0;
    uint32_t name = pair_set_find(&services->pids, (uint32_t)pid, 0, &number)
                        ? services->processes.items[number].name
                        : 0;
    return name ? services->names.strings.items[name - 1].bytes : UNKNOWN_SERVICE;
}

void services_release(struct services *services)
{
    pair_set_release(&services->pids);
    free(services->processes.items);
    string_set_release(&services->names);
}

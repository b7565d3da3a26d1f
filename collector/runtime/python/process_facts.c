#include "collector/runtime/python/process_facts.h"

#include "collector/host/procfs.h"
#include "model/base/span.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Columns of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_START_CODE = 26,
    STAT_START_STACK = 28,
};

/* All of a thread's file, or NULL. Free it. */
static char *read_thread_file(pid_t pid, pid_t tid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    FILE *file = fopen(path, "re");
    char *contents = NULL;
    size_t capacity = 0;
    if (file && getdelim(&contents, &capacity, '\0', file) <= 0) {
        free(contents);
        contents = NULL;
    }
    if (file) {
        fclose(file);
    }
    return contents;
}

bool python_key_read(struct python_key *key, pid_t pid, pid_t tid)
{
    char *contents = read_thread_file(pid, tid, "stat");
    const char *name_end = contents ? strrchr(contents, ')') : NULL;
    struct span rest = span_of(name_end ? name_end + 1 : "");
    *key = (struct python_key){0};
    for (int column = STAT_STATE; column <= STAT_START_STACK; column++) {
        struct span word = span_take_word(&rest);
        if (column == STAT_START_CODE || column == STAT_START_STACK) {
            span_to_number(word, column == STAT_START_CODE ? &key->start_code : &key->start_stack);
        }
    }
    free(contents);
    return key->start_stack != 0;
}

uint32_t python_own_tid(pid_t pid, pid_t tid)
{
    char *contents = read_thread_file(pid, tid, "status");
    const char *line = contents ? strstr(contents, "\nNSpid:") : NULL;
    uint64_t own = contents ? (uint64_t)tid : 0;
    if (line) {
        struct span ids = span_between(line, strchrnul(line + 1, '\n'));
        span_to_number(span_take_last(&ids, is_digit), &own);
    }
    free(contents);
    return (uint32_t)own;
}

bool python_is_own_file(const char *path)
{
    struct span name = span_of(basename(path));
    span_drop_prefix(&name, "lib");
    return span_starts(name, "python");
}

static void look_at_mapping(void *context, const struct mapped_file *file)
{
    *(bool *)context |= python_is_own_file(file->path);
}

bool python_seems_mapped(pid_t pid)
{
    bool found = false;
    procfs_mappings(pid, pid, look_at_mapping, &found);
    return found;
}

static bool is_python_script(const char *path)
{
    char line[256];
    FILE *file = fopen(path, "re");
    bool has_line = file && fgets(line, sizeof line, file);
    if (file) {
        fclose(file);
    }
    return has_line && span_starts(span_of(line), "#!") && strstr(line, "python");
}

bool python_seems_run_by(const char *command)
{
    if (python_is_own_file(command) || strchr(command, '/')) {
        return python_is_own_file(command) ||
               (access(command, X_OK) == 0 && is_python_script(command));
    }
    for (const char *at = getenv("PATH"); at; at = strchr(at, ':') ? strchr(at, ':') + 1 : NULL) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/%s", (int)strcspn(at, ":"), at, command);
        if (access(path, X_OK) == 0) {
            return is_python_script(path);
        }
    }
    return false;
}

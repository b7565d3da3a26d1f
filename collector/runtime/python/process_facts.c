#include "collector/runtime/python/process_facts.h"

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
    STAT_CPU = 39,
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

/* Leaves 0 for a column that is no number, or is missing. */
static bool read_stat(pid_t pid, pid_t tid, uint64_t columns[STAT_CPU + 1])
{
    char *contents = read_thread_file(pid, tid, "stat");
    const char *name_end = contents ? strrchr(contents, ')') : NULL;
    struct span rest = span_of(name_end ? name_end + 1 : "");
    for (int column = STAT_STATE; column <= STAT_CPU; column++) {
        if (!span_to_number(span_take_word(&rest), &columns[column])) {
            columns[column] = 0;
        }
    }
    bool found = name_end != NULL;
    free(contents);
    return found;
}

bool python_key_read(struct python_key *key, pid_t pid, pid_t tid)
{
    uint64_t columns[STAT_CPU + 1];
    read_stat(pid, tid, columns);
    *key = (struct python_key){columns[STAT_START_CODE], columns[STAT_START_STACK]};
    return key->start_stack != 0;
}

int python_cpu_of(pid_t pid, pid_t tid)
{
    uint64_t columns[STAT_CPU + 1];
    return read_stat(pid, tid, columns) ? (int)columns[STAT_CPU] : -1;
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

static bool is_not_slash(char byte)
{
    return byte != '/';
}

static bool is_own_name(struct span path)
{
    struct span name = span_take_last(&path, is_not_slash);
    span_drop_prefix(&name, "lib");
    return span_drop_prefix(&name, "python") && (name.length == 0 || is_digit(*name.bytes));
}

bool python_is_own_file(const char *path)
{
    return is_own_name(span_of(path));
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

static bool runs_python_script(const char *program)
{
    if (strchr(program, '/')) {
        return access(program, X_OK) == 0 && is_python_script(program);
    }
    for (const char *at = getenv("PATH"); at; at = strchr(at, ':') ? strchr(at, ':') + 1 : NULL) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/%s", (int)strcspn(at, ":"), at, program);
        if (access(path, X_OK) == 0) {
            return is_python_script(path);
        }
    }
    return false;
}

/* The interpreter may come after env, sudo or taskset, or within the argument of a shell. */
bool python_seems_run_by(char *const *command)
{
    for (char *const *argument = command; *argument; argument++) {
        for (struct span rest = span_of(*argument), word; (word = span_take_word(&rest)).length;) {
            if (is_own_name(word) || span_ends(word, ".py")) {
                return true;
            }
        }
    }
    return *command && runs_python_script(*command);
}

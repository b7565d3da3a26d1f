#include "collector/perf/target_title.h"

#include "model/base/string_set.h"

#include <string.h>

enum {
    MOST_NAMES = 3,
    MOST_PIDS = 8
};

static void add_names(struct text *title, const struct id_list *pids)
{
    struct string_set names = {0};
    for (size_t i = 0; i < pids->ids.count; i++) {
        struct thread_status status;
        if (procfs_status(pids->ids.items[i], &status)) {
            string_set_add(&names, status.name, strlen(status.name));
        }
    }
    for (size_t i = 0; i < names.strings.count && i < MOST_NAMES; i++) {
        text_add_format(title, "%s%s", i > 0 ? ", " : "", names.strings.items[i].bytes);
    }
    if (names.strings.count > MOST_NAMES) {
        text_add_string(title, " and others");
    }
    string_set_release(&names);
}

static void add_pids(struct text *title, const struct id_list *pids)
{
    text_add_string(title, pids->ids.count == 1 ? " (pid" : " (pids");
    for (size_t i = 0; i < pids->ids.count && i < MOST_PIDS; i++) {
        text_add_format(title, "%s %d", i > 0 ? "," : "", pids->ids.items[i]);
    }
    if (pids->ids.count > MOST_PIDS) {
        text_add_format(title, " and %zu more", pids->ids.count - MOST_PIDS);
    }
    text_add_char(title, ')');
}

void target_title(const struct target *target, struct text *title)
{
    const struct cpu_rings *cpu_rings = target->events->cpu_rings;
    bool every_cpu = cpu_rings->sampled.cpus.count == cpu_rings->count;
    if (target->name) {
        text_add_format(title, "processes named %s", target->name);
    } else if (target->kind == TARGET_PIDS) {
        add_names(title, &target->pids);
        add_pids(title, &target->pids);
    } else if (target->kind == TARGET_COMMAND) {
        /* Not its arguments: graphs get shared, and arguments hold secrets. */
        text_add_string(title, basename(target->command.name));
        add_pids(title, &target->pids);
    } else if (target->kind == TARGET_CGROUP) {
        text_add_format(title, "cgroup %s", target->cgroup_directory);
    } else if (every_cpu) {
        text_add_string(title, "all CPUs");
    }
    if (!every_cpu) {
        text_add_format(title, "%sCPU%s ", title->length > 0 ? " on " : "",
                        cpu_rings->sampled.cpus.count > 1 ? "s" : "");
        cpu_list_format(&cpu_rings->sampled, title);
    }
}

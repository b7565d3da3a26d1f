/* The part of target.h that tells which of a target's processes are alive. */
#include "collector/host/cgroup.h"
#include "collector/host/clock.h"
#include "collector/perf/target.h"

#include <unistd.h>

void target_list_processes(const struct target *target, struct id_list *pids)
{
    const struct cpu_rings *cpu_rings = target->events->cpu_rings;
    if (target->kind == TARGET_CGROUP) {
        cgroup_processes(target->cgroup_directory, pids);
    } else if (target->kind == TARGET_CPUS && cpu_rings->sampled.cpus.count == cpu_rings->count) {
        procfs_processes(pids);
    }
    for (size_t i = 0; target->kind == TARGET_PIDS && i < target->pids.ids.count; i++) {
        ARRAY_PUSH(pids->ids, target->pids.ids.items[i]);
    }
}

static bool has_died(pid_t tid)
{
    struct thread_status status;
    return !procfs_status(tid, &status) || status.state == 'Z' || status.state == 'X';
}

bool target_is_alive(struct target *target, uint64_t now_ns)
{
    if (target->kind == TARGET_COMMAND) {
        return command_is_running(&target->command);
    }
    if (target->kind == TARGET_CPUS || target->name) {
        return true;
    }
    /* An exit record can be lost, so /proc has the last word. */
    bool verify =
        now_ns == target->verified_ns || now_ns > target->verified_ns + 250 * MILLISECOND_NS;
    target->verified_ns = verify ? now_ns : target->verified_ns;
    if (target->kind == TARGET_CGROUP) {
        return !verify || faccessat(target->cgroup, "cgroup.procs", F_OK, 0) == 0;
    }
    for (size_t i = 0; i < target->threads.list.count; i++) {
        const struct target_thread *thread = &target->threads.list.items[i];
        if (target_thread_is_live(thread) && !(verify && has_died(thread->tid))) {
            return true;
        }
    }
    return false;
}

struct survivors target_survivors(const struct target *target)
{
    struct survivors survivors = {0};
    if (target->kind != TARGET_COMMAND || !target->has_procfs ||
        command_is_running(&target->command)) {
        return survivors;
    }
    struct pair_set pids = {0};
    for (size_t i = 0; i < target->threads.list.count; i++) {
        const struct target_thread *thread = &target->threads.list.items[i];
        if (target_thread_is_live(thread) && !has_died(thread->tid)) {
            if (pids.pairs.count == 0) {
                procfs_status(thread->pid, &survivors.first);
            }
            pair_set_add(&pids, (uint32_t)thread->pid, 0);
        }
    }
    survivors.count = pids.pairs.count;
    pair_set_release(&pids);
    return survivors;
}

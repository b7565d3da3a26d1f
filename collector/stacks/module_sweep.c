#include "collector/stacks/module_sweep.h"

#include "collector/host/clock.h"

/* An exiting process is still sampled for a moment after its exit record. */
static const uint64_t EXIT_NS = 100 * MILLISECOND_NS;

void module_sweep_keep(const struct module *module, bool *used)
{
    for (; module; module = module->inherited_from) {
        used[module_id(module)] = true;
        used[module_id(module->process ? module->process : module)] = true;
    }
}

static void mark_space(const struct address_space *space, bool *used)
{
    for (const struct mapping *mapping = address_space_first(space, 0, UINT64_MAX); mapping;
         mapping = address_space_first(space, mapping->end, UINT64_MAX)) {
        module_sweep_keep(mapping->module, used);
    }
}

bool *module_sweep_mark(struct process_table *table, uint64_t now_ns)
{
    bool *used = memory_new(module_set_count(table->modules), sizeof *used);
    struct pair_set running = {0};
    for (size_t i = 0; i < table->threads.count; i++) {
        const struct thread *thread = table->threads.items[i];
        size_t known = running.pairs.count;
        if ((!thread->exited_ns || thread->exited_ns + EXIT_NS > now_ns) &&
            pair_set_add(&running, (uintptr_t)thread->process, (uint32_t)thread->process->pid) ==
                known) {
            mark_space(&thread->process->space, used);
            mark_space(&thread->process->moved_text.segments, used);
        }
    }
    struct id_list pids = {0};
    for (size_t i = 0; i < table->threads.count; i++) {
        struct process *process = table->threads.items[i]->process;
        uint32_t ignored = 0;
        if (!pair_set_find(&running, (uintptr_t)process, (uint32_t)process->pid, &ignored)) {
            process_unmap(process);
            process->mapped = false;
        } else if (table->threads.items[i]->tid == process->pid) {
            ARRAY_PUSH(pids.ids, process->pid);
        }
    }
    module_set_keep_roots_of(table->modules, pids.ids.items, pids.ids.count);
    id_list_release(&pids);
    pair_set_release(&running);
    return used;
}

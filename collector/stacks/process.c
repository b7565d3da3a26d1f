#include "collector/stacks/process.h"

#include "collector/host/clock.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    EXITS_BEFORE_SWEEP = 1024
};

void process_table_construct(struct process_table *table, struct module_set *modules, bool live)
{
    *table = (struct process_table){.modules = modules, .live = live};
}

void process_unmap(struct process *process)
{
    address_space_release(&process->space);
    moved_text_release(&process->moved_text);
    process->generates_code = false;
    process->has_parents_code = false;
    process_runtimes_free(process->runtimes);
    process->runtimes = NULL;
    process->has_parents_runtimes = false;
}

static void leave_process(struct thread *thread)
{
    if (thread->process && thread->exited_ns == 0) {
        thread->process->live_count--;
    }
    if (thread->process && --thread->process->thread_count == 0) {
        process_unmap(thread->process);
        free(thread->process);
    }
    thread->process = NULL;
}

static void free_thread(struct thread *thread)
{
    leave_process(thread);
    free(thread);
}

void process_table_destruct(struct process_table *table)
{
    for (size_t i = 0; i < table->threads.count; i++) {
        free_thread(table->threads.items[i]);
    }
    free(table->threads.items);
    free(table->free_slots.items);
    pair_set_release(&table->tids);
}

struct thread *process_table_find(const struct process_table *table, pid_t tid)
{
    uint32_t number = 0;
    return pair_set_find(&table->tids, (uint32_t)tid, 0, &number) ? table->threads.items[number]
                                                                  : NULL;
}

static void insert(struct process_table *table, struct thread *thread)
{
    pair_set_add(&table->tids, (uint32_t)thread->tid, 0);
    ARRAY_PUSH(table->threads, thread);
}

/* When no slot is free, the threads in the table hold exactly those below their count. */
static uint32_t take_slot(struct process_table *table)
{
    return table->free_slots.count > 0 ? table->free_slots.items[--table->free_slots.count]
                                       : (uint32_t)table->threads.count;
}

static void announce_forgotten(const struct process_table *table, const struct thread *thread)
{
    if (table->forget) {
        table->forget(table->context, thread);
    }
}

/* Starts the thread afresh in a process. Ids are reused, so it may be in the table already. */
static struct thread *start_thread(struct process_table *table, struct process *process, pid_t tid)
{
    process->thread_count++;
    process->live_count++;
    struct thread *thread = process_table_find(table, tid);
    if (thread) {
        announce_forgotten(table, thread);
    } else {
        thread = memory_new(1, sizeof *thread);
        thread->tid = tid;
        thread->slot = take_slot(table);
        insert(table, thread);
    }
    leave_process(thread);
    *thread = (struct thread){.tid = tid, .slot = thread->slot};
    thread->process = process;
    return thread;
}

static struct thread *start_process(struct process_table *table, pid_t pid)
{
    struct process *process = memory_new(1, sizeof *process);
    process->pid = pid;
    return start_thread(table, process, pid);
}

struct thread *process_table_thread(struct process_table *table, pid_t pid, pid_t tid)
{
    struct thread *thread = process_table_find(table, tid);
    if (thread && thread->process->pid == pid) {
        return thread;
    }
    struct thread *leader = process_table_find(table, pid);
    if (!leader || leader->process->pid != pid) {
        leader = start_process(table, pid);
    }
    return tid == pid ? leader : start_thread(table, leader->process, tid);
}

struct map_context {
    const struct process_table *table;
    const struct thread *thread;
};

static void notice_runtimes(const struct process_table *table, const struct thread *thread,
                            const struct mapping *mapping)
{
    struct process *process = thread->process;
    if (table->runtimes && thread->tid > 0) {
        runtimes_notice(table->runtimes, &process->runtimes, process->pid, thread->tid, mapping);
    }
}

static void map_file(void *context, const struct mapped_file *file)
{
    const struct map_context *into = context;
    struct process *process = into->thread->process;
    struct module *module = module_set_open(into->table->modules, file);
    struct mapping mapping = {file->start, file->end,
                              module_bias(module, file->start, file->offset), module};
    address_space_map(&process->space, mapping);
    moved_text_follow(&process->moved_text, &process->space, mapping);
    process->generates_code |= module->process != NULL;
    notice_runtimes(into->table, into->thread, &mapping);
}

/* A program that has moved all of its text has no executable mapping left that names it. */
static void find_moved_program(struct module_set *modules, struct process *process)
{
    char path[PATH_MAX];
    struct mapped_file file;
    if (!locate_entry_point(process->pid, path, &file)) {
        return;
    }
    struct module *module = module_set_open(modules, &file);
    GElf_Ehdr header;
    if (module_elf(module) && gelf_getehdr(module_elf(module), &header)) {
        moved_text_follow(
            &process->moved_text, &process->space,
            (struct mapping){file.start, file.end, file.start - header.e_entry, module});
    }
}

/* A child can compile into the memory that it inherited, so that memory gets modules of its own. */
static void inherit_code(struct module_set *modules, struct process *process)
{
    process->has_parents_code = false;
    const struct mapping *found;
    for (uint64_t at = 0; (found = address_space_first(&process->space, at, UINT64_MAX));) {
        struct mapping mapping = *found;
        at = mapping.end;
        if (mapping.module->process) {
            mapping.module = module_set_inherit(modules, process->pid, mapping.module);
            address_space_map(&process->space, mapping);
        }
    }
}

static void inherit_runtimes(const struct process_table *table, const struct thread *thread)
{
    const struct address_space *space = &thread->process->space;
    thread->process->has_parents_runtimes = false;
    for (const struct mapping *mapping = address_space_first(space, 0, UINT64_MAX); mapping;
         mapping = address_space_first(space, mapping->end, UINT64_MAX)) {
        notice_runtimes(table, thread, mapping);
    }
}

void thread_set_name(struct thread *thread, const char *name)
{
    snprintf(thread->name, sizeof thread->name, "%s", name);
}

void process_table_complete(struct process_table *table, struct thread *thread)
{
    struct process *process = thread->process;
    /* Not at the fork, since most children call exec before they are sampled. */
    if (process->has_parents_code) {
        inherit_code(table->modules, process);
    }
    if (process->has_parents_runtimes) {
        inherit_runtimes(table, thread);
    }
    if (!table->live || thread->tid <= 0) {
        return;
    }
    if (!process->mapped) {
        process->mapped = true;
        procfs_mappings(process->pid, thread->tid, map_file, &(struct map_context){table, thread});
        if (process->generates_code) {
            find_moved_program(table->modules, process);
        }
    }
    if (!thread->name[0]) {
        struct thread_status status;
        if (procfs_status(thread->tid, &status) && status.name[0]) {
            thread_set_name(thread, status.name);
        } else {
            snprintf(thread->name, sizeof thread->name, ":%d", thread->tid);
        }
    }
}

static void follow_fork(struct process_table *table, const struct perf_record *record)
{
    struct thread *parent = process_table_thread(table, record->parent.pid, record->parent.tid);
    bool new_thread = record->pid == record->parent.pid;
    if ((new_thread ? record->tid : record->pid) == parent->tid) {
        return; /* both are outside our pid namespace, or the record is damaged */
    }
    process_table_complete(table, parent);
    struct thread *child = NULL;
    if (new_thread) {
        child = start_thread(table, parent->process, record->tid);
    } else {
        child = start_process(table, record->pid);
        address_space_copy(&child->process->space, &parent->process->space);
        moved_text_copy(&child->process->moved_text, &parent->process->moved_text);
        child->process->generates_code = parent->process->generates_code;
        child->process->has_parents_code = parent->process->generates_code;
        child->process->has_parents_runtimes = parent->process->runtimes != NULL;
        /* The mappings of a parent outside our pid namespace are not known. */
        child->process->mapped = parent->process->mapped;
    }
    thread_set_name(child, parent->name);
}

static void follow_name(struct process_table *table, const struct perf_record *record)
{
    struct thread *thread = process_table_thread(table, record->pid, record->tid);
    thread_set_name(thread, record->name.name);
    if (record->name.exec) {
        module_set_end_process(table->modules, record->pid);
        process_unmap(thread->process);
        thread->process->mapped = true;
        thread->just_executed = true;
        /* Another thread's exec ends the leader, and takes over its id. */
        thread->process->live_count += thread->exited_ns != 0;
        thread->exited_ns = 0;
    }
}

static void follow_exit(struct process_table *table, const struct perf_record *record)
{
    struct thread *thread = process_table_thread(table, record->pid, record->tid);
    if (thread->exited_ns == 0 && --thread->process->live_count == 0) {
        module_set_end_process(table->modules, record->pid);
    }
    thread->exited_ns = record->time | 1;
    table->exits++;
}

void process_table_follow(struct process_table *table, const struct perf_record *record)
{
    if (record->kind == RECORD_FORK) {
        follow_fork(table, record);
    } else if (record->kind == RECORD_NAME) {
        follow_name(table, record);
    } else if (record->kind == RECORD_MAP) {
        struct thread *thread = process_table_thread(table, record->pid, record->tid);
        process_table_complete(table, thread);
        map_file(&(struct map_context){table, thread}, &record->map);
    } else if (record->kind == RECORD_EXIT) {
        follow_exit(table, record);
    }
}

void process_table_invalidate_mappings(struct process_table *table)
{
    for (size_t i = 0; i < table->threads.count; i++) {
        table->threads.items[i]->process->mapped = false;
    }
}

/* An exiting thread is still sampled for a moment after its exit record. A process is found
 * through its leader, so the leader stays while the process has other threads. */
static bool can_forget(const struct thread *thread, uint64_t now_ns)
{
    bool leads_others = thread->tid == thread->process->pid && thread->process->thread_count > 1;
    return thread->exited_ns && thread->exited_ns + SECOND_NS < now_ns && !leads_others;
}

void process_table_sweep(struct process_table *table, uint64_t now_ns)
{
    if (table->exits < EXITS_BEFORE_SWEEP || table->exits < table->threads.count / 4) {
        return;
    }
    size_t count = table->threads.count;
    table->exits = 0;
    table->threads.count = 0;
    pair_set_release(&table->tids);
    for (size_t i = 0; i < count; i++) {
        struct thread *thread = table->threads.items[i];
        if (can_forget(thread, now_ns)) {
            announce_forgotten(table, thread);
            ARRAY_PUSH(table->free_slots, thread->slot);
            free_thread(thread);
        } else {
            insert(table, thread);
        }
    }
}

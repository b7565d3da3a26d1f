#include "collector/runtime/runtimes.h"

#include "collector/elf/exports.h"
#include "collector/host/clock.h"

#include <errno.h>
#include <stdlib.h>

enum {
    RUNTIME_LIMIT = 4 /* in one process */
};

static const uint32_t SEARCHED = UINT32_C(1) << 31;
/* Code is replaced and objects move, so they are read soon after the sample. */
static const uint64_t PAUSE_NS = 20 * MILLISECOND_NS;

struct found_runtime {
    const struct runtime *runtime;
    struct runtime_target target;
    void *state;  /* NULL if it is not open */
    char *unread; /* of a runtime without `open`: what its samples are counted under */
};

struct process_runtimes {
    struct runtimes *runtimes;
    struct found_runtime found[RUNTIME_LIMIT];
    size_t count;
    struct target_memory *memory;
    struct runtime_notes notes;
    struct runtime_sample sample;
    struct call_chain merged[2]; /* they take turns */
};

void runtimes_release(struct runtimes *runtimes)
{
    runtime_frames_release(&runtimes->frames);
    runtime_notes_release(&runtimes->notes);
    free(runtimes->held.items);
}

uint64_t runtimes_begin_batch(struct runtimes *runtimes)
{
    runtimes->batch++;
    return runtimes->stepping > 0 ? PAUSE_NS : UINT64_MAX;
}

struct marker_search {
    const struct runtime *const *table;
    uint32_t held;
};

static bool match_markers(void *context, struct exported symbol)
{
    struct marker_search *search = context;
    for (size_t i = 0; search->table[i]; i++) {
        const struct runtime *runtime = search->table[i];
        for (size_t j = 0; j < COUNT_OF(runtime->markers) && runtime->markers[j]; j++) {
            if (*symbol.name == *runtime->markers[j] &&
                strcmp(symbol.name, runtime->markers[j]) == 0) {
                search->held |= UINT32_C(1) << i;
            }
        }
    }
    return true;
}

static uint32_t held_by(struct runtimes *runtimes, struct module *module)
{
    while (runtimes->held.count <= module_id(module)) {
        ARRAY_PUSH(runtimes->held, 0);
    }
    uint32_t *held = &runtimes->held.items[module_id(module)];
    if (!*held) {
        struct marker_search search = {runtimes->table, SEARCHED};
        exports_visit(module, match_markers, &search);
        *held = search.held;
    }
    return *held & ~SEARCHED;
}

void runtimes_keep_only(struct runtimes *runtimes, const bool *used)
{
    for (size_t id = 0; id < runtimes->held.count; id++) {
        runtimes->held.items[id] = used[id] ? runtimes->held.items[id] : 0;
    }
}

static ssize_t read_nothing(void *context, uint64_t address, void *bytes, size_t size)
{
    (void)context, (void)address, (void)bytes, (void)size;
    return -1;
}

static void open_runtime(struct process_runtimes *process, struct found_runtime *found, pid_t tid)
{
    const struct runtime *runtime = found->runtime;
    if (!runtime->open) {
        found->unread = string_format("samples are of a process that holds %s, whose functions "
                                      "cannot be read yet. They have their native stacks.",
                                      runtime->name);
        return;
    }
    if (runtime->step && !process->runtimes->copies_stacks) {
        runtime_note(&process->notes,
                     "The frames of %s are read from copies of the stack. To see them, leave out "
                     "--unwind fp.",
                     runtime->name);
        return;
    }
    if (!process->memory) {
        process->memory = target_memory_open(tid);
    }
    /* Frames that were captured with their sample outlast the process. */
    if (!process->memory && runtime->interpret && (errno == ENOENT || errno == ESRCH)) {
        process->memory = target_memory_new(read_nothing, NULL);
    }
    if (process->memory) {
        found->target.memory = process->memory;
        target_memory_begin(process->memory, process->runtimes->batch);
        found->state = runtime->open(&found->target);
        process->runtimes->stepping += found->state && runtime->step;
    } else if (errno == EACCES || errno == EPERM) {
        runtime_note(&process->notes,
                     "The frames of %s are missing, because its memory may not be read. Run as "
                     "root or with CAP_SYS_PTRACE.",
                     runtime->name);
    }
}

static bool has_room_for(const struct process_runtimes *process, const struct runtime *runtime,
                         const struct mapping *mapping)
{
    for (size_t i = 0; i < process->count; i++) {
        const struct found_runtime *found = &process->found[i];
        if (found->runtime == runtime && found->target.module == mapping->module &&
            (found->target.bias == mapping->bias || found->state)) {
            return false;
        }
    }
    return process->count < RUNTIME_LIMIT;
}

void runtimes_notice(struct runtimes *runtimes, struct process_runtimes **process, pid_t pid,
                     pid_t tid, const struct mapping *mapping)
{
    uint32_t held = mapping->module->kind == MODULE_FILE ? held_by(runtimes, mapping->module) : 0;
    if (held && !*process) {
        *process = memory_new(1, sizeof **process);
        (*process)->runtimes = runtimes;
    }
    for (size_t i = 0; held >> i; i++) {
        if (held >> i & 1 && has_room_for(*process, runtimes->table[i], mapping)) {
            struct found_runtime *found = &(*process)->found[(*process)->count++];
            found->runtime = runtimes->table[i];
            found->target = (struct runtime_target){.arch = runtimes->arch,
                                                    .pid = pid,
                                                    .module = mapping->module,
                                                    .bias = mapping->bias,
                                                    .frames = &runtimes->frames,
                                                    .python = runtimes->python,
                                                    .notes = &(*process)->notes};
            open_runtime(*process, found, tid);
        }
    }
}

void process_runtimes_free(struct process_runtimes *process)
{
    if (!process) {
        return;
    }
    for (struct found_runtime *found = process->found; found < process->found + process->count;
         found++) {
        if (found->state) {
            found->runtime->close(found->state);
            process->runtimes->stepping -= found->runtime->step != NULL;
        }
        free(found->unread);
    }
    target_memory_free(process->memory);
    runtime_notes_release(&process->notes);
    free(process->merged[0].frames.items);
    free(process->merged[1].frames.items);
    free(process);
}

void process_runtimes_begin(struct process_runtimes *process, pid_t tid, int cpu, uint64_t time_ns)
{
    if (!process) {
        return;
    }
    process->sample = (struct runtime_sample){.tid = tid, .cpu = cpu, .time_ns = time_ns};
    if (process->memory) {
        target_memory_begin(process->memory, process->runtimes->batch);
    }
}

void process_runtimes_end(struct process_runtimes *process)
{
    if (!process) {
        return;
    }
    for (size_t i = 0; i < process->count; i++) {
        if (process->found[i].unread) {
            runtime_note_sample(&process->notes, process->found[i].unread);
        }
    }
    runtime_notes_move(&process->notes, &process->runtimes->notes);
}

static enum guide_answer ask_runtimes(void *context, struct guided_step *step)
{
    struct process_runtimes *process = context;
    enum guide_answer answer = GUIDE_PASSES;
    for (size_t i = 0; i < process->count && answer == GUIDE_PASSES; i++) {
        const struct found_runtime *found = &process->found[i];
        if (found->state && found->runtime->step) {
            answer = found->runtime->step(found->state, step);
        }
    }
    return answer;
}

struct guide process_runtimes_guide(struct process_runtimes *process)
{
    return (struct guide){process && process->memory ? ask_runtimes : NULL, process};
}

const struct call_chain *process_runtimes_interpret(struct process_runtimes *process,
                                                    const struct call_chain *chain, bool whole,
                                                    bool again)
{
    for (size_t i = 0; process && i < process->count; i++) {
        const struct found_runtime *found = &process->found[i];
        if (!found->state || !found->runtime->interpret) {
            continue;
        }
        struct runtime_sample sample = process->sample;
        sample.whole = whole;
        sample.again = again;
        sample.frames = chain->frames.items;
        sample.frame_count = chain->frames.count;
        struct call_chain *merged = &process->merged[chain == process->merged];
        merged->frames.count = 0;
        merged->lacks_callers = false;
        if (found->runtime->interpret(found->state, &sample, merged)) {
            chain = merged;
        }
    }
    return chain;
}

#include "collector/waits/blocked_stack.h"

#include "collector/arch/supported/supported.h"
#include "collector/host/clock.h"
#include "collector/host/files.h"
#include "collector/stacks/live_stack.h"
#include "collector/stacks/thread_activity.h"

#include <stdlib.h>

enum {
    FIRST_READ = 16 * 1024,
    LARGEST_READ = 16 * 1024 * 1024,
    PERF_REGISTERS = 64,
};

/* Leaves in `stack` what it has read. */
static const struct sample_stack *unwind(struct stack_builder *builder,
                                         const struct blocked_thread *thread,
                                         struct live_stack *stack, struct unwound_sample *sample)
{
    uint64_t packed[PERF_REGISTERS];
    size_t count = 0;
    for (uint64_t rest = thread->register_mask; rest; rest &= rest - 1) {
        packed[count++] = thread->registers[__builtin_ctzll(rest)];
    }
    const struct register_numbers *numbers = arch_of_host()->registers;
    struct perf_record record = {
        .kind = RECORD_SAMPLE,
        .time = clock_now_ns(),
        .pid = thread->pid,
        .tid = thread->tid,
        .cpu = NO_CPU,
        .sample = {.address = thread->registers[numbers[REGISTER_INSTRUCTION].perf],
                   .in_kernel = thread->chain_length > 1,
                   .chain = thread->chain,
                   .chain_length = thread->chain_length,
                   .asked_for_stack = true,
                   .register_abi = thread->register_abi,
                   .register_mask = thread->register_mask,
                   .registers = packed},
    };
    bool readable = thread->register_abi == PERF_SAMPLE_REGS_ABI_64 && !thread->may_have_moved;
    for (size_t size = FIRST_READ;; size *= 32) {
        if (readable) {
            live_stack_read(stack, thread->tid, thread->registers[numbers[REGISTER_STACK].perf],
                            size);
        }
        record.sample.stack = stack->bytes.items;
        record.sample.stack_size = record.sample.stack_room = stack->bytes.count;
        const struct sample_stack *unwound = stack_builder_unwind(builder, &record, sample);
        if (unwound->end != UNWIND_OUT_OF_COPY || stack->bytes.count < size ||
            size == LARGEST_READ) {
            return unwound;
        }
    }
}

struct unwound_sample blocked_stack_unwind(struct stack_builder *builder,
                                           const struct blocked_thread *thread)
{
    struct live_stack stack = {0};
    struct unwound_sample sample;
    unwind(builder, thread, &stack, &sample);
    live_stack_release(&stack);
    return sample;
}

/* The file ends in the stack pointer and the instruction, unless it says "running". */
static bool read_position(pid_t pid, pid_t tid, uint64_t *stack, uint64_t *instruction)
{
    struct host_files files = {0};
    const char *text = host_read(&files, "proc/%d/task/%d/syscall", pid, tid);
    *stack = *instruction = 0;
    for (const char *word = text ? strchr(text, ' ') : NULL; word; word = strchr(word + 1, ' ')) {
        *stack = *instruction;
        *instruction = strtoull(word, NULL, 16);
    }
    host_files_release(&files);
    return *stack != 0 && *instruction != 0;
}

bool blocked_stack_from_procfs(struct stack_builder *builder, struct frame_pointer_search *search,
                               pid_t pid, pid_t tid, struct unwound_sample *sample)
{
    const struct register_numbers *numbers = arch_of_host()->registers;
    uint8_t stack = numbers[REGISTER_STACK].perf;
    uint8_t instruction = numbers[REGISTER_INSTRUCTION].perf;
    uint64_t registers[PERF_REGISTERS] = {0};
    struct thread_activity before = thread_activity_read(tid);
    if (before.runnable || !read_position(pid, tid, &registers[stack], &registers[instruction])) {
        return false;
    }
    struct blocked_thread thread = {.pid = pid,
                                    .tid = tid,
                                    .register_abi = PERF_SAMPLE_REGS_ABI_64,
                                    .register_mask =
                                        REGISTER_BIT(stack) | REGISTER_BIT(instruction),
                                    .registers = registers};
    struct live_stack live = {0};
    const struct sample_stack *unwound = unwind(builder, &thread, &live, sample);
    struct stack_copy copy = live_stack_from(&live, registers[stack]);
    uint8_t frame = numbers[REGISTER_FRAME].perf;
    registers[frame] = lost_frame_pointer_find(
        search, &stack_builder_thread(builder, pid, tid)->process->space, &copy, unwound);
    /* Those three alone would ask for a walk by frame pointers. The call has no result yet. */
    uint8_t result = numbers[arch_of_host()->result_register].perf;
    registers[result] = UINT64_MAX;
    thread.register_mask |= REGISTER_BIT(frame) | REGISTER_BIT(result);
    /* It is believed only if it leads to the start of the thread. */
    struct unwound_sample whole;
    if (registers[frame] && unwind(builder, &thread, &live, &whole)->end == UNWIND_COMPLETE) {
        *sample = whole;
    }
    live_stack_release(&live);
    struct thread_activity after = thread_activity_read(tid);
    return !after.runnable && after.sleeps == before.sleeps;
}

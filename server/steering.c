#include "server/steering.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>

enum {
    /* Instructions that pick one of the several workers of a CPU. */
    LOTTERY_LENGTH = 5
};

static void emit(struct sock_fprog *program, uint16_t code, int operand)
{
    program->filter[program->len++] = (struct sock_filter)BPF_STMT(code, (uint32_t)operand);
}

static void emit_skip_unless(struct sock_fprog *program, int cpu, uint8_t skipped)
{
    program->filter[program->len++] =
        (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)cpu, 0, skipped);
}

static void emit_lottery(struct sock_fprog *program, int first, int stride, int count)
{
    emit(program, BPF_LD | BPF_W | BPF_ABS, SKF_AD_OFF + SKF_AD_RANDOM);
    emit(program, BPF_ALU | BPF_MOD, count);
    emit(program, BPF_ALU | BPF_MUL, stride);
    emit(program, BPF_ALU | BPF_ADD, first);
    emit(program, BPF_RET | BPF_A, 0);
}

struct sock_fprog steering_program(const struct cpus *cpus, int workers)
{
    size_t longest = 2 + (size_t)cpus->count * (1 + LOTTERY_LENGTH);
    struct sock_fprog program = {.filter = calloc(longest, sizeof *program.filter)};
    if (!program.filter) {
        return program;
    }
    emit(&program, BPF_LD | BPF_W | BPF_ABS, SKF_AD_OFF + SKF_AD_CPU);
    for (int first = 0; first < MIN(cpus->count, workers); first++) {
        int sharing = howmany(workers - first, cpus->count);
        emit_skip_unless(&program, cpus_of_worker(cpus, first), sharing > 1 ? LOTTERY_LENGTH : 1);
        if (sharing > 1) {
            emit_lottery(&program, first, cpus->count, sharing);
        } else {
            emit(&program, BPF_RET, first);
        }
    }
    emit(&program, BPF_RET, workers);
    return program;
}

bool steering_attach(int listener, const struct cpus *cpus, int workers, struct failure *failure)
{
    struct sock_fprog program = steering_program(cpus, workers);
    bool is_attached = program.filter && setsockopt(listener, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF,
                                                    &program, sizeof program) == 0;
    if (!is_attached) {
        failure_from_errno(failure,
                           "--steer needs Linux 4.6 or later, and with hundreds of CPUs a larger\n"
                           "  net.core.optmem_max.",
                           "cannot steer connections by CPU (SO_ATTACH_REUSEPORT_CBPF)");
    }
    free(program.filter);
    return is_attached;
}

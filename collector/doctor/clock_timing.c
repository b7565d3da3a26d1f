#include "collector/doctor/clock_timing.h"

#include "collector/host/clock.h"
#include "model/base/memory.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <math.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A batch is far shorter than a time slice, so the fastest of many was not interrupted. */
enum {
    BATCH_CALLS = 500,
    BATCHES = 40,
    PROBE_FAILED = 1 << CLOCK_CALLS,
};

/* If the seccomp probe fails, a call that takes this much of the raw system call's time is taken
 * to enter the kernel. */
#define SYSTEM_CALL_TIME_RATIO 0.85

static const struct {
    const char *name;
    clockid_t clock;
} calls[CLOCK_CALLS] = {
    [CLOCK_CALL_GETTIMEOFDAY] = {"gettimeofday", CLOCK_REALTIME},
    [CLOCK_CALL_REALTIME] = {"clock_gettime(REALTIME)", CLOCK_REALTIME},
    [CLOCK_CALL_MONOTONIC] = {"clock_gettime(MONOTONIC)", CLOCK_MONOTONIC},
    [CLOCK_CALL_COARSE] = {"clock_gettime(MONOTONIC_COARSE)", CLOCK_MONOTONIC_COARSE},
    [CLOCK_CALL_CPU_TIME] = {"clock_gettime(THREAD_CPUTIME_ID)", CLOCK_THREAD_CPUTIME_ID},
};

static long read_clock(int call, bool raw)
{
    if (call == CLOCK_CALL_GETTIMEOFDAY) {
        struct timeval time;
        return raw ? syscall(SYS_gettimeofday, &time, NULL) : gettimeofday(&time, NULL);
    }
    struct timespec time;
    clockid_t clock = calls[call].clock;
    return raw ? syscall(SYS_clock_gettime, clock, &time) : clock_gettime(clock, &time);
}

static double time_batch(int call, bool raw)
{
    uint64_t start = clock_now_ns();
    for (int i = 0; i < BATCH_CALLS; i++) {
        read_clock(call, raw);
    }
    return (double)(clock_now_ns() - start) / BATCH_CALLS;
}

/* Blocks the clock's system calls with seccomp, for good. Returns a bit for each library call that
 * then fails, which is each that enters the kernel. */
static int probe_calls(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_gettimeofday, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    struct sock_fprog program = {.len = COUNT_OF(code), .filter = code};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
        return PROBE_FAILED;
    }
    int entered = 0;
    for (int call = 0; call < CLOCK_CALLS; call++) {
        entered |= read_clock(call, false) != 0 ? 1 << call : 0;
    }
    return entered;
}

/* Timing alone cannot tell the vDSO from a system call where the clock itself is slow to read, as
 * when a hypervisor traps it. The probe runs in a child because its filter cannot be removed. */
static int probe_in_child(void)
{
    pid_t child = fork();
    if (child == 0) {
        _exit(probe_calls());
    }
    int status = 0;
    bool exited = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status);
    return exited ? WEXITSTATUS(status) : PROBE_FAILED;
}

void clock_time_calls(struct clock_timings *timings)
{
    int entered = probe_in_child();
    for (int call = 0; call < CLOCK_CALLS; call++) {
        struct clock_timing timing = {calls[call].name, INFINITY, INFINITY, false};
        for (int batch = 0; batch < BATCHES; batch++) {
            timing.library_ns = fmin(timing.library_ns, time_batch(call, false));
            timing.system_call_ns = fmin(timing.system_call_ns, time_batch(call, true));
        }
        timing.enters_kernel =
            entered & PROBE_FAILED
                ? timing.library_ns >= SYSTEM_CALL_TIME_RATIO * timing.system_call_ns
                : entered & (1 << call);
        timings->calls[call] = timing;
    }
}

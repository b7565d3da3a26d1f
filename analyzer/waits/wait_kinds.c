#include "analyzer/waits/wait_kinds.h"

#include <fnmatch.h>

/* Shell patterns. Each list has the kernel's names, then the C library's, then those of runtimes
 * and servers. */
static const char *const PATTERNS[] = {
    [WAIT_HELD_UP] =
        "@(io_schedule*|__mutex_lock*|rwsem_down_*|__lock_sock|futex_lock_pi|"
        "*pthread_mutex_*lock*|*pthread_rwlock_*lock*|*lll_lock_wait*|flock|lockf*|"
        "*Mutex::[lL]ock*|*RwLock::*_contended|*RwLock::lock_*|take_gil|runtime.lock2|"
        "ObjectMonitor::[eE]nter*|SafepointSynchronize::block|*Reentrant*Lock*[.:]lock*|"
        "ProcSleep|LWLockAcquire*|s_lock|SyncRepWaitForLSN|lock_wait_suspend_thread)",
    [WAIT_CHOSEN] = "@(do_wait|do_sigtimedwait|*sys_pause|sigsuspend|"
                    "*nanosleep|pause|*pthread_*join*|wait4|waitid|waitpid|"
                    "std::thread::join|runtime.findRunnable|runtime.stopm|runtime.sysmon|"
                    "runtime.notetsleepg|runtime.templateThread|JVM_Sleep*|os::sleep)",
    [WAIT_FOR_WORK] =
        "@(ep_poll|do_epoll_wait|do_select|do_poll|do_sys_poll|io_cqring_wait|*sys_io_uring_enter|"
        "futex_wait*|*inet_csk_accept|unix_accept|sk_wait_data|*skb_wait_for_more_packets|"
        "unix_stream_read_generic|*pipe_read|n_tty_read|eventfd_read|timerfd_read*|signalfd_read*|"
        "inotify_read|do_msgrcv|do_mq_timedreceive|*do_semtimedop|worker_thread|smpboot_thread_fn|"
        "kthreadd|rcu_gp_kthread|"
        "epoll_*wait*|poll|__poll|ppoll|select|__select|pselect|accept|accept4|"
        "*pthread_cond_*wait*|*sem_*wait*|syscall|[[]already blocked])",
};

enum wait_kind wait_kind_of(const char *function)
{
    enum wait_kind kind = WAIT_HELD_UP;
    while (kind > WAIT_OTHER && fnmatch(PATTERNS[kind], function, FNM_EXTMATCH) != 0) {
        kind--;
    }
    return kind;
}

#include "harness/run/seccomp_filter.h"

#include "harness/plan/value.h"

#include <errno.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>

enum {
    CALL_LIMIT = 512
};

/* What a container without added capabilities may not do. */
static const char refused[] =
    "acct|add_key|bpf|clock_settime|create_module|delete_module|fanotify_init|finit_module|"
    "fsconfig|fsmount|fsopen|fspick|get_kernel_syms|init_module|io_uring_enter|io_uring_register|"
    "io_uring_setup|ioperm|iopl|kcmp|kexec_file_load|kexec_load|keyctl|lookup_dcookie|mount|"
    "mount_setattr|move_mount|move_pages|nfsservctl|open_by_handle_at|open_tree|perf_event_open|"
    "pivot_root|query_module|quotactl|reboot|request_key|setdomainname|sethostname|setns|"
    "settimeofday|swapoff|swapon|sysfs|syslog|umount2|unshare|uselib|userfaultfd|ustat|vhangup";

static int add_call(scmp_filter_ctx filter, int call, bool uncached)
{
    char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, call);
    if (!name) {
        return 0;
    }
    uint32_t action = choices_have(refused, name) ? SCMP_ACT_ERRNO(EPERM) : SCMP_ACT_ALLOW;
    free(name);
    /* The kernel remembers no verdict that looked at an argument. No register holds this one. */
    struct scmp_arg_cmp always = SCMP_A5(SCMP_CMP_NE, UINT64_C(0xf1a3e719f1a3e719));
    return seccomp_rule_add_array(filter, action, call, uncached ? 1 : 0, &always);
}

bool seccomp_filter_apply(const char *kind)
{
    /* ENOSYS makes a C library fall back from a call that is newer than libseccomp. */
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    int failure = filter ? 0 : -ENOSYS;
    for (int call = 0; !failure && call < CALL_LIMIT; call++) {
        failure = add_call(filter, call, strcmp(kind, "uncached") == 0);
    }
    failure = failure ? failure : seccomp_load(filter);
    if (filter) {
        seccomp_release(filter);
    }
    errno = -failure;
    return !failure;
}

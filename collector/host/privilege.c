#include "collector/host/privilege.h"

#include "collector/host/procfs.h"

#include <unistd.h>

/* The highest level of the mainline kernel. Debian's and Ubuntu's have more. */
enum {
    USER_STACKS_ONLY = 2
};

bool privilege_has(enum capability capability)
{
    return (procfs_own_status("CapEff", 16) >> capability & 1) && procfs_in_first_namespace("user");
}

static long paranoia(void)
{
    return procfs_kernel_setting("perf_event_paranoid", USER_STACKS_ONLY);
}

/* What a user without CAP_SYSLOG also needs, to name the kernel's functions. */
static const char *setting_for_names(int needed)
{
    bool hidden = procfs_kernel_setting("kptr_restrict", 0) > 0;
    return needed < USER_STACKS_ONLY && hidden ? " kernel.kptr_restrict=0" : "";
}

static bool advise_above_mainline(int needed, struct error *err)
{
    if (privilege_has(CAPABILITY_PERFMON)) {
        return error_remedy(err, "Above 2, this kernel wants CAP_SYS_ADMIN. At 2, the CAP_PERFMON "
                                 "that you have is enough:\n"
                                 "sudo sysctl kernel.perf_event_paranoid=2");
    }
    const char *how =
        geteuid() == 0 ? "Start the container with --cap-add SYS_ADMIN" : "Run as root";
    return error_remedy(err,
                        "Above 2, Debian's and Ubuntu's kernels want CAP_SYS_ADMIN. %s, or allow "
                        "it for every user:\nsudo sysctl kernel.perf_event_paranoid=%d%s",
                        how, needed, setting_for_names(needed));
}

bool privilege_explain_denial(const char *what, int needed, struct error *err)
{
    long level = paranoia();
    if (level <= needed || privilege_has(CAPABILITY_SYS_ADMIN) ||
        (level <= USER_STACKS_ONLY && privilege_has(CAPABILITY_PERFMON))) {
        error_from_errno(err, "cannot %s: a security policy forbids it", what);
        return error_remedy(err, "kernel.perf_event_paranoid allows it. Look for a denial by "
                                 "SELinux, AppArmor or kernel lockdown in: dmesg");
    }
    error_set(err, "cannot %s: kernel.perf_event_paranoid is %ld", what, level);
    if (!procfs_in_first_namespace("user")) {
        return error_remedy(err,
                            "In a user namespace, as of a rootless container, no capability helps. "
                            "Profile from the host, or there:\n"
                            "sudo sysctl kernel.perf_event_paranoid=%d",
                            needed);
    }
    if (level > USER_STACKS_ONLY) {
        return advise_above_mainline(needed, err);
    }
    if (geteuid() == 0) {
        return error_remedy(
            err, "This root lacks CAP_PERFMON, as in a container.\n" PRIVILEGE_CONTAINER_REMEDY);
    }
    return error_remedy(err,
                        "Run as root or with CAP_PERFMON and CAP_SYSLOG, or allow it for every "
                        "user:\nsudo sysctl kernel.perf_event_paranoid=%d%s",
                        needed, setting_for_names(needed));
}

/* The kernel shows them to CAP_SYSLOG while kptr_restrict is below 2, and to everyone while it is 0
 * and perf_event_paranoid is at most 1. */
bool privilege_explain_hidden_addresses(const char *path, struct error *err)
{
    long restriction = procfs_kernel_setting("kptr_restrict", 0);
    bool capable = privilege_has(CAPABILITY_SYSLOG);
    if (restriction >= 2) {
        error_set(err, "%s shows no addresses: kernel.kptr_restrict is %ld", path, restriction);
        return error_remedy(err, "To name kernel functions%s: sudo sysctl kernel.kptr_restrict=1",
                            capable ? "" : ", run as root or with CAP_SYSLOG, after");
    }
    if (capable || (restriction == 0 && paranoia() <= 1)) {
        error_set(err, "%s shows no addresses, though the kernel's settings allow it", path);
        return error_remedy(err, "Look for a denial by SELinux or AppArmor in: dmesg");
    }
    error_set(err, "%s shows no addresses without CAP_SYSLOG while kernel.%s is %ld", path,
              restriction ? "kptr_restrict" : "perf_event_paranoid",
              restriction ? restriction : paranoia());
    return error_remedy(err,
                        "To name kernel functions, run with CAP_SYSLOG too, or show them to every "
                        "user:\nsudo sysctl%s%s",
                        restriction ? " kernel.kptr_restrict=0" : "",
                        paranoia() > 1 ? " kernel.perf_event_paranoid=1" : "");
}

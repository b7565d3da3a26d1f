#include "harness/run/busy_poll.h"

#include "collector/host/files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's struct epoll_params and EPIOCSPARAMS, which older headers lack. */
struct epoll_polling {
    uint32_t microseconds;
    uint16_t budget;
    uint8_t preferred;
    uint8_t padding;
};
#define SET_EPOLL_POLLING _IOW(0x8A, 0x01, struct epoll_polling)

/* Closes the descriptor. */
static bool set_polling(int epoll, long microseconds)
{
    if (epoll < 0) {
        return false;
    }
    struct epoll_polling polling = {(uint32_t)microseconds, .budget = 64, .preferred = 1};
    bool set = ioctl(epoll, SET_EPOLL_POLLING, &polling) == 0;
    close(epoll);
    return set;
}

bool busy_poll_is_supported(void)
{
    return set_polling(epoll_create1(EPOLL_CLOEXEC), 1);
}

static size_t impose_on(pid_t pid, long microseconds)
{
    int process = (int)syscall(SYS_pidfd_open, pid, 0);
    if (process < 0) {
        return 0;
    }
    size_t count = 0;
    struct host_files files = {0};
    struct host_names descriptors = host_list(&files, "proc/%d/fd", pid);
    for (size_t i = 0; i < descriptors.names.count; i++) {
        const char *number = descriptors.names.items[i];
        const char *kind = host_read_link(&files, "proc/%d/fd/%s", pid, number);
        if (kind && strcmp(kind, "anon_inode:[eventpoll]") == 0) {
            int copy = (int)syscall(SYS_pidfd_getfd, process, strtol(number, NULL, 10), 0);
            count += set_polling(copy, microseconds);
        }
    }
    host_names_release(&descriptors);
    host_files_release(&files);
    close(process);
    return count;
}

bool busy_poll_impose(const struct id_list *pids, long microseconds, struct error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < pids->ids.count; i++) {
        count += impose_on(pids->ids.items[i], microseconds);
    }
    if (count > 0) {
        return true;
    }
    error_set(err, "busy_poll found no epoll descriptor in the server that it may change");
    return error_remedy(err, "Run as root. For a server that does not use epoll, remove the knob "
                             "and set net.core.busy_poll by hand.");
}

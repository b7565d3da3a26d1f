#include "server/busy_poll.h"

#include <stdint.h>
#include <sys/ioctl.h>

/* The kernel's struct epoll_params and EPIOCSPARAMS, which headers before Linux 6.9 lack. */
struct poll_parameters {
    uint32_t microseconds;
    uint16_t budget;
    uint8_t prefer_busy_poll;
    uint8_t padding;
};
#define SET_POLL_PARAMETERS _IOW(0x8A, 0x01, struct poll_parameters)

enum {
    /* Packets for each poll; more would need CAP_NET_ADMIN. */
    POLL_BUDGET = 64
};

bool busy_poll_set(int epoll, long microseconds, struct failure *failure)
{
    const struct poll_parameters parameters = {
        .microseconds = (uint32_t)microseconds,
        .budget = POLL_BUDGET,
        .prefer_busy_poll = 1,
    };
    if (microseconds == 0 || ioctl(epoll, SET_POLL_PARAMETERS, &parameters) == 0) {
        return true;
    }
    return failure_from_errno(
        failure,
        "--busy-poll needs Linux 6.9 or later, built with CONFIG_NET_RX_BUSY_POLL. On an older\n"
        "  kernel, leave it out and set net.core.busy_poll with sysctl, for the whole host.",
        "this kernel cannot busy-poll one epoll descriptor (EPIOCSPARAMS)");
}

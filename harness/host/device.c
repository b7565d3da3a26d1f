#include "harness/host/device.h"

#include "collector/host/netlink.h"

#include <errno.h>
#include <linux/ethtool.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool device_check(const char *device, struct error *err)
{
    if (if_nametoindex(device) == 0) {
        error_set(err, "there is no network device %s", device);
        return error_remedy(err, "For the names: ip link");
    }
    return true;
}

static bool ask_driver(const char *device, void *question)
{
    struct ifreq request = {.ifr_data = question};
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", device);
    int any = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (any < 0) {
        return false;
    }
    int failure = ioctl(any, SIOCETHTOOL, &request) == 0 ? 0 : errno;
    close(any);
    errno = failure;
    return failure == 0;
}

bool device_read_gro(const char *device, bool *on, struct error *err)
{
    struct ethtool_value gro = {.cmd = ETHTOOL_GGRO};
    bool answered = ask_driver(device, &gro);
    *on = gro.data != 0;
    return answered || error_from_errno(err, "cannot read whether %s has GRO", device);
}

/* Fails past the last queue, and for a driver whose queues share one setting. */
static bool read_queue_moderation(const char *device, unsigned queue,
                                  struct ethtool_coalesce *coalesce)
{
    struct ethtool_per_queue_op *question = memory_new(1, sizeof *question + sizeof *coalesce);
    question->cmd = ETHTOOL_PERQUEUE;
    question->sub_command = ETHTOOL_GCOALESCE;
    question->queue_mask[queue / 32] = 1U << (queue % 32);
    bool answered = ask_driver(device, question);
    memcpy(coalesce, question->data, sizeof *coalesce);
    free(question);
    return answered;
}

bool device_read_moderation(const char *device, struct moderation *moderation, struct error *err)
{
    struct ethtool_coalesce all = {.cmd = ETHTOOL_GCOALESCE};
    if (!ask_driver(device, &all)) {
        return error_from_errno(err, "cannot read the interrupt moderation of %s", device);
    }
    *moderation = (struct moderation){all.use_adaptive_rx_coalesce != 0, all.rx_coalesce_usecs};
    struct ethtool_coalesce own;
    for (unsigned i = 0; i < MAX_NUM_QUEUE && read_queue_moderation(device, i, &own); i++) {
        if (own.use_adaptive_rx_coalesce != all.use_adaptive_rx_coalesce ||
            (!moderation->adaptive && own.rx_coalesce_usecs != all.rx_coalesce_usecs)) {
            return error_set(
                err, "the queues of %s are moderated differently, which we could not put back",
                device);
        }
    }
    return true;
}

struct qdisc_walk {
    int device;
    const char *default_kind;
    char other_kind[IF_NAMESIZE]; /* of a qdisc that the kernel would not make again */
};

/* A qdisc that the kernel chose has no handle. Ingress and clsact are not below the root. */
static void take_qdisc(const struct nlmsghdr *message, void *context)
{
    struct qdisc_walk *walk = context;
    const struct tcmsg *qdisc = netlink_body(message, sizeof *qdisc);
    const char *kind = netlink_attribute(message, sizeof *qdisc, TCA_KIND);
    if (!qdisc || !kind || qdisc->tcm_ifindex != walk->device ||
        qdisc->tcm_parent == TC_H_INGRESS) {
        return;
    }
    bool is_usual = strcmp(kind, walk->default_kind) == 0 || strcmp(kind, "mq") == 0 ||
                    strcmp(kind, "noqueue") == 0;
    if (qdisc->tcm_handle != 0 || !is_usual) {
        snprintf(walk->other_kind, sizeof walk->other_kind, "%s", kind);
    }
}

bool device_has_default_qdisc(const char *device, struct error *err)
{
    struct host_files files = {0};
    const char *default_kind = host_read(&files, "proc/sys/net/core/default_qdisc");
    struct qdisc_walk walk = {(int)if_nametoindex(device), default_kind ? default_kind : "", ""};
    errno = netlink_run(&(struct netlink_query){NETLINK_ROUTE, RTM_GETQDISC, NLM_F_DUMP,
                                                sizeof(struct tcmsg), take_qdisc, &walk});
    bool listed = errno == 0 || error_from_errno(err, "cannot list the qdiscs");
    host_files_release(&files);
    return listed &&
           (!walk.other_kind[0] ||
            error_set(
                err,
                "%s has a %s qdisc that is not the kernel's default, which we could not put back",
                device, walk.other_kind));
}

/* A virtio card's interrupts are those of the PCI device above it. */
static bool has_interrupt(const char *device, long number, struct host_files *files)
{
    static const char *const owners[] = {"device", "device/.."};
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        const char *line = host_read(files, "sys/class/net/%s/%s/irq", device, owners[i]);
        if (line) {
            return strtol(line, NULL, 10) == number ||
                   host_read(files, "sys/class/net/%s/%s/msi_irqs/%ld", device, owners[i], number);
        }
    }
    return false;
}

static void keep_own(struct interrupt_list *list, const char *device, struct host_files *files)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->numbers.count; i++) {
        if (has_interrupt(device, list->numbers.items[i], files)) {
            list->numbers.items[kept++] = list->numbers.items[i];
        }
    }
    list->numbers.count = kept;
}

bool device_read_interrupts(const char *device, struct queue_interrupts *queues, struct error *err)
{
    struct host_files files = {0};
    queue_interrupts_read(queues, &files);
    keep_own(&queues->receive, device, &files);
    keep_own(&queues->transmit, device, &files);
    host_files_release(&files);
    return queues->receive.numbers.count > 0 ||
           error_set(err, "no interrupt of %s is named like a receive queue's", device);
}

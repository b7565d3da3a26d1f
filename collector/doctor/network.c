/* Inspects a network namespace: busy polling, qdiscs, congestion control, RPS and XPS. */
#include "collector/doctor/inspectors.h"
#include "collector/host/netlink.h"
#include "collector/host/private_mount.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct qdisc_walk {
    struct inspection *inspection;
    struct listing devices;
    int last_device;
};

/* mq only holds a qdisc for each queue, and ingress and clsact only hold filters. */
static void take_qdisc(const struct nlmsghdr *message, void *context)
{
    struct qdisc_walk *walk = context;
    const struct tcmsg *qdisc = netlink_body(message, sizeof *qdisc);
    const char *kind = netlink_attribute(message, sizeof *qdisc, TCA_KIND);
    char device[IF_NAMESIZE];
    if (!qdisc || !kind || qdisc->tcm_ifindex == walk->last_device ||
        fnmatch("@(noqueue|noop|mq|ingress|clsact)", kind, FNM_EXTMATCH) == 0 ||
        !if_indextoname((unsigned)qdisc->tcm_ifindex, device)) {
        return;
    }
    walk->last_device = qdisc->tcm_ifindex;
    listing_add(&walk->devices, "%s on %s", kind, device);
    if (walk->devices.count == 1) {
        doctor_fact_set(walk->inspection->facts, DOCTOR_QDISC_FIRST, device);
    }
    /* A qdisc that the kernel chose has no handle, and nor has the mq above it. */
    if (walk->devices.count == 1 && qdisc->tcm_handle == 0 &&
        (qdisc->tcm_parent == TC_H_ROOT || TC_H_MAJ(qdisc->tcm_parent) == 0)) {
        doctor_fact_choose(walk->inspection->facts, DOCTOR_QDISC_IS_DEFAULT, true);
    }
}

static void inspect_qdiscs(struct inspection *inspection)
{
    struct qdisc_walk walk = {.inspection = inspection};
    int failure = netlink_run(&(struct netlink_query){NETLINK_ROUTE, RTM_GETQDISC, NLM_F_DUMP,
                                                      sizeof(struct tcmsg), take_qdisc, &walk});
    if (failure) {
        doctor_set_obstacle(inspection->facts, CHECK_QDISC,
                            "the kernel will not list its qdiscs: %s", strerror(failure));
        text_release(&walk.devices.text);
    } else {
        listing_finish(&walk.devices, inspection, DOCTOR_QDISC_DEVICES);
    }
}

struct steering {
    size_t queues;
    size_t steered;
};

static void count_steering(struct steering *steering, const char *mask)
{
    steering->queues += mask != NULL;
    steering->steered += mask && mask[strspn(mask, "0,")] != '\0';
}

static void add_steering(struct listing *listing, const char *name, struct steering steering)
{
    if (steering.queues > 0) {
        listing_add(listing, "%s is set on %zu of %zu queues", name, steering.steered,
                    steering.queues);
    }
}

/* `devices` is the path of /sys/class/net. */
static void inspect_steering(struct inspection *inspection, const char *devices)
{
    struct host_files *files = &inspection->files;
    struct steering receive = {0};
    struct steering transmit = {0};
    struct host_names names = host_list(files, "%s", devices);
    for (size_t i = 0; i < names.names.count; i++) {
        const char *device = names.names.items[i];
        const char *state = host_read(files, "%s/%s/operstate", devices, device);
        if (strcmp(device, "lo") == 0 || (state && strcmp(state, "down") == 0)) {
            continue;
        }
        if (!inspection_is_live(inspection) &&
            !doctor_fact_text(inspection->facts, DOCTOR_QDISC_FIRST)) {
            doctor_fact_set(inspection->facts, DOCTOR_QDISC_FIRST, device);
        }
        /* A device with one queue has the file, but refuses to read or write it. */
        const char *mask = host_read(files, "%s/%s/queues/tx-0/xps_cpus", devices, device);
        if (mask && !doctor_fact_text(inspection->facts, DOCTOR_XPS_DEVICE) &&
            !doctor_fact_text(inspection->facts, DOCTOR_NETWORK_ENTER)) {
            doctor_fact_set(inspection->facts, DOCTOR_XPS_MASK, mask);
            doctor_fact_set(inspection->facts, DOCTOR_XPS_DEVICE, device);
        }
        struct host_names queues = host_list(files, "%s/%s/queues", devices, device);
        for (size_t j = 0; j < queues.names.count; j++) {
            const char *queue = queues.names.items[j];
            bool receives = queue[0] == 'r';
            count_steering(receives ? &receive : &transmit,
                           host_read(files, "%s/%s/queues/%s/%s", devices, device, queue,
                                     receives ? "rps_cpus" : "xps_cpus"));
        }
        host_names_release(&queues);
    }
    host_names_release(&names);
    struct listing listing = {0};
    add_steering(&listing, "RPS", receive);
    add_steering(&listing, "XPS", transmit);
    if (listing.count > 0) {
        listing_finish(&listing, inspection, DOCTOR_IRQ_STEERING);
    }
}

static void inspect_current_namespace(struct inspection *inspection)
{
    inspection_set_or_explain(
        inspection, CHECK_CONGESTION_CONTROL, DOCTOR_TCP_CONGESTION,
        host_read(&inspection->files, "proc/sys/net/ipv4/tcp_congestion_control"));
    inspect_netfilter(inspection);
    inspect_packet_sockets(inspection, "proc/net/packet");
    if (inspection_is_live(inspection)) {
        inspect_qdiscs(inspection);
    }
}

/* Compares inodes in /proc/PID/net, which differ between namespaces. Unlike /proc/PID/ns/net, they
 * need no privilege. */
static bool shares_our_namespace(int pid)
{
    char *path = string_format("/proc/%d/net/dev", pid);
    struct stat ours;
    struct stat theirs;
    bool same = stat("/proc/self/net/dev", &ours) == 0 && stat(path, &theirs) == 0 &&
                ours.st_ino == theirs.st_ino;
    free(path);
    return same;
}

static bool enter_namespace(int file)
{
    bool entered = file >= 0 && setns(file, CLONE_NEWNET) == 0;
    if (file >= 0) {
        close(file);
    }
    return entered;
}

static void inspect_from_outside(struct inspection *inspection, int pid)
{
    static const enum check_id checks[] = {CHECK_NETFILTER, CHECK_QDISC, CHECK_CONGESTION_CONTROL};
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        doctor_set_obstacle(inspection->facts, checks[i],
                            "the network namespace of pid %d cannot be entered", pid);
        doctor_set_needs_root(inspection->facts, checks[i], "the process's network namespace");
    }
    char *table = string_format("proc/%d/net/packet", pid);
    inspect_packet_sockets(inspection, table);
    free(table);
}

/* A mounted sysfs shows the devices of whoever mounted it, so the namespace needs its own. */
static void inspect_entered_steering(struct inspection *inspection)
{
    int sysfs = private_mount("sysfs");
    if (sysfs >= 0) {
        char *devices = string_format("proc/self/fd/%d/class/net", sysfs);
        inspect_steering(inspection, devices);
        free(devices);
        close(sysfs);
    }
}

static void inspect_other_namespace(struct inspection *inspection, int pid)
{
    doctor_fact_format(inspection->facts, DOCTOR_NETWORK_ENTER, "nsenter -t %d -n ", pid);
    int own_namespace = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
    char *path = string_format("/proc/%d/ns/net", pid);
    if (enter_namespace(open(path, O_RDONLY | O_CLOEXEC))) {
        inspect_current_namespace(inspection);
        inspect_entered_steering(inspection);
    } else {
        inspect_from_outside(inspection, pid);
    }
    free(path);
    enter_namespace(own_namespace);
}

void inspect_network(struct inspection *inspection)
{
    /* These two are host-wide, and show only in the host's own namespace. */
    inspection_set_or_explain(inspection, CHECK_BUSY_POLL, DOCTOR_BUSY_POLL_MICROSECONDS,
                              host_read_number(&inspection->files, "proc/sys/net/core/busy_poll"));
    if (!inspection_is_live(inspection)) {
        inspection_set_or_explain(inspection, CHECK_QDISC, DOCTOR_QDISC_DEFAULT,
                                  host_read(&inspection->files, "proc/sys/net/core/default_qdisc"));
    }
    const struct inspection_request *request = inspection->request;
    if (inspection_is_live(inspection) && request->pid_count > 0 &&
        !shares_our_namespace(request->pids[0])) {
        inspect_other_namespace(inspection, request->pids[0]);
    } else {
        inspect_current_namespace(inspection);
        inspect_steering(inspection, "sys/class/net");
    }
}

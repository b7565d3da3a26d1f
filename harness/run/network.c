#include "harness/run/network.h"

#include "harness/plan/key.h"
#include "harness/plan/knob.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define CGROUPS "/sys/fs/cgroup"

static bool write_file(const char *path, const char *content)
{
    int file = open(path, O_WRONLY | O_CLOEXEC);
    bool written = file >= 0 && write(file, content, strlen(content)) == (ssize_t)strlen(content);
    int failure = errno;
    if (file >= 0) {
        close(file);
    }
    errno = failure;
    return written;
}

/* /sys shows the devices of the namespace that mounted it. Runtimes look for their limits in the
 * cgroups below it, so those are carried over. */
static bool mount_own_sysfs(void)
{
    int cgroups = open(CGROUPS, O_PATH | O_CLOEXEC);
    bool mounted = mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 &&
                   mount("sysfs", "/sys", "sysfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0;
    if (mounted && cgroups >= 0) {
        char path[64];
        snprintf(path, sizeof path, "/proc/self/fd/%d", cgroups);
        mount(path, CGROUPS, NULL, MS_BIND | MS_REC, NULL);
    }
    if (cgroups >= 0) {
        close(cgroups);
    }
    return mounted;
}

static bool enter_new(struct namespaces *namespaces)
{
    return unshare(CLONE_NEWNET | CLONE_NEWNS) == 0 && mount_own_sysfs() &&
           namespaces_open_own(namespaces);
}

/* A veth receives on the sender's CPU. RPS moves each end's work to its own CPUs. The addresses
 * have no subnet, so that the default route, on which a knob acts, carries everything. */
char *network_commands(const struct ladder *ladder, enum side side, const char *peer)
{
    bool serves = side == SIDE_SERVER;
    const char *device = serves ? SERVER_DEVICE : LOAD_DEVICE;
    const struct cpu_list *cpus = serves ? &ladder->server_cpus : &ladder->load_cpus;
    size_t queues = ladder->server_cpus.cpus.count;
    struct text script = {0};
    text_add_string(&script, "set -e\nip -batch - <<'IP'\n");
    if (serves) {
        text_add_format(&script,
                        "link add " SERVER_DEVICE " numtxqueues %zu numrxqueues %zu txqueuelen "
                        "10000 type veth peer name " LOAD_DEVICE
                        " numtxqueues %zu numrxqueues %zu netns %s\n",
                        queues, queues, queues, queues, peer);
    }
    text_add_format(&script,
                    "address add %s/32 dev %s\nlink set lo up\nlink set %s up\n"
                    "route add default dev %s\nIP\n"
                    "for queue in /sys/class/net/%s/queues/rx-*; do echo ",
                    serves ? SERVER_ADDRESS : LOAD_ADDRESS, device, device, device, device);
    recipe_add_mask(&script, cpus->cpus.items, cpus->cpus.count);
    text_add_string(&script, " > $queue/rps_cpus; done");
    return script.bytes;
}

bool network_build(struct network *network, const struct ladder *ladder, struct shell *shell,
                   struct error *err)
{
    *network = (struct network){.sites = {[SIDE_SERVER] = {.cpus = &ladder->server_cpus},
                                          [SIDE_LOAD] = {.cpus = &ladder->load_cpus}}};
    if (ladder->on_host) {
        return true;
    }
    struct namespaces *load = &network->sides[SIDE_LOAD];
    /* A user namespace would not do: the kernel lets only the real root set RPS. */
    if (!enter_new(load) || !enter_new(&network->sides[SIDE_SERVER])) {
        error_from_errno(err, "cannot make the run's network namespaces");
        return error_remedy(err, "Run as root; in a container, with --privileged. Or set "
                                 "network = host in the plan.");
    }
    network->sites[SIDE_LOAD].namespaces = load;
    network->own_site.namespaces = &network->sides[SIDE_SERVER];
    char peer[64];
    snprintf(peer, sizeof peer, "/proc/%d/fd/%d", getpid(), load->network);
    bool built = true;
    for (enum side side = SIDE_SERVER; built && side <= SIDE_LOAD; side++) {
        char *commands = network_commands(ladder, side, peer);
        built = shell_run(shell, "making the network", commands, &network->sites[side], err);
        free(commands);
    }
    return built;
}

bool network_set_sysctl(const struct setting *setting, struct error *err)
{
    const char *name = setting->key + strlen(SYSCTL_PREFIX);
    char *path = sysctl_path(name);
    struct stat status;
    bool is_own = stat(path, &status) == 0 && S_ISREG(status.st_mode) && (status.st_mode & S_IWUSR);
    bool set = is_own && write_file(path, setting->value);
    if (!is_own) {
        error_set(err, "the sysctl %s is not per-namespace, or this kernel does not have it", name);
        error_remedy(err, "Check its name with sysctl -a. Set a host-wide one by hand, then add a "
                          "step and run with --resume.");
    } else if (!set) {
        error_from_errno(err, "cannot set the sysctl %s to \"%s\"", name, setting->value);
        error_remedy(err, "For the form of its value: sysctl %s", name);
    }
    free(path);
    return set;
}

bool network_open_packet_socket(struct error *err)
{
    /* Every packet is handed to the socket, whose filter passes only UDP. */
    struct sock_filter only_udp[] = {
        BPF_STMT(BPF_LD | BPF_H | BPF_ABS, 12),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ETH_P_IP, 0, 3),
        BPF_STMT(BPF_LD | BPF_B | BPF_ABS, 23),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, IPPROTO_UDP, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    struct sock_fprog filter = {COUNT_OF(only_udp), only_udp};
    struct sockaddr_ll device = {.sll_family = AF_PACKET,
                                 .sll_protocol = htons(ETH_P_ALL),
                                 .sll_ifindex = (int)if_nametoindex(SERVER_DEVICE)};
    int listener = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);
    return (listener >= 0 &&
            setsockopt(listener, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) == 0 &&
            bind(listener, (struct sockaddr *)&device, sizeof device) == 0) ||
           error_from_errno(err, "cannot open a packet socket");
}

int network_load_socket(const struct network *network, int family)
{
    const struct namespaces *load = network->sites[SIDE_LOAD].namespaces;
    if (load && setns(load->network, CLONE_NEWNET) != 0) {
        return -1;
    }
    int made = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (load) {
        setns(network->sides[SIDE_SERVER].network, CLONE_NEWNET);
    }
    return made;
}

#include "harness/plan/knob.h"

#include "harness/plan/value.h"

#include <string.h>

#define SERVER_SYSFS "/sys/class/net/" SERVER_DEVICE

/* What a host has with Docker's own bridge and one of Compose, and a container on each. The server
 * stands for a container, so its packets take the chains that forwarded ones would. */
#define DOCKER_RULES                                                                               \
    "nft -f - <<'RULES'\n"                                                                         \
    "table ip raw {\n"                                                                             \
    "  chain PREROUTING { type filter hook prerouting priority raw;\n"                             \
    "    iifname != lo ip daddr 127.0.0.1 tcp dport 49154 counter drop;\n"                         \
    "    ip daddr 172.17.0.2 iifname != docker0 counter drop;\n"                                   \
    "    ip daddr 172.18.0.2 iifname != br-compose counter drop; }\n"                              \
    "}\n"                                                                                          \
    "table ip nat {\n"                                                                             \
    "  chain DOCKER { iifname docker0 counter return;\n"                                           \
    "    iifname != docker0 tcp dport 49153 counter dnat to 172.17.0.2:80; }\n"                    \
    "  chain PREROUTING { type nat hook prerouting priority dstnat;\n"                             \
    "    fib daddr type local counter jump DOCKER; }\n"                                            \
    "  chain INPUT { type nat hook input priority 100; }\n"                                        \
    "  chain OUTPUT { type nat hook output priority -100;\n"                                       \
    "    ip daddr != 127.0.0.0/8 fib daddr type local counter jump DOCKER; }\n"                    \
    "  chain POSTROUTING { type nat hook postrouting priority srcnat;\n"                           \
    "    oifname != docker0 ip saddr 172.17.0.0/16 counter masquerade; }\n"                        \
    "}\n"                                                                                          \
    "table ip filter {\n"                                                                          \
    "  chain DOCKER-USER { counter return; }\n"                                                    \
    "  chain DOCKER-ISOLATION { iifname docker0 oifname br-compose counter drop;\n"                \
    "    iifname br-compose oifname docker0 counter drop; counter return; }\n"                     \
    "  chain DOCKER-FORWARD { counter jump DOCKER-USER; counter jump DOCKER-ISOLATION;\n"          \
    "    oifname br-compose ct state related,established counter accept;\n"                        \
    "    iifname br-compose counter accept;\n"                                                     \
    "    oifname docker0 ct state related,established counter accept;\n"                           \
    "    iifname docker0 counter accept;\n"                                                        \
    "    ct state related,established counter accept; }\n"                                         \
    "  chain INPUT { type filter hook input priority filter; jump DOCKER-FORWARD; }\n"             \
    "  chain OUTPUT { type filter hook output priority filter; jump DOCKER-FORWARD; }\n"           \
    "}\n"                                                                                          \
    "RULES"

/* A veth receives through NAPI only with GRO on at its own end and TSO off at the other. */
#define GRO_ON "ethtool -K " SERVER_DEVICE " gro on"
#define TSO_OFF "ethtool -K " LOAD_DEVICE " tso off"
#define SET_QDISC(device) "tc qdisc replace dev " device " root {value}"

const struct knob knobs[] = {
    {"io", "send|write", NEEDS_OWN_SERVER, .switches = "--io {value}"},
    {"concurrency", "processes", .needs = NEEDS_OWN_SERVER},
    {"concurrency", "threads", NEEDS_OWN_SERVER, .switches = "--threads"},
    {"workers", "all", .needs = NEEDS_OWN_SERVER},
    {"workers", ANY_NUMBER, NEEDS_OWN_SERVER, .switches = "--workers {value}"},
    {"build", "optimised", .needs = NEEDS_OWN_SERVER},
    {"build", "unoptimised", NEEDS_OWN_SERVER, .action = ACTION_CHOOSE_BUILD},
    {"build", "native", NEEDS_OWN_SERVER | NEEDS_COMPILER, .action = ACTION_CHOOSE_BUILD},

    {"mitigations", "off", .why_by_hand = "it needs a reboot",
     .by_hand = "echo 'GRUB_CMDLINE_LINUX=\"$GRUB_CMDLINE_LINUX mitigations=off\"' "
                ">> /etc/default/grub && update-grub && reboot"},

    {"audit", "off", .why_by_hand = "it is a host-wide setting",
     .by_hand = "auditctl -a never,task"},
    {"seccomp", "off", .needs = NEEDS_CHILD, .undoes = true,
     .by_hand = "docker run --security-opt seccomp=unconfined IMAGE"},
    {"seccomp", "docker|uncached", NEEDS_CHILD, ACTION_FILTER_CALLS,
     .by_hand = "docker run --security-opt seccomp=builtin IMAGE"},

    {"netfilter", "off", NEEDS_VETH, .undoes = true,
     .by_hand = "profile doctor # prints how to save, remove and restore the rules"},
    {"netfilter", "docker", NEEDS_VETH, .server_side = DOCKER_RULES,
     .by_hand = "systemctl start docker"},

    {"pin", "off", NEEDS_OWN_SERVER, .undoes = true, .switches = "--no-pin"},
    {"pin", "on", .needs = NEEDS_OWN_SERVER | NEEDS_TWO_CPUS},
    {"steer", "off", .needs = NEEDS_OWN_SERVER, .undoes = true},
    {"steer", "on", NEEDS_OWN_SERVER | NEEDS_TWO_CPUS, .switches = "--steer"},
    {"xps", "off", NEEDS_VETH, .on_host = HOST_XPS, .undoes = true,
     .by_hand = "echo 0 | tee /sys/class/net/DEVICE/queues/tx-*/xps_cpus"},
    {"xps", "on", NEEDS_VETH | NEEDS_TWO_CPUS, .on_host = HOST_XPS,
     .server_side = "queue=0; for mask in $(echo {server_masks}); do "
                    "echo $mask > " SERVER_SYSFS "/queues/tx-$queue/xps_cpus || exit; "
                    "queue=$((queue + 1)); done",
     .by_hand = "echo CPU_MASK > /sys/class/net/DEVICE/queues/tx-QUEUE/xps_cpus"},
    {"irq_affinity", "on", .on_host = HOST_IRQ_AFFINITY,
     .why_by_hand = "it needs a real NIC, and is a host-wide setting",
     .by_hand = "systemctl stop irqbalance; echo CPU > /proc/irq/IRQ/smp_affinity_list"},

    {"moderation", "adaptive", .on_host = HOST_MODERATION, .why_by_hand = "it needs a real NIC",
     .by_hand = "ethtool -C DEVICE adaptive-rx on"},
    {"moderation", "static", .on_host = HOST_MODERATION, .why_by_hand = "it needs a real NIC",
     .by_hand = "ethtool -C DEVICE adaptive-rx off rx-usecs 300"},

    {"gro", "off", NEEDS_VETH | NEEDS_NO_POLLING, .on_host = HOST_GRO, .undoes = true,
     .by_hand = "ethtool -K DEVICE gro off"},
    {"gro", "on", NEEDS_VETH, .on_host = HOST_GRO, .server_side = GRO_ON, .load_side = TSO_OFF,
     .by_hand = "ethtool -K DEVICE gro on"},
    {"busy_poll", "off", .on_host = HOST_BUSY_POLL, .undoes = true},
    {"busy_poll", ANY_NUMBER, NEEDS_BUSY_POLL | NEEDS_CHILD, ACTION_BUSY_POLL,
     .on_host = HOST_BUSY_POLL, .switches = "--busy-poll {value}",
     .server_side =
         GRO_ON " && echo " DEFERRED_INTERRUPTS " > " SERVER_SYSFS "/napi_defer_hard_irqs"
                " && echo " DEFERRAL_NS " > " SERVER_SYSFS "/gro_flush_timeout",
     .load_side = TSO_OFF, .by_hand = "sysctl net.core.busy_poll={value}"},

    {"packet_socket", "on", NEEDS_VETH, ACTION_PACKET_SOCKET, .by_hand = "ss --packet --processes"},
    {"packet_socket", "off", NEEDS_VETH, .undoes = true, .by_hand = "ss --packet --processes"},

    {"qdisc", "noqueue", NEEDS_VETH, .on_host = HOST_QDISC, .undoes = true,
     .server_side = SET_QDISC(SERVER_DEVICE), .by_hand = SET_QDISC("DEVICE")},
    {"qdisc", ANY_NAME, NEEDS_VETH, .on_host = HOST_QDISC, .server_side = SET_QDISC(SERVER_DEVICE),
     .by_hand = SET_QDISC("DEVICE")},

    /* By route, since a namespace's sysctl takes only the algorithms that the host allows. */
    {"congestion_control", ANY_NAME, NEEDS_VETH, .on_host = HOST_CONGESTION_CONTROL,
     .server_side = "ip route replace default dev " SERVER_DEVICE " congctl {value}",
     .by_hand = "sysctl net.ipv4.tcp_congestion_control={value}"},
    {NULL},
};

static bool row_takes(const struct knob *knob, const char *value)
{
    if (strcmp(knob->values, ANY_NUMBER) == 0) {
        return is_whole_number(value, 1, 1000000);
    }
    if (strcmp(knob->values, ANY_NAME) == 0) {
        return *value && value[strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0';
    }
    return choices_have(knob->values, value);
}

bool knob_exists(const char *name)
{
    const struct knob *knob = knobs;
    while (knob->name && strcmp(knob->name, name) != 0) {
        knob++;
    }
    return knob->name != NULL;
}

const struct knob *knob_find(const char *name, const char *value)
{
    static const struct knob done = {"", KNOB_DONE, .needs = 0};
    for (const struct knob *knob = knobs; knob->name; knob++) {
        if (strcmp(knob->name, name) != 0) {
            continue;
        }
        if (knob->by_hand && strcmp(value, KNOB_DONE) == 0) {
            return &done;
        }
        if (row_takes(knob, value)) {
            return knob;
        }
    }
    return NULL;
}

bool knob_check(const char *name, const char *value, struct error *err)
{
    if (knob_find(name, value)) {
        return true;
    }
    struct text values = {0};
    for (const struct knob *knob = knobs; knob->name; knob++) {
        if (strcmp(knob->name, name) == 0) {
            text_add_format(&values, "%s%s", values.length ? "|" : "", knob->values);
        }
    }
    error_set(err, "%s cannot be \"%s\"", name, value);
    error_remedy(err, "It takes %s.", text_string(&values));
    text_release(&values);
    return false;
}

#include "harness/host/changes.h"

#include "collector/host/procfs.h"
#include "harness/host/device.h"
#include "harness/plan/command.h"
#include "harness/plan/key.h"
#include "harness/plan/recipe.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum {
    STATIC_MODERATION_MICROSECONDS = 300
};

static const struct {
    const char *names;
    const char *reason;
} barred_sysctls[] = {
    {"net.@(netfilter.|nf_|bridge.)*", "belongs to the host's firewall"},
    {"net.ipv?.@(ip_forward|conf.@(all|default).*|*.@(forwarding|disable_ipv6))",
     "changes other settings too, which we could not put back"},
};

/* One setting on its way to being commands. */
struct draft {
    struct host_changes *changes;
    const struct cpu_list *cpus; /* the server's */
    const char *device;
    const char *value;
    struct host_files files;
    struct error *err;
};

static char *write_command(const char *path, const char *value)
{
    struct text command = {0};
    command_fill(&command, "printf '%s\\n' {value} > {path}",
                 (struct placeholder[]){{"value", value}, {"path", path}, {0}});
    return command.bytes;
}

/* Takes the path. Without a value, the file is only put back. */
static bool change_file(struct draft *draft, char *path, const char *value)
{
    const char *old = host_read(&draft->files, "%s", path + 1);
    bool readable = old && !strchr(old, '\n');
    if (!readable) {
        errno = old ? EINVAL : draft->files.failure;
        error_from_errno(draft->err, "cannot read %s, to put it back", path);
    } else if (!value || strcmp(old, value) != 0) {
        ARRAY_PUSH(draft->changes->list,
                   (struct host_change){value ? write_command(path, value) : NULL,
                                        write_command(path, old)});
    }
    free(path);
    return readable;
}

static bool change_device_file(struct draft *draft, const char *name, const char *value)
{
    return change_file(draft, string_format("/sys/class/net/%s/%s", draft->device, name), value);
}

/* The commands may hold {device}, {value} and {old}. */
static void change_by_command(struct draft *draft, const char *command, const char *undo,
                              unsigned old)
{
    char *number = string_format("%u", old);
    const struct placeholder values[] = {
        {"device", draft->device}, {"value", draft->value}, {"old", number}, {0}};
    struct text filled[2] = {0};
    command_fill(&filled[0], command, values);
    command_fill(&filled[1], undo, values);
    ARRAY_PUSH(draft->changes->list, (struct host_change){filled[0].bytes, filled[1].bytes});
    free(number);
}

static bool change_sysctl(struct draft *draft, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(barred_sysctls); i++) {
        if (fnmatch(barred_sysctls[i].names, name, FNM_EXTMATCH) == 0) {
            error_set(draft->err, "the sysctl %s %s", name, barred_sysctls[i].reason);
            return error_remedy(draft->err,
                                "Set it by hand, then add a step and run with --resume.");
        }
    }
    /* The kernel lets every user choose an algorithm that has once been the default. */
    if (strcmp(name, "net.ipv4.tcp_congestion_control") == 0 &&
        !change_file(draft, sysctl_path("net.ipv4.tcp_allowed_congestion_control"), NULL)) {
        return false;
    }
    return change_file(draft, sysctl_path(name), draft->value);
}

/* The server's CPUs are dealt out to the queues in turn, so that each has one queue. */
static bool change_xps(struct draft *draft)
{
    struct host_names names = host_list(&draft->files, "sys/class/net/%s/queues", draft->device);
    size_t queues = 0;
    for (size_t i = 0; i < names.names.count; i++) {
        queues += names.names.items[i][0] == 't';
    }
    host_names_release(&names);
    bool good = queues > 1 || error_set(draft->err, "%s has one transmit queue", draft->device);
    for (size_t queue = 0; good && queue < queues; queue++) {
        struct cpu_list own = {0};
        bool on = strcmp(draft->value, "on") == 0;
        for (size_t i = queue; on && i < draft->cpus->cpus.count; i += queues) {
            ARRAY_PUSH(own.cpus, draft->cpus->cpus.items[i]);
        }
        struct text mask = {0};
        if (own.cpus.count > 0) {
            recipe_add_mask(&mask, own.cpus.items, own.cpus.count);
        }
        char *name = string_format("queues/tx-%zu/xps_cpus", queue);
        good = change_device_file(draft, name, mask.length > 0 ? mask.bytes : "0");
        free(name);
        text_release(&mask);
        cpu_list_release(&own);
    }
    return good;
}

static bool irqbalance_runs(void)
{
    struct id_list pids = {0};
    procfs_processes(&pids);
    bool runs = false;
    for (size_t i = 0; !runs && i < pids.ids.count; i++) {
        struct thread_status status;
        runs = procfs_status(pids.ids.items[i], &status) && strcmp(status.name, "irqbalance") == 0;
    }
    id_list_release(&pids);
    return runs;
}

static bool pin_interrupts(struct draft *draft, const struct interrupt_list *list)
{
    bool good = true;
    for (size_t i = 0; good && i < list->numbers.count; i++) {
        char *cpu = string_format("%d", draft->cpus->cpus.items[i % draft->cpus->cpus.count]);
        good = change_file(
            draft, string_format("/proc/irq/%ld/smp_affinity_list", list->numbers.items[i]), cpu);
        free(cpu);
    }
    return good;
}

static bool change_irq_affinity(struct draft *draft)
{
    if (irqbalance_runs()) {
        return error_set(draft->err, "irqbalance runs, and would move the interrupts again");
    }
    struct queue_interrupts queues = {0};
    bool good = device_read_interrupts(draft->device, &queues, draft->err) &&
                pin_interrupts(draft, &queues.receive) && pin_interrupts(draft, &queues.transmit);
    queue_interrupts_release(&queues);
    return good;
}

/* Some drivers take a delay only while adaptation is off, and some lose it while that is on. */
static bool change_moderation(struct draft *draft)
{
    struct moderation old;
    if (!device_read_moderation(draft->device, &old, draft->err)) {
        return false;
    }
    if (strcmp(draft->value, "adaptive") == 0) {
        if (!old.adaptive) {
            change_by_command(draft, "ethtool -C {device} adaptive-rx on",
                              "ethtool -C {device} adaptive-rx off rx-usecs {old}",
                              old.microseconds);
        }
        return true;
    }
    if (old.adaptive) {
        change_by_command(draft, "ethtool -C {device} adaptive-rx off",
                          "ethtool -C {device} adaptive-rx on", 0);
    }
    if (old.microseconds != STATIC_MODERATION_MICROSECONDS) {
        char *command =
            string_format("ethtool -C {device} rx-usecs %d", STATIC_MODERATION_MICROSECONDS);
        change_by_command(draft, command, "ethtool -C {device} rx-usecs {old}", old.microseconds);
        free(command);
    }
    return true;
}

static bool change_gro(struct draft *draft)
{
    bool on = false;
    if (!device_read_gro(draft->device, &on, draft->err)) {
        return false;
    }
    if (on != (strcmp(draft->value, "on") == 0)) {
        change_by_command(draft, "ethtool -K {device} gro {value}",
                          on ? "ethtool -K {device} gro on" : "ethtool -K {device} gro off", 0);
    }
    return true;
}

static bool change_busy_poll(struct draft *draft)
{
    bool off = strcmp(draft->value, "off") == 0;
    return change_file(draft, sysctl_path("net.core.busy_poll"), off ? "0" : draft->value) &&
           (off || (change_device_file(draft, "napi_defer_hard_irqs", DEFERRED_INTERRUPTS) &&
                    change_device_file(draft, "gro_flush_timeout", DEFERRAL_NS)));
}

/* The kernel refuses to delete its default, so the undo first puts something in its place. */
static bool change_qdisc(struct draft *draft)
{
    if (!device_has_default_qdisc(draft->device, draft->err)) {
        return false;
    }
    change_by_command(
        draft, "tc qdisc replace dev {device} root {value}",
        "tc qdisc replace dev {device} root {value} && tc qdisc del dev {device} root", 0);
    return true;
}

static bool change_congestion_control(struct draft *draft)
{
    return change_sysctl(draft, "net.ipv4.tcp_congestion_control");
}

bool host_changes_add(struct host_changes *changes, const struct ladder *ladder,
                      const struct setting *setting, struct error *err)
{
    static bool (*const changers[])(struct draft *) = {
        [HOST_XPS] = change_xps,
        [HOST_IRQ_AFFINITY] = change_irq_affinity,
        [HOST_MODERATION] = change_moderation,
        [HOST_GRO] = change_gro,
        [HOST_BUSY_POLL] = change_busy_poll,
        [HOST_QDISC] = change_qdisc,
        [HOST_CONGESTION_CONTROL] = change_congestion_control,
    };
    if (!ladder_applies_to_host(ladder, setting)) {
        return true;
    }
    struct draft draft = {changes, &ladder->server_cpus, ladder_value(ladder, "device"),
                          setting->value, .err = err};
    const struct knob *knob = knob_find(setting->key, setting->value);
    bool good = knob ? changers[knob->on_host](&draft)
                     : change_sysctl(&draft, setting->key + strlen(SYSCTL_PREFIX));
    host_files_release(&draft.files);
    return good;
}

void host_changes_release(struct host_changes *changes)
{
    for (size_t i = 0; i < changes->list.count; i++) {
        free(changes->list.items[i].command);
        free(changes->list.items[i].undo);
    }
    free(changes->list.items);
}

static void describe_setting(const struct ladder *ladder, const struct setting *setting,
                             struct text *text)
{
    struct host_changes changes = {0};
    struct error err;
    text_add_format(text, "  %s = %s", setting->key, setting->value);
    if (!host_changes_add(&changes, ladder, setting, &err)) {
        text_add_format(text, " cannot be applied: %s\n", err.cause);
    } else {
        text_add_string(text, changes.list.count > 0 ? "\n" : " is so already\n");
        for (size_t i = 0; i < changes.list.count; i++) {
            const struct host_change *change = &changes.list.items[i];
            if (change->command) {
                text_add_format(text, "    do    %s\n", change->command);
            }
            text_add_format(text, "    undo  %s\n", change->undo);
        }
    }
    host_changes_release(&changes);
}

void host_changes_describe(const struct ladder *ladder, struct text *text)
{
    text_add_string(text,
                    "These changes are made to the host for each run, and undone after it:\n");
    for (size_t i = 0; i < ladder->steps.count; i++) {
        const struct plan_step *step = &ladder->steps.items[i];
        for (size_t j = 0; j < step->settings.count; j++) {
            const struct setting *setting = step->settings.items[j];
            if ((i == 0 || setting->line > step->line) && ladder_applies_to_host(ladder, setting)) {
                describe_setting(ladder, setting, text);
            }
        }
    }
}

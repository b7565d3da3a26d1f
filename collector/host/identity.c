#include "collector/host/identity.h"

#include "collector/host/cpu_model.h"
#include "model/host_facts.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* The options that change what the kernel costs, or how it counts. */
static const char *const config_options[] = {
    "CONFIG_IRQ_TIME_ACCOUNTING",
    "CONFIG_TICK_CPU_ACCOUNTING",
    "CONFIG_VIRT_CPU_ACCOUNTING_GEN",
    "CONFIG_PARAVIRT_TIME_ACCOUNTING",
    "CONFIG_HZ",
    "CONFIG_NO_HZ_IDLE",
    "CONFIG_NO_HZ_FULL",
    "CONFIG_PREEMPT_NONE",
    "CONFIG_PREEMPT_VOLUNTARY",
    "CONFIG_PREEMPT",
    "CONFIG_PREEMPT_LAZY",
    "CONFIG_PREEMPT_RT",
    "CONFIG_AUDITSYSCALL",
    "CONFIG_NETFILTER",
    "CONFIG_NF_TABLES",
    "CONFIG_NET_RX_BUSY_POLL",
    "CONFIG_HARDENED_USERCOPY",
    "CONFIG_INIT_ON_ALLOC_DEFAULT_ON",
    "CONFIG_KASAN",
    "CONFIG_LOCKDEP",
};

/* Profiles get passed around, and the rest of the command line may hold secrets. */
static const char *const boot_options[] = {
    "mitigations=*", "nopti",         "pti=*",         "nospectre_*",
    "spectre_*",     "spec_*",        "nospec_*",      "retbleed=*",
    "l1tf=*",        "mds=*",         "tsx*",          "nosmt*",
    "audit=*",       "clocksource=*", "tsc=*",         "vdso=*",
    "nohz*",         "isolcpus=*",    "irqaffinity=*", "threadirqs",
    "rcu_nocbs*",    "preempt=*",     "idle=*",        "*max_cstate=*",
    "*_pstate=*",    "*iommu*",       "init_on_*",     "transparent_hugepage=*",
    "kpti=*",        "ssbd=*",        "arm64.*",       "irqchip.gicv3_pseudo_nmi=*",
};

/* A configuration with fewer options is an excerpt, and one without this option, which opens the
 * last section, is cut short. An option that such a file lacks may still be set. */
#define LATE_OPTION "CONFIG_DEBUG_KERNEL"
enum {
    WHOLE_CONFIG_OPTIONS = 300
};

static void set_if_read(struct facts *facts, const char *key, const char *value)
{
    if (value && *value) {
        facts_set(facts, key, value);
    }
}

static const char *read_release(struct host_files *files)
{
    static const char lead[] = "Linux version ";
    char *release = host_read(files, "proc/sys/kernel/osrelease");
    if (release && *release) {
        return release;
    }
    char *version = host_read(files, "proc/version");
    if (!version || strncmp(version, lead, strlen(lead)) != 0) {
        return NULL;
    }
    version += strlen(lead);
    return strsep(&version, " ");
}

/* When the kernel's release is not known, a configuration is used only if it is the only one. */
static char *read_lone_config(struct host_files *files)
{
    struct host_names boot = host_list(files, "boot");
    const char *name = NULL;
    int count = 0;
    for (size_t i = 0; i < boot.names.count; i++) {
        if (fnmatch("config*", boot.names.items[i], 0) == 0) {
            name = boot.names.items[i];
            count++;
        }
    }
    char *config = count == 1 ? host_read(files, "boot/%s", name) : NULL;
    host_names_release(&boot);
    return config;
}

static char *read_config(struct host_files *files, const char *release)
{
    char *config = host_read(files, "proc/config.gz");
    if (config && *config) {
        return config;
    }
    if (!release) {
        return read_lone_config(files);
    }
    config = host_read(files, "boot/config-%s", release);
    return config ? config : host_read(files, "lib/modules/%s/config", release);
}

static void identify_config(char *config, struct facts *facts)
{
    const char *values[COUNT_OF(config_options)] = {0};
    size_t options = 0;
    bool reaches_end = false;
    for (char *line; (line = host_next_line(&config));) {
        char *name = line + strspn(line, "# ");
        if (strncmp(name, "CONFIG_", strlen("CONFIG_")) != 0) {
            continue;
        }
        size_t length = strcspn(name, "= ");
        bool is_set = name == line && name[length] == '=' && name[length + 1];
        if (!is_set && strcmp(name + length, " is not set") != 0) {
            continue;
        }
        options++;
        name[length] = '\0';
        reaches_end |= strcmp(name, LATE_OPTION) == 0;
        for (size_t i = 0; i < COUNT_OF(config_options); i++) {
            if (name[7] == config_options[i][7] && strcmp(name, config_options[i]) == 0) {
                values[i] = is_set ? name + length + 1 : "n";
            }
        }
    }
    for (size_t i = 0; i < COUNT_OF(config_options); i++) {
        if (values[i] || (reaches_end && options >= WHOLE_CONFIG_OPTIONS)) {
            facts_set_under(facts, FACT_CONFIG, config_options[i], values[i] ? values[i] : "n");
        }
    }
}

static bool bears_on_performance(const char *option)
{
    for (size_t i = 0; i < COUNT_OF(boot_options); i++) {
        if (fnmatch(boot_options[i], option, 0) == 0) {
            return true;
        }
    }
    return false;
}

static void identify_boot_options(struct host_files *files, struct facts *facts)
{
    char *rest = host_read(files, "proc/cmdline");
    if (!rest || !*rest) {
        return;
    }
    struct text kept = {0};
    for (char *option; (option = strsep(&rest, " \t\n")) && strcmp(option, "--") != 0;) {
        if (bears_on_performance(option)) {
            text_add_format(&kept, "%s%s", kept.length > 0 ? " " : "", option);
        }
    }
    facts_set(facts, FACT_BOOT_OPTIONS, kept.length > 0 ? kept.bytes : "none");
    text_release(&kept);
}

static void identify_mitigations(struct host_files *files, struct facts *facts)
{
    struct host_names list = host_list(files, VULNERABILITY_DIRECTORY);
    for (size_t i = 0; i < list.names.count; i++) {
        const char *state = host_read(files, VULNERABILITY_DIRECTORY "/%s", list.names.items[i]);
        if (state && *state) {
            facts_set_under(facts, FACT_MITIGATION, list.names.items[i], state);
        }
    }
    host_names_release(&list);
}

void host_identify(struct host_files *files, struct facts *facts)
{
    set_if_read(facts, FACT_KERNEL, read_release(files));
    identify_config(read_config(files, facts_get(facts, FACT_KERNEL)), facts);
    identify_boot_options(files, facts);
    char *model = host_cpu_model(files);
    set_if_read(facts, FACT_CPU_MODEL, model);
    free(model);
    set_if_read(facts, FACT_ONLINE_CPUS, host_read(files, "sys/devices/system/cpu/online"));
    set_if_read(facts, FACT_CLOCK_SOURCE,
                host_read(files, CLOCK_SOURCE_DIRECTORY "/current_clocksource"));
    identify_mitigations(files, facts);
}

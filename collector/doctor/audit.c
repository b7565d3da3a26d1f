/* Finds whether the kernel audits system calls: by asking it, or else from auditd and the boot
 * options. */
#include "collector/doctor/inspectors.h"
#include "collector/host/netlink.h"

#include <errno.h>
#include <linux/audit.h>
#include <string.h>

struct audit_config {
    bool enabled;
    size_t rules;
    bool exempts_every_task; /* the rule "-a never,task" */
    bool has_task_rule;
};

static void take_status(const struct nlmsghdr *message, void *context)
{
    const struct audit_status *status = netlink_body(message, offsetof(struct audit_status, pid));
    ((struct audit_config *)context)->enabled = status && status->enabled;
}

/* The kernel applies the first task rule that matches, so "never,task" exempts every task only if
 * no rule that audits comes before it. */
static void take_rule(const struct nlmsghdr *message, void *context)
{
    struct audit_config *config = context;
    const struct audit_rule_data *rule = netlink_body(message, sizeof *rule);
    config->rules++;
    if (rule && (rule->flags & ~(uint32_t)AUDIT_FILTER_PREPEND) == AUDIT_FILTER_TASK) {
        config->exempts_every_task |=
            !config->has_task_rule && rule->action == AUDIT_NEVER && rule->field_count == 0;
        config->has_task_rule |= rule->action != AUDIT_NEVER;
    }
}

static bool ask_kernel(struct inspection *inspection)
{
    struct audit_config config = {0};
    struct netlink_query query = {NETLINK_AUDIT, AUDIT_GET, 0, 0, take_status, &config};
    int failure = netlink_run(&query);
    if (!failure && config.enabled) {
        query.type = AUDIT_LIST_RULES;
        query.on_reply = take_rule;
        failure = netlink_run(&query);
    }
    if (failure) {
        doctor_set_obstacle(inspection->facts, CHECK_AUDIT,
                            "the kernel will not say whether it audits: %s", strerror(failure));
        if (failure == EPERM || failure == ECONNREFUSED) {
            doctor_set_obstacle(inspection->facts, CHECK_AUDIT,
                                "only the host's root may ask the kernel whether it audits");
            doctor_set_needs_root(inspection->facts, CHECK_AUDIT, "the audit state and rules");
        }
        return false;
    }
    enum audit_state state = AUDITING_DISABLED;
    if (config.enabled) {
        state = config.exempts_every_task ? AUDITING_EXEMPT : AUDITING_ENABLED;
    }
    doctor_fact_choose(inspection->facts, DOCTOR_AUDIT_STATE, (int)state);
    doctor_fact_format(inspection->facts, DOCTOR_AUDIT_RULES, "%zu rule%s", config.rules,
                       config.rules == 1 ? "" : "s");
    return true;
}

/* The boot options from the value of the last "audit=" on, or "". */
static const char *boot_setting(const struct inspection *inspection)
{
    const char *setting = "";
    const char *options = doctor_fact_text(inspection->facts, DOCTOR_BOOT_OPTIONS);
    while (options && (options = strstr(options, "audit="))) {
        options += strlen("audit=");
        setting = options;
    }
    return setting;
}

void inspect_audit(struct inspection *inspection)
{
    struct span setting = span_of(boot_setting(inspection));
    if (inspection_fact_is(inspection, DOCTOR_CONFIG_AUDITSYSCALL, "n")) {
        doctor_fact_choose(inspection->facts, DOCTOR_AUDIT_STATE, AUDITING_ABSENT);
        return;
    }
    if (span_starts(setting, "0") || span_starts(setting, "off")) {
        doctor_fact_choose(inspection->facts, DOCTOR_AUDIT_STATE, AUDITING_DISABLED);
        return;
    }
    if (!inspection_is_live(inspection)) {
        doctor_set_obstacle(inspection->facts, CHECK_AUDIT,
                            "only a running kernel tells whether it audits, and the copy shows "
                            "neither auditd nor an audit= boot option");
    } else if (ask_kernel(inspection)) {
        return;
    }
    if (setting.length > 0 || inspection_find_process(inspection, "auditd")) {
        doctor_fact_choose(inspection->facts, DOCTOR_AUDIT_STATE, AUDITING_LIKELY);
        doctor_fact_set(inspection->facts, DOCTOR_AUDIT_EVIDENCE,
                        setting.length > 0 ? "the kernel was booted with auditing on"
                                           : "auditd is running");
    }
}

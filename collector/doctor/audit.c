#include "collector/doctor/inspection.h"
#include "collector/doctor/netlink.h"

#include <errno.h>
#include <linux/audit.h>
#include <string.h>

struct audit_view {
    bool enabled;
    size_t rules;
    bool exempts_every_task; /* the rule "-a never,task" */
    bool has_task_rule;
};

static void take_status(const struct nlmsghdr *message, void *context)
{
    const struct audit_status *status = netlink_body(message, offsetof(struct audit_status, pid));
    ((struct audit_view *)context)->enabled = status && status->enabled;
}

/* Of the rules for new tasks, the first that fits decides. */
static void take_rule(const struct nlmsghdr *message, void *context)
{
    struct audit_view *view = context;
    const struct audit_rule_data *rule = netlink_body(message, sizeof *rule);
    view->rules++;
    if (rule && (rule->flags & ~(uint32_t)AUDIT_FILTER_PREPEND) == AUDIT_FILTER_TASK) {
        view->exempts_every_task |=
            !view->has_task_rule && rule->action == AUDIT_NEVER && rule->field_count == 0;
        view->has_task_rule |= rule->action != AUDIT_NEVER;
    }
}

static bool ask_kernel(struct inspection *inspection)
{
    struct audit_view view = {0};
    struct netlink_question question = {NETLINK_AUDIT, AUDIT_GET, 0, 0, take_status, &view};
    int failure = netlink_ask(&question);
    if (!failure && view.enabled) {
        question.type = AUDIT_LIST_RULES;
        question.on_answer = take_rule;
        failure = netlink_ask(&question);
    }
    if (failure) {
        facts_format(&inspection->facts->facts, "why.audit",
                     "the kernel will not say whether it audits: %s", strerror(failure));
        if (failure == EPERM || failure == ECONNREFUSED) {
            facts_set(&inspection->facts->facts, "why.audit",
                      "only the host's root may ask the kernel whether it audits");
            inspection_needs_privilege(inspection, "audit", "the audit state and rules");
        }
        return false;
    }
    const char *when_enabled = view.exempts_every_task ? "exempt" : "enabled";
    facts_set(&inspection->facts->facts, "audit.state", view.enabled ? when_enabled : "disabled");
    facts_format(&inspection->facts->facts, "audit.rules", "%zu rule%s", view.rules,
                 view.rules == 1 ? "" : "s");
    return true;
}

/* The value of the last "audit=" among the boot options, or "". */
static const char *boot_setting(const struct inspection *inspection)
{
    const char *setting = "";
    const char *options = facts_get(&inspection->facts->facts, FACT_BOOT_OPTIONS);
    while (options && (options = strstr(options, "audit="))) {
        options += strlen("audit=");
        setting = options;
    }
    return setting;
}

static bool starts_with(const char *string, const char *start)
{
    return strncmp(string, start, strlen(start)) == 0;
}

void inspect_audit(struct inspection *inspection)
{
    const char *setting = boot_setting(inspection);
    if (inspection_fact_is(inspection, FACT_CONFIG "CONFIG_AUDITSYSCALL", "n")) {
        facts_set(&inspection->facts->facts, "audit.state", "absent");
        return;
    }
    if (starts_with(setting, "0") || starts_with(setting, "off")) {
        facts_set(&inspection->facts->facts, "audit.state", "disabled");
        return;
    }
    if (!inspection_is_live(inspection)) {
        facts_set(&inspection->facts->facts, "why.audit",
                  "only a running kernel tells whether it audits, and the copy shows "
                  "neither auditd nor an audit= boot option");
    } else if (ask_kernel(inspection)) {
        return;
    }
    if (*setting || inspection_find_process(inspection, "auditd")) {
        facts_set(&inspection->facts->facts, "audit.state", "likely");
        facts_set(&inspection->facts->facts, "audit.evidence",
                  *setting ? "the kernel was booted with auditing on" : "auditd is running");
    }
}

#include "harness/plan/ladder_setup.h"

#include "analyzer/query/groups.h"
#include "harness/plan/key.h"
#include "harness/plan/url.h"
#include "model/base/span.h"

#include <stdlib.h>

static bool read_cpus(const struct plan *plan, const char *key, const struct cpu_list *allowed,
                      struct cpu_list *list, struct error *err)
{
    const struct setting *setting = section_setting(&plan->experiment, key);
    if (setting && !cpu_list_parse(list, setting->value, err)) {
        return plan_blame(plan, setting->line, err);
    }
    for (size_t i = 0; setting && i < list->cpus.count; i++) {
        if (!cpu_list_has(allowed, list->cpus.items[i])) {
            struct text choices = {0};
            cpu_list_format(allowed, &choices);
            error_set(err, "%s has CPU %d, which we cannot use", key, list->cpus.items[i]);
            error_remedy(err, "Choose among %s.", text_string(&choices));
            text_release(&choices);
            return plan_blame(plan, setting->line, err);
        }
    }
    return true;
}

/* An empty list gets the CPUs that the other leaves, or else shares them all. */
static void take_the_rest(struct cpu_list *list, const struct cpu_list *other,
                          const struct cpu_list *allowed)
{
    for (int may_share = 0; may_share < 2 && list->cpus.count == 0; may_share++) {
        for (size_t i = 0; i < allowed->cpus.count; i++) {
            if (may_share || !cpu_list_has(other, allowed->cpus.items[i])) {
                ARRAY_PUSH(list->cpus, allowed->cpus.items[i]);
            }
        }
    }
}

static bool divide_cpus(struct ladder *ladder, const struct cpu_list *allowed, struct error *err)
{
    const struct plan *plan = ladder->plan;
    if (!read_cpus(plan, "server_cpus", allowed, &ladder->server_cpus, err) ||
        !read_cpus(plan, "load_cpus", allowed, &ladder->load_cpus, err)) {
        return false;
    }
    const struct setting *chosen = section_setting(&plan->experiment, "load_cpus");
    bool halves = !chosen && ladder->server_cpus.cpus.count == 0;
    for (size_t i = 0; halves && i < allowed->cpus.count / 2; i++) {
        ARRAY_PUSH(ladder->server_cpus.cpus, allowed->cpus.items[i]);
    }
    take_the_rest(&ladder->server_cpus, &ladder->load_cpus, allowed);
    take_the_rest(&ladder->load_cpus, &ladder->server_cpus, allowed);
    if (chosen && !ladder->on_host && allowed->cpus.count > 1 && ladder_shares_cpus(ladder)) {
        error_set(err, "the server and the load would share a CPU");
        error_remedy(err, "Give each its own: the server's CPUs are what is accounted.");
        return plan_blame(plan, chosen->line, err);
    }
    return true;
}

static bool add_symbol(struct ladder *ladder, struct span word, struct error *err)
{
    char *name = string_format("%.*s", (int)word.length, word.bytes);
    bool is_new = word.length > 0;
    for (size_t i = 0; i < ladder->symbols.count; i++) {
        is_new = is_new && strcmp(name, ladder->symbols.items[i]) != 0;
    }
    if (!is_new) {
        free(name);
        return true;
    }
    ARRAY_PUSH(ladder->symbols, name);
    if (name[0] != '@' || group_find(name)) {
        return true;
    }
    struct text known = {0};
    for (const struct group *group = groups; group->name; group++) {
        if (group->name[0] == '@') {
            text_add_format(&known, "%s%s", known.length ? ", " : "", group->name);
        }
    }
    error_set(err, "there is no group %s", name);
    error_remedy(err, "The groups are %s.", text_string(&known));
    text_release(&known);
    return false;
}

/* Blanks part plain names as commas do, but belong to a name of C++, such as "operator new". */
static size_t symbol_length(const char *list)
{
    struct span entry = {list, strcspn(list, ",\n")};
    bool is_plain =
        strcspn(list, "(<:") >= entry.length && !span_starts(span_trim(entry), "operator ");
    return is_plain ? strcspn(list, ",\n \t") : entry.length;
}

static bool add_symbols(struct ladder *ladder, const char *list, struct error *err)
{
    while (*list) {
        struct span word = {list, symbol_length(list)};
        if (!add_symbol(ladder, span_trim(word), err)) {
            return false;
        }
        list = span_end(word) + (*span_end(word) != '\0');
    }
    return true;
}

static bool check_network(const struct ladder *ladder, const struct setting *setting,
                          struct error *err)
{
    struct url url;
    bool names_host = strcmp(setting->key, "address") == 0 ||
                      (strcmp(setting->key, "url") == 0 && url_parse(&url, setting->value) &&
                       url.host[0] != '\0');
    if (names_host && !ladder->on_host) {
        error_set(err, "%s cannot be reached from the run's own network", setting->value);
        return error_remedy(err, "Leave the address to us, as in url = /json or url = "
                                 "http://{address}:{port}/json, or set network = host.");
    }
    if (ladder->on_host && !ladder->may_change_host && key_find(setting->key)->kind == KEY_SYSCTL) {
        error_set(err, "with network = host, %s would change the whole host", setting->key);
        return error_remedy(err, "Allow that with --apply-to-host. Or set it by hand, then add a "
                                 "step and run with --resume.");
    }
    const struct knob *knob = knob_find(setting->key, setting->value);
    if (knob && knob->on_host != HOST_CONGESTION_CONTROL &&
        ladder_applies_to_host(ladder, setting) && !ladder_value(ladder, "device")) {
        error_set(err, "%s acts on a network device, and the plan names none", setting->key);
        return error_remedy(err, "Name it in [experiment], as in device = eth0.");
    }
    return true;
}

static bool check_host(const struct ladder *ladder, struct error *err)
{
    if (ladder->may_change_host && !ladder->on_host) {
        error_set(err, "--apply-to-host is for a plan that uses the host's network");
        return error_remedy(
            err, "Set network = host and a device in [experiment], or leave the flag out.");
    }
    return true;
}

static bool read_section(struct ladder *ladder, const struct section *section, struct error *err)
{
    for (size_t i = 0; i < section->settings.count; i++) {
        const struct setting *setting = &section->settings.items[i];
        bool lists_symbols = key_find(setting->key)->kind == KEY_SYMBOLS;
        if (!check_network(ladder, setting, err) ||
            (lists_symbols && !add_symbols(ladder, setting->value, err))) {
            return plan_blame(ladder->plan, setting->line, err);
        }
    }
    return true;
}

static bool check_step(const struct ladder *ladder, const struct plan_step *step, struct error *err)
{
    const char *threads = step_value(step, "threads");
    const char *connections = step_value(step, "connections");
    if (threads && strtol(threads, NULL, 10) > strtol(connections, NULL, 10)) {
        error_set(err, "this step has %s threads for %s connections", threads, connections);
        error_remedy(err, "Each thread of the load needs a connection.");
        return plan_blame(ladder->plan, step->line, err);
    }
    if (step_number(step, "rate") > 0 && step_needs_tls(step) && !step_value(step, "load")) {
        error_set(err, "this step has a rate and an https url, and our load speaks only http");
        error_remedy(err, "Give a load that can do both, as in load = wrk2 -R {rate} ...");
        return plan_blame(ladder->plan, step->line, err);
    }
    return true;
}

/* The plan's own commands may share files from step to step, as may a port of the host. */
static bool can_run_beside_others(const struct ladder *ladder, const struct plan_step *step)
{
    static const char *const commands[] = {"server", "setup", "teardown", "load", "stop", "ready"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (step_value(step, commands[i])) {
            return false;
        }
    }
    struct url url;
    url_parse(&url, step_value(step, "url"));
    bool fixes_port =
        step_value(step, "port") || step_value(step, "address") || url.port || url.host[0];
    return !step_finds_server(step) && !step_needs_tls(step) && !(ladder->on_host && fixes_port);
}

/* A plan that names neither a method nor a rate, and cannot have windows, is measured as it always
 * was: by runs under wrk. */
static void choose_method(struct ladder *ladder)
{
    const char *asked = ladder_value(ladder, "method");
    bool changes_host = ladder_changes_host(ladder);
    bool can_share = !changes_host;
    bool has_rate = false;
    for (size_t i = 0; i < ladder->steps.count; i++) {
        can_share = can_share && can_run_beside_others(ladder, &ladder->steps.items[i]);
        has_rate = has_rate || step_number(&ladder->steps.items[i], "rate") > 0;
    }
    bool windows = asked ? strcmp(asked, method_name(METHOD_WINDOWS)) == 0 : can_share;
    ladder_set_method(ladder, windows ? METHOD_WINDOWS : METHOD_RUNS);
    ladder->keeps_wrk = !asked && !windows && !has_rate && !changes_host;
}

struct ladder *ladder_new(const struct plan *plan, const struct cpu_list *allowed,
                          bool may_change_host, struct error *err)
{
    struct ladder *ladder = memory_new(1, sizeof *ladder);
    ladder->plan = plan;
    ladder->on_host = strcmp(ladder_value(ladder, "network"), "host") == 0;
    ladder->may_change_host = may_change_host;
    ladder->timeout = strtol(ladder_value(ladder, "timeout"), NULL, 10);
    bool good = check_host(ladder, err) && divide_cpus(ladder, allowed, err) &&
                read_section(ladder, &plan->experiment, err);
    for (size_t i = 0; good && i < plan->steps.count; i++) {
        good = read_section(ladder, &plan->steps.items[i], err);
    }
    if (good && !section_setting(&plan->experiment, "symbols")) {
        good = add_symbols(ladder, ladder_value(ladder, "symbols"), err);
    }
    if (good) {
        ladder_resolve(ladder);
        choose_method(ladder);
    }
    for (size_t i = 0; good && i < ladder->steps.count; i++) {
        good = check_step(ladder, &ladder->steps.items[i], err);
    }
    if (!good) {
        ladder_free(ladder);
        return NULL;
    }
    return ladder;
}

#include "harness/plan/ladder.h"

#include "harness/plan/key.h"

#include <stdlib.h>
#include <string.h>

const char *ladder_value(const struct ladder *ladder, const char *key)
{
    const struct setting *setting = section_setting(&ladder->plan->experiment, key);
    const struct key *row = key_find(key);
    if (setting) {
        return setting->value;
    }
    return ladder->method == METHOD_WINDOWS && row->windows_fallback ? row->windows_fallback
                                                                     : row->fallback;
}

void ladder_set_method(struct ladder *ladder, enum method method)
{
    ladder->method = method;
    ladder->duration = strtol(ladder_value(ladder, "duration"), NULL, 10);
    ladder->warmup = strtol(ladder_value(ladder, "warmup"), NULL, 10);
    ladder->repeats = strtol(ladder_value(ladder, "repeats"), NULL, 10);
}

const char *method_name(enum method method)
{
    return method == METHOD_WINDOWS ? "windows" : "runs";
}

static bool share_a_cpu(const struct cpu_list *one, const struct cpu_list *other)
{
    for (size_t i = 0; i < one->cpus.count; i++) {
        if (cpu_list_has(other, one->cpus.items[i])) {
            return true;
        }
    }
    return false;
}

bool ladder_shares_cpus(const struct ladder *ladder)
{
    return share_a_cpu(&ladder->server_cpus, &ladder->load_cpus);
}

bool ladder_applies_to_host(const struct ladder *ladder, const struct setting *setting)
{
    const struct knob *knob = knob_find(setting->key, setting->value);
    return ladder->may_change_host &&
           (knob ? knob->on_host != HOST_NONE : key_find(setting->key)->kind == KEY_SYSCTL);
}

bool ladder_changes_host(const struct ladder *ladder)
{
    for (size_t i = 0; i < ladder->steps.count; i++) {
        const struct plan_step *step = &ladder->steps.items[i];
        for (size_t j = 0; j < step->settings.count; j++) {
            if (ladder_applies_to_host(ladder, step->settings.items[j])) {
                return true;
            }
        }
    }
    return false;
}

bool step_uses_our_server(const struct ladder *ladder, const struct plan_step *step)
{
    bool may_run_already = ladder->on_host || step_value(step, "setup");
    return !step_value(step, "server") && !(step_finds_server(step) && may_run_already);
}

bool step_uses_our_load(const struct ladder *ladder, const struct plan_step *step)
{
    bool needs_wrk = step_needs_tls(step) || (ladder->keeps_wrk && step_number(step, "rate") == 0);
    return !step_value(step, "load") && !needs_wrk;
}

static void forget(struct plan_step *step, const char *key)
{
    size_t kept = 0;
    for (size_t i = 0; i < step->settings.count; i++) {
        if (strcmp(step->settings.items[i]->key, key) != 0) {
            step->settings.items[kept++] = step->settings.items[i];
        }
    }
    step->settings.count = kept;
}

static void put_in_force(struct plan_step *step, const struct setting *setting)
{
    if (!*setting->value || !(key_find(setting->key)->flags & KEY_ADDS)) {
        forget(step, setting->key);
    }
    if (*setting->value) {
        ARRAY_PUSH(step->settings, setting);
    }
}

static const char *lack_of(const struct ladder *ladder, const struct setting *setting)
{
    for (size_t i = 0; i < ladder->lacking.list.count; i++) {
        const struct omission *lack = &ladder->lacking.list.items[i];
        if (strcmp(lack->setting->key, setting->key) == 0 &&
            strcmp(lack->setting->value, setting->value) == 0) {
            return lack->reason;
        }
    }
    return NULL;
}

/* Whether it turns off what an earlier step failed to turn on. */
static bool undoes_nothing(const struct ladder *ladder, const struct plan_step *step,
                           const struct setting *setting)
{
    if (!knob_find(setting->key, setting->value)->undoes || step_value(step, setting->key)) {
        return false;
    }
    for (size_t i = 0; i < ladder->steps.count; i++) {
        const struct omissions *earlier = &ladder->steps.items[i].omitted;
        for (size_t j = 0; j < earlier->list.count; j++) {
            if (strcmp(earlier->list.items[j].setting->key, setting->key) == 0) {
                return true;
            }
        }
    }
    return false;
}

/* Why a knob cannot act, or NULL. */
static const char *obstacle(const struct ladder *ladder, const struct plan_step *step,
                            const struct setting *setting)
{
    const struct knob *knob = knob_find(setting->key, setting->value);
    bool ours = step_uses_our_server(ladder, step);
    bool polling = step_action(step, ACTION_BUSY_POLL) != NULL;
    bool lacks_cpus = (knob->needs & NEEDS_TWO_CPUS) && ladder->server_cpus.cpus.count < 2;
    if (ladder_applies_to_host(ladder, setting) && !lacks_cpus) {
        return lack_of(ladder, setting);
    }
    if (ladder->on_host && !ladder->may_change_host && knob->on_host != HOST_NONE &&
        (knob->why_by_hand || (knob->needs & NEEDS_VETH))) {
        return "with network = host it would change the host, which takes --apply-to-host";
    }
    if (knob->why_by_hand) {
        return knob->why_by_hand;
    }
    if ((knob->needs & NEEDS_OWN_SERVER) && !ours) {
        return "it is a switch of our own server, and this step runs another";
    }
    if ((knob->needs & NEEDS_CHILD) && !ours && step_finds_server(step)) {
        return "the server is not our child";
    }
    if (lacks_cpus) {
        return "it needs two or more server CPUs";
    }
    if ((knob->needs & NEEDS_VETH) && ladder->on_host) {
        return "with network = host it would change the host";
    }
    if ((knob->needs & NEEDS_NO_POLLING) && polling) {
        return "busy polling on a veth needs GRO";
    }
    if (undoes_nothing(ladder, step, setting)) {
        return "what it would undo could not be set up";
    }
    return lack_of(ladder, setting);
}

/* A knob for an earlier step's server does not carry over to one on which it cannot act. */
static void forget_unfit_knobs(const struct ladder *ladder, struct plan_step *step)
{
    for (size_t i = step->settings.count; i-- > 0;) {
        const struct setting *setting = step->settings.items[i];
        const struct knob *knob = knob_find(setting->key, setting->value);
        if (knob && (knob->needs & (NEEDS_OWN_SERVER | NEEDS_CHILD)) &&
            obstacle(ladder, step, setting)) {
            forget(step, setting->key);
        }
    }
}

/* Knobs come last, since whether they can act depends on the rest. Returns how many settings
 * act. */
static size_t add_section(const struct ladder *ladder, struct plan_step *step,
                          const struct section *section)
{
    if (ladder->steps.count > 0 && section_setting(section, "server")) {
        forget(step, "server_args");
    }
    size_t omitted = step->omitted.list.count;
    for (int knobs_turn = 0; knobs_turn < 2; knobs_turn++) {
        for (size_t i = 0; i < section->settings.count; i++) {
            const struct setting *setting = &section->settings.items[i];
            if ((key_find(setting->key)->kind == KEY_KNOB) != knobs_turn) {
                continue;
            }
            const char *reason = knobs_turn ? obstacle(ladder, step, setting) : NULL;
            if (reason) {
                omissions_add(&step->omitted, setting, reason);
            } else {
                put_in_force(step, setting);
            }
        }
    }
    forget_unfit_knobs(ladder, step);
    return section->settings.count - (step->omitted.list.count - omitted);
}

static const struct setting *done_later(const struct ladder *ladder, size_t position)
{
    const struct plan_step *step = &ladder->steps.items[position];
    for (size_t i = position + 1; i < ladder->plan->steps.count; i++) {
        const struct section *section = &ladder->plan->steps.items[i];
        for (size_t j = 0; j < section->settings.count; j++) {
            const struct setting *setting = &section->settings.items[j];
            if (knob_exists(setting->key) && strcmp(setting->value, KNOB_DONE) == 0 &&
                !step_has(step, setting->key, KNOB_DONE)) {
                return setting;
            }
        }
    }
    return NULL;
}

void ladder_resolve(struct ladder *ladder)
{
    while (ladder->steps.count > 0) {
        step_release(&ladder->steps.items[--ladder->steps.count]);
    }
    for (size_t i = 0; i < ladder->plan->steps.count; i++) {
        const struct section *section = &ladder->plan->steps.items[i];
        struct plan_step step = {.name = section->name, .line = section->line};
        if (i == 0) {
            add_section(ladder, &step, &ladder->plan->experiment);
        }
        for (size_t j = 0; i > 0 && j < ladder->steps.items[i - 1].settings.count; j++) {
            ARRAY_PUSH(step.settings, ladder->steps.items[i - 1].settings.items[j]);
        }
        step.skipped = add_section(ladder, &step, section) == 0 && section->settings.count > 0;
        ARRAY_PUSH(ladder->steps, step);
        ladder->steps.items[i].overtaken_by = done_later(ladder, i);
    }
}

void ladder_free(struct ladder *ladder)
{
    if (!ladder) {
        return;
    }
    for (size_t i = 0; i < ladder->steps.count; i++) {
        step_release(&ladder->steps.items[i]);
    }
    for (size_t i = 0; i < ladder->symbols.count; i++) {
        free(ladder->symbols.items[i]);
    }
    free(ladder->steps.items);
    free(ladder->symbols.items);
    omissions_release(&ladder->lacking);
    cpu_list_release(&ladder->server_cpus);
    cpu_list_release(&ladder->load_cpus);
    free(ladder);
}

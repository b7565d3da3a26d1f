#include "harness/results/reconcile.h"

#include "analyzer/output/json.h"
#include "collector/host/identity.h"
#include "harness/plan/key.h"
#include "harness/plan/knob.h"
#include "model/host_facts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEM_LIMIT = 48
};

static json_t *settings_of(const struct plan_step *step)
{
    json_t *settings = json_object();
    for (size_t i = 0; i < step->settings.count; i++) {
        const struct setting *setting = step->settings.items[i];
        if (key_find(setting->key)->flags & KEY_NO_EFFECT) {
            continue;
        }
        const char *earlier = json_string_value(json_object_get(settings, setting->key));
        char *value =
            string_format("%s%s%s", earlier ? earlier : "", earlier ? "\n" : "", setting->value);
        json_object_set_new(settings, setting->key, json_of_bytes(value));
        free(value);
    }
    return settings;
}

static bool is_done_by_hand(const char *key, const json_t *settings)
{
    const char *value = json_string_value(json_object_get(settings, key));
    return value && knob_exists(key) && strcmp(value, KNOB_DONE) == 0;
}

/* A key of `one` that `other` has otherwise, or NULL. */
static const char *edited_key(json_t *one, json_t *other)
{
    for (void *next = json_object_iter(one); next; next = json_object_iter_next(one, next)) {
        const char *key = json_object_iter_key(next);
        if (!json_equal(json_object_iter_value(next), json_object_get(other, key)) &&
            !is_done_by_hand(key, one) && !is_done_by_hand(key, other)) {
            return key;
        }
    }
    return NULL;
}

static bool check_unchanged(const struct results *results, const struct ladder *ladder,
                            const struct plan_step *step, struct error *err)
{
    const struct step_result *result = results_find(results, step->name);
    if (!result || !step_result_ran(result)) {
        return true;
    }
    json_t *settings = settings_of(step);
    const char *key = edited_key(settings, result->settings);
    key = key ? key : edited_key(result->settings, settings);
    if (key) {
        const char *was = json_string_value(json_object_get(result->settings, key));
        const char *now = json_string_value(json_object_get(settings, key));
        error_set(err, "the step \"%s\" has changed since it ran: %s was %.300s and is %.300s",
                  step->name, key, was ? was : "not set", now ? now : "not set");
        error_remedy(err, "Put the change in a new step at the end, or choose another directory.");
        plan_blame(ladder->plan, step->line, err);
    }
    json_decref(settings);
    return !key;
}

static bool stem_is_taken(const struct results *results, const char *stem)
{
    for (size_t i = 0; i < results->steps.count; i++) {
        if (strcmp(results->steps.items[i].stem, stem) == 0) {
            return true;
        }
    }
    return false;
}

static char *new_stem(const struct results *results, const char *name, size_t number)
{
    struct text stem = {0};
    do {
        text_truncate(&stem, 0);
        text_add_format(&stem, "%02zu", number++);
        bool after_gap = true;
        for (const char *next = name; *next && stem.length < STEM_LIMIT; next++) {
            bool is_plain = isalnum((unsigned char)*next);
            if (is_plain) {
                text_add_format(&stem, "%s%c", after_gap ? "-" : "", tolower(*next));
            }
            after_gap = !is_plain;
        }
    } while (stem_is_taken(results, stem.bytes));
    return stem.bytes;
}

/* A new step goes after the plan's step before it. The plan's first goes before the first row
 * that the plan still has, or else at the end. */
static size_t position_for(const struct results *results, const struct ladder *ladder, size_t step)
{
    const struct step_result *first = results->steps.items;
    if (step > 0) {
        return (size_t)(results_find(results, ladder->steps.items[step - 1].name) - first) + 1;
    }
    for (size_t i = 0; i < ladder->steps.count; i++) {
        const struct step_result *result = results_find(results, ladder->steps.items[i].name);
        if (result) {
            return (size_t)(result - first);
        }
    }
    return results->steps.count;
}

static struct step_result *add_step_result(struct results *results, const struct ladder *ladder,
                                           size_t step)
{
    size_t position = position_for(results, ladder, step);
    const char *name = ladder->steps.items[step].name;
    struct step_result result = {.name = string_copy(name),
                                 .stem = new_stem(results, name, position + 1)};
    ARRAY_PUSH(results->steps, result);
    struct step_result *steps = results->steps.items;
    memmove(steps + position + 1, steps + position,
            (results->steps.count - 1 - position) * sizeof result);
    steps[position] = result;
    return &steps[position];
}

static void describe(struct step_result *result, const struct section *section,
                     const struct plan_step *step)
{
    sentences_release(&result->changes);
    sentences_release(&result->omitted);
    for (size_t i = 0; i < section->settings.count; i++) {
        const struct setting *setting = &section->settings.items[i];
        bool acts = true;
        for (size_t j = 0; j < step->omitted.list.count; j++) {
            acts = acts && step->omitted.list.items[j].setting != setting;
        }
        if (acts) {
            sentences_add(&result->changes, "%s = %s", setting->key, setting->value);
        }
    }
    for (size_t i = 0; i < step->omitted.list.count; i++) {
        struct text sentence = {0};
        omission_describe(&step->omitted.list.items[i], &sentence);
        ARRAY_PUSH(result->omitted.list, sentence.bytes);
    }
    result->skipped = step->skipped;
    if (step->overtaken_by && !step->skipped && !step_result_ran(result)) {
        result->skipped = true;
        sentences_add(&result->omitted,
                      "%s = " KNOB_DONE " in a later step: a run would now include that change.",
                      step->overtaken_by->key);
    }
}

static void take_settings(struct step_result *result, json_t *settings)
{
    if (!json_equal(settings, result->settings)) {
        for (size_t i = 0; i < result->measured.runs.count; i++) {
            ARRAY_PUSH(result->superseded.runs, result->measured.runs.items[i]);
        }
        for (size_t i = 0; i < result->references.runs.count; i++) {
            ARRAY_PUSH(result->superseded.runs, result->references.runs.items[i]);
        }
        result->measured.runs.count = result->references.runs.count = 0;
        result->has_graph = false;
    }
    json_decref(result->settings);
    result->settings = settings;
}

static void drop_abandoned(struct results *results, const struct ladder *ladder)
{
    size_t kept = 0;
    for (size_t i = 0; i < results->steps.count; i++) {
        struct step_result *result = &results->steps.items[i];
        bool is_planned = false;
        for (size_t j = 0; j < ladder->steps.count; j++) {
            is_planned = is_planned || strcmp(ladder->steps.items[j].name, result->name) == 0;
        }
        if (is_planned || step_result_has_data(result)) {
            results->steps.items[kept++] = *result;
        } else {
            step_result_release(result);
        }
    }
    results->steps.count = kept;
}

static json_t *json_of_cpus(const struct cpu_list *cpus)
{
    struct text text = {0};
    cpu_list_format(cpus, &text);
    json_t *string = json_string(text_string(&text));
    text_release(&text);
    return string;
}

static json_t *conditions_of(const struct ladder *ladder)
{
    struct host_files files = {0};
    struct facts host = {0};
    host_identify(&files, &host);
    json_t *conditions =
        json_pack("{sIsIsIsssosososo}", "duration", (json_int_t)ladder->duration, "warmup",
                  (json_int_t)ladder->warmup, "repeats", (json_int_t)ladder->repeats, "network",
                  ladder_value(ladder, "network"), "server_cpus",
                  json_of_cpus(&ladder->server_cpus), "load_cpus", json_of_cpus(&ladder->load_cpus),
                  "kernel", json_of_bytes(facts_get(&host, FACT_KERNEL)), "cpu",
                  json_of_bytes(facts_get(&host, FACT_CPU_MODEL)));
    json_object_set_new(conditions, "method", json_string(method_name(ladder->method)));
    json_object_set_new(conditions, "default_load",
                        json_string(ladder->keeps_wrk ? "wrk" : "flamerig"));
    facts_release(&host);
    host_files_release(&files);
    return conditions;
}

static void take_conditions(struct results *results, json_t *conditions)
{
    const char *const keys[] = {"server_cpus", "load_cpus", "kernel", "cpu"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *was = json_string_value(json_object_get(results->conditions, keys[i]));
        const char *now = json_string_value(json_object_get(conditions, keys[i]));
        if (was && now && strcmp(was, now) != 0) {
            sentences_add(&results->warnings, "Before a --resume, %s was %s; since then it is %s.",
                          keys[i], was, now);
        }
    }
    json_decref(results->conditions);
    results->conditions = conditions;
}

void results_keep_method(struct results *results, struct ladder *ladder)
{
    if (!results->conditions) {
        return;
    }
    /* Results from before there was a choice have neither key. */
    const char *name = json_string_value(json_object_get(results->conditions, "method"));
    const char *load = json_string_value(json_object_get(results->conditions, "default_load"));
    bool windows = name && strcmp(name, method_name(METHOD_WINDOWS)) == 0;
    const char *asked = ladder_value(ladder, "method");
    ladder->keeps_wrk = !load || strcmp(load, "wrk") == 0;
    ladder_set_method(ladder, windows ? METHOD_WINDOWS : METHOD_RUNS);
    if (asked && strcmp(asked, method_name(ladder->method)) != 0) {
        sentences_add_once(&results->warnings,
                           string_format("These results began with method = %s, and keep it. For "
                                         "method = %s, choose another directory.",
                                         method_name(ladder->method), asked));
    }
}

bool results_reconcile(struct results *results, const struct ladder *ladder, struct error *err)
{
    for (size_t i = 0; i < ladder->steps.count; i++) {
        if (!check_unchanged(results, ladder, &ladder->steps.items[i], err)) {
            return false;
        }
    }
    drop_abandoned(results, ladder);
    for (size_t i = 0; i < ladder->steps.count; i++) {
        const struct plan_step *step = &ladder->steps.items[i];
        struct step_result *result = results_find(results, step->name);
        result = result ? result : add_step_result(results, ladder, i);
        take_settings(result, settings_of(step));
        describe(result, &ladder->plan->steps.items[i], step);
    }
    for (size_t i = 0; i < ladder->symbols.count; i++) {
        sentences_add(&results->symbols, "%s", ladder->symbols.items[i]);
    }
    const char *title = ladder_value(ladder, "title");
    string_replace(&results->title, title && *title ? title : basename(ladder->plan->path));
    take_conditions(results, conditions_of(ladder));
    results->sitting++;
    return true;
}

#include "harness/results/store.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static bool read_run(struct run *run, json_t *object)
{
    json_int_t round = 0;
    json_int_t sitting = 0;
    const char *boot = NULL;
    const char *accounted = NULL;
    if (json_unpack(object, "{sIsIssss}", "round", &round, "sitting", &sitting, "boot_id", &boot,
                    "accounted", &accounted) != 0) {
        return false;
    }
    *run = (struct run){round, sitting, .by_process = strcmp(accounted, "processes") == 0};
    run->windows = json_integer_value(json_object_get(object, "windows"));
    run->window_ms = json_number_value(json_object_get(object, "window_ms"));
    snprintf(run->boot, sizeof run->boot, "%s", boot);
    const char *problem = json_string_value(json_object_get(object, "disqualified"));
    snprintf(run->problem, sizeof run->problem, "%s", problem ? problem : "");
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        json_t *value = json_object_get(object, figure_keys[figure]);
        run->figures[figure] = json_is_number(value) ? json_number_value(value) : NAN;
    }
    return run->problem[0] || run->figures[FIGURE_RATE] > 0;
}

static bool read_runs(struct run_list *list, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        struct run run;
        if (!read_run(&run, json_array_get(array, i))) {
            return false;
        }
        ARRAY_PUSH(list->runs, run);
    }
    return json_is_array(array);
}

static bool read_sentences(struct sentences *sentences, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (!json_is_string(json_array_get(array, i))) {
            return false;
        }
        sentences_add(sentences, "%s", json_string_value(json_array_get(array, i)));
    }
    return json_is_array(array);
}

/* A stem becomes part of a path that we write to. */
static bool is_stem(const char *stem)
{
    return *stem && stem[strspn(stem, "abcdefghijklmnopqrstuvwxyz0123456789-")] == '\0';
}

static bool read_step_result(struct results *results, json_t *object)
{
    const char *name = NULL;
    const char *stem = NULL;
    json_t *settings = NULL;
    if (json_unpack(object, "{ssssso}", "name", &name, "stem", &stem, "settings", &settings) != 0 ||
        !json_is_object(settings) || !is_stem(stem) || results_find(results, name)) {
        return false;
    }
    ARRAY_PUSH(results->steps,
               (struct step_result){string_copy(name), string_copy(stem), json_incref(settings),
                                    .has_graph = json_is_string(json_object_get(object, "graph"))});
    struct step_result *result = &results->steps.items[results->steps.count - 1];
    const json_t *references = json_object_get(object, "reference_runs"); /* older files lack it */
    return (!references || read_runs(&result->references, references)) &&
           read_sentences(&result->changes, json_object_get(object, "changes")) &&
           read_sentences(&result->omitted, json_object_get(object, "omitted")) &&
           read_runs(&result->measured, json_object_get(object, "runs")) &&
           read_runs(&result->superseded, json_object_get(object, "superseded_runs"));
}

static bool read_results(struct results *results, const json_t *root, struct error *err)
{
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    json_int_t sittings = json_integer_value(json_object_get(root, "sittings"));
    const json_t *steps = json_object_get(root, "steps");
    if (version > RESULTS_VERSION) {
        return error_set(err, "they are of version %lld, and we read version %d", version,
                         RESULTS_VERSION);
    }
    if (version < 1 || sittings < 1 || sittings > INT_MAX || !json_is_array(steps) ||
        !read_sentences(&results->warnings, json_object_get(root, "incidents"))) {
        return error_set(err, "they are not an experiment's");
    }
    results->sitting = sittings;
    results->conditions = json_incref(json_object_get(root, "conditions"));
    for (size_t i = 0; i < json_array_size(steps); i++) {
        if (!read_step_result(results, json_array_get(steps, i))) {
            return error_set(err, "step %zu is damaged", i + 1);
        }
    }
    return true;
}

struct results *store_read(const char *path, struct error *err)
{
    json_error_t fault;
    json_t *root = json_load_file(path, 0, &fault);
    struct results *results = results_new();
    if (!root) {
        error_set(err, "%s", fault.text);
    }
    if (!root || !read_results(results, root, err)) {
        error_prefix(err, "cannot read the results in %s", path);
        error_remedy(err, "They are left as they are. To start afresh, choose another directory.");
        results_free(results);
        results = NULL;
    }
    json_decref(root);
    return results;
}

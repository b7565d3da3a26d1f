#include "harness/push/request.h"

#include "analyzer/output/base64.h"
#include "analyzer/output/json.h"
#include "analyzer/query/selection.h"
#include "analyzer/write/store_pprof.h"
#include "model/host_facts.h"

#include <fnmatch.h>
#include <stdlib.h>

enum {
    LONGEST_LABEL = 500
};

bool push_check_label(const char *label, struct error *err)
{
    if (strlen(label) <= LONGEST_LABEL && !span_starts(span_of(label), "__") &&
        !strchr(label, '\n') && fnmatch("[a-zA-Z_]*([a-zA-Z0-9_])=?*", label, FNM_EXTMATCH) == 0) {
        return true;
    }
    error_set(err, "--label cannot be \"%s\"", label);
    return error_remedy(err,
                        "Give KEY=VALUE, in at most %d bytes. A key has letters, digits and _, and "
                        "starts with neither a digit nor __.",
                        LONGEST_LABEL);
}

static void set_label(struct facts *labels, const char *name, const char *value)
{
    if (value && *value) {
        facts_set(labels, name, value);
    }
}

static int compare_labels(const void *left, const void *right)
{
    return strcmp(((const struct fact *)left)->key, ((const struct fact *)right)->key);
}

static json_t *labels_json(const struct profile *profile, const char *service, bool is_unit)
{
    struct facts labels = {0};
    facts_set(&labels, "__name__", store_profile_name(profile));
    set_label(&labels, "service_name", service);
    set_label(&labels, "host", facts_get(&profile->facts, FACT_HOST_NAME));
    for (size_t i = 0; i < profile->facts.count; i++) {
        const char *name = fact_name_under(&profile->facts.items[i], FACT_LABEL);
        if (name) {
            set_label(&labels, name, profile->facts.items[i].value);
        }
    }
    set_label(&labels, "unit", is_unit ? service : NULL);
    qsort(labels.items, labels.count, sizeof *labels.items, compare_labels);
    json_t *array = json_array();
    for (size_t i = 0; i < labels.count; i++) {
        json_array_append_new(array, json_pack("{ss so}", "name", labels.items[i].key, "value",
                                               json_of_bytes(labels.items[i].value)));
    }
    facts_release(&labels);
    return array;
}

static json_t *samples_json(const struct profile *profile, const bool *wanted)
{
    struct text bytes = {0};
    store_pprof_write(profile, wanted, &bytes);
    char *digits = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&digits, &length);
    if (!stream) {
        out_of_memory();
    }
    base64_write(&bytes, stream);
    fclose(stream);
    json_t *samples = json_pack("[{ss}]", "rawProfile", digits);
    free(digits);
    text_release(&bytes);
    return samples;
}

json_t *push_request(const struct profile *profile, const char *service,
                     const struct services *services)
{
    size_t rows = profile->rows.count;
    bool *idle = selection_idle(profile);
    const char **service_of_row =
        memory_new(rows, sizeof *service_of_row); /* NULL once it is sent */
    for (size_t i = 0; i < rows; i++) {
        const struct row *row = &profile->rows.items[i];
        if (!(idle && idle[row->stack]) && profile_value(profile, i).weight > 0) {
            service_of_row[i] = services ? services_name(services, row->pid) : service;
        }
    }
    json_t *all = json_array();
    bool *wanted = memory_new(rows, sizeof *wanted);
    for (size_t first = 0; first < rows; first++) {
        const char *name = service_of_row[first];
        for (size_t i = 0; name && i < rows; i++) {
            wanted[i] = service_of_row[i] && strcmp(service_of_row[i], name) == 0;
            service_of_row[i] = wanted[i] ? NULL : service_of_row[i];
        }
        if (name) {
            json_array_append_new(all, json_pack("{so so}", "labels",
                                                 labels_json(profile, name, services != NULL),
                                                 "samples", samples_json(profile, wanted)));
        }
    }
    free(wanted);
    free(service_of_row);
    free(idle);
    json_t *body = json_array_size(all) > 0 ? json_pack("{sO}", "series", all) : NULL;
    json_decref(all);
    return body;
}

void push_request_for_parca(json_t *body)
{
    json_t *all = json_object_get(body, "series");
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *series = json_array_get(all, i);
        json_object_set_new(series, "labels",
                            json_pack("{sO}", "labels", json_object_get(series, "labels")));
    }
    json_object_set_new(body, "normalized", json_true());
}

#include "analyzer/report/json.h"

#include "analyzer/output/json.h"
#include "analyzer/output/profile_json.h"
#include "analyzer/query/run_time.h"

static void set_if_known(json_t *object, const char *key, double percent)
{
    if (!isnan(percent)) {
        json_object_set_new(object, key, json_of_real(percent));
    }
}

static void set_if_given(json_t *object, const char *key, const char *string)
{
    if (string) {
        json_object_set_new(object, key, json_of_bytes(string));
    }
}

static json_t *cell_json(const struct report_row *row, const struct report_cell *cell,
                         const struct run_time *time)
{
    const struct share *share = &cell->share;
    json_t *object = json_object();
    json_object_set_new(object, "name", json_of_bytes(row->name));
    set_if_given(object, "part", row->part);
    json_object_set_new(object, "samples", json_of_count(share->samples));
    json_object_set_new(object, "self", json_of_count(share->self));
    json_object_set_new(object, "share", json_of_real(share->percent));
    json_object_set_new(object, "low", json_of_real(share->low));
    json_object_set_new(object, "high", json_of_real(share->high));
    json_object_set_new(object, "matched",
                        json_of_strings(share->matched.names.items, share->matched.names.count));
    json_object_set_new(object, "self_share", json_of_real(share->self_percent));
    json_object_set_new(object, "weight", json_of_count(share->weight));
    set_if_known(object, "busy_share", share->busy_percent);
    set_if_known(object, "time_share", run_time_share(time, share->busy_percent));
    set_if_known(object, "direct_share", cell->direct_percent);
    set_if_known(object, "within", cell->within_percent);
    set_if_given(object, "reason", share->unavailable);
    set_if_given(object, "did_you_mean", row->suggestion);
    return object;
}

json_t *report_json(const struct report *report, const char *const *files)
{
    json_t *profiles = json_array();
    for (size_t i = 0; i < report->profile_count; i++) {
        struct run_time time = run_time_of(report->profiles[i]);
        json_t *symbols = json_array();
        for (size_t j = 0; j < report->rows.count; j++) {
            const struct report_row *row = &report->rows.items[j];
            json_array_append_new(symbols, cell_json(row, &row->cells[i], &time));
        }
        json_t *profile = profile_json(report->profiles[i], files[i]);
        set_if_known(profile, "busy", time.busy_percent);
        json_object_set_new(profile, "symbols", symbols);
        json_array_append_new(profiles, profile);
    }
    return json_pack("{so}", "profiles", profiles);
}

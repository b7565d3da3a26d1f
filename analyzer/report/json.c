#include "analyzer/report/json.h"

#include "analyzer/output/json.h"
#include "analyzer/output/profile_json.h"
#include "analyzer/query/run_time.h"

#include <stdlib.h>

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

static void add_states(json_t *symbol, const struct share *share)
{
    static const char *const keys[STATE_COUNT] = {"running_share", "runnable_share",
                                                  "blocked_share"};
    for (int state = 0; state < STATE_COUNT && !share->unavailable; state++) {
        set_if_known(symbol, keys[state], share->state_percents[state]);
    }
}

/* The cells of an input's events, from its first column on. */
static void add_event_cells(json_t *symbol, const struct report *report,
                            const struct report_row *row, size_t first, size_t past,
                            const struct run_time *times)
{
    json_t *cells = json_array();
    for (size_t i = first; i < past; i++) {
        json_t *cell = cell_json(row, &row->cells[i], &times[i]);
        set_if_given(cell, "event", profile_event(report->profiles[i])->name);
        json_array_append_new(cells, cell);
        if (report_has_ipc(report, i) && !json_object_get(symbol, "ipc")) {
            json_object_set_new(symbol, "ipc", json_of_real(report_ipc(report, row, i)));
        }
    }
    json_object_set_new(symbol, "events", cells);
}

static json_t *totals_json(const struct profile *profile)
{
    json_t *events = json_array();
    for (size_t i = 0; i < profile->event_count; i++) {
        struct value total = profile->rows.columns[i].total;
        json_array_append_new(events, json_pack("{so so so so}", "event",
                                                json_of_bytes(profile->events[i].name), "samples",
                                                json_of_count(total.samples), "weight",
                                                json_of_count(total.weight), "unit",
                                                json_of_bytes(profile->events[i].unit.name)));
    }
    return events;
}

static json_t *input_json(const struct report *report, size_t first, size_t past, const char *file,
                          const struct run_time *times)
{
    json_t *symbols = json_array();
    for (size_t i = 0; i < report->rows.count; i++) {
        const struct report_row *row = &report->rows.items[i];
        json_t *symbol = cell_json(row, &row->cells[first], &times[first]);
        if (event_is_wall(profile_event(report->profiles[first]))) {
            add_states(symbol, &row->cells[first].share);
        }
        if (past > first + 1) {
            add_event_cells(symbol, report, row, first, past, times);
        }
        json_array_append_new(symbols, symbol);
    }
    json_t *input = profile_json(report->profiles[first], file);
    set_if_known(input, "busy", times[first].busy_percent);
    if (report->profiles[first]->event_count > 1) {
        json_object_set_new(input, "events", totals_json(report->profiles[first]));
    }
    json_object_set_new(input, "symbols", symbols);
    return input;
}

json_t *report_json(const struct report *report, const char *const *files)
{
    const struct event_column_place *places = report->columns->places.items;
    struct run_time *times = memory_new(report->profile_count, sizeof *times);
    json_t *inputs = json_array();
    for (size_t first = 0, past = 0; first < report->profile_count; first = past) {
        for (; past < report->profile_count && places[past].input == places[first].input; past++) {
            times[past] = run_time_of(report->profiles[past]);
        }
        json_array_append_new(inputs,
                              input_json(report, first, past, files[places[first].input], times));
    }
    free(times);
    return json_pack("{so}", "profiles", inputs);
}

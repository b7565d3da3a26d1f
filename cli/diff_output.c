#include "cli/diff_output.h"

#include "analyzer/output/json.h"
#include "analyzer/output/percent.h"
#include "analyzer/query/host_difference.h"
#include "analyzer/report/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct host_differences find_host_differences(const struct diff *diff)
{
    struct profile *const *profiles = diff->columns.profiles.items;
    size_t after_count = diff->columns.profiles.count - diff->before_count;
    return host_differences_find((struct profile_side){profiles, diff->before_count},
                                 (struct profile_side){profiles + diff->before_count, after_count});
}

static void print_json(const struct diff *diff, const struct diff_rows *rows,
                       const struct host_differences *hosts)
{
    json_t *differences = json_array();
    for (size_t i = 0; i < hosts->differences.count; i++) {
        const struct host_difference *fact = &hosts->differences.items[i];
        json_array_append_new(
            differences, json_pack("{sosososo}", "name", json_of_bytes(fact->name), "before",
                                   json_of_bytes(fact->before), "after", json_of_bytes(fact->after),
                                   "meaning", json_of_bytes(fact->meaning)));
    }
    json_t *object = json_pack("{so}", "host_differences", differences);
    diff_add_json(diff->comparison, rows, &diff->layout, object);
    json_t *sides[] = {json_array(), json_array()};
    for (size_t i = 0; i < diff->columns.profiles.count; i++) {
        json_array_append_new(
            sides[i >= diff->before_count],
            profile_json(diff->columns.profiles.items[i], diff->columns.files.items[i]));
    }
    json_object_set_new(json_object_get(object, "before"), "profiles", sides[0]);
    json_object_set_new(json_object_get(object, "after"), "profiles", sides[1]);
    json_write(object, stdout);
}

static void print_time(const struct diff *diff)
{
    const struct comparison *comparison = diff->comparison;
    const double *requests = diff->layout.requests;
    if (!isnan(comparison->before.busy_percent + comparison->after.busy_percent)) {
        columns_remark(diff->format,
                       "The CPUs were busy in %s of the samples before, and %s after.",
                       percent_text(comparison->before.busy_percent).digits,
                       percent_text(comparison->after.busy_percent).digits);
    }
    if (!diff_knows_time(comparison) || comparison->before.cpu_time_ns == 0) {
        return;
    }
    const char *kind = event_is_wait(diff->layout.event) ? "Time off-CPU"
                       : comparison->before.user_only    ? "CPU time in user mode"
                                                         : "CPU time";
    bool each = requests[0] > 0;
    double before = comparison->before.cpu_time_ns / (each ? 1e3 * requests[0] : 1e9);
    double after = comparison->after.cpu_time_ns / (each ? 1e3 * requests[1] : 1e9);
    int decimals = fmin(before, after) < 100 ? 3 : 1;
    const char *unit = each ? "µs" : "s";
    const char *scope = diff->columns.profiles.count > 2 ? " of a mean run" : "";
    columns_remark(diff->format, "%s%s: %.*f %s before, %.*f %s after (%+.1f%%).", kind,
                   each ? " for each request" : scope, decimals, before, unit, decimals, after,
                   unit, 100 * (after / before - 1));
}

static void describe_noise(const struct comparison *comparison, struct text *text)
{
    const struct compared_side *before = &comparison->before;
    const struct compared_side *after = &comparison->after;
    const struct compared_side *better = after->noise > before->noise ? after : before;
    if (better->noise == NOISE_ASSUMED) {
        text_add_string(text,
                        "With no repeats or time slices, independence of the samples was assumed.\n"
                        "That overstates significance: give repeats with --versus.");
        return;
    }
    const char *pieces = better->noise == NOISE_REPEATS ? "repeats" : "time slices";
    if (before->noise == after->noise) {
        text_add_format(text, "Variance is from %zu and %zu %s.", before->pieces, after->pieces,
                        pieces);
    } else {
        text_add_format(text,
                        "Variance is from %zu %s %s; the other side is taken to vary as much.",
                        better->pieces, pieces, better == before ? "before" : "after");
    }
    if (better->noise == NOISE_SLICES) {
        text_add_string(text, "\nRuns can differ more than that: give repeats with --versus.");
    } else if (better->pieces == 2 &&
               (before->noise != after->noise || before->pieces == after->pieces)) {
        text_add_string(
            text, "\nTwo runs can prove only a very large change: give three or more of each.");
    }
}

static void print_basis(const struct diff *diff, size_t left_out)
{
    const struct comparison *comparison = diff->comparison;
    size_t significant = 0;
    for (size_t i = 0; i < comparison->changes.count; i++) {
        significant += comparison->changes.items[i].total.significant;
    }
    struct text line = {0};
    text_add_format(&line,
                    "%s of %s symbols changed significantly, at a false discovery rate of 5%%.",
                    grouped(significant).digits, grouped(comparison->changes.count).digits);
    if (left_out > 0) {
        text_add_format(&line, " --top 0 adds %s.", grouped(left_out).digits);
    }
    columns_remark(diff->format, "%s", text_string(&line));
    text_truncate(&line, 0);
    describe_noise(comparison, &line);
    for (char *rest = line.bytes; rest;) {
        columns_remark(diff->format, "%s", strsep(&rest, "\n"));
    }
    text_release(&line);
}

/* Why rows are n/a, and what a name that matched nothing may have meant. */
static void explain_gaps(const struct diff *diff, const struct diff_rows *rows)
{
    struct name_list reasons = {0};
    for (size_t i = 0; i < rows->changes.count; i++) {
        if (rows->changes.items[i]->unavailable) {
            ARRAY_PUSH(reasons.names, rows->changes.items[i]->unavailable);
        }
    }
    name_list_tidy(&reasons);
    for (size_t i = 0; i < reasons.names.count; i++) {
        columns_remark(diff->format, "n/a: %s.", reasons.names.items[i]);
    }
    free(reasons.names.items);
    for (size_t i = 0; i < diff->comparison->asked.count; i++) {
        const struct change *change = &diff->comparison->asked.items[i];
        if (query_is_name(diff->columns.queries.items[i]) && change->matched.names.count == 0 &&
            !change->unavailable) {
            columns_explain_absence(&diff->columns, change->name, diff->format);
        }
    }
}

void diff_print(const struct diff *diff)
{
    enum format format = diff->format;
    struct host_differences hosts = find_host_differences(diff);
    for (size_t i = 0; i < hosts.differences.count; i++) {
        char *sentence = host_difference_sentence(&hosts.differences.items[i]);
        columns_remark(format, "%s", sentence);
        free(sentence);
    }
    columns_print_trust(&diff->columns);
    for (size_t i = 0; i < diff->comparison->warnings.count; i++) {
        columns_warn(format, diff->comparison->warnings.items[i]);
    }
    print_time(diff);
    struct diff_rows rows = diff_choose_rows(diff->comparison, diff->layout.top);
    if (format == FORMAT_JSON) {
        print_json(diff, &rows, &hosts);
    } else {
        diff_write_table(diff->comparison, &rows, &diff->layout, format, stdout);
    }
    if (format == FORMAT_TEXT || format == FORMAT_MARKDOWN) {
        putchar('\n');
    }
    fflush(stdout);
    explain_gaps(diff, &rows);
    print_basis(diff, rows.significant_left_out);
    free(rows.changes.items);
    columns_write_trust(&diff->columns, format);
    fflush(stdout);
    host_differences_release(&hosts);
}

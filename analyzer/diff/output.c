#include "analyzer/diff/output.h"

#include "analyzer/diff/table.h"
#include "analyzer/diff/time_remarks.h"
#include "analyzer/output/json.h"
#include "analyzer/output/profile_json.h"
#include "analyzer/query/host_difference.h"

#include <stdlib.h>
#include <string.h>

static struct host_differences find_host_differences(const struct diff *diff)
{
    struct profile *const *profiles = diff->inputs.profiles.items;
    size_t after_count = diff->inputs.profiles.count - diff->before_count;
    return host_differences_find((struct profile_side){profiles, diff->before_count},
                                 (struct profile_side){profiles + diff->before_count, after_count});
}

static struct diff_layout layout_of(const struct diff *diff, bool colour)
{
    return (struct diff_layout){.requests = {diff->requests[0], diff->requests[1]},
                                .event = profile_event(diff->inputs.profiles.items[0]),
                                .colour = colour};
}

static json_t *host_differences_json(const struct diff *diff)
{
    struct host_differences hosts = find_host_differences(diff);
    json_t *differences = json_array();
    for (size_t i = 0; i < hosts.differences.count; i++) {
        const struct host_difference *fact = &hosts.differences.items[i];
        json_array_append_new(
            differences, json_pack("{sosososo}", "name", json_of_bytes(fact->name), "before",
                                   json_of_bytes(fact->before), "after", json_of_bytes(fact->after),
                                   "meaning", json_of_bytes(fact->meaning)));
    }
    host_differences_release(&hosts);
    return differences;
}

json_t *diff_json(const struct diff *diff)
{
    json_t *object = json_pack("{so}", "host_differences", host_differences_json(diff));
    struct diff_rows rows = diff_choose_rows(diff->comparison, diff->top);
    struct diff_layout layout = layout_of(diff, false);
    diff_add_json(diff->comparison, &rows, &layout, object);
    free(rows.changes.items);
    json_t *sides[] = {json_array(), json_array()};
    for (size_t i = 0; i < diff->inputs.profiles.count; i++) {
        json_array_append_new(
            sides[i >= diff->before_count],
            profile_json(diff->inputs.profiles.items[i], diff->inputs.files.items[i]));
    }
    json_object_set_new(json_object_get(object, "before"), "profiles", sides[0]);
    json_object_set_new(json_object_get(object, "after"), "profiles", sides[1]);
    return object;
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

static void write_basis(const struct diff *diff, size_t left_out, const struct printout *out)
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
    printout_remark(out, "%s", text_string(&line));
    text_truncate(&line, 0);
    describe_noise(comparison, &line);
    for (char *rest = line.bytes; rest;) {
        printout_remark(out, "%s", strsep(&rest, "\n"));
    }
    text_release(&line);
}

/* Why rows are n/a, and what a name that matched nothing may have meant. */
static void explain_missing_figures(const struct diff *diff, const struct diff_rows *rows,
                                    const struct printout *out)
{
    struct name_list reasons = {0};
    for (size_t i = 0; i < rows->changes.count; i++) {
        if (rows->changes.items[i]->unavailable) {
            ARRAY_PUSH(reasons.names, rows->changes.items[i]->unavailable);
        }
    }
    name_list_tidy(&reasons);
    for (size_t i = 0; i < reasons.names.count; i++) {
        printout_remark(out, "n/a: %s.", reasons.names.items[i]);
    }
    free(reasons.names.items);
    for (size_t i = 0; i < diff->comparison->asked.count; i++) {
        const struct change *change = &diff->comparison->asked.items[i];
        if (query_is_name(diff->inputs.queries.items[i]) && change->matched.names.count == 0 &&
            !change->unavailable) {
            input_set_explain_absence(&diff->inputs, change->name, out);
        }
    }
}

void diff_write(const struct diff *diff, const struct printout *out)
{
    enum format format = out->format;
    struct host_differences hosts = find_host_differences(diff);
    for (size_t i = 0; i < hosts.differences.count; i++) {
        char *sentence = host_difference_sentence(&hosts.differences.items[i]);
        printout_remark(out, "%s", sentence);
        free(sentence);
    }
    input_set_say_trust(&diff->inputs, out);
    for (size_t i = 0; i < diff->comparison->warnings.count; i++) {
        printout_warn(out, diff->comparison->warnings.items[i]);
    }
    time_remarks_write(diff, out);
    struct diff_rows rows = diff_choose_rows(diff->comparison, diff->top);
    if (format == FORMAT_JSON) {
        json_write(diff_json(diff), out->stream);
    } else {
        struct diff_layout layout = layout_of(diff, out->colour);
        diff_write_table(diff->comparison, &rows, &layout, format, out->stream);
    }
    if (format == FORMAT_TEXT || format == FORMAT_MARKDOWN) {
        fputc('\n', out->stream);
    }
    fflush(out->stream);
    explain_missing_figures(diff, &rows, out);
    write_basis(diff, rows.significant_left_out, out);
    free(rows.changes.items);
    input_set_write_trust(&diff->inputs, out);
    fflush(out->stream);
    host_differences_release(&hosts);
}

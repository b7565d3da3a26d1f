#include "cli/diff_output.h"

#include "analyzer/host_difference.h"
#include "analyzer/write/json.h"
#include "analyzer/write/report_json.h"
#include "cli/terminal.h"

#include <stdlib.h>

static struct host_differences find_host_differences(const struct diff *diff)
{
    struct profile *const *profiles = diff->columns.profiles.items;
    size_t after_count = diff->columns.profiles.count - diff->before_count;
    return host_differences_find((struct profile_side){profiles, diff->before_count},
                                 (struct profile_side){profiles + diff->before_count, after_count});
}

static void print_json(const struct diff *diff, const struct host_differences *hosts)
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
    diff_add_json(diff->comparison, &diff->layout, object);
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
    if (!diff_knows_time(comparison) || comparison->before.cpu_time_ns == 0) {
        return;
    }
    const char *kind = diff->layout.off_cpu ? "Time off-CPU" : "CPU time";
    bool each = requests[0] > 0;
    double before = comparison->before.cpu_time_ns / (each ? 1e3 * requests[0] : 1e9);
    double after = comparison->after.cpu_time_ns / (each ? 1e3 * requests[1] : 1e9);
    const char *unit = each ? "µs" : "s";
    const char *scope = diff->columns.profiles.count > 2 ? " of a mean run" : "";
    columns_remark(diff->format, "%s%s: %.3f %s before, %.3f %s after (%+.1f%%).", kind,
                   each ? " for each request" : scope, before, unit, after, unit,
                   100 * (after / before - 1));
}

static void describe_noise(const struct comparison *comparison, struct text *text)
{
    const struct compared_side *before = &comparison->before;
    const struct compared_side *after = &comparison->after;
    const struct compared_side *better = after->noise > before->noise ? after : before;
    if (better->noise == NOISE_ASSUMED) {
        text_add_string(text, "The inputs have no repeats and no time slices, so independence of "
                              "the samples was assumed, which overstates significance. Give "
                              "repeats with --versus.");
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
        text_add_string(text,
                        " To allow for what varies between runs, give repeats with --versus.");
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
        text_add_format(&line, " --top 0 shows the other %s.", grouped(left_out).digits);
    }
    columns_remark(diff->format, "%s", text_string(&line));
    text_truncate(&line, 0);
    describe_noise(comparison, &line);
    columns_remark(diff->format, "%s", text_string(&line));
    text_release(&line);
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
        terminal_say("Warning: %s", diff->comparison->warnings.items[i]);
        if (format == FORMAT_MARKDOWN) {
            columns_remark(format, "Warning: %s", diff->comparison->warnings.items[i]);
        }
    }
    print_time(diff);
    size_t left_out = 0;
    if (format == FORMAT_JSON) {
        print_json(diff, &hosts);
    } else {
        left_out = diff_write_table(diff->comparison, &diff->layout, format, stdout);
    }
    if (format == FORMAT_TEXT || format == FORMAT_MARKDOWN) {
        putchar('\n');
    }
    fflush(stdout);
    print_basis(diff, left_out);
    columns_write_trust(&diff->columns, format);
    fflush(stdout);
    host_differences_release(&hosts);
}

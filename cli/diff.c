#include "analyzer/flame/svg.h"
#include "analyzer/output/output_file.h"
#include "analyzer/transform/merge.h"
#include "cli/diff_output.h"
#include "cli/inputs.h"
#include "cli/terminal.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    USUAL_TOP = 15,
    CULPRITS_NAMED = 5,
};

static bool refuse_inputs(const char *cause, struct error *err)
{
    error_set(err, "%s", cause);
    return error_remedy(err, "Give BEFORE AFTER, or with repeats BEFORE... --versus AFTER...");
}

static bool list_inputs(const struct arguments *arguments, struct diff *diff, struct error *err)
{
    bool versus = false;
    for (size_t i = 0; i < arguments->given.count; i++) {
        const struct argument *argument = &arguments->given.items[i];
        if (argument_is(argument, "versus")) {
            if (versus) {
                return refuse_inputs("--versus is given twice", err);
            }
            versus = true;
        } else if (argument_is(argument, NULL)) {
            ARRAY_PUSH(diff->columns.files, argument->value);
            diff->before_count += !versus;
        }
    }
    size_t count = diff->columns.files.count;
    if (versus) {
        return (diff->before_count > 0 && diff->before_count < count) ||
               refuse_inputs("--versus needs a profile on each side", err);
    }
    diff->before_count = 1;
    return count == 2 || refuse_inputs(count < 2 ? "diff needs two profiles"
                                                 : "more than two profiles need --versus between "
                                                   "those before and those after",
                                       err);
}

static bool parse_requests(const struct arguments *arguments, struct diff *diff, struct error *err)
{
    const char *typed = arguments_string(arguments, "requests", NULL);
    size_t runs[] = {diff->before_count, diff->columns.files.count - diff->before_count};
    const char *next = typed;
    for (int i = 0; typed && i < 2; i++) {
        char *end = NULL;
        double requests = strtod(next, &end);
        if (!(requests > 0 && isfinite(requests)) || *end != (i == 0 ? ',' : '\0')) {
            error_set(err, "--requests cannot be \"%s\"", typed);
            return error_remedy(err, "Give how many requests were served while each side was "
                                     "sampled, as in --requests 1200000,1350000.");
        }
        diff->layout.requests[i] = requests / (double)runs[i];
        next = end + 1;
    }
    return true;
}

static bool check_graph_path(const char *path, struct error *err)
{
    const char *extension = strrchr(path, '.');
    if (!extension || strcasecmp(extension, ".svg") != 0) {
        error_set(err, "cannot write %s: a differential graph is an .svg file", path);
        return error_remedy(err, "To save the table, redirect standard output.");
    }
    return output_file_check(path, err);
}

static bool parse_options(const struct arguments *arguments, struct diff *diff, double *limit,
                          struct error *err)
{
    int format = FORMAT_TEXT;
    if (!list_inputs(arguments, diff, err) || !parse_requests(arguments, diff, err) ||
        !arguments_choice(arguments, "format", &format, err)) {
        return false;
    }
    long top = format == FORMAT_CSV || format == FORMAT_JSON ? 0 : USUAL_TOP;
    const char *graph = arguments_string(arguments, "output", NULL);
    bool good = arguments_integer(arguments, "top", 0, INT_MAX, &top, err) &&
                arguments_real(arguments, "fail-above", 0, 100, limit, err) &&
                (!graph || check_graph_path(graph, err));
    diff->format = (enum format)format;
    diff->layout.top = (size_t)top;
    diff->layout.colour = terminal_has_colour(stdout);
    return good;
}

static bool compare(struct diff *diff, struct error *err)
{
    const struct profile *const *profiles = columns_profiles(&diff->columns);
    size_t after_count = diff->columns.profiles.count - diff->before_count;
    diff->comparison =
        compare_profiles((struct compare_side){profiles, diff->before_count},
                         (struct compare_side){profiles + diff->before_count, after_count});
    diff->layout.event = profile_event(profiles[0]);
    for (size_t i = 0; i < diff->columns.queries.count; i++) {
        if (!comparison_ask(diff->comparison, diff->columns.queries.items[i], err)) {
            return false;
        }
    }
    if (diff->layout.requests[0] > 0 && !diff_knows_time(diff->comparison)) {
        const char *before = diff->comparison->before.time_unknown;
        error_set(
            err,
            "--requests needs the CPU time of both sides, and the side %s does not know it: %s",
            before ? "before" : "after", before ? before : diff->comparison->after.time_unknown);
        return error_remedy(err,
                            "Record to .svg or .pb.gz, which keep it, or give `perf script` "
                            "text of cpu-clock with its periods. Folded stacks have no times.");
    }
    return true;
}

static struct profile *merge_side(const struct diff *diff, size_t first, size_t end,
                                  struct error *err)
{
    struct merge_input *inputs = memory_new(end - first, sizeof *inputs);
    for (size_t i = first; i < end; i++) {
        inputs[i - first] =
            (struct merge_input){diff->columns.files.items[i], diff->columns.profiles.items[i]};
    }
    struct profile *merged = merge_profiles(inputs, end - first, true, err);
    free(inputs);
    return merged;
}

static void name_side(const struct diff *diff, size_t first, size_t end, struct text *text)
{
    text_add_string(text, diff->columns.labels.items[first]);
    if (end - first > 1) {
        text_add_format(text, " and %zu more", end - first - 1);
    }
}

static bool draw(const struct diff *diff, const char *path, struct error *err)
{
    struct profile *before = merge_side(diff, 0, diff->before_count, err);
    struct profile *after =
        before ? merge_side(diff, diff->before_count, diff->columns.profiles.count, err) : NULL;
    struct output_file *file = after ? output_file_open(path, err) : NULL;
    if (file) {
        struct text subtitle = {0};
        name_side(diff, 0, diff->before_count, &subtitle);
        text_add_string(&subtitle, " → ");
        name_side(diff, diff->before_count, diff->columns.files.count, &subtitle);
        struct svg_options options = {.subtitle = subtitle.bytes, .comparison = diff->comparison};
        svg_write_diff(before, after, &options, output_file_stream(file));
        text_release(&subtitle);
    }
    profile_free(before);
    profile_free(after);
    if (!file || !output_file_commit(file, true, err)) {
        return false;
    }
    terminal_say("Wrote %s", path);
    return true;
}

static int apply_gate(const struct comparison *comparison, double limit)
{
    size_t crossed = 0;
    struct diff_rows rows = diff_choose_rows(comparison, 0);
    for (size_t i = 0; i < rows.changes.count; i++) {
        const struct change *change = rows.changes.items[i];
        double points = change->total.after - change->total.before;
        /* A change of exactly the limit is not above it, however it was rounded. */
        if (change->total.significant && points > limit + 1e-9 && crossed++ < CULPRITS_NAMED) {
            terminal_say("%s grew by %.2f points, which is above --fail-above %g.", change->name,
                         points, limit);
        }
    }
    free(rows.changes.items);
    if (crossed > CULPRITS_NAMED) {
        terminal_say("So did %s more.", grouped(crossed - CULPRITS_NAMED).digits);
    }
    return crossed > 0 ? EXIT_THRESHOLD : EXIT_DONE;
}

/* A gate that cannot see what it guards would pass whatever happened. */
static bool check_gate(const struct comparison *comparison, double limit, struct error *err)
{
    for (size_t i = 0; isfinite(limit) && i < comparison->asked.count; i++) {
        const struct change *change = &comparison->asked.items[i];
        if (change->unavailable) {
            error_set(err, "--fail-above cannot watch %s: %s", change->name, change->unavailable);
            return error_remedy(err, "Record both sides to .svg or .pb.gz with kernel stacks, or "
                                     "leave it out.");
        }
    }
    return true;
}

static int run(const struct arguments *arguments)
{
    struct error err;
    struct diff diff = {0};
    double limit = INFINITY;
    bool good = parse_options(arguments, &diff, &limit, &err) &&
                columns_load(&diff.columns, arguments, &err) && compare(&diff, &err);
    if (good) {
        diff_print(&diff);
        const char *graph = arguments_string(arguments, "output", NULL);
        good = (!graph || draw(&diff, graph, &err)) && check_gate(diff.comparison, limit, &err);
    }
    int status = good ? apply_gate(diff.comparison, limit) : terminal_fail(&err);
    comparison_free(diff.comparison);
    columns_release(&diff.columns);
    return status;
}

static const struct flag flags[] = {
    {"versus", 0, NULL, "stands between the repeats before and the repeats after"},
    {"output", 'o', "FILE.svg", "also draw a differential flame graph"},
    {"fail-above", 0, "POINTS",
     "exit with 1 if a share grew significantly, by more percentage points than this"},
    {"requests", 0, "BEFORE,AFTER",
     "how many requests each side served while sampled, to show CPU time for each"},
    {"symbol", 0, "NAME", "show, and gate on, only this function or @group; may be repeated"},
    {"match", 0, "REGEX", "the same for all the functions that match, as one row"},
    {"top", 0, "N", "the most rows of each verdict (15, but all in CSV and JSON); 0 shows all"},
    {"format", 0, FORMAT_CHOICES, "how to write the table (text)"},
    {0},
};

const struct verb diff_verb = {
    .name = "diff",
    .usage = "BEFORE AFTER [-o FILE.svg] [--fail-above POINTS]\n"
             "BEFORE... --versus AFTER... [-o FILE.svg] [--fail-above POINTS]",
    .summary = "Show what grew, shrank, appeared and vanished, and whether it is more than noise.",
    .details =
        "Shares add up to 100%, so when one shrinks the others grow, and get no slower. CPU time\n"
        "for each request tells the two apart. Repeats give the most trustworthy verdicts.\n"
        "\n"
        "  profile diff before.svg after.svg -o diff.svg\n"
        "  profile diff before.svg after.svg --requests 1200000,1350000\n"
        "  profile diff before.svg after.svg --symbol @softirq --symbol nf_hook_slow\n"
        "  profile diff main-*.svg --versus branch-*.svg --fail-above 2\n",
    .flags = flags,
    .shared_flags = input_flags,
    .run = run,
};

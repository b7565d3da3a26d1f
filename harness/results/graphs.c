#include "harness/results/graphs.h"

#include "analyzer/diff/comparison.h"
#include "analyzer/flame/svg.h"
#include "analyzer/output/output_file.h"
#include "analyzer/output/trust.h"
#include "analyzer/query/near_name.h"
#include "analyzer/query/share.h"
#include "analyzer/read/read.h"
#include "analyzer/report/interrupts.h"
#include "harness/results/summary.h"

#include <math.h>
#include <stdlib.h>

static const struct svg_options LINKED = {.back_address = "../index.html", .back_label = "Results"};

/* Frees `relative`. */
static char *path_under(const char *directory, char *relative)
{
    char *path = string_format("%s/%s", directory, relative);
    free(relative);
    return path;
}

static struct profile *read_graph(const struct step_result *result, const char *directory,
                                  struct error *err)
{
    char *path = path_under(directory, step_result_graph_path(result));
    struct profile *profile = read_profile(path, &(struct read_options){0}, err);
    free(path);
    return profile;
}

static double percent_of(const struct profile *profile, const char *symbol)
{
    struct error ignored;
    struct share share;
    if (!share_of(&share, profile, symbol, &ignored)) {
        return NAN;
    }
    double percent = profile->origin.whole_cpus ? share.busy_percent : share.percent;
    share_release(&share);
    return percent;
}

static void take_figures(struct step_result *result, const struct sentences *symbols,
                         const struct profile *profile)
{
    result->shares = memory_new(symbols->list.count, sizeof *result->shares);
    for (size_t i = 0; i < symbols->list.count; i++) {
        const char *symbol = symbols->list.items[i];
        result->shares[i] = percent_of(profile, symbol);
        bool is_absent = symbol[0] != '@' && !(result->shares[i] > 0);
        const char *near = is_absent ? near_name(profile, symbol) : NULL;
        sentences_add(&result->near_names, "%s", near ? near : "");
    }
    result->interrupts_share = percent_of(profile, ALL_INTERRUPTS);
    result->has_other_interrupt = packets_arrive_by_other_interrupt(profile);
    result->timeline = cpu_timeline_load(&profile->facts);
    struct text trust = {0};
    trust_line(profile, &trust);
    result->trust = trust.bytes;
}

/* Takes the graph's figures, and draws it again with the link, which an older graph lacks too. */
static bool adopt_graph(struct step_result *result, const struct sentences *symbols,
                        const char *directory, struct error *err)
{
    struct error ignored;
    struct profile *profile = read_graph(result, directory, &ignored);
    if (!profile) {
        result->has_graph = false;
        return true;
    }
    take_figures(result, symbols, profile);
    char *path = path_under(directory, step_result_graph_path(result));
    struct output_file *file = output_file_open(path, err);
    if (file) {
        svg_write(profile, &LINKED, output_file_stream(file));
    }
    free(path);
    profile_free(profile);
    return file && output_file_commit(file, false, err);
}

/* The requests of the profiled run are not counted, so they come from the step's median rate. */
static double requests_during(const struct step_result *result, const struct profile *profile)
{
    return summary_estimate(result, FIGURE_RATE).median * (double)profile->origin.duration_ns / 1e9;
}

static void write_diff(const struct step_result *before, const struct profile *earlier,
                       const struct step_result *after, const struct profile *later, FILE *stream)
{
    char *title = string_format("%s, against %s", after->name, before->name);
    struct svg_options options = LINKED;
    options.title = title;
    struct run_design design = {
        .mean_requests = {requests_during(before, earlier), requests_during(after, later)}};
    if (design.mean_requests[0] > 0 && design.mean_requests[1] > 0) {
        options.note = "Each profile is taken to have served its step's median rate.";
    } else {
        design = (struct run_design){0};
    }
    struct comparison *comparison =
        compare_runs((struct compare_side){&earlier, 1}, (struct compare_side){&later, 1}, &design);
    options.comparison = comparison;
    svg_write_diff(earlier, later, &options, stream);
    comparison_free(comparison);
    free(title);
}

static bool draw_diff(const struct step_result *before, const struct step_result *after,
                      const char *directory, struct error *err)
{
    struct profile *earlier = read_graph(before, directory, err);
    struct profile *later = earlier ? read_graph(after, directory, err) : NULL;
    char *path = path_under(directory, step_result_diff_path(after));
    struct output_file *file = later ? output_file_open(path, err) : NULL;
    if (file) {
        write_diff(before, earlier, after, later, output_file_stream(file));
    }
    free(path);
    profile_free(earlier);
    profile_free(later);
    return file && output_file_commit(file, false, err);
}

bool graphs_refresh(struct results *results, const char *directory, struct error *err)
{
    for (size_t i = 0; i < results->steps.count; i++) {
        struct step_result *result = &results->steps.items[i];
        if (result->has_graph && !result->shares &&
            !adopt_graph(result, &results->symbols, directory, err)) {
            return false;
        }
        const struct step_result *before = results_before(results, result);
        if (!result->has_graph || !before || !before->has_graph) {
            string_replace(&result->diff_against, NULL);
        } else if (!result->diff_against || strcmp(result->diff_against, before->name) != 0) {
            if (!draw_diff(before, result, directory, err)) {
                return false;
            }
            string_replace(&result->diff_against, before->name);
        }
    }
    return true;
}

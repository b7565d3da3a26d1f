#include "harness/results/graphs.h"

#include "analyzer/flame/svg.h"
#include "analyzer/output/output_file.h"
#include "analyzer/output/trust.h"
#include "analyzer/query/near_name.h"
#include "analyzer/query/share.h"
#include "analyzer/read/read.h"

#include <math.h>
#include <stdlib.h>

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

static void take_shares(struct step_result *result, const struct sentences *symbols,
                        const char *directory)
{
    struct error ignored;
    struct profile *profile = read_graph(result, directory, &ignored);
    if (!profile) {
        result->has_graph = false;
        return;
    }
    result->shares = memory_new(symbols->list.count, sizeof *result->shares);
    for (size_t i = 0; i < symbols->list.count; i++) {
        const char *symbol = symbols->list.items[i];
        struct share share;
        result->shares[i] = NAN;
        if (share_of(&share, profile, symbol, &ignored)) {
            result->shares[i] = profile->origin.whole_cpus ? share.busy_percent : share.percent;
            share_release(&share);
        }
        bool is_absent = symbol[0] != '@' && !(result->shares[i] > 0);
        const char *near = is_absent ? near_name(profile, symbol) : NULL;
        sentences_add(&result->near_names, "%s", near ? near : "");
    }
    struct text trust = {0};
    trust_line(profile, &trust);
    result->trust = trust.bytes;
    profile_free(profile);
}

static bool draw_diff(const struct step_result *before, const struct step_result *after,
                      const char *directory, struct error *err)
{
    struct profile *earlier = read_graph(before, directory, err);
    struct profile *later = earlier ? read_graph(after, directory, err) : NULL;
    char *path = path_under(directory, step_result_diff_path(after));
    struct output_file *file = later ? output_file_open(path, err) : NULL;
    if (file) {
        char *title = string_format("%s, against %s", after->name, before->name);
        svg_write_diff(earlier, later, &(struct svg_options){.title = title},
                       output_file_stream(file));
        free(title);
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
        if (result->has_graph && !result->shares) {
            take_shares(result, &results->symbols, directory);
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

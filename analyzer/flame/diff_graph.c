#include "analyzer/flame/diff_graph.h"

#include "analyzer/flame/svg.h"
#include "analyzer/output/output_file.h"
#include "analyzer/transform/merge.h"

#include <stdlib.h>

static struct profile *merge_side(const struct diff *diff, size_t first, size_t end,
                                  struct error *err)
{
    struct merge_input *runs = memory_new(end - first, sizeof *runs);
    for (size_t i = first; i < end; i++) {
        runs[i - first] =
            (struct merge_input){diff->inputs.files.items[i], diff->inputs.profiles.items[i]};
    }
    struct profile *merged = merge_profiles(runs, end - first, true, err);
    free(runs);
    return merged;
}

static void name_side(const struct diff *diff, size_t first, size_t end, struct text *text)
{
    text_add_string(text, diff->inputs.labels.items[first]);
    if (end - first > 1) {
        text_add_format(text, " and %zu more", end - first - 1);
    }
}

bool diff_graph_save(const struct diff *diff, const char *path, struct error *err)
{
    struct profile *before = merge_side(diff, 0, diff->before_count, err);
    struct profile *after =
        before ? merge_side(diff, diff->before_count, diff->inputs.profiles.count, err) : NULL;
    struct output_file *file = after ? output_file_open(path, err) : NULL;
    if (file) {
        struct text subtitle = {0};
        name_side(diff, 0, diff->before_count, &subtitle);
        text_add_string(&subtitle, " → ");
        name_side(diff, diff->before_count, diff->inputs.files.count, &subtitle);
        struct svg_options options = {.subtitle = subtitle.bytes, .comparison = diff->comparison};
        svg_write_diff(before, after, &options, output_file_stream(file));
        text_release(&subtitle);
    }
    profile_free(before);
    profile_free(after);
    return file && output_file_commit(file, true, err);
}

#include "cli/input_files.h"

#include "analyzer/save.h"
#include "collector/host/clock.h"
#include "model/base/span.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A file server's clock, or a file system's, may be this far behind ours. */
static const uint64_t CLOCK_SLACK_NS = 2 * SECOND_NS;

static int names_profile(const struct dirent *entry)
{
    enum save_form form = save_form_of(entry->d_name);
    return entry->d_name[0] != '.' && form != SAVE_UNKNOWN && form != SAVE_TRACE;
}

/* The name without its number and its ending. */
static struct span series_of(const char *path)
{
    struct span stem = span_between(path, save_ending_of(path));
    return span_take_last(&stem, is_digit).length > 0 && span_ends(stem, "-") ? stem
                                                                              : span_of(path);
}

static int compare_entries(const struct dirent **one, const struct dirent **other)
{
    return strverscmp((*one)->d_name, (*other)->d_name);
}

bool input_files_add(struct input_files *files, const char *operand, struct time_span span,
                     struct error *err)
{
    struct dirent **entries = NULL;
    int count =
        strcmp(operand, "-") == 0 ? -1 : scandir(operand, &entries, names_profile, compare_entries);
    if (count < 0) {
        ARRAY_PUSH(files->list, (struct input_file){string_copy(operand), false});
        return true;
    }
    for (int i = 0; i < count; i++) {
        char *path = string_format("%s%s%s", operand, span_ends(span_of(operand), "/") ? "" : "/",
                                   entries[i]->d_name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
            (uint64_t)status.st_mtim.tv_sec * SECOND_NS + CLOCK_SLACK_NS >= span.since_ns) {
            ARRAY_PUSH(files->list, (struct input_file){path, true});
        } else {
            free(path);
        }
        free(entries[i]);
    }
    free(entries);
    if (count == 0) {
        error_set(err, "the directory %s holds no profiles", operand);
        return error_remedy(err,
                            "In a directory, their names must end in .svg, .pb.gz or .folded.");
    }
    return true;
}

size_t input_files_skip_series(const struct input_files *files, size_t position)
{
    const struct input_file *list = files->list.items;
    size_t next = position + 1;
    while (next < files->list.count && list[position].is_listed && list[next].is_listed &&
           span_equal(series_of(list[position].path), series_of(list[next].path))) {
        next++;
    }
    return next;
}

void input_files_release(struct input_files *files)
{
    for (size_t i = 0; i < files->list.count; i++) {
        free(files->list.items[i].path);
    }
    free(files->list.items);
}

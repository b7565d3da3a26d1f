#include "cli/series_files.h"

#include "analyzer/save.h"
#include "collector/host/clock.h"
#include "model/base/span.h"

#include <dirent.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static char *numbered_path(const struct series_files *files, unsigned number)
{
    const char *ending = save_ending_of(files->pattern);
    return string_format("%.*s-%04u%s", (int)(ending - files->pattern), files->pattern, number,
                         ending);
}

/* 0 for a name that is not of the series. */
static unsigned number_of(const struct series_files *files, const char *path)
{
    const char *own =
        strrchr(files->pattern, '/') ? strrchr(files->pattern, '/') + 1 : files->pattern;
    struct span name = span_of(strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
    uint64_t number = 0;
    bool fits = span_drop_suffix(&name, save_ending_of(own)) &&
                span_to_number(span_take_last(&name, is_digit), &number) &&
                span_drop_suffix(&name, "-") &&
                span_equal(name, span_between(own, save_ending_of(own)));
    return fits && number < INT_MAX ? (unsigned)number : 0;
}

void series_files_resume(struct series_files *files)
{
    char *copy = string_copy(files->pattern);
    DIR *directory = opendir(dirname(copy));
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        unsigned number = number_of(files, entry->d_name);
        files->last_number = number > files->last_number ? number : files->last_number;
    }
    if (directory) {
        closedir(directory);
    }
    free(copy);
}

char *series_files_next(const struct series_files *files)
{
    for (unsigned number = files->last_number + 1;; number++) {
        char *path = numbered_path(files, number);
        if (access(path, F_OK) != 0) {
            return path;
        }
        free(path);
    }
}

void series_files_add(struct series_files *files, const char *path)
{
    struct stat status;
    files->last_number = number_of(files, path);
    if (files->keep_ns && lstat(path, &status) == 0) {
        ARRAY_PUSH(files->written, (struct written_file){files->last_number, status.st_ino,
                                                         status.st_mtim, clock_now_ns()});
    }
}

size_t series_files_expired(const struct series_files *files)
{
    size_t count = 0;
    while (count < files->written.count &&
           files->written.items[count].time_ns + files->keep_ns < clock_now_ns()) {
        count++;
    }
    return count;
}

void series_files_delete(const struct series_files *files, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct written_file *file = &files->written.items[i];
        char *path = numbered_path(files, file->number);
        struct stat status;
        if (lstat(path, &status) == 0 && status.st_ino == file->inode &&
            status.st_mtim.tv_sec == file->written.tv_sec &&
            status.st_mtim.tv_nsec == file->written.tv_nsec) {
            unlink(path);
        }
        free(path);
    }
}

void series_files_forget(struct series_files *files, size_t count)
{
    if (count > 0) {
        files->written.count -= count;
        memmove(files->written.items, files->written.items + count,
                files->written.count * sizeof *files->written.items);
    }
}

void series_files_release(struct series_files *files)
{
    free(files->written.items);
}

#include "harness/directory.h"

#include "analyzer/output/output_file.h"
#include "harness/host/file_lock.h"
#include "harness/load/wrk.h"
#include "harness/plan/recipe.h"
#include "harness/report/markdown.h"
#include "harness/report/page.h"
#include "harness/results/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef void writer(const struct results *results, FILE *stream);

/* The first is what --resume reads. */
static const struct {
    const char *name;
    writer *write;
} outputs[] = {
    {"results.json", store_write},
    {"report.md", markdown_write},
    {"index.html", page_write},
};

static bool make_one(const char *path)
{
    if (mkdir(path, 0777) != 0) {
        return errno == EEXIST;
    }
    int made = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (made >= 0) {
        output_file_give_to_user(made);
        close(made);
    }
    return true;
}

static bool make_with_parents(const char *path, struct error *err)
{
    char *part = string_copy(path);
    for (char *slash = part; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        make_one(part);
        *slash = '/';
    }
    free(part);
    if (!make_one(path)) {
        error_from_errno(err, "cannot make the directory %s", path);
        return error_remedy(err, "Choose another with -o.");
    }
    return true;
}

bool directory_open(struct directory *directory, const char *path, struct error *err)
{
    *directory = (struct directory){.lock = -1};
    if (!make_with_parents(path, err)) {
        return false;
    }
    directory->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    directory->path = directory->lock >= 0 ? realpath(path, NULL) : NULL;
    if (!directory->path) {
        error_from_errno(err, "cannot keep the results in %s", path);
        return error_remedy(err, "Name a directory with -o.");
    }
    if (!file_lock_await(directory->lock)) {
        error_set(err, "another experiment is running in %s", path);
        return error_remedy(err, "Wait for it to end, or choose another directory.");
    }
    return true;
}

void directory_close(struct directory *directory)
{
    if (directory->lock >= 0) {
        close(directory->lock);
    }
    free(directory->path);
}

static bool has_file(const char *directory, const char *name)
{
    char *path = string_format("%s/%s", directory, name);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

static bool has_runs(const struct results *results)
{
    for (size_t i = 0; i < results->steps.count; i++) {
        if (step_result_has_data(&results->steps.items[i])) {
            return true;
        }
    }
    return false;
}

static struct results *start_afresh(const char *path, struct error *err)
{
    for (size_t i = 1; i < COUNT_OF(outputs); i++) {
        if (has_file(path, outputs[i].name)) {
            error_set(err, "%s already has a file %s, which we would write over", path,
                      outputs[i].name);
            error_remedy(err, "Choose another directory with -o.");
            return NULL;
        }
    }
    return results_new();
}

struct results *directory_read(const char *path, bool resume, struct error *err)
{
    if (!has_file(path, outputs[0].name)) {
        return start_afresh(path, err);
    }
    char *file = string_format("%s/%s", path, outputs[0].name);
    struct results *results = store_read(file, err);
    free(file);
    if (!results || resume) {
        return results;
    }
    bool has_data = has_runs(results);
    results_free(results);
    if (has_data) {
        error_set(err, "%s already holds the results of an experiment", path);
        error_remedy(err, "Add to them with --resume, or choose another directory.");
        return NULL;
    }
    return results_new();
}

static bool save(const struct directory *directory, const char *name, writer *write_to,
                 const struct results *results, struct error *err)
{
    char *path = string_format("%s/%s", directory->path, name);
    struct output_file *file = output_file_open(path, err);
    if (file) {
        write_to(results, output_file_stream(file));
    }
    bool saved = file && output_file_commit(file, false, err);
    free(path);
    return saved;
}

bool directory_save(const struct directory *directory, const struct results *results,
                    struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        if (!save(directory, outputs[i].name, outputs[i].write, results, err)) {
            return false;
        }
    }
    return true;
}

static void write_script(const struct results *results, FILE *stream)
{
    (void)results;
    fputs(wrk_script, stream);
}

bool directory_prepare(const struct directory *directory, const struct results *results,
                       struct error *err)
{
    char *graphs = string_format("%s/graphs", directory->path);
    char *logs = string_format("%s/logs", directory->path);
    bool made = make_with_parents(graphs, err) && make_with_parents(logs, err) &&
                save(directory, SCRIPT_FILE, write_script, NULL, err);
    for (size_t i = 0; made && i < results->steps.count; i++) {
        char *relative = step_result_directory(&results->steps.items[i]);
        char *own = string_format("%s/%s", directory->path, relative);
        made = results->steps.items[i].skipped || make_with_parents(own, err);
        free(own);
        free(relative);
    }
    free(graphs);
    free(logs);
    return made;
}

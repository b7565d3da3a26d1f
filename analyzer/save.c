#include "analyzer/save.h"

#include "analyzer/flame/svg.h"
#include "analyzer/output/output_file.h"
#include "analyzer/transform/depth_cut.h"
#include "analyzer/write/folded.h"
#include "analyzer/write/pprof.h"
#include "analyzer/write/speedscope.h"
#include "analyzer/write/trace.h"
#include "model/base/span.h"

#include <strings.h>

static const struct {
    const char *ending;
    enum save_form form;
} ENDINGS[] = {
    {".svg", SAVE_SVG},
    {".folded", SAVE_FOLDED},
    {".pb.gz", SAVE_PPROF},
    {".trace.json", SAVE_TRACE},
    {".speedscope.json", SAVE_SPEEDSCOPE},
};

const char *save_ending_of(const char *path)
{
    size_t length = strlen(path);
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        size_t ending = strlen(ENDINGS[i].ending);
        if (length >= ending && strcasecmp(path + length - ending, ENDINGS[i].ending) == 0) {
            return path + length - ending;
        }
    }
    return path + length;
}

enum save_form save_form_of(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        if (strcasecmp(save_ending_of(path), ENDINGS[i].ending) == 0) {
            return ENDINGS[i].form;
        }
    }
    return SAVE_UNKNOWN;
}

static bool choose_form(const char *path, enum save_form *form, struct error *err)
{
    *form = save_form_of(path);
    if (*form != SAVE_UNKNOWN) {
        return true;
    }
    if (strcmp(path, "-") == 0 || span_starts(span_of(path), "/dev/")) {
        *form = SAVE_SVG;
        return true;
    }
    error_set(err, "cannot tell from the name %s what to write", path);
    return error_remedy(err, "End it in .svg for a flame graph, .folded for folded stacks or "
                             ".pb.gz for pprof.");
}

bool save_check(const char *path, struct error *err)
{
    enum save_form form;
    return choose_form(path, &form, err) && output_file_check(path, err);
}

static void write_pprof(const struct profile *profile, FILE *stream)
{
    struct text bytes = {0};
    pprof_write(profile, &bytes);
    fwrite(bytes.bytes, 1, bytes.length, stream);
    text_release(&bytes);
}

bool save_profile_as(const struct profile *profile, enum save_form form, const char *path,
                     struct error *err)
{
    if (form == SAVE_TRACE && !trace_check(profile, err)) {
        return false;
    }
    struct output_file *file = output_file_open(path, err);
    if (!file) {
        return false;
    }
    FILE *stream = output_file_stream(file);
    struct profile *cut = form == SAVE_TRACE ? NULL : depth_cut(profile);
    profile = cut ? cut : profile;
    if (form == SAVE_PPROF) {
        write_pprof(profile, stream);
    } else if (form == SAVE_TRACE) {
        trace_write(profile, stream);
    } else if (form == SAVE_SPEEDSCOPE) {
        speedscope_write(profile, stream);
    } else if (form == SAVE_FOLDED) {
        folded_write(profile, FOLDED_USUAL, stream);
    } else {
        svg_write(profile, &(struct svg_options){0}, stream);
    }
    profile_free(cut);
    return output_file_commit(file, true, err);
}

bool save_profile(const struct profile *profile, const char *path, struct error *err)
{
    enum save_form form;
    return choose_form(path, &form, err) && save_profile_as(profile, form, path, err);
}

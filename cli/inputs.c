#include "cli/inputs.h"

#include "analyzer/read/read.h"
#include "analyzer/transform/depth_cut.h"
#include "analyzer/transform/filter.h"
#include "analyzer/transform/merge.h"
#include "analyzer/transform/time_range.h"
#include "cli/input_files.h"
#include "collector/perf_data/perf_data.h"
#include "collector/symbolize/late_names.h"

#include <stdlib.h>
#include <unistd.h>

const struct flag input_flags[] = {
    {"event", 0, "NAME", "of an input with several events, count this one and not the first"},
    {"weight", 0, "samples|period", "count each sample as one, or as its event's period"},
    {"focus", 0, "REGEX", "keep only the samples that have a matching frame"},
    {"ignore", 0, "REGEX", "drop the samples that have a matching frame"},
    {"time", 0, "FROM-TO", "keep only these seconds from the start, such as 2.35-2.41"},
    {"since", 0, "WHEN", "keep only what is later: how long ago, such as 15m, or a time of day"},
    {"until", 0, "WHEN", "keep only what is earlier"},
    {"thread", 0, "NAME|TID", "keep only this thread, or those that match 'io-*'"},
    {0},
};

/* In the order of --weight's values. */
enum weighting {
    WEIGH_BY_SAMPLES,
    WEIGH_BY_PERIOD,
    WEIGH_BY_DEFAULT,
};

struct load_settings {
    struct read_options options;
    int weighting;
    struct filter *filter;
    struct time_range *range; /* NULL without --time */
    struct time_span span;
};

static bool parse_flags(const struct arguments *arguments, struct load_settings *settings,
                        struct error *err)
{
    settings->options.event = arguments_string(arguments, "event", NULL);
    bool valid = arguments_choice(arguments, "weight", &settings->weighting, err);
    for (size_t i = 0; valid && i < arguments->given.count; i++) {
        const struct argument *argument = &arguments->given.items[i];
        if (argument_is(argument, "focus")) {
            valid = filter_add(settings->filter, FILTER_FOCUS, argument->value, err);
        } else if (argument_is(argument, "ignore")) {
            valid = filter_add(settings->filter, FILTER_IGNORE, argument->value, err);
        } else if (argument_is(argument, "thread")) {
            filter_add_thread(settings->filter, argument->value);
            settings->options.stacks_only = false;
        } else if (argument_is(argument, "time")) {
            valid = time_range_parse(settings->range, argument->value, err);
            settings->options.stacks_only = false;
        }
    }
    return valid;
}

static struct profile *read_perf_data(struct input *input, const char *event, struct error *err)
{
    int descriptor = input_as_file(input, err);
    struct profile *profile = descriptor < 0 ? NULL : perf_data_read(descriptor, event, err);
    if (profile && !read_check_samples(profile, err)) {
        profile_free(profile);
        return NULL;
    }
    struct profile *cut = profile ? depth_cut(profile) : NULL;
    if (cut) {
        profile_free(profile);
    }
    return cut ? cut : profile;
}

/* The collector reads perf.data, which has to be unwound and symbolized. The analyzer reads the
 * rest. */
static struct profile *read_any_format(const char *path, const struct read_options *options,
                                       struct error *err)
{
    struct input input;
    if (!input_open(&input, path, err)) {
        return NULL;
    }
    bool needs_names = false;
    struct read_options with_names = *options;
    with_names.needs_names = &needs_names;
    struct profile *profile = read_is_perf_data(input_head(&input))
                                  ? read_perf_data(&input, options->event, err)
                                  : read_input(&input, &with_names, err);
    if (profile && needs_names) {
        late_names_add(profile);
    }
    if (!profile) {
        error_prefix(err, "%s", input_name(path));
    }
    input_close(&input);
    return profile;
}

static struct profile *load_one(const struct load_settings *settings, const char *path,
                                struct error *err)
{
    if (strcmp(path, "-") == 0 && isatty(STDIN_FILENO)) {
        error_set(err, "no input: standard input is a terminal");
        error_remedy(err, "Name a profile, such as profile.svg, or pipe one in.");
        return NULL;
    }
    struct profile *profile = read_any_format(path, &settings->options, err);
    if (profile && settings->weighting == WEIGH_BY_SAMPLES) {
        profile_weigh_by_samples(profile);
    }
    if (profile && settings->weighting == WEIGH_BY_PERIOD &&
        profile_event(profile)->unit.kind == UNIT_SAMPLES) {
        profile_note(profile, "The input has no periods, so --weight period counts samples.");
    }
    return profile;
}

/* Inputs follow each other in time. */
struct input_times {
    uint64_t next_ns;      /* for --time: where the next input starts, or 0 for the first */
    uint64_t last_unix_ns; /* where the last one ended, or 0 */
};

/* Leaves NULL if the input lies outside --time, --since or --until. */
static bool load_in_range(const struct load_settings *settings, const char *path,
                          struct input_times *times, struct profile **profile, struct error *err)
{
    *profile = load_one(settings, path, err);
    if (!*profile) {
        return false;
    }
    times->last_unix_ns = (*profile)->origin.start_unix_ns + (*profile)->origin.duration_ns;
    if (!time_span_apply(settings->span, profile, err)) {
        return error_prefix(err, "%s", input_name(path));
    }
    if (!*profile || !settings->range) {
        return true;
    }
    uint64_t *next_ns = &times->next_ns;
    struct origin *origin = &(*profile)->origin;
    if (*next_ns == 0) {
        *next_ns = origin->offset_ns;
    } else {
        origin->offset_ns = *next_ns - *next_ns % SAMPLE_TICK_NS;
    }
    *next_ns += origin->duration_ns;
    if (time_range_apply(settings->range, profile, err)) {
        return true;
    }
    profile_free(*profile);
    *profile = NULL;
    return error_prefix(err, "%s", input_name(path));
}

/* Each input is cut before it is added, while its log is still whole. One file of a directory that
 * cannot be read does not spoil the rest. */
static bool load_several(const struct load_settings *settings, const struct input_files *files,
                         struct profile **merged, struct error *err)
{
    struct merger *merger = merger_new(settings->weighting == WEIGH_BY_SAMPLES);
    struct input_times times = {0};
    struct error unread = {0};
    size_t unread_count = 0;
    bool added = true;
    for (size_t i = 0; added && i < files->list.count;) {
        const struct input_file *file = &files->list.items[i];
        struct profile *input = NULL;
        times.last_unix_ns = 0;
        if (load_in_range(settings, file->path, &times, &input, err)) {
            added = !input || merger_add(merger, input_name(file->path), input, err);
        } else {
            added = file->is_listed;
            unread = unread_count++ == 0 ? *err : unread;
        }
        profile_free(input);
        i = times.last_unix_ns >= settings->span.until_ns ? input_files_skip_series(files, i)
                                                          : i + 1;
    }
    *merged = added ? merger_finish(merger) : NULL;
    merger_free(merger);
    if (*merged && unread_count > 0) {
        profile_note(*merged,
                     "%zu of the directory's files are left out, since they cannot be read: %s.",
                     unread_count, unread.cause);
    }
    if (added && !*merged && unread_count > 0) {
        *err = unread;
        return false;
    }
    return added;
}

static bool load_files(const struct load_settings *settings, const char *const *paths, size_t count,
                       struct profile **profile, struct error *err)
{
    struct input_files files = {0};
    bool good = true;
    for (size_t i = 0; good && i < count; i++) {
        good = input_files_add(&files, paths[i], settings->span, err);
    }
    struct load_settings for_several = *settings;
    for_several.options.before = NULL;
    good = good && (files.list.count == 1 ? load_in_range(settings, files.list.items[0].path,
                                                          &(struct input_times){0}, profile, err)
                                          : load_several(&for_several, &files, profile, err));
    input_files_release(&files);
    return good &&
           (*profile || time_span_is_all(settings->span) || time_span_refuse(settings->span, err));
}

/* Fails if no samples are left in either profile. */
static bool narrow(const struct load_settings *settings, struct profile **profile,
                   struct profile **before, struct error *err)
{
    if ((settings->range && !time_range_finish(settings->range, *profile, err)) ||
        (!*before && !filter_check_threads(settings->filter, *profile, err))) {
        return false;
    }
    filter_apply(settings->filter, profile);
    if (*before) {
        filter_apply(settings->filter, before);
    }
    if (!value_is_zero(profile_total(*profile)) ||
        (*before && profile_total(*before).samples > 0)) {
        return true;
    }
    error_set(err, "no samples are left after --focus and --ignore");
    return error_remedy(err, "Each takes a regular expression, which may match any frame of a "
                             "stack. `profile report` shows the names.");
}

static struct profile *load(const struct arguments *arguments, const char *const *paths,
                            size_t count, struct read_options options, size_t span,
                            struct error *err)
{
    struct profile **before = options.before;
    struct profile *first_column = NULL;
    options.before = before ? &first_column : NULL;
    struct time_range range;
    struct load_settings settings = {
        .options = options,
        .weighting = WEIGH_BY_DEFAULT,
        .filter = filter_new(),
        .range = arguments_has(arguments, "time") ? &range : NULL,
    };
    struct profile *profile = NULL;
    bool loaded = time_span_parse(arguments, span, &settings.span, err) &&
                  parse_flags(arguments, &settings, err);
    settings.options.stacks_only &= time_span_is_all(settings.span);
    loaded = loaded && load_files(&settings, paths, count, &profile, err);
    if (loaded && !narrow(&settings, &profile, &first_column, err)) {
        loaded = count == 1 && error_prefix(err, "%s", input_name(paths[0]));
    }
    if (!loaded) {
        profile_free(profile);
        profile_free(first_column);
        profile = first_column = NULL;
    }
    if (before) {
        *before = first_column;
    }
    filter_free(settings.filter);
    return profile;
}

struct profile *inputs_load_span(const struct arguments *arguments, const char *path, size_t span,
                                 struct error *err)
{
    return load(arguments, &path, 1, (struct read_options){0}, span, err);
}

static bool check_one_span(const struct arguments *arguments, struct error *err)
{
    if (time_spans_count(arguments) > 1) {
        error_set(err, "--since or --until is given twice");
        return error_remedy(err, "Only `report` and `diff` set two spans side by side.");
    }
    return true;
}

struct profile *inputs_load(const struct arguments *arguments, const char *path, struct error *err)
{
    return check_one_span(arguments, err) ? inputs_load_span(arguments, path, 0, err) : NULL;
}

static struct profile *load_operands(const struct arguments *arguments, struct read_options options,
                                     struct error *err)
{
    ARRAY(const char *) paths = {0};
    for (size_t i = 0; i < arguments->given.count; i++) {
        if (argument_is(&arguments->given.items[i], NULL)) {
            ARRAY_PUSH(paths, arguments->given.items[i].value);
        }
    }
    if (paths.count == 0) {
        ARRAY_PUSH(paths, "-");
    }
    struct profile *profile = check_one_span(arguments, err)
                                  ? load(arguments, paths.items, paths.count, options, 0, err)
                                  : NULL;
    free(paths.items);
    return profile;
}

struct profile *inputs_load_merged(const struct arguments *arguments, struct error *err)
{
    return load_operands(arguments, (struct read_options){0}, err);
}

struct profile *inputs_load_stacks(const struct arguments *arguments, struct error *err)
{
    return load_operands(arguments, (struct read_options){.stacks_only = true}, err);
}

struct profile *inputs_load_in_order(const struct arguments *arguments, struct error *err)
{
    return load_operands(arguments, (struct read_options){.keeps_lines = true}, err);
}

struct profile *inputs_load_columns(const struct arguments *arguments, struct profile **before,
                                    struct error *err)
{
    return load_operands(arguments, (struct read_options){.before = before}, err);
}

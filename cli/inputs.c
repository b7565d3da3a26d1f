#include "cli/inputs.h"

#include "analyzer/read/read.h"
#include "analyzer/transform/depth_cut.h"
#include "analyzer/transform/filter.h"
#include "analyzer/transform/merge.h"
#include "analyzer/transform/time_range.h"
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

/* Leaves NULL if the input lies outside --time. Inputs follow each other in time: `next_ns` is
 * where this one starts, or 0 for the first, and becomes where it ends. */
static bool load_in_range(const struct load_settings *settings, const char *path, uint64_t *next_ns,
                          struct profile **profile, struct error *err)
{
    *profile = load_one(settings, path, err);
    if (!*profile || !settings->range) {
        return *profile != NULL;
    }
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

/* Each input is cut to --time before it is added, while its log is still whole. */
static bool load_several(const struct load_settings *settings, const char *const *paths,
                         size_t count, struct profile **merged, struct error *err)
{
    struct merger *merger = merger_new(settings->weighting == WEIGH_BY_SAMPLES);
    uint64_t next_ns = 0;
    bool added = true;
    for (size_t i = 0; added && i < count; i++) {
        struct profile *input = NULL;
        added = load_in_range(settings, paths[i], &next_ns, &input, err) &&
                (!input || merger_add(merger, input_name(paths[i]), input, err));
        profile_free(input);
    }
    *merged = added ? merger_finish(merger) : NULL;
    merger_free(merger);
    return added;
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
                            size_t count, struct read_options options, struct error *err)
{
    struct profile **before = options.before;
    struct profile *first_column = NULL;
    options.before = before && count == 1 ? &first_column : NULL;
    struct time_range range;
    struct load_settings settings = {
        .options = options,
        .weighting = WEIGH_BY_DEFAULT,
        .filter = filter_new(),
        .range = arguments_has(arguments, "time") ? &range : NULL,
    };
    struct profile *profile = NULL;
    bool loaded = parse_flags(arguments, &settings, err) &&
                  (count == 1 ? load_in_range(&settings, paths[0], &(uint64_t){0}, &profile, err)
                              : load_several(&settings, paths, count, &profile, err));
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

struct profile *inputs_load(const struct arguments *arguments, const char *path, struct error *err)
{
    return load(arguments, &path, 1, (struct read_options){0}, err);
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
    struct profile *profile = load(arguments, paths.items, paths.count, options, err);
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

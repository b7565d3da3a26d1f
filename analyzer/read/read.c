#include "analyzer/read/read.h"

#include "analyzer/read/folded/folded.h"
#include "analyzer/read/input/lookalikes.h"
#include "analyzer/read/input/wide_text.h"
#include "analyzer/read/json/json.h"
#include "analyzer/read/line_formats.h"
#include "analyzer/read/pprof/pprof.h"
#include "analyzer/read/svg/svg.h"
#include "model/base/text.h"
#include "model/event_name.h"

bool read_is_perf_data(struct span head)
{
    /* The second is from a machine of the other byte order, the third from before Linux 3.4. */
    return span_starts(head, "PERFILE2") || span_starts(head, "2ELIFREP") ||
           span_starts(head, "PERFFILE");
}

static bool refuse_perf_data(struct reading *reading, struct error *err)
{
    (void)reading;
    error_set(err, "a perf.data file cannot be read here");
    return error_remedy(err, "Convert it first: perf script -i FILE > FILE.txt");
}

/* Any XML passes for an SVG. */
static bool is_other_xml(struct span head)
{
    return svg_recognise(head) && !span_find(head, "<svg") && lookalike_misleads(head);
}

static bool refuse_other_xml(struct reading *reading, struct error *err)
{
    return !lookalike_explain(stream_peek(reading->stream, 1), err);
}

struct reader {
    bool (*recognise)(struct span head);
    bool (*read)(struct reading *reading, struct error *err);
};

/* To add a format, give it a folder with a header like pprof/pprof.h, and a row in one of three
 * tables. They are tried in turn: the two here, and then LINE_FORMATS in line_formats.c, for text
 * that only its lines give away. */

/* These see the bytes as the file has them. */
static const struct reader BYTE_READERS[] = {
    {read_is_perf_data, refuse_perf_data},
    /* A function may be called anything, so a first line that is a stack outranks what follows. */
    {folded_starts_with_stack, line_formats_read},
    {pprof_recognise, pprof_read},
    {0},
};

/* These see UTF-8, even where the file is in UTF-16 or UTF-32. */
static const struct reader TEXT_READERS[] = {
    {is_other_xml, refuse_other_xml},
    {svg_recognise, svg_read},
    {json_profile_recognise, json_profile_read},
    {0},
};

static const struct reader *find_reader(const struct reader *readers, struct span head)
{
    for (const struct reader *reader = readers; reader->read; reader++) {
        if (reader->recognise(head)) {
            return reader;
        }
    }
    return NULL;
}

static bool read_content(struct input *input, struct reading *reading, struct error *err)
{
    if (input_head(input).length == 0) {
        error_set(err, "it is empty, so there are no samples");
        return error_remedy(err, "Check that the command that should have written it worked.");
    }
    const struct reader *reader = find_reader(BYTE_READERS, input_head(input));
    if (!reader) {
        input->stream = wide_text_stream(input->stream);
        reader = find_reader(TEXT_READERS, input_head(input));
    }
    reading->stream = input->stream;
    return reader ? reader->read(reading, err) : line_formats_read(reading, err);
}

/* For the formats whose reader keeps every event that they hold. */
static bool choose_event(struct profile *profile, const char *wanted, struct error *err)
{
    if (!*profile_event(profile)->name) {
        profile_note(profile, "The input does not name its event, so --event %s chose nothing.",
                     wanted);
        return true;
    }
    size_t chosen = profile->event_count;
    for (size_t i = 0; i < profile->event_count; i++) {
        const char *name = profile->events[i].name;
        if (strcmp(name, wanted) == 0 ||
            (chosen == profile->event_count && event_name_matches(wanted, span_of(name)))) {
            chosen = i;
        }
    }
    if (chosen < profile->event_count && profile->rows.columns[chosen].total.samples > 0) {
        profile_count_event(profile, chosen);
        return true;
    }
    struct text names = {0};
    for (size_t i = 0; i < profile->event_count; i++) {
        text_add_format(&names, "%s%s", i > 0 ? ", " : "", profile->events[i].name);
    }
    error_set(err, "it has no samples of the event \"%s\"", wanted);
    error_remedy(err, "Its %s %s.", profile->event_count > 1 ? "events are" : "only event is",
                 names.bytes);
    text_release(&names);
    return false;
}

bool read_check_samples(const struct profile *profile, struct error *err)
{
    if (profile_total(profile).samples > 0) {
        return true;
    }
    error_set(err, "it holds no samples");
    return error_remedy(err, "Record again while the target is busy.");
}

static bool check_result(const struct reading *reading, struct error *err)
{
    bool before_has_samples = reading->before && profile_total(reading->before).samples > 0;
    if (!before_has_samples && !read_check_samples(reading->profile, err)) {
        return false;
    }
    const char *wanted = reading->options->event;
    return !wanted || reading->chose_event || choose_event(reading->profile, wanted, err);
}

struct profile *read_input(struct input *input, const struct read_options *options,
                           struct error *err)
{
    struct reading reading = {.options = options, .profile = profile_new()};
    bool done = read_content(input, &reading, err);
    if (!stream_check(input->stream, err) || !done || !check_result(&reading, err)) {
        profile_free(reading.profile);
        profile_free(reading.before);
        return NULL;
    }
    if (reading.before) {
        *options->before = reading.before;
    }
    return reading.profile;
}

struct profile *read_profile_bytes(struct span bytes, const struct read_options *options,
                                   struct error *err)
{
    struct input input;
    if (!input_open_bytes(&input, bytes, err)) {
        return NULL;
    }
    struct profile *profile = read_input(&input, options, err);
    input_close(&input);
    return profile;
}

struct profile *read_profile(const char *path, const struct read_options *options,
                             struct error *err)
{
    struct input input;
    if (!input_open(&input, path, err)) {
        return NULL;
    }
    struct profile *profile = read_input(&input, options, err);
    if (!profile) {
        error_prefix(err, "%s", input_name(path));
    }
    input_close(&input);
    return profile;
}

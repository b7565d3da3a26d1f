#include "analyzer/read/pprof/columns.h"

#include <stdlib.h>

enum sign {
    HAS_POSITIVE = 1,
    HAS_NEGATIVE = 2,
};

struct survey {
    size_t count;
    uint8_t *signs; /* by column */
    ssize_t awaited;
};

static bool survey_sample(void *context, const Pprof__Sample *sample, struct error *err)
{
    struct survey *survey = context;
    for (size_t i = 0; i < sample->n_value && i < survey->count; i++) {
        int64_t value = sample->value[i];
        survey->signs[i] |= value > 0 ? HAS_POSITIVE : value < 0 ? HAS_NEGATIVE : 0;
    }
    return survey->awaited == NO_COLUMN || survey->signs[survey->awaited] == 0 ||
           error_set(err, "the survey is complete");
}

/* The signs of each column's values, up to the first sample with a value in `awaited`. A damaged
 * sample ends it too, and is reported when the samples are read. Free the result. */
static uint8_t *survey_signs(const struct pprof_columns *columns, const struct pprof_file *file,
                             ssize_t awaited)
{
    struct survey survey = {columns->types.count, memory_new(columns->types.count, 1), awaited};
    struct error ended;
    pprof_file_each_sample(file, survey_sample, &survey, &ended);
    return survey.signs;
}

static ssize_t find_column(const struct pprof_columns *columns, const char *type)
{
    for (size_t i = 0; i < columns->types.count; i++) {
        if (strcmp(columns->types.items[i].type, type) == 0) {
            return (ssize_t)i;
        }
    }
    return NO_COLUMN;
}

bool pprof_column_is_count(const struct pprof_columns *columns, size_t column)
{
    return strcmp(columns->types.items[column].unit, "count") == 0;
}

/* `named` is the column called "samples". Without one, Go puts a count before each measure:
 * inuse_objects before inuse_space. */
static ssize_t count_column_of(const struct pprof_columns *columns, size_t column, ssize_t named)
{
    if (named != NO_COLUMN) {
        return named;
    }
    if (pprof_column_is_count(columns, column)) {
        return (ssize_t)column;
    }
    return column > 0 && pprof_column_is_count(columns, column - 1) ? (ssize_t)column - 1
                                                                    : NO_COLUMN;
}

/* With `signs`, lists only the types that can be counted. Release the result. */
static struct text list_types(const struct pprof_columns *columns, const uint8_t *signs,
                              const char *joint)
{
    struct text list = {0};
    ssize_t named = find_column(columns, "samples");
    for (size_t i = 0; i < columns->types.count && list.length < sizeof(struct error); i++) {
        ssize_t count = count_column_of(columns, i, named);
        if (!signs ||
            (signs[i] == HAS_POSITIVE && (count == NO_COLUMN || !(signs[count] & HAS_NEGATIVE)))) {
            text_add_format(&list, "%s%s", list.length > 0 ? joint : "",
                            columns->types.items[i].type);
        }
    }
    return list;
}

/* The column itself if it has values, else the last that has, one without negative values first.
 * If all are empty, the column itself. */
static size_t column_with_values(const struct pprof_columns *columns, const struct pprof_file *file,
                                 size_t column)
{
    uint8_t *signs = survey_signs(columns, file, (ssize_t)column);
    size_t best = column;
    for (size_t i = 0; signs[column] == 0 && i < columns->types.count; i++) {
        if (signs[i] == HAS_POSITIVE || (signs[i] != 0 && signs[best] != HAS_POSITIVE)) {
            best = i;
        }
    }
    free(signs);
    return best;
}

static bool refuse_event(const struct pprof_columns *columns, const char *wanted, struct error *err)
{
    struct text types = list_types(columns, NULL, ", ");
    error_set(err, "it has no samples of the event \"%s\"", wanted);
    error_remedy(err, "Its sample types are %s.", text_string(&types));
    text_release(&types);
    return false;
}

static void note_choice(const struct pprof_columns *columns, size_t usual, struct profile *profile)
{
    const char *chosen = columns->types.items[columns->weight].type;
    if (columns->weight != usual) {
        profile_note(profile, "The default sample type, %s, has no values, so %s counts.",
                     columns->types.items[usual].type, chosen);
    }
    size_t accounted = 1U + (columns->samples != (ssize_t)columns->weight);
    if (columns->types.count > accounted) {
        struct text types = list_types(columns, NULL, ", ");
        profile_note(profile, "Of the sample types %s, only %s counts. Choose with --event.",
                     text_string(&types), chosen);
        text_release(&types);
    }
}

bool pprof_columns_choose(struct pprof_columns *columns, const struct pprof_file *file,
                          const char *wanted, const char *preferred, struct profile *profile,
                          struct error *err)
{
    ssize_t found = find_column(columns, wanted ? wanted : preferred);
    size_t usual = found == NO_COLUMN ? columns->types.count - 1 : (size_t)found;
    columns->weight = column_with_values(columns, file, usual);
    if (wanted && (found == NO_COLUMN || columns->weight != usual)) {
        return refuse_event(columns, wanted, err);
    }
    columns->samples = count_column_of(columns, columns->weight, find_column(columns, "samples"));
    if (columns->samples != NO_COLUMN &&
        column_with_values(columns, file, (size_t)columns->samples) != (size_t)columns->samples) {
        bool counts_itself = pprof_column_is_count(columns, columns->weight);
        columns->samples = counts_itself ? (ssize_t)columns->weight : NO_COLUMN;
    }
    if (!wanted) {
        note_choice(columns, usual, profile);
    }
    return true;
}

bool pprof_columns_refuse_negative(const struct pprof_columns *columns,
                                   const struct pprof_file *file, struct error *err)
{
    uint8_t *signs = survey_signs(columns, file, NO_COLUMN);
    struct text usable = list_types(columns, signs, " or --event ");
    error_set(err, "a value is negative, so this is the difference of two profiles");
    if (usable.length > 0) {
        error_remedy(err,
                     "Count a sample type that has no negative values, with --event %s.\n"
                     "Or give the two profiles themselves to `profile diff`.",
                     usable.bytes);
    } else {
        error_remedy(err, "Give the two profiles themselves to `profile diff`.");
    }
    text_release(&usable);
    free(signs);
    return false;
}

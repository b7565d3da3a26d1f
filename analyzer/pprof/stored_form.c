#include "analyzer/pprof/stored_form.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* pprof does not print a comment that starts with "#". */
#define PREFIX "#flamerig."
#define VERSION_PREFIX PREFIX "format="
#define FACT_PREFIX PREFIX "fact."

const char *const ROW_LABEL_KEYS[LABEL_COUNT] = {"pid", "tid", "cpu", "slice", "flags"};

enum setting_type {
    SETTING_STRING,
    SETTING_BOOL,
    SETTING_ANSWER,
    SETTING_32,
    SETTING_64,
};

static const uint64_t HIGHEST_OF_TYPE[] = {
    [SETTING_BOOL] = 1,
    [SETTING_ANSWER] = ANSWER_YES,
    [SETTING_32] = UINT32_MAX,
    [SETTING_64] = UINT64_MAX,
};

static const struct setting {
    const char *key;
    enum setting_type type;
    size_t offset;
} SETTINGS[] = {
    {"title", SETTING_STRING, offsetof(struct profile, origin.title)},
    {"whole_cpus", SETTING_32, offsetof(struct profile, origin.whole_cpus)},
    {"cpu_time_ns", SETTING_64, offsetof(struct profile, origin.cpu_time_ns)},
    {"offset_ns", SETTING_64, offsetof(struct profile, origin.offset_ns)},
    {"slice_ns", SETTING_64, offsetof(struct profile, rows.slice_ns)},
    {"knows_lost", SETTING_BOOL, offsetof(struct profile, quality.knows_lost)},
    {"lost", SETTING_64, offsetof(struct profile, quality.lost)},
    {"throttled", SETTING_64, offsetof(struct profile, quality.throttled)},
    {"known_flags", SETTING_32, offsetof(struct profile, quality.known_flags)},
    {"kernel", SETTING_ANSWER, offsetof(struct profile, quality.kernel)},
    {"lower_bounds", SETTING_BOOL, offsetof(struct profile, quality.lower_bounds)},
    {"estimated_below_ns", SETTING_64, offsetof(struct profile, quality.estimated_below_ns)},
};

static uint64_t get_number(const void *field, enum setting_type type)
{
    switch (type) {
    case SETTING_BOOL:
        return *(const bool *)field;
    case SETTING_ANSWER:
        return *(const enum answer *)field;
    case SETTING_32:
        return *(const uint32_t *)field;
    default:
        return *(const uint64_t *)field;
    }
}

static void set_number(void *field, enum setting_type type, uint64_t number)
{
    switch (type) {
    case SETTING_BOOL:
        *(bool *)field = number != 0;
        break;
    case SETTING_ANSWER:
        *(enum answer *)field = (enum answer)number;
        break;
    case SETTING_32:
        *(uint32_t *)field = (uint32_t)number;
        break;
    default:
        *(uint64_t *)field = number;
    }
}

static void format_setting(const struct profile *profile, const struct setting *setting,
                           struct text *comment)
{
    const void *field = (const char *)profile + setting->offset;
    text_add_format(comment, PREFIX "%s=", setting->key);
    if (setting->type == SETTING_STRING) {
        text_add_string(comment, *(const char *const *)field);
    } else {
        text_add_format(comment, "%" PRIu64, get_number(field, setting->type));
    }
}

static void format_fact(const struct fact *fact, struct text *comment)
{
    text_add_string(comment, FACT_PREFIX);
    for (const char *byte = fact->key; *byte; byte++) {
        if (*byte == '=' || *byte == '%') {
            text_add_format(comment, "%%%02X", *byte);
        } else {
            text_add_char(comment, *byte);
        }
    }
    text_add_format(comment, "=%s", fact->value);
}

/* The first event's keys are "event", "kind" and so on; the next one's are "event.1", "kind.1". */
static void list_event(const struct event *event, size_t number,
                       void (*add)(void *context, const char *comment), void *context)
{
    char frequency[16];
    snprintf(frequency, sizeof frequency, "%" PRIu32, event->frequency);
    const struct fact parts[] = {
        {"event", event->name},
        {"kind", event_kind_word(event->kind)},
        {"unit", event->unit.name},
        {"frequency", frequency},
    };
    for (const struct fact *part = parts; part < parts + COUNT_OF(parts); part++) {
        char *comment = number == 0
                            ? string_format(PREFIX "%s=%s", part->key, part->value)
                            : string_format(PREFIX "%s.%zu=%s", part->key, number, part->value);
        add(context, comment);
        free(comment);
    }
}

void stored_form_list_comments(const struct profile *profile,
                               void (*add)(void *context, const char *comment), void *context)
{
    struct text comment = {0};
    text_add_format(&comment, VERSION_PREFIX "%d", STORED_FORMAT_VERSION);
    add(context, comment.bytes);
    for (size_t i = 0; i < profile->event_count; i++) {
        list_event(&profile->events[i], i, add, context);
    }
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++) {
        text_truncate(&comment, 0);
        format_setting(profile, &SETTINGS[i], &comment);
        add(context, comment.bytes);
    }
    for (size_t i = 0; i < profile->facts.count; i++) {
        text_truncate(&comment, 0);
        format_fact(&profile->facts.items[i], &comment);
        add(context, comment.bytes);
    }
    for (size_t i = 0; i < profile->notes.count; i++) {
        add(context, profile->notes.items[i]);
    }
    text_release(&comment);
}

static const char *keep(struct profile *profile, struct span span)
{
    return profile_string(profile, profile_intern(profile, span.bytes, span.length));
}

static bool is_not_equals_sign(char byte)
{
    return byte != '=';
}

static void apply_fact(struct profile *profile, struct span key, struct span value)
{
    struct text plain = {0};
    while (key.length > 0) {
        if (span_drop_prefix(&key, "%3D")) {
            text_add_char(&plain, '=');
        } else if (span_drop_prefix(&key, "%25")) {
            text_add_char(&plain, '%');
        } else {
            text_add_char(&plain, key.bytes[0]);
            key = span_after(key, 1);
        }
    }
    facts_set(&profile->facts, text_string(&plain), keep(profile, value));
    text_release(&plain);
}

static bool apply_setting(struct profile *profile, const struct setting *setting, struct span value,
                          struct error *err)
{
    void *field = (char *)profile + setting->offset;
    uint64_t number = 0;
    if (setting->type == SETTING_STRING) {
        *(const char **)field = keep(profile, value);
    } else if (span_to_number(value, &number) && number <= HIGHEST_OF_TYPE[setting->type]) {
        set_number(field, setting->type, number);
    } else {
        return error_set(err, "the profile is damaged: its \"%s\" is out of range", setting->key);
    }
    return true;
}

static bool is_not_dot(char byte)
{
    return byte != '.';
}

/* Version 1 has one event, whose kind follows from its name and from "off_cpu". */
static bool apply_event_key(struct profile *profile, struct span key, struct span value,
                            struct error *err)
{
    struct span part = span_take(&key, is_not_dot);
    uint64_t number = 0;
    if (span_drop_prefix(&key, ".") && !span_to_number(key, &number)) {
        return true;
    }
    if (span_is(part, "event") && number == profile->event_count && number < EVENT_LIMIT) {
        profile_set_event(profile, number, event_unknown());
    }
    if (number >= profile->event_count) {
        return true;
    }
    struct event *event = &profile->events[number];
    uint64_t frequency = 0;
    if (span_is(part, "event")) {
        event->name = keep(profile, value);
        event->kind = event_kind_named(event->name);
    } else if (span_is(part, "kind")) {
        event->kind = event_kind_of_word(keep(profile, value));
    } else if (span_is(part, "off_cpu") && span_is(value, "1")) {
        event->kind = EVENT_OFF_CPU;
    } else if (span_is(part, "unit")) {
        event->unit = unit_named(keep(profile, value));
    } else if (span_is(part, "frequency")) {
        if (!span_to_number(value, &frequency) || frequency > UINT32_MAX) {
            return error_set(err, "the profile is damaged: its \"frequency\" is out of range");
        }
        event->frequency = (uint32_t)frequency;
    }
    return true;
}

bool stored_form_read_version(struct span comment, unsigned *version, struct error *err)
{
    uint64_t found = 0;
    if (!span_drop_prefix(&comment, VERSION_PREFIX)) {
        return true;
    }
    if (!span_to_number(comment, &found) || found == 0) {
        return error_set(err, "the profile is damaged: its format version is not a number");
    }
    if (found > STORED_FORMAT_VERSION) {
        error_set(err, "it has format version %" PRIu64 ", and this program reads up to %d", found,
                  STORED_FORMAT_VERSION);
        return error_remedy(err, "Read it with a newer Flamerig.");
    }
    if (*version != 0 && *version != found) {
        error_set(err, "another tool has merged it from profiles of different format versions");
        return error_remedy(err, "Merge the originals with `profile export`.");
    }
    *version = (unsigned)found;
    return true;
}

bool stored_form_apply_comment(struct profile *profile, struct span comment, struct error *err)
{
    if (!span_starts(comment, PREFIX)) {
        profile_note(profile, "%s", keep(profile, comment));
        return true;
    }
    struct span value = comment;
    struct span key = span_take(&value, is_not_equals_sign);
    span_drop_prefix(&value, "=");
    if (span_drop_prefix(&key, FACT_PREFIX)) {
        apply_fact(profile, key, value);
        return true;
    }
    span_drop_prefix(&key, PREFIX);
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++) {
        if (span_is(key, SETTINGS[i].key)) {
            return apply_setting(profile, &SETTINGS[i], value, err);
        }
    }
    /* Keys may be added without a new version, so one that is not known is no error. */
    return apply_event_key(profile, key, value, err);
}

#include "model/event_name.h"

#include "model/base/memory.h"

/* The PMUs of ordinary cores, by the start of their names. */
static const char *const CORE_PMUS[] = {"cpu/", "cpu_", "armv8_", "armv9_", "apple_"};

static bool is_modifier(char byte)
{
    return byte != '\0' && strchr("ukhpPGHSDIWebR", byte) != NULL;
}

static bool is_on_a_core(struct span spelling)
{
    for (size_t i = 0; i < COUNT_OF(CORE_PMUS); i++) {
        if (span_starts(spelling, CORE_PMUS[i])) {
            return true;
        }
    }
    return false;
}

static struct event_name split_modifiers(struct span spelling)
{
    struct span base = spelling;
    struct span modifiers = span_take_last(&base, is_modifier);
    if (span_drop_suffix(&base, ":") || span_ends(base, "/")) {
        return (struct event_name){base, modifiers};
    }
    return (struct event_name){spelling, span_of("")};
}

struct event_name event_name_parse(struct span spelling)
{
    /* A function may be called "peek". */
    if (span_starts(spelling, "uprobe:")) {
        return (struct event_name){spelling, span_of("")};
    }
    struct event_name name = split_modifiers(spelling);
    struct span inner = name.base;
    const char *slash = span_find(inner, "/");
    if (!is_on_a_core(spelling) || !slash || !span_drop_suffix(&inner, "/") ||
        slash == span_end(inner)) {
        return name;
    }
    struct event_name within = split_modifiers(span_between(slash + 1, span_end(inner)));
    return (struct event_name){within.base,
                               name.modifiers.length > 0 ? name.modifiers : within.modifiers};
}

struct span event_name_take(struct span *list)
{
    /* A probe's path has any number of slashes, and its function may have template arguments. */
    bool is_probe = span_starts(span_trim_start(*list), "uprobe:");
    size_t length = 0;
    for (int depth = 0; length < list->length && (depth > 0 || list->bytes[length] != ',');
         length++) {
        char byte = list->bytes[length];
        depth = is_probe ? depth + (byte == '<') - (byte == '>') : depth ^ (byte == '/');
    }
    struct span name = {list->bytes, length};
    *list = span_after(*list, length);
    return name;
}

bool event_name_same(struct event_name one, struct event_name other)
{
    return span_equal(one.base, other.base) && span_equal(one.modifiers, other.modifiers);
}

bool event_name_matches(const char *wanted, struct span spelling)
{
    if (is_on_a_core(span_of(wanted)) && strchr(wanted, '/')) {
        return span_starts(spelling, wanted);
    }
    struct event_name asked = event_name_parse(span_of(wanted));
    struct event_name found = event_name_parse(spelling);
    /* What may follow is a list of terms, as in "cycles/period=1000/". */
    struct span terms = found.base;
    if (found.base.length < asked.base.length ||
        memcmp(found.base.bytes, asked.base.bytes, asked.base.length) != 0) {
        return false;
    }
    terms = span_after(terms, asked.base.length);
    for (size_t i = 0; i < asked.modifiers.length; i++) {
        if (!memchr(found.modifiers.bytes, asked.modifiers.bytes[i], found.modifiers.length)) {
            return false;
        }
    }
    return terms.length == 0 || *terms.bytes == '/' || *terms.bytes == ',';
}

#include "model/runtime_name.h"

struct mapped_name {
    struct span function;
    struct span file; /* empty if the name has none */
};

static const char *const NODE_TAGS[] = {"JS:", "LazyCompile:", "Function:", "InterpretedFunction:"};

static bool is_tier_mark(char byte)
{
    return byte && strchr("~^+*'", byte);
}

static bool is_not_colon(char byte)
{
    return byte != ':';
}

/* "*find /srv/shop.js:12:3", after the tag. */
static struct mapped_name parse_node(struct span rest)
{
    span_take(&rest, is_tier_mark);
    struct span function = span_take(&rest, is_not_blank);
    for (struct span file = rest;
         span_take_last(&file, is_digit).length > 0 && span_drop_suffix(&file, ":");) {
        rest = file;
    }
    return (struct mapped_name){function, span_trim(rest)};
}

/* "long com.example.Shop.find(int)", of which a profile keeps what precedes the parameters. */
static struct mapped_name parse_java(struct span rest)
{
    const char *parameters = span_find(rest, "(");
    rest = parameters ? span_between(rest.bytes, parameters) : rest;
    struct span result = span_take_word(&rest);
    struct span function = span_trim(rest);
    bool is_method = result.length > 0 && span_all(function, is_not_blank) &&
                     span_all(function, is_not_colon) && span_find(function, ".");
    return (struct mapped_name){.function = {function.bytes, is_method ? function.length : 0}};
}

static struct mapped_name parse(struct span name)
{
    if (span_drop_prefix(&name, "py::")) {
        struct span function = span_take(&name, is_not_colon);
        span_drop_prefix(&name, ":");
        return (struct mapped_name){function, name};
    }
    for (size_t i = 0; i < sizeof NODE_TAGS / sizeof *NODE_TAGS; i++) {
        if (span_drop_prefix(&name, NODE_TAGS[i])) {
            return parse_node(name);
        }
    }
    return parse_java(name);
}

/* Whether `end` is the whole name, or follows a dot in it. */
static bool ends_name(struct span end, struct span name)
{
    if (end.length == 0 || end.length > name.length) {
        return false;
    }
    size_t start = name.length - end.length;
    return (start == 0 || name.bytes[start - 1] == '.') && span_equal(span_after(name, start), end);
}

bool runtime_name_matches(struct span typed, struct span qualified, struct span file)
{
    if (ends_name(typed, qualified)) {
        return true;
    }
    struct mapped_name mapped = parse(typed);
    return ends_name(mapped.function, qualified) &&
           (mapped.file.length == 0 || file.length == 0 || span_equal(mapped.file, file));
}

struct span runtime_name_in_perf_map(struct span name)
{
    return parse(name).function;
}

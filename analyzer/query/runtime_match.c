#include "analyzer/query/runtime_match.h"

#include "model/runtime_name.h"

static bool has_match(const struct profile *profile, const enum group_role *roles)
{
    for (size_t i = 0; i < profile->frames.count; i++) {
        if (roles[i] == GROUP_ENTERS) {
            return true;
        }
    }
    return false;
}

/* Folded stacks do not tell a frame's language. There, a name that no frame has is taken for the
 * end of a qualified one. */
static struct span qualified_name(const struct profile *profile, const struct frame *frame,
                                  bool by_any_name)
{
    const char *name = profile_string(profile, frame->name);
    const char *module = profile_string(profile, frame->module);
    if (frame_is_of_runtime(frame)) {
        return span_of(name);
    }
    if (frame->kind != FRAME_USER || *name == '[') {
        return (struct span){0};
    }
    struct span mapped = runtime_name_in_perf_map(span_of(name));
    if (mapped.length > 0 || !by_any_name || (*module && *module != '[')) {
        return mapped;
    }
    return (struct span){name, name_without_clone(name)};
}

void runtime_match(const struct profile *profile, const char *typed, enum group_role *roles)
{
    bool unmatched = !has_match(profile, roles);
    bool is_from_map = runtime_name_in_perf_map(span_of(typed)).length > 0;
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        /* Among the names of a map, one of them means only itself. */
        bool exact_only = is_from_map && !unmatched && !frame_is_of_runtime(frame);
        if (!exact_only &&
            runtime_name_matches(span_of(typed), qualified_name(profile, frame, unmatched),
                                 span_of(profile_string(profile, frame->file)))) {
            roles[i] = GROUP_ENTERS;
        }
    }
}

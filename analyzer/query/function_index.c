#include "analyzer/query/function_index.h"

#include "analyzer/query/aggregate.h"
#include "analyzer/query/groups.h"
#include "analyzer/query/sampled.h"
#include "model/base/text.h"

#include <stdlib.h>
#include <string.h>

/* A key is one of these, and a name. */
enum key_kind {
    KEY_PLAIN = 'u',
    KEY_KERNEL = 'k',
    KEY_ALIASES = 'a',
};

static void make_key(const struct function_index *function_index, const char *name, bool kernel,
                     struct text *key)
{
    text_truncate(key, 0);
    text_add_char(key, kernel && !function_index->ignores_marks ? KEY_KERNEL : KEY_PLAIN);
    text_add(key, name, name_without_clone(name));
    const struct group *group = group_find(key->bytes + 1);
    if (group && group->kind == GROUP_ALIASES) {
        text_truncate(key, 0);
        text_add_format(key, "%c%s", KEY_ALIASES, group->name);
    }
}

static const char *keep_name(struct function_index *function_index, const char *name, size_t length)
{
    uint32_t id = string_set_add(&function_index->names, name, length);
    return function_index->names.strings.items[id].bytes;
}

static bool is_system_library(const char *module)
{
    static const char *const files[] = {"libc.so", "libc-2",    "libpthread", "ld-linux",
                                        "ld-musl", "libstdc++", "libc++",     "[vdso]"};
    const char *slash = strrchr(module, '/');
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (strncmp(slash ? slash + 1 : module, files[i], strlen(files[i])) == 0) {
            return true;
        }
    }
    return false;
}

static uint32_t add_frame(struct function_index *function_index, const struct profile *profile,
                          const struct frame *frame, struct text *key)
{
    const char *name = profile_string(profile, frame->name);
    make_key(function_index, name, frame->kind == FRAME_KERNEL, key);
    uint32_t id = string_set_add(&function_index->keys, key->bytes, key->length);
    if (id == function_index->functions.count) {
        ARRAY_PUSH(function_index->functions, {.name = NULL});
    }
    struct function *function = &function_index->functions.items[id];
    function->kernel |= frame->kind == FRAME_KERNEL;
    function->code |= frame_is_code(frame);
    function->own |=
        frame_is_of_runtime(frame) ||
        (frame->kind == FRAME_USER && !is_system_library(profile_string(profile, frame->module)));

    /* A function with aliases is shown under the one that the profiles use. If they use several, it
     * is shown under the group's first. */
    const char *usual = function_index->keys.strings.items[id].bytes + 1;
    size_t length = name_without_clone(name);
    if (key->bytes[0] == KEY_ALIASES && !function->name) {
        function->name = keep_name(function_index, name, length);
    } else if (!function->name || strlen(function->name) != length ||
               strncmp(function->name, name, length) != 0) {
        function->name = usual;
    }
    return id;
}

static void tell_namesakes_apart(struct function_index *function_index)
{
    for (size_t i = 0; i < function_index->functions.count; i++) {
        struct function *function = &function_index->functions.items[i];
        uint32_t other = 0;
        if (function->kernel &&
            function_index_find(function_index, function->name, false, &other) && other != i) {
            char *marked = string_format("%s" KERNEL_SUFFIX, function->name);
            function->name = keep_name(function_index, marked, strlen(marked));
            free(marked);
        }
    }
}

void function_index_construct(struct function_index *function_index,
                              const struct profile *const *profiles, size_t count)
{
    *function_index = (struct function_index){.profiles = profiles, .profile_count = count};
    for (size_t i = 0; i < count; i++) {
        function_index->ignores_marks |= kernel_view(profiles[i]) == KERNEL_UNMARKED;
    }
    function_index->of_frame = memory_new(count, sizeof *function_index->of_frame);
    struct text key = {0};
    for (size_t i = 0; i < count; i++) {
        const struct profile *profile = profiles[i];
        uint32_t *of_frame = memory_new(profile->frames.count, sizeof *of_frame);
        for (size_t j = 0; j < profile->frames.count; j++) {
            size_t first = profile_first_alike(profile, j);
            of_frame[j] = first < j
                              ? of_frame[first]
                              : add_frame(function_index, profile, &profile->frames.items[j], &key);
        }
        function_index->of_frame[i] = of_frame;
    }
    text_release(&key);
    tell_namesakes_apart(function_index);
}

void function_index_destruct(struct function_index *function_index)
{
    for (size_t i = 0; i < function_index->profile_count; i++) {
        free(function_index->of_frame[i]);
    }
    free(function_index->of_frame);
    free(function_index->functions.items);
    string_set_release(&function_index->keys);
    string_set_release(&function_index->names);
}

bool function_index_find(const struct function_index *function_index, const char *name, bool kernel,
                         uint32_t *function)
{
    struct text key = {0};
    make_key(function_index, name, kernel, &key);
    bool found = string_set_find(&function_index->keys, key.bytes, key.length, function);
    text_release(&key);
    return found;
}

/* A function's caller or callee is NO_KEY for none, a function's number, or this. */
static const uint32_t SEVERAL = NO_KEY - 1;

static void note_relative(uint32_t *relative, uint32_t function)
{
    *relative = *relative == NO_KEY || *relative == function ? function : SEVERAL;
}

static void find_relatives(const struct function_index *function_index, size_t index,
                           uint32_t *callers, uint32_t *callees)
{
    const struct profile *profile = function_index->profiles[index];
    uint32_t *keys = function_index_keys(function_index, index);
    bool *sampled = sampled_stacks(profile);
    for (size_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        if (!sampled[stack]) {
            continue;
        }
        uint32_t caller = keys[profile->stacks.items[stack].parent];
        if (caller == NO_KEY) {
            callers[keys[stack]] = SEVERAL;
        } else if (caller != keys[stack]) {
            note_relative(&callers[keys[stack]], caller);
            note_relative(&callees[caller], keys[stack]);
        }
    }
    for (size_t i = 0; i < profile->rows.count; i++) {
        uint32_t leaf = keys[profile->rows.items[i].stack];
        if (leaf != NO_KEY && !value_is_zero(profile_value(profile, i))) {
            callees[leaf] = SEVERAL;
        }
    }
    free(sampled);
    free(keys);
}

uint32_t *function_index_echoes(const struct function_index *function_index)
{
    size_t count = function_index->functions.count;
    uint32_t *callers = memory_new(count, sizeof *callers);
    uint32_t *callees = memory_new(count, sizeof *callees);
    for (size_t key = 0; key < count; key++) {
        callers[key] = callees[key] = NO_KEY;
    }
    for (size_t i = 0; i < function_index->profile_count; i++) {
        find_relatives(function_index, i, callers, callees);
    }
    for (size_t key = 0; key < count; key++) {
        /* A kernel entry point with aliases is never a wrapper: people look for it by name. */
        bool has_aliases = function_index->keys.strings.items[key].bytes[0] == KEY_ALIASES;
        if (has_aliases || callees[key] >= SEVERAL || callers[callees[key]] != key) {
            callees[key] = NO_KEY;
        }
    }
    free(callers);
    return callees;
}

uint32_t *function_index_keys(const struct function_index *function_index, size_t profile)
{
    const struct profile *source = function_index->profiles[profile];
    uint32_t *keys = memory_new(source->stacks.count, sizeof *keys);
    keys[STACK_EMPTY] = NO_KEY;
    for (size_t stack = STACK_EMPTY + 1; stack < source->stacks.count; stack++) {
        keys[stack] = function_index->of_frame[profile][source->stacks.items[stack].frame];
    }
    return keys;
}

#include "analyzer/query/function_index.h"

#include "analyzer/query/aggregate.h"
#include "analyzer/query/groups.h"
#include "model/base/text.h"

#include <stdlib.h>
#include <string.h>

/* A key is one of these, and a name. */
enum key_kind {
    KEY_PLAIN = 'u',
    KEY_KERNEL = 'k',
    KEY_ALIASES = 'a',
};

static void spell_key(const struct catalogue *catalogue, const char *name, bool kernel,
                      struct text *key)
{
    text_truncate(key, 0);
    text_add_char(key, kernel && !catalogue->ignores_marks ? KEY_KERNEL : KEY_PLAIN);
    text_add(key, name, name_without_clone(name));
    const struct group *group = group_find(key->bytes + 1);
    if (group && group->kind == GROUP_ALIASES) {
        text_truncate(key, 0);
        text_add_format(key, "%c%s", KEY_ALIASES, group->name);
    }
}

static const char *keep_name(struct catalogue *catalogue, const char *name, size_t length)
{
    uint32_t id = string_set_add(&catalogue->names, name, length);
    return catalogue->names.strings.items[id].bytes;
}

static bool is_runtime(const char *module)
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

static uint32_t add_frame(struct catalogue *catalogue, const struct profile *profile,
                          const struct frame *frame, struct text *key)
{
    const char *name = profile_string(profile, frame->name);
    spell_key(catalogue, name, frame->kind == FRAME_KERNEL, key);
    uint32_t id = string_set_add(&catalogue->keys, key->bytes, key->length);
    if (id == catalogue->functions.count) {
        ARRAY_PUSH(catalogue->functions, {.name = NULL});
    }
    struct function *function = &catalogue->functions.items[id];
    function->kernel |= frame->kind == FRAME_KERNEL;
    function->code |= frame->kind == FRAME_KERNEL || frame->kind == FRAME_USER;
    function->own |=
        frame->kind == FRAME_USER && !is_runtime(profile_string(profile, frame->module));

    /* Aliases go by the name that the profiles have, and by their first where they have several. */
    const char *usual = catalogue->keys.strings.items[id].bytes + 1;
    size_t length = name_without_clone(name);
    if (key->bytes[0] == KEY_ALIASES && !function->name) {
        function->name = keep_name(catalogue, name, length);
    } else if (!function->name || strlen(function->name) != length ||
               strncmp(function->name, name, length) != 0) {
        function->name = usual;
    }
    return id;
}

static void tell_namesakes_apart(struct catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->functions.count; i++) {
        struct function *function = &catalogue->functions.items[i];
        uint32_t other = 0;
        if (function->kernel && catalogue_find(catalogue, function->name, false, &other) &&
            other != i) {
            char *marked = string_format("%s" KERNEL_SUFFIX, function->name);
            function->name = keep_name(catalogue, marked, strlen(marked));
            free(marked);
        }
    }
}

void catalogue_construct(struct catalogue *catalogue, const struct profile *const *profiles,
                         size_t count)
{
    *catalogue = (struct catalogue){.profiles = profiles, .profile_count = count};
    for (size_t i = 0; i < count; i++) {
        catalogue->ignores_marks |= kernel_view(profiles[i]) == KERNEL_UNMARKED;
    }
    catalogue->of_frame = memory_new(count, sizeof *catalogue->of_frame);
    struct text key = {0};
    for (size_t i = 0; i < count; i++) {
        const struct profile *profile = profiles[i];
        catalogue->of_frame[i] = memory_new(profile->frames.count, sizeof(uint32_t));
        for (size_t j = 0; j < profile->frames.count; j++) {
            catalogue->of_frame[i][j] =
                add_frame(catalogue, profile, &profile->frames.items[j], &key);
        }
    }
    text_release(&key);
    tell_namesakes_apart(catalogue);
}

void catalogue_destruct(struct catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->profile_count; i++) {
        free(catalogue->of_frame[i]);
    }
    free(catalogue->of_frame);
    free(catalogue->functions.items);
    string_set_release(&catalogue->keys);
    string_set_release(&catalogue->names);
}

bool catalogue_find(const struct catalogue *catalogue, const char *name, bool kernel,
                    uint32_t *function)
{
    struct text key = {0};
    spell_key(catalogue, name, kernel, &key);
    bool found = string_set_find(&catalogue->keys, key.bytes, key.length, function);
    text_release(&key);
    return found;
}

/* The callers or the callees of a function: none, one, or this. */
static const uint32_t SEVERAL = NO_KEY - 1;

static void meet(uint32_t *relative, uint32_t function)
{
    *relative = *relative == NO_KEY || *relative == function ? function : SEVERAL;
}

static void find_relatives(const struct catalogue *catalogue, size_t index, uint32_t *callers,
                           uint32_t *callees)
{
    const struct profile *profile = catalogue->profiles[index];
    uint32_t *keys = catalogue_keys(catalogue, index);
    for (size_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        uint32_t caller = keys[profile->stacks.items[stack].parent];
        if (caller == NO_KEY) {
            callers[keys[stack]] = SEVERAL;
        } else if (caller != keys[stack]) {
            meet(&callers[keys[stack]], caller);
            meet(&callees[caller], keys[stack]);
        }
    }
    for (size_t i = 0; i < profile->rows.count; i++) {
        uint32_t leaf = keys[profile->rows.items[i].stack];
        if (leaf != NO_KEY) {
            callees[leaf] = SEVERAL;
        }
    }
    free(keys);
}

uint32_t *catalogue_echoes(const struct catalogue *catalogue)
{
    size_t count = catalogue->functions.count;
    uint32_t *callers = memory_new(count, sizeof *callers);
    uint32_t *callees = memory_new(count, sizeof *callees);
    for (size_t key = 0; key < count; key++) {
        callers[key] = callees[key] = NO_KEY;
    }
    for (size_t i = 0; i < catalogue->profile_count; i++) {
        find_relatives(catalogue, i, callers, callees);
    }
    for (size_t key = 0; key < count; key++) {
        /* An entry point with aliases is the name by which people know its whole chain. */
        bool landmark = catalogue->keys.strings.items[key].bytes[0] == KEY_ALIASES;
        if (landmark || callees[key] >= SEVERAL || callers[callees[key]] != key) {
            callees[key] = NO_KEY;
        }
    }
    free(callers);
    return callees;
}

uint32_t *catalogue_keys(const struct catalogue *catalogue, size_t profile)
{
    const struct profile *source = catalogue->profiles[profile];
    uint32_t *keys = memory_new(source->stacks.count, sizeof *keys);
    keys[STACK_EMPTY] = NO_KEY;
    for (size_t stack = STACK_EMPTY + 1; stack < source->stacks.count; stack++) {
        keys[stack] = catalogue->of_frame[profile][source->stacks.items[stack].frame];
    }
    return keys;
}

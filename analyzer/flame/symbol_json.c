#include "analyzer/flame/symbol_json.h"

#include "analyzer/flame/diff_colours.h"
#include "analyzer/flame/diff_settings.h"
#include "analyzer/flame/json_values.h"
#include "analyzer/query/groups.h"
#include "analyzer/query/sampled.h"
#include "analyzer/query/selection.h"

#include <stdlib.h>
#include <string.h>

/* A name, in the kernel or outside it, as one of the sides has it. */
struct symbol {
    const char *name;
    const char *drawn_name;
    bool kernel;
    bool may_be_kernel;
    bool likely_kernel;
    bool may_be_known; /* false for most names that enter no group */
};

struct symbols {
    ARRAY(struct symbol) list;
    struct string_set drawn; /* the names of the boxes, where the graph carries no profile */
    bool of_one_side;
    bool kernel_absent; /* from either side */
    bool kernel_unmarked;
    const char *blindness; /* why a side cannot show a kernel function, or NULL */
};

static bool may_include(const struct picture *picture, const struct symbols *symbols,
                        const char *name)
{
    uint32_t unused = 0;
    return !picture->options.no_embed ||
           string_set_find(&symbols->drawn, name, strlen(name), &unused);
}

static void list_symbols(const struct picture *picture, int side, struct symbols *symbols)
{
    const struct profile *profile = picture->sides[side];
    enum kernel_view view = kernel_view(profile);
    symbols->kernel_absent |= view == KERNEL_ABSENT;
    symbols->kernel_unmarked |= view == KERNEL_UNMARKED;
    const bool *likely = picture->diff_colours ? NULL : picture->painter.likely_kernel;
    struct name_sieve sieve;
    name_sieve_construct(&sieve);
    bool *sampled = sampled_symbols(profile);
    bool *listed = memory_new(profile->strings.strings.count * 2, sizeof *listed);
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        bool kernel = frame->kind == FRAME_KERNEL;
        const char *name = profile_string(profile, frame->name);
        bool may_be_renamed = picture->diff_colours && side == 0;
        const char *drawn_name = may_be_renamed ? picture->diff_colours->before_names[i] : name;
        if (sampled[i] && !listed[frame->name * 2 + kernel] &&
            may_include(picture, symbols, drawn_name)) {
            listed[frame->name * 2 + kernel] = true;
            ARRAY_PUSH(symbols->list, {name, drawn_name, kernel, kernel || view == KERNEL_UNMARKED,
                                       likely && likely[i], name_sieve_passes(&sieve, name)});
        }
    }
    free(listed);
    free(sampled);
}

static int compare_entries(const void *one, const void *other)
{
    const char *keys[2];
    for (int i = 0; i < 2; i++) {
        const json_t *entry = *(json_t *const *)(i == 0 ? one : other);
        keys[i] = json_string_value(json_is_array(entry) ? json_array_get(entry, 0) : entry);
    }
    return strcmp(keys[0], keys[1]);
}

/* Takes over an array of names, or of pairs that begin with one. The order of a profile's frames
 * depends on its input, and a graph that is drawn again from itself must stay the same. */
static json_t *sorted(json_t *array)
{
    size_t count = json_array_size(array);
    json_t **entries = memory_new(count, sizeof(json_t *));
    for (size_t i = 0; i < count; i++) {
        entries[i] = json_array_get(array, i);
    }
    qsort(entries, count, sizeof(json_t *), compare_entries);
    json_t *result = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append(result, entries[i]);
    }
    free(entries);
    json_decref(array);
    return result;
}

static const char *why_unavailable(const struct group *group, const struct symbols *symbols,
                                   bool is_entered)
{
    if (symbols->kernel_unmarked && group->kind != GROUP_FUNCTIONS) {
        return "the input does not mark its kernel frames";
    }
    bool shows =
        group->kind == GROUP_KERNEL ? !symbols->kernel_absent : is_entered && symbols->of_one_side;
    return shows || group->kind == GROUP_USER || !symbols->blindness ? "" : symbols->blindness;
}

static json_t *group_json(const struct group *group, const struct symbols *symbols)
{
    static const char *const kinds[] = {
        [GROUP_FUNCTIONS] = "functions", [GROUP_KERNEL] = "kernel", [GROUP_USER] = "user"};
    json_t *enters = json_array();
    json_t *leaves = json_array();
    for (size_t i = 0; group->kind == GROUP_FUNCTIONS && i < symbols->list.count; i++) {
        const struct symbol *symbol = &symbols->list.items[i];
        bool asked = symbol->may_be_kernel && (symbol->may_be_known || *group->until);
        enum group_role role = asked ? group_role(group, symbol->name) : GROUP_PASSES;
        if (role != GROUP_PASSES) {
            json_array_append_new(role == GROUP_ENTERS ? enters : leaves,
                                  key_json(symbol->drawn_name, symbol->kernel));
        }
    }
    const char *unavailable = why_unavailable(group, symbols, json_array_size(enters) > 0);
    return json_pack("{ss ss ss so so sb ss}", "name", group->name, "meaning", group->meaning,
                     "kind", kinds[group->kind], "enters", sorted(enters), "leaves", sorted(leaves),
                     "canBeLeft", *group->until != NULL, "unavailable", unavailable);
}

static json_t *aliases_json(const struct group *group)
{
    json_t *names = json_array();
    for (const char *const *name = group->names; *name; name++) {
        json_array_append_new(names, json_string(*name));
    }
    return names;
}

static json_t *likely_kernel_json(const struct symbols *symbols)
{
    json_t *names = json_array();
    for (size_t i = 0; i < symbols->list.count; i++) {
        if (symbols->list.items[i].likely_kernel) {
            json_array_append_new(names, text_json(symbols->list.items[i].name));
        }
    }
    return names;
}

static json_t *clones_json(const struct symbols *symbols)
{
    json_t *clones = json_array();
    for (size_t i = 0; i < symbols->list.count; i++) {
        const char *name = symbols->list.items[i].drawn_name;
        size_t length = strpbrk(name, ".@") ? name_without_clone(name) : 0;
        if (length > 0 && name[length] != '\0') {
            char *function = string_format("%.*s", (int)length, name);
            json_array_append_new(clones,
                                  json_pack("[oo]", key_json(name, symbols->list.items[i].kernel),
                                            text_json(function)));
            free(function);
        }
    }
    return clones;
}

static json_t *changes_json(const struct picture *picture, const struct symbols *symbols,
                            const json_t *known_groups)
{
    if (!picture->diff_colours) {
        return json_null();
    }
    json_t *diff = diff_settings_new(picture);
    for (size_t i = 0; i < symbols->list.count; i++) {
        const struct symbol *symbol = &symbols->list.items[i];
        diff_settings_add_symbol(diff, picture, symbol->name, symbol->drawn_name, symbol->kernel);
    }
    for (size_t i = 0; i < json_array_size(known_groups); i++) {
        const json_t *group = json_array_get(known_groups, i);
        bool is_entered = json_array_size(json_object_get(group, "enters")) > 0;
        if (is_entered ||
            strcmp(json_string_value(json_object_get(group, "kind")), "functions") != 0) {
            diff_settings_add_group(diff, picture,
                                    json_string_value(json_object_get(group, "name")));
        }
    }
    return diff;
}

void symbol_json_add(json_t *settings, const struct picture *picture)
{
    struct symbols symbols = {.of_one_side = picture->side_count == 1};
    for (size_t i = 0; picture->options.no_embed && i < picture->tree.boxes.count; i++) {
        const char *name = picture->tree.boxes.items[i].name;
        string_set_add(&symbols.drawn, name, strlen(name));
    }
    json_t *blindness = json_array();
    for (int side = 0; side < picture->side_count; side++) {
        const char *reason = kernel_blindness(picture->sides[side]);
        json_array_append_new(blindness, json_string(reason ? reason : ""));
        symbols.blindness = reason ? reason : symbols.blindness;
        list_symbols(picture, side, &symbols);
    }
    json_t *known = json_array();
    json_t *aliases = json_array();
    for (const struct group *group = groups; group->name; group++) {
        if (group->kind == GROUP_ALIASES) {
            json_array_append_new(aliases, aliases_json(group));
        } else {
            json_array_append_new(known, group_json(group, &symbols));
        }
    }
    json_object_set_new(settings, "groups", known);
    json_object_set_new(settings, "aliases", aliases);
    json_object_set_new(settings, "likelyKernel", sorted(likely_kernel_json(&symbols)));
    json_object_set_new(settings, "clones", sorted(clones_json(&symbols)));
    json_object_set_new(settings, "diff", changes_json(picture, &symbols, known));
    json_object_set_new(settings, "blindness", blindness);
    string_set_release(&symbols.drawn);
    free(symbols.list.items);
}

#include "collector/symbolize/symbolizer.h"

#include "collector/elf/module_state.h"
#include "collector/symbolize/function_starts.h"
#include "collector/symbolize/go_names.h"
#include "collector/symbolize/jit_names.h"
#include "collector/symbolize/plt.h"
#include "collector/symbolize/symbol_table.h"
#include "model/name.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void search_tables(struct module *module, const struct naming *namings, size_t count,
                          struct symbol *symbols)
{
    Elf *files[] = {module_elf(module), module_debug_elf(module), image_elf(&module->sources.mini)};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        symbol_table_search(files[i], files[0], namings, count, symbols);
    }
}

static void name_stub(struct module *module, struct lookup *lookup, size_t index)
{
    struct plt_target target;
    if (!plt_find_target(module_elf(module), lookup->namings[index].address, &target)) {
        return;
    }
    struct symbol symbol = {.name = target.name};
    if (!symbol.name) {
        search_tables(module, &(struct naming){.address = target.resolver}, 1, &symbol);
    }
    if (symbol.name) {
        char *name = string_format("%s@plt", symbol.name);
        lookup_set_function(lookup, index, name);
        free(name);
    }
}

/* gcc can make an entry of the vDSO a mere jump, to a function whose symbol is stripped. */
static void name_vdso_body(struct module *module, struct lookup *lookup, size_t index)
{
    struct function_starts starts = {0};
    uint64_t body =
        function_starts_before(&starts, module_elf(module), lookup->namings[index].address);
    for (size_t i = 0; body && i < starts.addresses.count; i++) {
        uint64_t entry = starts.addresses.items[i];
        struct symbol symbol = {0};
        if (plt_is_jump_to(image_bytes_at(&module->file.image, entry), body - entry)) {
            search_tables(module, &(struct naming){.address = entry}, 1, &symbol);
        }
        if (symbol.name) {
            lookup_set_function(lookup, index, symbol.name);
        }
    }
    function_starts_release(&starts);
}

/* A symbol's name goes before DWARF's: it is the one that callers write, and it tells clones apart.
 */
static void name_functions(struct module *module, struct lookup *lookup)
{
    struct symbol *symbols = memory_new(lookup->count, sizeof *symbols);
    search_tables(module, lookup->namings, lookup->count, symbols);
    for (size_t i = 0; i < lookup->count; i++) {
        if (lookup->answers[i].settled) {
            continue;
        }
        if (symbols[i].name && (symbols[i].size || !lookup_is_named(lookup, i))) {
            lookup_set_function(lookup, i, symbols[i].name);
        } else if (!lookup_is_named(lookup, i) && module->kind == MODULE_KERNEL_PAGE) {
            name_vdso_body(module, lookup, i);
        } else if (!lookup_is_named(lookup, i)) {
            name_stub(module, lookup, i);
        }
    }
    free(symbols);
}

static bool is_intact(const struct module *module)
{
    return image_is_intact(&module->file.image) && image_is_intact(&module->debug) &&
           image_is_intact(&module->sources.shared);
}

static void note_doubts(const struct module *module, struct profile *profile)
{
    if (module->file.unverified) {
        profile_note(profile,
                     "%s was recorded without a build id, and is now another file: "
                     "if it is another build, its names are wrong.",
                     module->path);
    }
    if (module->sources.damaged) {
        profile_note(profile,
                     "The debug information of %s is damaged or too large: inlined functions "
                     "and lines are missing.",
                     module->path);
    } else if (module->sources.lacks_shared) {
        profile_note(profile,
                     "The debug information of %s refers to a dwz file that is missing or damaged: "
                     "some inlined functions are missing.",
                     module->path);
    }
}

static void name_from_tables(struct module *module, struct lookup *lookup)
{
    name_sources_open(module);
    name_sources_find_inlines(module, lookup);
    name_functions(module, lookup);
}

static void name_from_files(struct module *module, struct lookup *lookup)
{
    if (is_intact(module)) {
        module->lacks_tables = !section_find(module_elf(module), ".text");
        go_names_find(&module->file.image, section_find(module_elf(module), ".debug_info"), lookup);
        if (!lookup_is_settled(lookup)) {
            name_from_tables(module, lookup);
        }
    }
    /* Asked again, since the files can change under us at any moment. */
    module->overwritten = !is_intact(module);
    for (size_t i = 0; module->overwritten && i < lookup->count; i++) {
        lookup->answers[i].places.count = 0;
    }
    if (!module->overwritten) {
        note_doubts(module, lookup->profile);
    }
    image_page_out(&module->file.image);
    image_page_out(&module->debug);
    image_page_out(&module->sources.shared);
}

static void name_from_map(struct module *module, struct lookup *lookup)
{
    int descriptor = jit_map_open(&module->jit, &module->set->roots, &module->map_fault);
    if (descriptor >= 0) {
        jit_names_find(descriptor, lookup);
        close(descriptor);
    }
}

static uint32_t unnamed_frame(struct module *module, struct lookup *lookup, uint32_t path)
{
    const char *shown = module_is_anonymous(module) ? "" : module->path;
    name_from_path(&lookup->spelling, shown, strlen(shown));
    uint32_t name = profile_intern_string(lookup->profile, text_string(&lookup->spelling));
    module->unnamed_count++;
    module->unnamed_frame = profile_frame(lookup->profile, (struct frame){name, .module = path});
    return module->unnamed_frame;
}

void symbols_name(struct module *module, struct naming *namings, size_t count,
                  struct profile *profile, struct frame_list *list)
{
    struct lookup lookup = lookup_start(namings, count, profile);
    /* Among many containers, its root may have made way for another. */
    if (module->last_pid) {
        roots_enter(&module->set->roots, module->last_pid);
    }
    if (module_is_anonymous(module)) {
        name_from_map(module, &lookup);
    } else {
        name_from_files(module, &lookup);
    }
    uint32_t path = profile_intern_string(profile, module->path);
    for (size_t i = 0; i < count; i++) {
        bool named = lookup_is_named(&lookup, i);
        namings[i].first_frame = list->frames.count;
        namings[i].frame_count = named ? lookup.answers[i].places.count : 1;
        namings[i].unknown = !named && module_is_anonymous(module);
        for (size_t depth = 0; named && depth < namings[i].frame_count; depth++) {
            struct source_location place = lookup.answers[i].places.items[depth];
            struct frame frame = {place.name, path, place.file, place.line, FRAME_USER, depth > 0};
            ARRAY_PUSH(list->frames, profile_frame(profile, frame));
        }
        if (!named) {
            ARRAY_PUSH(list->frames, unnamed_frame(module, &lookup, path));
        }
    }
    lookup_release(&lookup);
}

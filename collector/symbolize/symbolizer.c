#include "collector/symbolize/symbolizer.h"

#include "collector/arch/supported/supported.h"
#include "collector/symbolize/function_starts.h"
#include "collector/symbolize/go_names.h"
#include "collector/symbolize/jit_names.h"
#include "collector/symbolize/missing_names.h"
#include "collector/symbolize/plt.h"
#include "collector/symbolize/symbol_table.h"
#include "model/name.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct symbolizer {
    struct module_set *modules;
    ARRAY(struct module_names) names; /* by module id */
    struct debuginfod debuginfod;
    struct naming_caches caches;
};

struct symbolizer *symbolizer_new(struct module_set *modules)
{
    struct symbolizer *symbolizer = memory_new(1, sizeof *symbolizer);
    symbolizer->modules = modules;
    return symbolizer;
}

void symbolizer_use_caches(struct symbolizer *symbolizer, struct naming_caches caches)
{
    symbolizer->caches = caches;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    if (!symbolizer) {
        return;
    }
    for (size_t i = 0; i < symbolizer->names.count; i++) {
        module_names_release(&symbolizer->names.items[i]);
    }
    free(symbolizer->names.items);
    debuginfod_release(&symbolizer->debuginfod);
    free(symbolizer);
}

static struct module_names *names_of(struct symbolizer *symbolizer, uint32_t module_id)
{
    while (symbolizer->names.count <= module_id) {
        struct module *module =
            module_set_get(symbolizer->modules, (uint32_t)symbolizer->names.count);
        ARRAY_PUSH(symbolizer->names, (struct module_names){.module = module});
    }
    return &symbolizer->names.items[module_id];
}

static void name_stub(struct module_names *names, struct lookup *lookup, size_t index)
{
    struct plt_target target;
    if (!plt_find_target(module_elf(names->module), lookup->namings[index].address, &target)) {
        return;
    }
    struct symbol symbol = {.name = target.name};
    if (!symbol.name) {
        module_names_find_symbols(names, &(struct naming){.address = target.resolver}, 1, &symbol);
    }
    if (symbol.name) {
        char *name = string_format("%s@plt", symbol.name);
        lookup_set_function(lookup, index, name);
        free(name);
    }
}

/* gcc can make an entry of the vDSO a mere jump, to a function whose symbol is stripped. */
static void name_vdso_body(struct module_names *names, struct lookup *lookup, size_t index)
{
    const struct arch *arch = arch_of_elf(module_elf(names->module));
    struct function_starts starts = {0};
    uint64_t body =
        function_starts_before(&starts, module_elf(names->module), lookup->namings[index].address);
    for (size_t i = 0; arch && body && i < starts.addresses.count; i++) {
        uint64_t entry = starts.addresses.items[i];
        struct symbol symbol = {0};
        if (arch->is_jump_to(image_bytes_at(&names->module->file.image, entry), body - entry)) {
            module_names_find_symbols(names, &(struct naming){.address = entry}, 1, &symbol);
        }
        if (symbol.name) {
            lookup_set_function(lookup, index, symbol.name);
        }
    }
    function_starts_release(&starts);
}

/* A symbol's name replaces DWARF's: it is the one that callers write, and tells clones apart. */
static void prefer_symbol(struct lookup *lookup, size_t index, const struct symbol *symbol)
{
    uint32_t name = symbol->size ? lookup_intern_readable_name(lookup, symbol->name) : 0;
    if (name) {
        lookup->answers[index].locations.items[0].name = name;
    }
}

static void name_functions(struct module_names *names, const struct symbol *symbols,
                           struct lookup *lookup)
{
    for (size_t i = 0; i < lookup->count; i++) {
        if (lookup->answers[i].settled) {
            continue;
        }
        if (lookup_is_named(lookup, i)) {
            prefer_symbol(lookup, i, &symbols[i]);
        } else if (symbols[i].name) {
            lookup_set_function(lookup, i, symbols[i].name);
        } else if (names->module->kind == MODULE_KERNEL_PAGE) {
            name_vdso_body(names, lookup, i);
        } else {
            name_stub(names, lookup, i);
        }
    }
}

static bool is_intact(const struct module_names *names)
{
    return image_is_intact(&names->module->file.image) && image_is_intact(&names->module->debug) &&
           image_is_intact(&names->shared);
}

static void note_doubts(const struct module_names *names, struct profile *profile)
{
    if (names->module->file.unverified) {
        profile_note(profile,
                     "%s was recorded without a build id, and is now another file: "
                     "if it is another build, its names are wrong.",
                     names->module->path);
    }
    if (names->damaged) {
        profile_note(profile,
                     "The debug information of %s is damaged or too large: inlined functions "
                     "and lines are missing.",
                     names->module->path);
    } else if (names->lacks_shared) {
        profile_note(profile,
                     "The debug information of %s refers to a dwz file that is missing or damaged: "
                     "some inlined functions are missing.",
                     names->module->path);
    } else if (names->missing_split) {
        profile_note(
            profile,
            "Inlined functions of %s are missing: its split debug information, such as %s, is "
            "missing, damaged or of another build. Put its .dwo files, or %s.dwp, beside it.",
            names->module->path, names->missing_split, basename(names->module->path));
    }
}

static void name_from_tables(struct module_names *names, struct section_cache *sections,
                             struct lookup *lookup)
{
    struct symbol *symbols = memory_new(lookup->count, sizeof *symbols);
    module_names_find_symbols(names, lookup->namings, lookup->count, symbols);
    module_names_find_inlines(names, symbols, sections, lookup);
    name_functions(names, symbols, lookup);
    free(symbols);
}

/* Names that need a note are not kept, so that each interval has the note. */
static void name_with_caches(struct module_names *names, struct naming_caches caches,
                             struct lookup *lookup)
{
    uint64_t source = caches.names ? module_names_source(names) : 0;
    if (source) {
        name_cache_recall(caches.names, source, lookup);
    }
    ARRAY(size_t) fresh = {0};
    for (size_t i = 0; i < lookup->count; i++) {
        if (!lookup->answers[i].settled) {
            ARRAY_PUSH(fresh, i);
        }
    }
    if (fresh.count > 0) {
        name_from_tables(names, caches.sections, lookup);
    }
    if (source && is_intact(names) && !names->damaged && !names->lacks_shared &&
        !names->missing_split) {
        for (size_t i = 0; i < fresh.count; i++) {
            name_cache_keep(caches.names, source, lookup, fresh.items[i]);
        }
    }
    free(fresh.items);
}

static void name_from_files(struct symbolizer *symbolizer, struct module_names *names,
                            struct lookup *lookup)
{
    if (is_intact(names)) {
        names->lacks_sections = !section_find(module_elf(names->module), ".text");
        go_names_find(&names->module->file.image,
                      section_find(module_elf(names->module), ".debug_info"), lookup);
        if (!lookup_is_settled(lookup)) {
            module_names_open(names, &symbolizer->debuginfod);
            name_with_caches(names, symbolizer->caches, lookup);
        }
    }
    /* Checked again, since a file can be overwritten while it is read. */
    names->overwritten = !is_intact(names);
    for (size_t i = 0; names->overwritten && i < lookup->count; i++) {
        lookup->answers[i].locations.count = 0;
    }
    if (!names->overwritten) {
        note_doubts(names, lookup->profile);
    }
    image_page_out(&names->module->file.image);
    image_page_out(&names->module->debug);
    image_page_out(&names->shared);
}

static void name_from_map(struct module_names *names, struct lookup *lookup)
{
    const struct module *code = names->module;
    int descriptor = jit_map_open(&code->process->jit, code->roots, &names->map_fault);
    if (descriptor >= 0) {
        jit_names_find(descriptor, lookup);
        close(descriptor);
    }
    for (const char *ignored; (code = code->inherited_from);) {
        descriptor = jit_map_open(&code->process->jit, code->roots, &ignored);
        if (descriptor >= 0) {
            jit_names_find_inherited(descriptor, lookup);
            close(descriptor);
        }
    }
}

/* Whether the module's own addresses are known to be those of its ELF file. Generated code has only
 * live addresses, which would give the process's layout away, and a file that we lack has only
 * offsets, which would pass for addresses. */
static bool has_file_addresses(const struct module_names *names)
{
    return module_elf(names->module) && !names->overwritten && !names->module->file.unverified;
}

/* `frame` has all that the frames of one address share. */
static void add_named(struct profile *profile, struct frame frame,
                      const struct lookup_answer *answer, struct frame_list *list)
{
    for (size_t depth = 0; depth < answer->locations.count; depth++) {
        struct source_location location = answer->locations.items[depth];
        frame.name = location.name;
        frame.file = location.file;
        frame.line = location.line;
        frame.inlined = depth > 0;
        ARRAY_PUSH(list->frames, profile_frame(profile, frame));
    }
}

static void keep_if_doubtful(struct module_names *names, const struct profile *profile,
                             struct frame frame, const struct lookup_answer *answer)
{
    frame.name = answer->locations.items[0].name;
    if (answer->folded_with || name_is_mangled(profile_string(profile, frame.name))) {
        ARRAY_PUSH(names->doubtful, (struct doubtful_name){frame, answer->folded_with});
    }
}

/* An address without a name is shown by its module's. */
static void add_unnamed(struct module_names *names, struct lookup *lookup, struct frame frame,
                        struct frame_list *list)
{
    const char *shown = module_is_anonymous(names->module) && names->module->path[0] != '/'
                            ? ""
                            : names->module->path;
    name_from_path(&lookup->shown_name, shown, strlen(shown));
    frame.name = profile_intern_string(lookup->profile, text_string(&lookup->shown_name));
    /* At address 0 is no code, but a Go caller that the unwinder could not find. */
    if (frame.address != 0 || !has_file_addresses(names)) {
        names->unnamed_count++;
        names->unnamed_frame = frame;
    }
    ARRAY_PUSH(list->frames, profile_frame(lookup->profile, frame));
}

static void add_frames(struct module_names *names, struct lookup *lookup, struct naming *namings,
                       struct frame_list *list)
{
    struct module *module = names->module;
    struct frame frame = {.module = profile_intern_string(lookup->profile, module->path)};
    bool addressed = has_file_addresses(names);
    if (addressed) {
        struct build_id id = image_build_id(&module->file.image);
        frame.build_id = profile_intern_string(lookup->profile, build_id_text(&id).digits);
    }
    for (size_t i = 0; i < lookup->count; i++) {
        bool named = lookup_is_named(lookup, i);
        frame.kind = namings[i].interpreter ? FRAME_INTERPRETER : FRAME_USER;
        frame.address = addressed ? namings[i].address : 0;
        namings[i].first_frame = list->frames.count;
        if (named) {
            add_named(lookup->profile, frame, &lookup->answers[i], list);
            keep_if_doubtful(names, lookup->profile, frame, &lookup->answers[i]);
        } else {
            add_unnamed(names, lookup, frame, list);
        }
        namings[i].frame_count = list->frames.count - namings[i].first_frame;
        namings[i].unknown = !named && module_is_anonymous(module);
    }
}

void symbolizer_name(struct symbolizer *symbolizer, uint32_t module_id, struct naming *namings,
                     size_t count, struct profile *profile, struct frame_list *list)
{
    struct module_names *names = names_of(symbolizer, module_id);
    struct module *module = names->module;
    struct lookup lookup = lookup_start(namings, count, profile);
    /* With many containers, the process's root may have been dropped from the table. */
    if (module->last_pid) {
        roots_enter(module->roots, module->last_pid);
    }
    if (module->process) {
        name_from_map(names, &lookup);
    } else {
        name_from_files(symbolizer, names, &lookup);
    }
    add_frames(names, &lookup, namings, list);
    lookup_release(&lookup);
}

void symbolizer_note_missing(struct symbolizer *symbolizer, struct profile *profile)
{
    missing_names_note(symbolizer->names.items, symbolizer->names.count,
                       module_set_is_full(symbolizer->modules), profile);
    for (size_t i = 0; i < symbolizer->names.count; i++) {
        symbolizer->names.items[i].unnamed_count = 0;
        symbolizer->names.items[i].doubtful.count = 0;
    }
    if (symbolizer->debuginfod.failure[0]) {
        profile_note(profile, "Debug files could not be fetched from DEBUGINFOD_URLS: %s.",
                     symbolizer->debuginfod.failure);
    }
}

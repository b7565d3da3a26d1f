#include "collector/symbolize/module_names.h"

#include "collector/symbolize/folded.h"
#include "collector/symbolize/inlines.h"
#include "model/base/hash_index.h"

#include <limits.h>
#include <stdlib.h>

static Elf *dwarf_file(struct module *module)
{
    Elf *own = module_elf(module);
    return section_find(own, ".debug_info") ? own : module_debug_elf(module);
}

static void open_shared(struct module_names *names, struct debuginfod *debuginfod)
{
    struct module *module = names->module;
    Elf *file = dwarf_file(module);
    struct build_id id = debug_file_shared_id(file);
    const char *path = file == module_elf(module) ? module->path : text_string(&module->debug_path);
    struct debug_search search = module_debug_search(module, path);
    names->lacks_shared = id.size && !debug_file_find_shared(&search, file, &names->shared) &&
                          !debuginfod_fetch(debuginfod, &id, &names->shared);
}

void module_names_open(struct module_names *names, struct debuginfod *debuginfod)
{
    struct module *module = names->module;
    if (names->opened || !module_elf(module)) {
        return;
    }
    names->opened = true;
    if (!dwarf_file(module)) {
        struct build_id id = image_build_id(&module->file.image);
        debuginfod_fetch(debuginfod, &id, &module->debug);
    }
    if (dwarf_file(module)) {
        open_shared(names, debuginfod);
    }
    if (!module_debug_elf(module)) {
        struct section mini = section_read_xz(module_elf(module), ".gnu_debugdata");
        image_copy(&names->mini, mini.bytes);
        section_release(&mini);
    }
}

uint64_t module_names_source(struct module_names *names)
{
    struct module *module = names->module;
    struct build_id id = image_build_id(&module->file.image);
    const struct image *files[] = {&module->file.image, &module->debug, &names->shared};
    /* Symbols can be renamed without a change to the build id. */
    const struct stat *status = &module->file.status;
    uint64_t source = hash_pair(hash_bytes(id.bytes, id.size),
                                hash_bytes(&status->st_ctim, sizeof status->st_ctim));
    source = hash_pair(source, hash_pair(status->st_dev, status->st_ino));
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        source = hash_pair(source, files[i]->fingerprint);
    }
    return id.size ? source : 0;
}

void module_names_find_symbols(struct module_names *names, const struct naming *namings,
                               size_t count, struct symbol *symbols)
{
    Elf *files[] = {module_elf(names->module), module_debug_elf(names->module),
                    image_elf(&names->mini)};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        symbol_table_search(files[i], files[0], namings, count, symbols);
    }
}

static bool search_dwarf(struct module_names *names, struct dwarf_view *view,
                         const struct symbol *symbols, struct lookup *lookup)
{
    struct debug_search search = module_debug_search(names->module, names->module->path);
    struct split_dwarf *split = split_dwarf_new(&search, view);
    bool sound = inlines_find(view, split, lookup);
    folded_settle(module_elf(names->module), dwarf_view_dwarf(view), symbols, lookup);
    const char *missing = split_dwarf_missing(split);
    free(names->missing_split);
    names->missing_split = missing ? string_format("%.*s", PATH_MAX, missing) : NULL;
    split_dwarf_free(split);
    return sound;
}

void module_names_find_inlines(struct module_names *names, const struct symbol *symbols,
                               struct section_cache *sections, struct lookup *lookup)
{
    struct module *module = names->module;
    if (!section_find(dwarf_file(module), ".debug_info")) {
        return;
    }
    struct dwarf_view *view = dwarf_view_new(dwarf_file(module), DWARF_FOR_NAMING, sections);
    struct dwarf_view *shared =
        dwarf_view_new(image_elf(&names->shared), DWARF_FOR_NAMING, sections);
    if (view) {
        dwarf_setalt(dwarf_view_dwarf(view), dwarf_view_dwarf(shared));
    }
    names->lacks_shared |= names->shared.start && !shared;
    names->damaged = !view || !search_dwarf(names, view, symbols, lookup);
    dwarf_view_free(view);
    dwarf_view_free(shared);
}

void module_names_release(struct module_names *names)
{
    free(names->missing_split);
    free(names->doubtful.items);
    image_release(&names->mini);
    image_release(&names->shared);
}

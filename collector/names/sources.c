#include "collector/names/sources.h"

#include "collector/names/module_state.h"

enum {
    KEPT_SIZE_LIMIT = 16 << 20, /* of the DWARF sections of all modules together */
};

static Elf *dwarf_file(struct module *module)
{
    Elf *own = module_elf(module);
    return section_find(own, ".debug_info") ? own : module_debug_elf(module);
}

static void open_shared(struct module *module)
{
    struct name_sources *sources = &module->sources;
    Elf *file = dwarf_file(module);
    struct build_id id = debug_file_shared_id(file);
    const char *path = file == module_elf(module) ? module->path : text_string(&module->debug_path);
    struct debug_search search = module_debug_search(module, path);
    sources->lacks_shared = id.size && !debug_file_find_shared(&search, file, &sources->shared) &&
                            !debuginfod_fetch(&module->set->debuginfod, &id, &sources->shared);
}

void name_sources_open(struct module *module)
{
    if (module->sources.opened || !module_elf(module)) {
        return;
    }
    module->sources.opened = true;
    if (!dwarf_file(module)) {
        struct build_id id = image_build_id(&module->file.image);
        debuginfod_fetch(&module->set->debuginfod, &id, &module->debug);
    }
    if (dwarf_file(module)) {
        open_shared(module);
    }
    if (!module_debug_elf(module)) {
        struct section mini = section_read_xz(module_elf(module), ".gnu_debugdata");
        image_copy(&module->sources.mini, mini.bytes);
        section_release(&mini);
    }
}

static size_t dwarf_size(const struct name_sources *sources)
{
    return dwarf_view_size(sources->view) + dwarf_view_size(sources->shared_view);
}

static void drop_dwarf(struct module *module)
{
    struct name_sources *sources = &module->sources;
    module->set->kept_dwarf_size -= dwarf_size(sources);
    unit_index_release(&sources->units);
    dwarf_view_free(sources->view);
    dwarf_view_free(sources->shared_view);
    sources->view = NULL;
    sources->shared_view = NULL;
}

Dwarf *name_sources_dwarf(struct module *module)
{
    struct name_sources *sources = &module->sources;
    if (sources->view || sources->damaged || !section_find(dwarf_file(module), ".debug_info")) {
        return dwarf_view_dwarf(sources->view);
    }
    sources->view = dwarf_view_new(dwarf_file(module), DWARF_FOR_NAMING);
    Dwarf *dwarf = dwarf_view_dwarf(sources->view);
    if (dwarf) {
        sources->shared_view = dwarf_view_new(image_elf(&sources->shared), DWARF_FOR_NAMING);
        dwarf_setalt(dwarf, dwarf_view_dwarf(sources->shared_view));
    }
    module->set->kept_dwarf_size += dwarf_size(sources);
    sources->damaged = !dwarf || !unit_index_read(&sources->units, dwarf);
    return dwarf;
}

void name_sources_rest(struct module *module)
{
    if (module->set->kept_dwarf_size > KEPT_SIZE_LIMIT) {
        drop_dwarf(module);
    }
}

void name_sources_release(struct module *module)
{
    drop_dwarf(module);
    image_release(&module->sources.mini);
    image_release(&module->sources.shared);
}

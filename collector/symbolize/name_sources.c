#include "collector/symbolize/name_sources.h"

#include "collector/elf/module_state.h"
#include "collector/symbolize/inlines.h"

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

void name_sources_find_inlines(struct module *module, struct lookup *lookup)
{
    struct name_sources *sources = &module->sources;
    if (!section_find(dwarf_file(module), ".debug_info")) {
        return;
    }
    struct dwarf_view *view = dwarf_view_new(dwarf_file(module), DWARF_FOR_NAMING);
    struct dwarf_view *shared = dwarf_view_new(image_elf(&sources->shared), DWARF_FOR_NAMING);
    if (view) {
        dwarf_setalt(dwarf_view_dwarf(view), dwarf_view_dwarf(shared));
    }
    sources->lacks_shared |= sources->shared.start && !shared;
    sources->damaged = !view || !inlines_find(dwarf_view_dwarf(view), lookup);
    dwarf_view_free(view);
    dwarf_view_free(shared);
}

void name_sources_release(struct module *module)
{
    image_release(&module->sources.mini);
    image_release(&module->sources.shared);
}

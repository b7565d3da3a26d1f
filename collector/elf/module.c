#include "collector/elf/module.h"

#include "collector/host/procfs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void module_release(struct module *module)
{
    dwarf_view_free(module->debug_frame);
    image_release(&module->debug);
    text_release(&module->debug_path);
    text_release(&module->mismatched_debug_path);
    image_release(&module->file.image);
    jit_process_release(&module->jit);
    free(module->path);
}

uint32_t module_id(const struct module *module)
{
    return module->id;
}

const char *module_path(const struct module *module)
{
    return module->path;
}

bool module_is_anonymous(const struct module *module)
{
    return module->kind == MODULE_ANONYMOUS;
}

/* A mapping starts at a page of the kernel that made it, which need not be ours. No page is larger
 * than the segment's alignment, or than Arm's largest. */
static uint64_t first_mappable_offset(const GElf_Phdr *segment)
{
    enum {
        SMALLEST_PAGE = 4096,
        LARGEST_PAGE = 65536
    };
    uint64_t page = segment->p_align < LARGEST_PAGE ? segment->p_align : LARGEST_PAGE;
    return segment->p_offset - segment->p_offset % (page < SMALLEST_PAGE ? SMALLEST_PAGE : page);
}

uint64_t module_bias(struct module *module, uint64_t start, uint64_t offset)
{
    if (module->process) {
        return 0;
    }
    if (module->kind == MODULE_KERNEL_PAGE) {
        offset = 0;
    }
    Elf *elf = module_elf(module);
    size_t count = 0;
    if (!elf || elf_getphdrnum(elf, &count) != 0) {
        return start - offset;
    }
    /* Segments can share a page of the file, as lld's do; the executable one is what was mapped. */
    uint64_t shift = 0;
    GElf_Phdr segment;
    for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &segment); i++) {
        if (segment.p_type == PT_LOAD && offset >= first_mappable_offset(&segment) &&
            offset < segment.p_offset + segment.p_filesz) {
            shift = segment.p_vaddr - segment.p_offset;
            if (segment.p_flags & PF_X) {
                break;
            }
        }
    }
    return start - offset - shift;
}

size_t module_read(struct module *module, uint64_t address, void *bytes, size_t size)
{
    if (module->process && module->process->live_pid) {
        return procfs_read_memory(module->process->live_pid, address, bytes, size);
    }
    struct bytes there = image_bytes_at(&module->file.image, address);
    if (!there.start) {
        return 0;
    }
    size = size < there.size ? size : there.size;
    memcpy(bytes, there.start, size);
    return size;
}

Elf *module_elf(struct module *module)
{
    return image_elf(&module->file.image);
}

struct debug_search module_debug_search(const struct module *module, const char *path)
{
    const struct roots *roots = module->roots;
    bool foreign = module->file.root != roots->own.id;
    return (struct debug_search){
        {foreign ? roots_directory(roots, module->file.root) : -1, roots->own.directory},
        path,
        NULL};
}

Elf *module_debug_elf(struct module *module)
{
    Elf *elf = module_elf(module);
    if (!module->tried_debug_file && elf && !section_find(elf, ".debug_info")) {
        struct debug_search search = module_debug_search(module, module->path);
        search.mismatch = &module->mismatched_debug_path;
        if (!debug_file_find(&search, &module->file.image, &module->debug, &module->debug_path) &&
            module->source == MODULES_RECORDED) {
            struct build_id id = image_build_id(&module->file.image);
            locate_in_perf_cache(&id, "debug", &module->debug);
        }
    }
    module->tried_debug_file = true;
    return image_elf(&module->debug);
}

Dwarf *module_dwarf(struct module *module)
{
    if (!module->tried_debug_frame) {
        module->tried_debug_frame = true;
        module->debug_frame = dwarf_view_new(module_elf(module), DWARF_FOR_UNWINDING, NULL);
        if (!module->debug_frame) {
            module->debug_frame =
                dwarf_view_new(module_debug_elf(module), DWARF_FOR_UNWINDING, NULL);
        }
    }
    return dwarf_view_dwarf(module->debug_frame);
}

/* Finds whether the processes' programs and libraries have unwind tables, names and lines. */
#include "collector/doctor/inspectors.h"
#include "collector/elf/go_table.h"
#include "collector/elf/module_set.h"
#include "collector/elf/section.h"
#include "collector/host/procfs.h"

#include <errno.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

struct mapped_files {
    struct inspection *inspection;
    struct module_set *modules;
    uint32_t module_count; /* modules are numbered in the order of opening */
    const char *program;   /* the path of the current process's executable */
    bool read_program;
    enum debug_lack worst;
    struct listing stripped;
};

static bool has_section(struct module *module, const char *name)
{
    return section_find(module_elf(module), name) || section_find(module_debug_elf(module), name);
}

/* A file that has lost its section headers still has this segment. */
static bool has_unwind_index(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_GNU_EH_FRAME) {
            return true;
        }
    }
    return false;
}

static enum debug_lack find_lack(struct module *module)
{
    Elf *elf = module_elf(module);
    if (!elf) {
        return LACK_UNKNOWN;
    }
    /* Go's own table gives frames, names, inlined calls and lines, and stripping leaves it. */
    if (go_table_open(&(struct go_table){0}, elf)) {
        return LACKS_NOTHING;
    }
    if (!has_unwind_index(elf) && !has_section(module, ".eh_frame") &&
        !has_section(module, ".debug_frame") && !has_section(module, ".gopclntab")) {
        return LACKS_UNWINDING;
    }
    if (!has_section(module, ".symtab") && !has_section(module, ".gnu_debugdata")) {
        return LACKS_NAMES;
    }
    return has_section(module, ".debug_info") ? LACKS_NOTHING : LACKS_LINES;
}

static void inspect_mapping(void *context, const struct mapped_file *file)
{
    struct mapped_files *mapped = context;
    if (file->path[0] != '/') {
        return;
    }
    struct module *module = module_set_open(mapped->modules, file);
    bool is_new = module_id(module) >= mapped->module_count;
    mapped->module_count = is_new ? module_id(module) + 1 : mapped->module_count;
    enum debug_lack lack = find_lack(module);
    if (strcmp(file->path, mapped->program) != 0) {
        if (is_new && lack <= LACKS_NAMES) {
            listing_add(&mapped->stripped, "%s", strrchr(file->path, '/') + 1);
        }
        return;
    }
    mapped->read_program = lack != LACK_UNKNOWN;
    if (lack < mapped->worst) {
        mapped->worst = lack;
        doctor_fact_set(mapped->inspection->facts, DOCTOR_DEBUG_PROGRAM, file->path);
    }
}

static bool inspect_process(struct mapped_files *mapped, int pid)
{
    struct inspection *inspection = mapped->inspection;
    const char *link = host_read_link(&inspection->files, "proc/%d/exe", pid);
    if (!link) {
        inspection_explain_failed_read(inspection, CHECK_DEBUG_INFO);
        if (inspection->files.failure == EACCES) {
            doctor_set_needs_root(inspection->facts, CHECK_DEBUG_INFO,
                                  "the program and its libraries");
        }
        return false;
    }
    char *program = string_copy(link);
    mapped->program = program;
    mapped->read_program = false;
    procfs_mappings(pid, pid, inspect_mapping, mapped);
    if (!mapped->read_program) {
        doctor_set_obstacle(inspection->facts, CHECK_DEBUG_INFO, "%s cannot be read as an ELF file",
                            program);
    }
    free(program);
    return mapped->read_program;
}

void inspect_debug_info(struct inspection *inspection)
{
    if (!inspection_is_live(inspection)) {
        doctor_set_obstacle(inspection->facts, CHECK_DEBUG_INFO, "a saved copy holds no programs");
        return;
    }
    struct mapped_files mapped = {
        .inspection = inspection, .modules = module_set_new(MODULES_LIVE), .worst = LACK_UNKNOWN};
    bool read_all = true;
    for (size_t i = 0; i < inspection->request->pid_count; i++) {
        read_all &= inspect_process(&mapped, inspection->request->pids[i]);
    }
    if (mapped.worst < LACKS_NOTHING || (read_all && mapped.worst == LACKS_NOTHING)) {
        doctor_fact_choose(inspection->facts, DOCTOR_DEBUG_LACKS, (int)mapped.worst);
    }
    if (mapped.stripped.count > 0) {
        listing_finish(&mapped.stripped, inspection, DOCTOR_DEBUG_STRIPPED_LIBRARIES);
    }
    module_set_free(mapped.modules);
}

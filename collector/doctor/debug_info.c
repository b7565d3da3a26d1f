#include "collector/doctor/inspection.h"
#include "collector/elf/go_table.h"
#include "collector/elf/section.h"
#include "collector/host/procfs.h"

#include <errno.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

/* From the worst. */
enum lack {
    LACKS_UNWINDING,
    LACKS_NAMES,
    LACKS_LINES,
    LACKS_NOTHING,
    LACK_UNKNOWN,
};

struct inspection {
    struct survey *survey;
    struct module_set *modules;
    uint32_t seen;       /* modules are numbered in the order of opening */
    const char *program; /* of the process at hand */
    bool met_program;
    enum lack worst;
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

static enum lack find_lack(struct module *module)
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
    struct inspection *inspection = context;
    if (file->path[0] != '/') {
        return;
    }
    struct module *module = module_set_open(inspection->modules, file);
    bool is_new = module_id(module) >= inspection->seen;
    inspection->seen = is_new ? module_id(module) + 1 : inspection->seen;
    enum lack lack = find_lack(module);
    if (strcmp(file->path, inspection->program) != 0) {
        if (is_new && lack <= LACKS_NAMES) {
            listing_add(&inspection->stripped, "%s", strrchr(file->path, '/') + 1);
        }
        return;
    }
    inspection->met_program = lack != LACK_UNKNOWN;
    if (lack < inspection->worst) {
        inspection->worst = lack;
        profile_set_fact(inspection->survey->facts, "debug.program", file->path);
    }
}

static bool inspect_process(struct inspection *inspection, int pid)
{
    struct survey *survey = inspection->survey;
    const char *link = host_read_link(&survey->files, "proc/%d/exe", pid);
    if (!link) {
        survey_unread(survey, "debug-info");
        if (survey->files.failure == EACCES) {
            survey_needs_privilege(survey, "debug-info", "the program and its libraries");
        }
        return false;
    }
    char *program = string_copy(link);
    inspection->program = program;
    inspection->met_program = false;
    procfs_mappings(pid, pid, inspect_mapping, inspection);
    if (!inspection->met_program) {
        fact_format(survey->facts, "why.debug-info", "%s cannot be read as an ELF file", program);
    }
    free(program);
    return inspection->met_program;
}

void survey_debug_info(struct survey *survey)
{
    static const char *const lacks[] = {"unwinding", "names", "lines", "nothing"};
    if (!survey_is_live(survey)) {
        profile_set_fact(survey->facts, "why.debug-info", "a saved copy holds no programs");
        return;
    }
    struct inspection inspection = {
        .survey = survey, .modules = module_set_new(MODULES_LIVE), .worst = LACK_UNKNOWN};
    bool read_all = true;
    for (size_t i = 0; i < survey->request->pid_count; i++) {
        read_all &= inspect_process(&inspection, survey->request->pids[i]);
    }
    if (inspection.worst < LACKS_NOTHING || (read_all && inspection.worst == LACKS_NOTHING)) {
        profile_set_fact(survey->facts, "debug.lacks", lacks[inspection.worst]);
    }
    if (inspection.stripped.count > 0) {
        listing_finish(&inspection.stripped, survey, "debug.stripped-libraries");
    }
    module_set_free(inspection.modules);
}

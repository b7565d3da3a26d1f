#include "collector/elf/split_dwarf.h"

#include "collector/elf/dwarf_package.h"
#include "collector/host/in_root.h"
#include "model/base/memory.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum {
    RANGE_LISTS_HEADER_SIZE = 12, /* 8 more in 64-bit DWARF */
};

static const struct {
    const char *stored;
    const char *plain;
} SECTION_NAMES[SPLIT_SECTION_COUNT] = {
    [SPLIT_INFO] = {".debug_info.dwo", ".debug_info"},
    [SPLIT_ABBREV] = {".debug_abbrev.dwo", ".debug_abbrev"},
    [SPLIT_STRING_OFFSETS] = {".debug_str_offsets.dwo", ".debug_str_offsets"},
    [SPLIT_RANGE_LISTS] = {".debug_rnglists.dwo", ".debug_rnglists"},
    [SPLIT_STRINGS] = {".debug_str.dwo", ".debug_str"},
};

/* All zeros is none. */
struct split_file {
    struct image image;
    struct section sections[SPLIT_SECTION_COUNT];
    struct section index; /* of a package */
};

struct split_dwarf {
    const struct debug_search *search;
    const struct dwarf_view *skeletons;
    bool tried_package;
    struct split_file package;
    const char *missing;

    /* Of the open unit. */
    struct split_file object; /* none if the unit is in the package */
    struct dwarf_view *view;
    uint64_t base; /* the address from which its lists of ranges count */
};

struct split_dwarf *split_dwarf_new(const struct debug_search *search,
                                    const struct dwarf_view *skeletons)
{
    struct split_dwarf *split = memory_new(1, sizeof *split);
    *split = (struct split_dwarf){.search = search, .skeletons = skeletons};
    return split;
}

static void file_release(struct split_file *file)
{
    for (size_t i = 0; i < SPLIT_SECTION_COUNT; i++) {
        section_release(&file->sections[i]);
    }
    section_release(&file->index);
    image_release(&file->image);
}

static void close_unit(struct split_dwarf *split)
{
    dwarf_view_free(split->view);
    split->view = NULL;
    file_release(&split->object);
}

void split_dwarf_free(struct split_dwarf *split)
{
    if (split) {
        close_unit(split);
        file_release(&split->package);
        free(split);
    }
}

/* The program chooses these paths, so they are never tried in our root while the target has its
 * own. Frees `path`. */
static void file_open(struct split_file *file, const struct debug_search *search, char *path)
{
    image_map(&file->image, in_root_open(search->roots[search->roots[0] < 0], path));
    free(path);
    Elf *elf = image_elf(&file->image);
    for (size_t i = 0; i < SPLIT_SECTION_COUNT; i++) {
        /* Under -fdebug-types-section, each type has a section of the same name before it. */
        file->sections[i] = section_read_last(elf, SECTION_NAMES[i].stored);
    }
    file->index = section_read(elf, ".debug_cu_index");
}

/* An attribute of DWARF 5, or the GNU extension that came before it. */
static Dwarf_Attribute *either_attribute(Dwarf_Die *entry, unsigned standard, unsigned extension,
                                         Dwarf_Attribute *attribute)
{
    return dwarf_attr(entry, standard, attribute) ? attribute
                                                  : dwarf_attr(entry, extension, attribute);
}

static const char *object_name(Dwarf_Die *skeleton)
{
    Dwarf_Attribute name;
    return dwarf_formstring(either_attribute(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &name));
}

bool split_dwarf_is_skeleton(Dwarf_Die *unit)
{
    return object_name(unit) != NULL;
}

/* To ask dwarf_cu_info for the split unit's entry would have libdw look for its file. */
static uint64_t id_of(Dwarf_Die *unit)
{
    uint64_t id = 0;
    dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    return id;
}

/* A unit's part of a section of the program begins at an offset that its skeleton gives. */
static struct dwarf_part program_part(const struct split_dwarf *split, const char *name,
                                      Dwarf_Attribute *start)
{
    Dwarf_Word offset = 0;
    bool known = !start || dwarf_formudata(start, &offset) == 0;
    struct bytes whole = known ? dwarf_view_bytes(split->skeletons, name) : (struct bytes){0};
    return (struct dwarf_part){name, bytes_from(whole, offset)};
}

static struct dwarf_view *view_unit(const struct split_dwarf *split, struct split_file *file,
                                    Dwarf_Die *skeleton)
{
    struct bytes sections[SPLIT_SECTION_COUNT];
    for (size_t i = 0; i < SPLIT_SECTION_COUNT; i++) {
        sections[i] = file->sections[i].bytes;
    }
    if (!sections[SPLIT_INFO].start ||
        (file->index.bytes.start &&
         !dwarf_package_narrow(file->index.bytes, id_of(skeleton), sections))) {
        return NULL;
    }
    Dwarf_Attribute start;
    struct dwarf_part parts[SPLIT_SECTION_COUNT + 2];
    for (size_t i = 0; i < SPLIT_SECTION_COUNT; i++) {
        parts[i] = (struct dwarf_part){SECTION_NAMES[i].plain, sections[i]};
    }
    parts[SPLIT_SECTION_COUNT] =
        program_part(split, ".debug_addr",
                     either_attribute(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base, &start));
    parts[SPLIT_SECTION_COUNT + 1] =
        program_part(split, ".debug_ranges", dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &start));
    return dwarf_view_of_parts(image_elf(&file->image), parts, COUNT_OF(parts));
}

static bool try_file(struct split_dwarf *split, struct split_file *file, Dwarf_Die *skeleton,
                     Dwarf_Die *unit)
{
    split->view = view_unit(split, file, skeleton);
    uint8_t type = 0;
    for (Dwarf_CU *each = NULL;
         split->view && dwarf_get_units(dwarf_view_dwarf(split->view), each, &each, NULL, &type,
                                        unit, NULL) == 0;) {
        if (type == DW_UT_split_compile && id_of(unit) == id_of(skeleton)) {
            return true;
        }
    }
    close_unit(split);
    return false;
}

static bool try_package(struct split_dwarf *split, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
    if (!split->tried_package) {
        split->tried_package = true;
        file_open(&split->package, split->search, string_format("%s.dwp", split->search->path));
    }
    return try_file(split, &split->package, skeleton, unit);
}

static bool try_object(struct split_dwarf *split, char *path, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
    file_open(&split->object, split->search, path);
    return try_file(split, &split->object, skeleton, unit);
}

/* Where it was compiled, and then beside the program, for a build that was moved or shipped. */
static bool try_objects(struct split_dwarf *split, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *name = object_name(skeleton);
    const char *compiled_in = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    const char *directory = name[0] != '/' && compiled_in ? compiled_in : "";
    const char *program = split->search->path;
    int beside = (int)(basename(program) - program);
    return try_object(split, string_format("%s/%s", directory, name), skeleton, unit) ||
           try_object(split, string_format("%.*s%s", beside, program, name), skeleton, unit) ||
           try_object(split, string_format("%.*s%s", beside, program, basename(name)), skeleton,
                      unit);
}

bool split_dwarf_open_unit(struct split_dwarf *split, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
    close_unit(split);
    if (!split_dwarf_is_skeleton(skeleton)) {
        return false;
    }
    Dwarf_Attribute low;
    split->base = 0;
    dwarf_formaddr(dwarf_attr(skeleton, DW_AT_low_pc, &low), &split->base);
    if (try_package(split, skeleton, unit) || try_objects(split, skeleton, unit)) {
        return true;
    }
    split->missing = split->missing ? split->missing : object_name(skeleton);
    return false;
}

/* Where the list of that number begins. The table of those offsets follows the header. */
static ptrdiff_t list_position(const struct split_dwarf *split, Dwarf_Die *entry, uint64_t number)
{
    uint8_t width = 0;
    dwarf_cu_info(entry->cu, NULL, NULL, NULL, NULL, NULL, NULL, &width);
    size_t table = RANGE_LISTS_HEADER_SIZE + (width == 8 ? 8 : 0);
    struct bytes lists = dwarf_view_bytes(split->view, SECTION_NAMES[SPLIT_RANGE_LISTS].plain);
    uint32_t offset = bytes_u32(lists, table + number * width);
    return offset ? (ptrdiff_t)(table + offset) : -1;
}

/* libdw has not seen the skeleton, so it would start each list from the address 0. */
ptrdiff_t split_dwarf_ranges(const struct split_dwarf *split, Dwarf_Die *entry, ptrdiff_t position,
                             uint64_t *base, uint64_t *start, uint64_t *end)
{
    Dwarf_Attribute list;
    if (position != 0 || !dwarf_attr(entry, DW_AT_ranges, &list)) {
        return dwarf_ranges(entry, position, base, start, end);
    }
    Dwarf_Word number = 0;
    if (dwarf_whatform(&list) == DW_FORM_rnglistx) {
        position = dwarf_formudata(&list, &number) == 0 ? list_position(split, entry, number) : -1;
        *base = split->base;
        return position < 0 ? -1 : dwarf_ranges(entry, position, base, start, end);
    }
    /* Before DWARF 5 a list can begin at 0, where libdw cannot be told to resume. But there every
     * range counts from the base, unless the list has set another. */
    *base = 0;
    position = dwarf_ranges(entry, 0, base, start, end);
    if (position > 0 && *base == 0) {
        *base = split->base;
        *start += *base;
        *end += *base;
    }
    return position;
}

const char *split_dwarf_missing(const struct split_dwarf *split)
{
    return split->missing;
}

#include "collector/symbolize/inlines.h"

#include "collector/elf/line_table.h"
#include "collector/symbolize/dwarf_name.h"
#include "collector/symbolize/unit_index.h"
#include "model/base/pair_set.h"
#include "model/base/span.h"

#include <dwarf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    NESTING_LIMIT = 512,
};

struct search {
    struct lookup *lookup;
    struct split_dwarf *split;
    Dwarf_Off *units;       /* for each address */
    const void **innermost; /* for each address, the last entry found to hold it */
    struct pair_set named;  /* the entries whose names are in `names` */
    ARRAY(uint32_t) names;
    struct text scratch;

    Dwarf_Die unit; /* of a split unit, its skeleton */
    bool in_split;  /* the entries are those of a split unit */
    Dwarf_Off unit_offset;
    const char *directory; /* in which it was compiled, or NULL */
    struct line_table lines;
    size_t unresolved; /* the unit's addresses whose function is not yet found */
    bool thorough;     /* looks for functions inside other functions and inside classes */
    const void *last_function;
    const void *last_call;
    bool damaged;
};

static uint32_t number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &number);
    return (uint32_t)number;
}

/* Compilers add to their manglings faster than demanglers learn them. */
static uint32_t intern_name(struct search *search, Dwarf_Die *function)
{
    const char *mangled = dwarf_name_mangled(function);
    uint32_t name = mangled ? lookup_intern_readable_name(search->lookup, mangled) : 0;
    if (name == 0) {
        text_truncate(&search->scratch, 0);
        dwarf_name_in_scopes(function, &search->scratch);
        bool has_plain = search->scratch.length > 0 || !mangled;
        name =
            lookup_intern_name(search->lookup, has_plain ? text_string(&search->scratch) : mangled);
    }
    return name;
}

static uint32_t name_of(struct search *search, Dwarf_Die *function)
{
    Dwarf_Attribute link;
    Dwarf_Die origin;
    if (!dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &link), &origin)) {
        origin = *function;
    }
    /* One split unit can be read into the memory that another had. */
    uint32_t id = pair_set_add(&search->named, (uintptr_t)origin.addr,
                               search->in_split ? search->unit_offset : NO_UNIT);
    if (id == search->names.count) {
        ARRAY_PUSH(search->names, intern_name(search, &origin));
    }
    return search->names.items[id];
}

static void add_directory(struct text *path, const char *directory)
{
    if (directory) {
        text_add(path, directory, strnlen(directory, PATH_MAX));
        text_add_char(path, '/');
    }
}

static uint32_t intern_path(struct search *search, uint64_t file)
{
    const char *directory = NULL;
    const char *name = line_table_file(&search->lines, file, &directory);
    if (!name) {
        return 0;
    }
    const char *start = directory ? directory : name;
    const char *base = search->directory;
    size_t length = base ? strlen(base) - span_ends(span_of(base), "/") : 0;
    text_truncate(&search->scratch, 0);
    if (start[0] != '/' && base && (base[0] == '/' || strncmp(start, base, length) != 0)) {
        add_directory(&search->scratch, base);
    }
    add_directory(&search->scratch, directory);
    text_add(&search->scratch, name, strnlen(name, PATH_MAX));
    return profile_intern_string(search->lookup->profile, text_string(&search->scratch));
}

/* gcc splits a function in two, and may then inline the rest into the head again. It places that
 * call, which the source does not have, at the function's own name. */
static bool is_split_part(Dwarf_Die *call)
{
    return number_of(call, DW_AT_call_line) == number_of(call, DW_AT_decl_line) &&
           number_of(call, DW_AT_call_column) == number_of(call, DW_AT_decl_column);
}

static void add_function(struct search *search, Dwarf_Die *entry, struct lookup_answer *answer)
{
    uint32_t name = name_of(search, entry);
    if (answer->locations.count == 0) {
        search->unresolved--;
    } else {
        struct source_location *caller = &answer->locations.items[answer->locations.count - 1];
        if (name == 0 || (caller->name == name && is_split_part(entry))) {
            return;
        }
        caller->file = intern_path(search, number_of(entry, DW_AT_call_file));
        caller->line = number_of(entry, DW_AT_call_line);
    }
    ARRAY_PUSH(answer->locations, (struct source_location){.name = name});
}

/* Adds the entry to the answer of each address that both it and its parent hold. Says whether
 * there was any. */
static bool add_to_addresses(struct search *search, Dwarf_Die *entry, const void *parent)
{
    struct lookup *lookup = search->lookup;
    bool claimed = false;
    for (struct code_range range = {.split = search->in_split ? search->split : NULL};
         code_range_next(&range, entry);) {
        for (size_t i = naming_first_from(lookup->namings, lookup->count, range.start);
             i < lookup->count && lookup->namings[i].address < range.end; i++) {
            if (search->units[i] == search->unit_offset && search->innermost[i] == parent) {
                search->innermost[i] = entry->addr;
                add_function(search, entry, &lookup->answers[i]);
                claimed = true;
            }
        }
    }
    return claimed;
}

/* Whether to visit an entry; `status` is what libdw returned for it. Entries must ascend, since
 * damaged links that lead back could make a walk exponentially long. */
static bool should_visit(struct search *search, int status, const Dwarf_Die *entry,
                         const void **last)
{
    if (status != 0 || entry->addr <= *last) {
        search->damaged |= status <= 0;
        return false;
    }
    *last = entry->addr;
    return true;
}

static void find_calls(struct search *search, Dwarf_Die *scope, const void *function, int depth)
{
    Dwarf_Die entry;
    for (int status = depth < NESTING_LIMIT ? dwarf_child(scope, &entry) : 1;
         should_visit(search, status, &entry, &search->last_call);
         status = dwarf_siblingof(&entry, &entry)) {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_inlined_subroutine && add_to_addresses(search, &entry, function)) {
            find_calls(search, &entry, entry.addr, depth + 1);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                   tag == DW_TAG_catch_block) {
            find_calls(search, &entry, function, depth + 1);
        }
    }
}

/* Most are only declared, or only inlined. This tells so by their abbreviation alone. */
static bool has_code(Dwarf_Die *function)
{
    return dwarf_hasattr(function, DW_AT_low_pc) || dwarf_hasattr(function, DW_AT_ranges);
}

static void find_functions(struct search *search, Dwarf_Die *scope, int depth)
{
    Dwarf_Die entry;
    for (int status = depth < NESTING_LIMIT ? dwarf_child(scope, &entry) : 1;
         search->unresolved > 0 && should_visit(search, status, &entry, &search->last_function);
         status = dwarf_siblingof(&entry, &entry)) {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_subprogram && has_code(&entry) &&
            add_to_addresses(search, &entry, NULL)) {
            search->last_call = entry.addr;
            find_calls(search, &entry, entry.addr, 0);
        }
        if (search->thorough || tag == DW_TAG_namespace || tag == DW_TAG_module) {
            find_functions(search, &entry, depth + 1);
        }
    }
}

static void open_lines(struct search *search, const struct dwarf_view *view)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset = UINT64_MAX;
    search->directory = dwarf_formstring(dwarf_attr(&search->unit, DW_AT_comp_dir, &attribute));
    dwarf_formudata(dwarf_attr(&search->unit, DW_AT_stmt_list, &attribute), &offset);
    struct line_sections sections = {bytes_from(dwarf_view_bytes(view, ".debug_line"), offset),
                                     dwarf_view_bytes(view, ".debug_str"),
                                     dwarf_view_bytes(view, ".debug_line_str")};
    search->lines = line_table_open(sections, search->directory);
}

static void add_lines(struct search *search, const size_t *indexes, size_t count)
{
    struct line_query *queries = memory_new(count, sizeof *queries);
    for (size_t i = 0; i < count; i++) {
        queries[i].address = search->lookup->namings[indexes[i]].address;
    }
    line_table_find(&search->lines, queries, count);
    for (size_t i = 0; i < count; i++) {
        struct lookup_answer *answer = &search->lookup->answers[indexes[i]];
        if (!queries[i].found) {
            continue;
        }
        if (answer->locations.count == 0) {
            ARRAY_PUSH(answer->locations, (struct source_location){0});
        }
        struct source_location *location = &answer->locations.items[answer->locations.count - 1];
        location->file = intern_path(search, queries[i].file);
        location->line = queries[i].line;
    }
    free(queries);
}

/* By unit, and then by address. */
static int compare_units(const void *first, const void *second, void *context)
{
    const Dwarf_Off *units = context;
    size_t left = *(const size_t *)first;
    size_t right = *(const size_t *)second;
    if (units[left] != units[right]) {
        return units[left] < units[right] ? -1 : 1;
    }
    return (left > right) - (left < right);
}

static void search_unit(struct search *search, struct dwarf_view *view, const size_t *indexes,
                        size_t count)
{
    search->unit_offset = search->units[indexes[0]];
    if (search->unit_offset == NO_UNIT) {
        return;
    }
    if (!dwarf_view_open_unit(view, search->unit_offset, &search->unit)) {
        search->damaged = true;
        return;
    }
    open_lines(search, view);
    Dwarf_Die split_unit;
    search->in_split = split_dwarf_open_unit(search->split, &search->unit, &split_unit);
    Dwarf_Die *top = search->in_split ? &split_unit : &search->unit;
    search->unresolved = count;
    for (int pass = 0; pass < 2 && search->unresolved > 0; pass++) {
        search->thorough = pass > 0;
        search->last_function = top->addr;
        find_functions(search, top, 0);
    }
    add_lines(search, indexes, count);
    line_table_release(&search->lines);
}

bool inlines_find(struct dwarf_view *view, struct split_dwarf *split, struct lookup *lookup)
{
    struct search search = {.lookup = lookup,
                            .split = split,
                            .units = memory_new(lookup->count, sizeof *search.units),
                            .innermost = memory_new(lookup->count, sizeof *search.innermost)};
    search.damaged = !unit_index_find(view, lookup, search.units);
    size_t *order = memory_new(lookup->count, sizeof *order);
    for (size_t i = 0; i < lookup->count; i++) {
        order[i] = i;
    }
    qsort_r(order, lookup->count, sizeof *order, compare_units, search.units);
    for (size_t first = 0, past = 0; first < lookup->count; first = past) {
        while (past < lookup->count && search.units[order[past]] == search.units[order[first]]) {
            past++;
        }
        search_unit(&search, view, order + first, past - first);
    }
    free(order);
    free(search.units);
    free(search.innermost);
    pair_set_release(&search.named);
    free(search.names.items);
    text_release(&search.scratch);
    return !search.damaged;
}

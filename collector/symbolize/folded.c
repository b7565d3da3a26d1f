#include "collector/symbolize/folded.h"

#include "collector/elf/section.h"
#include "collector/elf/split_dwarf.h"
#include "model/base/span.h"
#include "model/base/string_set.h"
#include "model/name.h"

#include <ctype.h>
#include <dwarf.h>
#include <string.h>

/* The functions that the source defines outside any scope. Read when first needed. */
struct definitions {
    Elf *code;
    Dwarf *dwarf;
    bool read;
    bool partial; /* there are split units, whose files are not opened for this */
    struct string_set names;
};

static void read_unit(struct definitions *definitions, Dwarf_Die *unit)
{
    Dwarf_Die entry;
    const void *last = NULL;
    for (int status = dwarf_child(unit, &entry); status == 0 && entry.addr > last;
         status = dwarf_siblingof(&entry, &entry)) {
        last = entry.addr;
        bool defines =
            dwarf_tag(&entry) == DW_TAG_subprogram && !dwarf_hasattr(&entry, DW_AT_declaration);
        const char *name = defines ? dwarf_diename(&entry) : NULL;
        if (name) {
            string_set_add(&definitions->names, name, strlen(name));
        }
    }
}

/* glibc is linked without folding, and gives hundreds of functions an alias. To read all of its
 * units would slow most recordings. */
static bool is_glibc(Elf *code)
{
    struct bytes names = section_stored_bytes(section_find(code, ".dynstr"));
    return names.start &&
           span_find((struct span){(const char *)names.start, names.size}, "GLIBC_PRIVATE");
}

static bool may_be_defined(struct definitions *definitions, const char *name, size_t length)
{
    Dwarf_Die entry;
    Dwarf_CU *unit = NULL;
    definitions->read = definitions->read || is_glibc(definitions->code);
    while (!definitions->read &&
           dwarf_get_units(definitions->dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0) {
        definitions->partial |= split_dwarf_is_skeleton(&entry);
        /* The assembler describes each label as a function. */
        if (dwarf_srclang(&entry) != DW_LANG_Mips_Assembler) {
            read_unit(definitions, &entry);
        }
    }
    definitions->read = true;
    uint32_t id = 0;
    return definitions->partial || string_set_find(&definitions->names, name, length, &id);
}

static bool is_reserved(const char *name)
{
    return name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1]));
}

/* As "write" and "__libc_write". Such a pair is not worth reading every unit for. */
static bool are_library_aliases(const char *first, const char *second)
{
    return is_reserved(first) ? is_reserved(second) || strstr(first, second)
                              : is_reserved(second) && strstr(second, first);
}

/* The symbol's shown name, or 0 if it is `function` or only an alias of it. An alias is declared
 * and never defined, and its name is not mangled. */
static uint32_t name_if_distinct(struct definitions *definitions, struct lookup *lookup,
                                 const char *symbol, uint32_t function)
{
    const char *own = profile_string(lookup->profile, function);
    size_t length = strcspn(symbol, ".@");
    if (!name_is_mangled(symbol) &&
        ((strncmp(symbol, own, length) == 0 && own[length] == '\0') ||
         are_library_aliases(symbol, own) || !may_be_defined(definitions, symbol, length))) {
        return 0;
    }
    uint32_t shown = lookup_intern_name(lookup, symbol);
    return shown == function ? 0 : shown;
}

void folded_settle(Elf *code, Dwarf *dwarf, const struct symbol *symbols, struct lookup *lookup)
{
    struct definitions definitions = {.code = code, .dwarf = dwarf};
    for (size_t i = 0; i < lookup->count; i++) {
        struct lookup_answer *answer = &lookup->answers[i];
        if (answer->settled || !symbols[i].other_name || !lookup_is_named(lookup, i)) {
            continue;
        }
        uint32_t function = answer->locations.items[0].name;
        uint32_t other = name_if_distinct(&definitions, lookup, symbols[i].name, function);
        other =
            other ? other : name_if_distinct(&definitions, lookup, symbols[i].other_name, function);
        if (other) {
            answer->folded_with = other;
            answer->settled = true;
            /* The table of lines has rows for each of the functions, and does not say whose. */
            struct source_location *leaf = &answer->locations.items[answer->locations.count - 1];
            *leaf = (struct source_location){.name = leaf->name};
        }
    }
    string_set_release(&definitions.names);
}

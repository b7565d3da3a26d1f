#include "collector/symbolize/dwarf_name.h"

#include "model/name.h"

#include <dwarf.h>
#include <string.h>

enum {
    REFERENCE_LIMIT = 16,
    SCOPE_LIMIT = 32,
    PART_LENGTH_LIMIT = 4096,
};

static const char *string_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

/* In C a linkage name is an assembler label, such as glibc's __GI___libc_write. */
static const char *mangled_name(Dwarf_Die *function)
{
    const char *name = string_of(function, DW_AT_linkage_name);
    name = name ? name : string_of(function, DW_AT_MIPS_linkage_name);
    return name && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R') ? name : NULL;
}

static Dwarf_Die declaration_of(Dwarf_Die entry)
{
    for (int i = 0; i < REFERENCE_LIMIT; i++) {
        Dwarf_Attribute link;
        Dwarf_Die target;
        if (!(dwarf_attr(&entry, DW_AT_abstract_origin, &link) ||
              dwarf_attr(&entry, DW_AT_specification, &link)) ||
            !dwarf_formref_die(&link, &target)) {
            break;
        }
        entry = target;
    }
    return entry;
}

/* Each entry comes before its children, so an entry lies within the last sibling that starts at or
 * before it. */
static bool find_parent(Dwarf_Die *entry, Dwarf_Die *parent)
{
    if (!dwarf_diecu(entry, parent, NULL, NULL)) {
        return false;
    }
    Dwarf_Die child;
    for (int depth = 0; depth < SCOPE_LIMIT && dwarf_child(parent, &child) == 0; depth++) {
        Dwarf_Die next;
        while (dwarf_siblingof(&child, &next) == 0 && next.addr <= entry->addr) {
            child = next;
        }
        if (child.addr == entry->addr) {
            return depth > 0;
        }
        *parent = child;
    }
    return false;
}

static bool has_scopes(Dwarf_Die *entry)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(entry, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
           language != DW_LANG_C11 && language != DW_LANG_Go;
}

static void add_part(struct text *name, const char *part)
{
    text_add_format(name, "%.*s", PART_LENGTH_LIMIT, part);
}

static void add_scope(struct text *name, Dwarf_Die *scope, const char *function)
{
    int tag = dwarf_tag(scope);
    if (tag == DW_TAG_lexical_block) {
        return;
    }
    const char *mangled = tag == DW_TAG_subprogram ? mangled_name(scope) : NULL;
    const char *plain = string_of(scope, DW_AT_name);
    if (mangled) {
        struct text demangled = {0};
        name_from_symbol(&demangled, mangled, strlen(mangled));
        add_part(name, text_string(&demangled));
        text_release(&demangled);
    } else if (plain) {
        add_part(name, plain);
    } else if (tag == DW_TAG_namespace) {
        add_part(name, "(anonymous namespace)");
    } else {
        add_part(name, strncmp(function, "operator()", 10) == 0 ? "{lambda}" : "{unnamed type}");
    }
    add_part(name, "::");
}

static void add_scopes(struct text *name, Dwarf_Die entry, const char *function)
{
    Dwarf_Die scopes[SCOPE_LIMIT];
    size_t count = 0;
    while (count < SCOPE_LIMIT && find_parent(&entry, &scopes[count])) {
        entry = declaration_of(scopes[count++]);
        if (dwarf_tag(&entry) == DW_TAG_subprogram && mangled_name(&entry)) {
            break;
        }
    }
    while (count > 0) {
        add_scope(name, &scopes[--count], function);
    }
}

void dwarf_name_function(Dwarf_Die *function, struct text *name)
{
    const char *mangled = mangled_name(function);
    const char *plain = string_of(function, DW_AT_name);
    if (mangled) {
        text_add_string(name, mangled);
    } else if (plain) {
        Dwarf_Die declaration = declaration_of(*function);
        if (has_scopes(&declaration)) {
            add_scopes(name, declaration, plain);
        }
        add_part(name, plain);
    }
}

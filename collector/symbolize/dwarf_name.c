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
const char *dwarf_name_mangled(Dwarf_Die *function)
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

/* False, adding nothing, if the entry has no mangled name that the demangler can read. */
static bool add_demangled(struct text *name, Dwarf_Die *entry)
{
    const char *mangled = dwarf_tag(entry) == DW_TAG_subprogram ? dwarf_name_mangled(entry) : NULL;
    if (!mangled) {
        return false;
    }
    struct text demangled = {0};
    name_from_symbol(&demangled, mangled, strlen(mangled));
    bool readable = !name_is_mangled(text_string(&demangled));
    if (readable) {
        add_part(name, text_string(&demangled));
    }
    text_release(&demangled);
    return readable;
}

static bool is_declared_at(Dwarf_Die *entry, int line, int column)
{
    int own_line = 0;
    int own_column = 0;
    dwarf_decl_line(entry, &own_line);
    dwarf_decl_column(entry, &own_column);
    return own_line == line && own_column == column;
}

/* How many unnamed types of its scope are declared at the same place before it. A macro gives all
 * of its lambdas the place where it is used. */
static int count_earlier_twins(Dwarf_Die *type, Dwarf_Die *parent, int line, int column)
{
    int count = 0;
    Dwarf_Die entry;
    const void *last = NULL;
    for (int status = dwarf_child(parent, &entry);
         status == 0 && entry.addr > last && entry.addr < type->addr;
         status = dwarf_siblingof(&entry, &entry)) {
        last = entry.addr;
        count += dwarf_tag(&entry) == dwarf_tag(type) && !dwarf_hasattr(&entry, DW_AT_name) &&
                 is_declared_at(&entry, line, column);
    }
    return count;
}

/* Only its place in the source tells such a type from the others of its scope. */
static void add_unnamed_type(struct text *name, Dwarf_Die *type, Dwarf_Die *member)
{
    const char *function = string_of(member, DW_AT_name);
    bool is_lambda = function && strncmp(function, "operator()", 10) == 0;
    add_part(name, is_lambda ? "{lambda" : "{unnamed type");
    int line = 0;
    int column = 0;
    if (dwarf_decl_line(type, &line) == 0) {
        text_add_format(name, ":%d", line);
    }
    if (dwarf_decl_column(type, &column) == 0) {
        text_add_format(name, ":%d", column);
    }
    Dwarf_Die parent;
    int twins = find_parent(type, &parent) ? count_earlier_twins(type, &parent, line, column) : 0;
    if (twins > 0) {
        text_add_format(name, "#%d", twins + 1);
    }
    add_part(name, "}");
}

/* `member` is the entry within the scope whose name comes next. */
static void add_scope(struct text *name, Dwarf_Die *scope, Dwarf_Die *member)
{
    int tag = dwarf_tag(scope);
    if (tag == DW_TAG_lexical_block) {
        return;
    }
    const char *plain = string_of(scope, DW_AT_name);
    if (plain) {
        add_part(name, plain);
    } else if (tag == DW_TAG_namespace) {
        add_part(name, "(anonymous namespace)");
    } else {
        add_unnamed_type(name, scope, member);
    }
    add_part(name, "::");
}

static void add_scopes(struct text *name, Dwarf_Die entry)
{
    Dwarf_Die chain[1 + SCOPE_LIMIT] = {entry};
    size_t outermost = 0;
    while (outermost < SCOPE_LIMIT && find_parent(&entry, &chain[outermost + 1])) {
        entry = declaration_of(chain[outermost + 1]);
        /* A function's mangled name has all the scopes around it. */
        if (add_demangled(name, &chain[outermost + 1])) {
            add_part(name, "::");
            break;
        }
        outermost++;
    }
    for (; outermost > 0; outermost--) {
        add_scope(name, &chain[outermost], &chain[outermost - 1]);
    }
}

void dwarf_name_in_scopes(Dwarf_Die *function, struct text *name)
{
    const char *plain = string_of(function, DW_AT_name);
    if (plain) {
        Dwarf_Die declaration = declaration_of(*function);
        if (has_scopes(&declaration)) {
            add_scopes(name, declaration);
        }
        add_part(name, plain);
    }
}

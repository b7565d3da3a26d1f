#include "collector/symbolize/symbol_table.h"

#include "collector/elf/section.h"
#include "collector/symbolize/function_starts.h"
#include "model/name.h"

#include <stdlib.h>
#include <string.h>

enum {
    VERSION_HIDDEN = 0x8000,
};

struct table {
    Elf *elf;
    Elf_Data *entries;
    Elf_Data *versions; /* of a dynamic table, or NULL */
    struct bytes strings;
};

/* The nearest symbol at or below an address, whether or not it reaches that far. */
struct nearest {
    struct symbol symbol;
    size_t section;
};

struct search {
    const struct naming *namings;
    size_t count;
    struct symbol *symbols;
    struct nearest *nearest;
};

static int binding_rank(uint8_t binding)
{
    return binding == STB_LOCAL ? 2 : binding == STB_WEAK;
}

static bool is_outdated(const struct symbol *symbol)
{
    const char *version = strchr(symbol->name, '@');
    return symbol->outdated || (version && version[1] != '@');
}

/* In the vDSO, the plain name is also that of the C library's function which calls it. */
static bool is_vdso_alias(const struct symbol *symbol)
{
    return strncmp(symbol->name, "__vdso_", 7) == 0;
}

/* Orders two names for the same code: the one that a programmer would have written comes first. */
static long compare_aliases(const struct symbol *first, const struct symbol *second)
{
    const long differences[] = {
        is_vdso_alias(second) - is_vdso_alias(first),
        is_outdated(first) - is_outdated(second),
        (first->binding == STB_LOCAL) - (second->binding == STB_LOCAL),
        (long)strspn(first->name, "_") - (long)strspn(second->name, "_"),
        binding_rank(first->binding) - binding_rank(second->binding),
        (long)strcspn(first->name, "@") - (long)strcspn(second->name, "@"),
    };
    for (size_t i = 0; i < COUNT_OF(differences); i++) {
        if (differences[i]) {
            return differences[i];
        }
    }
    return strcmp(first->name, second->name);
}

/* Where symbols nest, the inner one is better. */
static bool is_better(const struct symbol *candidate, const struct symbol *best)
{
    if (!best->name || candidate->start != best->start) {
        return !best->name || candidate->start > best->start;
    }
    if ((candidate->size == 0) != (best->size == 0)) {
        return candidate->size != 0;
    }
    return compare_aliases(candidate, best) < 0;
}

/* Whether they differ only in a suffix, or as C++'s variants of one constructor or destructor do:
 * "C1" and "C2". */
static bool are_variants(const char *first, const char *second)
{
    size_t length = strcspn(first, ".@");
    if (length != strcspn(second, ".@")) {
        return false;
    }
    for (size_t i = 0; i < length; i++) {
        if (first[i] != second[i] &&
            !(i > 0 && strchr("CD", first[i - 1]) && name_is_mangled(first))) {
            return false;
        }
    }
    return true;
}

static void keep_better(struct symbol *best, struct symbol candidate)
{
    bool same_code = best->name && best->size && best->start == candidate.start;
    bool differs = same_code && !are_variants(best->name, candidate.name);
    if (is_better(&candidate, best)) {
        if (same_code) {
            candidate.other_name = differs ? best->name : best->other_name;
        }
        *best = candidate;
    } else if (differs) {
        best->other_name = candidate.name;
    }
}

static bool is_in_code(Elf *elf, size_t section, uint64_t address)
{
    GElf_Shdr header;
    return gelf_getshdr(elf_getscn(elf, section), &header) && (header.sh_flags & SHF_EXECINSTR) &&
           address - header.sh_addr < header.sh_size;
}

static bool is_function(const struct table *table, const GElf_Sym *entry)
{
    int type = GELF_ST_TYPE(entry->st_info);
    if (entry->st_shndx == SHN_UNDEF || entry->st_name == 0 ||
        entry->st_name >= table->strings.size) {
        return false;
    }
    /* On Arm, $x and $d only mark where code and data begin. */
    bool is_label = type == STT_NOTYPE && table->strings.start[entry->st_name] != '$';
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (is_label && GELF_ST_VISIBILITY(entry->st_other) == STV_DEFAULT &&
            is_in_code(table->elf, entry->st_shndx, entry->st_value));
}

static void offer(struct search *search, const struct table *table, const GElf_Sym *entry,
                  int index)
{
    size_t first = naming_first_from(search->namings, search->count, entry->st_value);
    if (first == search->count) {
        return;
    }
    GElf_Versym version = 0;
    struct symbol symbol = {
        .name = (const char *)table->strings.start + entry->st_name,
        .start = entry->st_value,
        .size = entry->st_size,
        .binding = GELF_ST_BIND(entry->st_info),
        .outdated = table->versions && gelf_getversym(table->versions, index, &version) &&
                    (version & VERSION_HIDDEN),
    };
    if (is_better(&symbol, &search->nearest[first].symbol)) {
        search->nearest[first] = (struct nearest){symbol, entry->st_shndx};
    }
    for (size_t i = first;
         i < search->count && search->namings[i].address - symbol.start < symbol.size; i++) {
        keep_better(&search->symbols[i], symbol);
    }
}

static void search_table(struct search *search, Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
    struct table table = {.elf = elf,
                          .entries = elf_getdata(section, NULL),
                          .strings = section_stored_bytes(elf_getscn(elf, header->sh_link))};
    if (header->sh_type == SHT_DYNSYM) {
        table.versions = elf_getdata(section_find(elf, ".gnu.version"), NULL);
    }
    if (!table.strings.size || table.strings.start[table.strings.size - 1] != '\0') {
        return;
    }
    GElf_Sym entry;
    for (int i = 1; i < INT32_MAX && gelf_getsym(table.entries, i, &entry); i++) {
        if (is_function(&table, &entry)) {
            offer(search, &table, &entry, i);
        }
    }
}

/* Assembly often gives a symbol no size. It then reaches to the next symbol, the end of its section
 * or the next function that has unwind rules, whose own symbol may have been stripped. */
static void extend_unsized(struct search *search, Elf *source, Elf *code)
{
    struct function_starts starts = {0};
    struct nearest nearest = {0};
    for (size_t i = 0; i < search->count; i++) {
        uint64_t address = search->namings[i].address;
        nearest = search->nearest[i].symbol.name ? search->nearest[i] : nearest;
        if (search->symbols[i].size || !nearest.symbol.name || nearest.symbol.size ||
            !is_in_code(source, nearest.section, address)) {
            continue;
        }
        if (function_starts_before(&starts, code, address) <= nearest.symbol.start &&
            is_better(&nearest.symbol, &search->symbols[i])) {
            search->symbols[i] = nearest.symbol;
        }
    }
    function_starts_release(&starts);
}

void symbol_table_search(Elf *source, Elf *code, const struct naming *namings, size_t count,
                         struct symbol *symbols)
{
    Elf_Scn *full = section_find(source, ".symtab");
    Elf_Scn *tables[] = {full, section_find(source, ".dynsym")};
    struct search search = {namings, count, symbols, memory_new(count, sizeof *search.nearest)};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        GElf_Shdr header;
        if (tables[i] && gelf_getshdr(tables[i], &header)) {
            search_table(&search, source, tables[i], &header);
        }
    }
    if (full) {
        extend_unsized(&search, source, code);
    }
    free(search.nearest);
}

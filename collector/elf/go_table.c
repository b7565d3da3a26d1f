#include "collector/elf/go_table.h"

#include "collector/elf/section.h"
#include "model/base/memory.h"

#include <string.h>

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

enum {
    ENTRY_SIZE = 8, /* a function's offset in the text, and that of its record */
    FLAGS_OFFSET = 37,
    RECORD_SIZE = 40,
    NAMES_WORD = 1, /* of `moduledata` */
    LOWEST_CODE_WORD = 20,
    TEXT_WORD = 22,
};

struct table_header {
    uint32_t magic;
    uint8_t zeros[2];
    uint8_t instruction_unit;
    uint8_t word_size;
    uint64_t function_count;
    uint64_t file_count;
    uint64_t text_start;
    uint64_t parts[5];
};

const char *go_table_string(struct bytes part, uint64_t offset)
{
    part = bytes_from(part, offset);
    return part.start && memchr(part.start, '\0', part.size) ? (const char *)part.start : "";
}

static uint64_t address_of(Elf_Scn *section)
{
    GElf_Shdr header;
    return section && gelf_getshdr(section, &header) ? header.sh_addr : 0;
}

static bool read_header(struct go_table *table, Elf_Scn *section, size_t offset)
{
    struct bytes bytes = bytes_from(section_stored_bytes(section), offset);
    struct table_header header;
    if (bytes.size < sizeof header) {
        return false;
    }
    memcpy(&header, bytes.start, sizeof header);
    if ((header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20) || header.zeros[0] ||
        header.zeros[1] || header.instruction_unit == 0 || header.word_size != 8) {
        return false;
    }
    *table = (struct go_table){
        .function_count = header.function_count,
        .text_start = header.text_start,
        .instruction_unit = header.instruction_unit,
        .has_start_lines = header.magic == MAGIC_1_20,
        .names_address = address_of(section) + offset + header.parts[0],
        .names = bytes_from(bytes, header.parts[0]),
        .units = bytes_from(bytes, header.parts[1]),
        .files = bytes_from(bytes, header.parts[2]),
        .values = bytes_from(bytes, header.parts[3]),
        .functions = bytes_from(bytes, header.parts[4]),
    };
    return table->function_count > 0 && table->function_count < table->functions.size / ENTRY_SIZE;
}

/* The system's linker merges the table of a position-independent program into another section. */
static bool search_header(struct go_table *table, Elf *elf)
{
    if (!section_find(elf, ".go.buildinfo")) {
        return false;
    }
    Elf_Scn *merged = section_find(elf, ".data.rel.ro");
    size_t size = section_stored_bytes(merged).size;
    for (size_t offset = 0; offset < size; offset += 8) {
        if (read_header(table, merged, offset)) {
            return true;
        }
    }
    return false;
}

/* A word of the program's data, as the loader leaves it. In a position-independent program, lld
 * stores an address only in its relocation. */
static uint64_t loaded_word(Elf *elf, Elf_Scn *section, uint64_t offset)
{
    uint64_t word = bytes_u64(section_stored_bytes(section), offset);
    uint64_t address = address_of(section) + offset;
    Elf_Data *relocations = word ? NULL : elf_getdata(section_find(elf, ".rela.dyn"), NULL);
    GElf_Rela relocation;
    for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++) {
        if (relocation.r_offset == address) {
            return (uint64_t)relocation.r_addend;
        }
    }
    return word;
}

/* The offset in the section of the first word that the loader leaves as `value`, or 0. */
static uint64_t find_loaded_word(Elf *elf, Elf_Scn *section, uint64_t value)
{
    struct bytes words = section_stored_bytes(section);
    for (size_t offset = 0; offset < words.size; offset += sizeof value) {
        if (bytes_u64(words, offset) == value) {
            return offset;
        }
    }
    uint64_t start = address_of(section);
    Elf_Data *relocations = words.size ? elf_getdata(section_find(elf, ".rela.dyn"), NULL) : NULL;
    GElf_Rela relocation;
    for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++) {
        if ((uint64_t)relocation.r_addend == value && relocation.r_offset - start < words.size) {
            return relocation.r_offset - start;
        }
    }
    return 0;
}

/* `moduledata` has no symbol in a stripped program, and is known by what it points to. */
uint64_t go_table_module_word(const struct go_table *table, Elf *elf, size_t index)
{
    static const char *const section_names[] = {".go.module", ".noptrdata"};
    for (size_t i = 0; i < COUNT_OF(section_names); i++) {
        Elf_Scn *section = section_find(elf, section_names[i]);
        uint64_t names = find_loaded_word(elf, section, table->names_address);
        if (names) {
            return loaded_word(elf, section, names + (index - NAMES_WORD) * sizeof names);
        }
    }
    return 0;
}

/* From Go 1.26 the header leaves the address out. It is not that of .text, if the system's linker
 * put C code first. The two words agree unless `moduledata` has a layout that we do not know. */
static uint64_t find_text_start(const struct go_table *table, Elf *elf)
{
    uint64_t text = go_table_module_word(table, elf, TEXT_WORD);
    uint64_t lowest = go_table_module_word(table, elf, LOWEST_CODE_WORD);
    return lowest == text + bytes_u32(table->functions, 0) ? text : 0;
}

bool go_table_open(struct go_table *table, Elf *elf)
{
    if (!read_header(table, section_find(elf, ".gopclntab"), 0) &&
        !read_header(table, section_find(elf, ".data.rel.ro.gopclntab"), 0) &&
        !search_header(table, elf)) {
        return false;
    }
    if (table->text_start == 0) {
        table->text_start = find_text_start(table, elf);
    }
    return table->text_start != 0;
}

static uint64_t start_of(const struct go_table *table, uint64_t index)
{
    return table->text_start + bytes_u32(table->functions, index * ENTRY_SIZE);
}

bool go_table_function(const struct go_table *table, uint64_t index, struct go_function *function)
{
    struct bytes record =
        bytes_from(table->functions, bytes_u32(table->functions, index * ENTRY_SIZE + 4));
    size_t added = table->has_start_lines ? 4 : 0;
    if (index >= table->function_count || record.size < RECORD_SIZE + added) {
        return false;
    }
    *function = (struct go_function){
        .index = index,
        .start = start_of(table, index),
        .end = start_of(table, index + 1),
        .name = go_table_string(table->names, bytes_u32(record, 4)),
        .record = record,
        .flags = record.start[FLAGS_OFFSET + added],
    };
    return true;
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
    uint64_t low = 0;
    uint64_t high = table->function_count;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        if (start_of(table, middle) <= address) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return go_table_function(table, low, function) && address >= function->start &&
           address < function->end;
}

/* Pairs of a change in the value, with its sign in the lowest bit, and of how far that holds. */
bool go_table_value(const struct go_table *table, const struct go_function *function, size_t field,
                    uint64_t address, int32_t *value)
{
    uint32_t offset = bytes_u32(function->record, field);
    struct bytes rest = offset ? bytes_from(table->values, offset) : (struct bytes){0};
    uint32_t current = UINT32_MAX;
    for (uint64_t end = function->start; rest.size > 0;) {
        uint32_t change = (uint32_t)bytes_take_varint(&rest, false);
        if (change == 0 && end != function->start) {
            break;
        }
        current += -(change & 1) ^ change >> 1;
        end += bytes_take_varint(&rest, false) * table->instruction_unit;
        if (address < end) {
            *value = (int32_t)current;
            return true;
        }
    }
    return false;
}

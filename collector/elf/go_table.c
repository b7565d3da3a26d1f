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

static struct bytes from(struct bytes bytes, uint64_t offset)
{
    return offset < bytes.size ? (struct bytes){bytes.start + offset, bytes.size - offset}
                               : (struct bytes){0};
}

uint32_t go_table_word(struct bytes part, uint64_t offset)
{
    uint32_t word = 0;
    part = from(part, offset);
    if (part.size >= sizeof word) {
        memcpy(&word, part.start, sizeof word);
    }
    return word;
}

const char *go_table_string(struct bytes part, uint64_t offset)
{
    part = from(part, offset);
    return part.start && memchr(part.start, '\0', part.size) ? (const char *)part.start : "";
}

static bool read_header(struct go_table *table, struct bytes bytes)
{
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
        .names = from(bytes, header.parts[0]),
        .units = from(bytes, header.parts[1]),
        .files = from(bytes, header.parts[2]),
        .values = from(bytes, header.parts[3]),
        .functions = from(bytes, header.parts[4]),
    };
    return table->function_count > 0 && table->function_count < table->functions.size / ENTRY_SIZE;
}

/* The system's linker merges the table of a position-independent program into another section. */
static bool search_header(struct go_table *table, Elf *elf)
{
    if (!section_find(elf, ".go.buildinfo")) {
        return false;
    }
    struct bytes merged = section_stored_bytes(section_find(elf, ".data.rel.ro"));
    for (size_t offset = 0; offset < merged.size; offset += 8) {
        if (read_header(table, from(merged, offset))) {
            return true;
        }
    }
    return false;
}

/* Where the header leaves the address out, it is that of the symbol runtime.text. Go's own linker,
 * unlike the system's, puts that first in its section. */
static uint64_t find_text_start(Elf *elf)
{
    GElf_Shdr header;
    Elf_Scn *symbols = section_find(elf, ".symtab");
    Elf_Data *data = symbols && gelf_getshdr(symbols, &header) ? elf_getdata(symbols, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && strcmp(name, "runtime.text") == 0) {
            return symbol.st_value;
        }
    }
    Elf_Scn *text = section_find(elf, ".eh_frame") ? NULL : section_find(elf, ".text");
    return text && gelf_getshdr(text, &header) ? header.sh_addr : 0;
}

bool go_table_open(struct go_table *table, Elf *elf)
{
    if (!read_header(table, section_stored_bytes(section_find(elf, ".gopclntab"))) &&
        !read_header(table, section_stored_bytes(section_find(elf, ".data.rel.ro.gopclntab"))) &&
        !search_header(table, elf)) {
        return false;
    }
    if (table->text_start == 0) {
        table->text_start = find_text_start(elf);
    }
    return table->text_start != 0;
}

static uint64_t start_of(const struct go_table *table, uint64_t index)
{
    return table->text_start + go_table_word(table->functions, index * ENTRY_SIZE);
}

bool go_table_function(const struct go_table *table, uint64_t index, struct go_function *function)
{
    struct bytes record =
        from(table->functions, go_table_word(table->functions, index * ENTRY_SIZE + 4));
    size_t added = table->has_start_lines ? 4 : 0;
    if (index >= table->function_count || record.size < RECORD_SIZE + added) {
        return false;
    }
    *function = (struct go_function){
        .index = index,
        .start = start_of(table, index),
        .end = start_of(table, index + 1),
        .name = go_table_string(table->names, go_table_word(record, 4)),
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

static uint32_t take_varint(struct bytes *rest)
{
    uint32_t number = 0;
    for (unsigned shift = 0; shift < 32 && rest->size > 0; shift += 7) {
        uint8_t byte = rest->start[0];
        *rest = from(*rest, 1);
        number |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            break;
        }
    }
    return number;
}

/* Pairs of a change in the value, with its sign in the lowest bit, and of how far that holds. */
bool go_table_value(const struct go_table *table, const struct go_function *function, size_t field,
                    uint64_t address, int32_t *value)
{
    uint32_t offset = go_table_word(function->record, field);
    struct bytes rest = offset ? from(table->values, offset) : (struct bytes){0};
    uint32_t current = UINT32_MAX;
    for (uint64_t end = function->start; rest.size > 0;) {
        uint32_t change = take_varint(&rest);
        if (change == 0 && end != function->start) {
            break;
        }
        current += -(change & 1) ^ change >> 1;
        end += (uint64_t)take_varint(&rest) * table->instruction_unit;
        if (address < end) {
            *value = (int32_t)current;
            return true;
        }
    }
    return false;
}

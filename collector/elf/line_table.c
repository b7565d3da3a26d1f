#include "collector/elf/line_table.h"

#include "collector/elf/dwarf_bytes.h"

#include <dwarf.h>
#include <stdlib.h>

enum {
    LAST_OPCODE = 255
};

struct header {
    struct line_sections sections;
    struct bytes rest;
    unsigned offset_size;
};

struct field {
    uint64_t number;
    const char *string;
};

static struct field take_string_in(struct header *header, struct bytes section)
{
    section = bytes_from(section, bytes_take_number(&header->rest, header->offset_size));
    return (struct field){.string = bytes_take_string(&section)};
}

static struct field take_field(struct header *header, uint64_t form)
{
    struct bytes *rest = &header->rest;
    switch (form) {
    case DW_FORM_string:
        return (struct field){.string = bytes_take_string(rest)};
    case DW_FORM_strp:
        return take_string_in(header, header->sections.strings);
    case DW_FORM_line_strp:
        return take_string_in(header, header->sections.line_strings);
    case DW_FORM_udata:
        return (struct field){.number = bytes_take_varint(rest, false)};
    case DW_FORM_data1:
        return (struct field){.number = bytes_take_byte(rest)};
    case DW_FORM_data2:
        return (struct field){.number = bytes_take_number(rest, 2)};
    case DW_FORM_data4:
        return (struct field){.number = bytes_take_number(rest, 4)};
    case DW_FORM_data8:
        return (struct field){.number = bytes_take_number(rest, 8)};
    case DW_FORM_data16:
        bytes_take(rest, 16);
        return (struct field){0};
    case DW_FORM_block:
        bytes_take(rest, bytes_take_varint(rest, false));
        return (struct field){0};
    default:
        *rest = (struct bytes){0}; /* nothing tells where the next field begins */
        return (struct field){0};
    }
}

/* From DWARF 5, a list begins with the content and the form of each field of its entries. */
static void take_described_list(struct header *header, struct line_files *files)
{
    uint64_t field_count = bytes_take_byte(&header->rest);
    struct bytes description = header->rest;
    for (uint64_t i = 0; i < 2 * field_count; i++) {
        bytes_take_varint(&header->rest, false);
    }
    uint64_t count = bytes_take_varint(&header->rest, false);
    while (files->list.count < count && field_count > 0 && header->rest.size > 0) {
        struct line_file file = {0};
        struct bytes fields = description;
        for (uint64_t i = 0; i < field_count && header->rest.size > 0; i++) {
            uint64_t content = bytes_take_varint(&fields, false);
            struct field field = take_field(header, bytes_take_varint(&fields, false));
            file.name = content == DW_LNCT_path ? field.string : file.name;
            file.directory = content == DW_LNCT_directory_index ? field.number : file.directory;
        }
        ARRAY_PUSH(files->list, file);
    }
}

/* Before DWARF 5, the lists count from 1 and end with an empty name. */
static void take_plain_lists(struct bytes *rest, struct line_table *table, const char *directory)
{
    ARRAY_PUSH(table->directories.list, (struct line_file){.name = directory});
    for (const char *name; (name = bytes_take_string(rest)) && *name;) {
        ARRAY_PUSH(table->directories.list, (struct line_file){.name = name});
    }
    ARRAY_PUSH(table->files.list, (struct line_file){0});
    for (const char *name; (name = bytes_take_string(rest)) && *name;) {
        ARRAY_PUSH(table->files.list, (struct line_file){name, bytes_take_varint(rest, false)});
        bytes_take_varint(rest, false); /* its time */
        bytes_take_varint(rest, false); /* its size */
    }
}

struct line_table line_table_open(struct line_sections sections, const char *directory)
{
    struct header header = {.sections = sections};
    struct bytes whole = dwarf_take_table(&sections.table, &header.offset_size);
    uint64_t version = bytes_take_number(&whole, 2);
    bytes_take(&whole, version >= 5 ? 2 : 0); /* the widths of an address and of a segment */
    header.rest = bytes_take(&whole, bytes_take_number(&whole, header.offset_size));

    struct bytes *rest = &header.rest;
    struct line_table table = {.program = whole};
    table.instruction_size = bytes_take_byte(rest);
    bytes_take(rest, version >= 4 ? 2 : 1); /* operations in an instruction, and is_stmt */
    table.line_base = (int8_t)bytes_take_byte(rest);
    table.line_range = bytes_take_byte(rest);
    table.operand_counts = bytes_take(rest, (uint64_t)bytes_take_byte(rest) - 1);
    if (version < 2 || version > 5 || table.line_range == 0 || !table.operand_counts.start) {
        return (struct line_table){0};
    }
    if (version < 5) {
        take_plain_lists(rest, &table, directory);
    } else {
        take_described_list(&header, &table.directories);
        take_described_list(&header, &table.files);
    }
    return table;
}

void line_table_release(struct line_table *table)
{
    free(table->directories.list.items);
    free(table->files.list.items);
    *table = (struct line_table){0};
}

const char *line_table_file(const struct line_table *table, uint64_t file, const char **directory)
{
    struct line_file found =
        file < table->files.list.count ? table->files.list.items[file] : (struct line_file){0};
    bool is_listed = found.directory < table->directories.list.count;
    *directory = NULL;
    if (!found.name || found.name[0] == '/') {
        return found.name;
    }
    *directory = is_listed ? table->directories.list.items[found.directory].name : NULL;
    return is_listed ? found.name : NULL;
}

/* The program that makes a table's rows, as it runs. */
struct machine {
    const struct line_table *table;
    struct bytes rest;
    struct line_query registers;
    struct line_query last_row; /* holds up to the next; `found` only in code that was kept */
    bool in_sequence;
    struct line_query *queries;
    size_t count;
    size_t unanswered;
    size_t next; /* the first query that no row of this sequence has passed */
};

static const struct line_query FIRST_REGISTERS = {.file = 1, .line = 1};

static inline void add_row(struct machine *machine)
{
    for (; machine->next < machine->count &&
           machine->queries[machine->next].address < machine->registers.address;
         machine->next++) {
        struct line_query *query = &machine->queries[machine->next];
        if (machine->last_row.found && !query->found) {
            query->file = machine->last_row.file;
            query->line = machine->last_row.line;
            query->found = true;
            machine->unanswered--;
        }
    }
    machine->last_row = machine->registers;
}

static void begin_sequence(struct machine *machine, uint64_t address)
{
    size_t low = 0;
    for (size_t high = machine->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (machine->queries[middle].address < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    machine->next = low;
    machine->in_sequence = true;
    machine->registers.found = dwarf_address_is_kept(address);
}

static void run_extended(struct machine *machine)
{
    struct bytes operands = bytes_take(&machine->rest, bytes_take_varint(&machine->rest, false));
    uint64_t opcode = bytes_take_byte(&operands);
    if (opcode == DW_LNE_set_address) {
        machine->registers.address = bytes_take_number(&operands, operands.size);
        if (!machine->in_sequence) {
            begin_sequence(machine, machine->registers.address);
        }
    } else if (opcode == DW_LNE_end_sequence) {
        add_row(machine);
        machine->registers = machine->last_row = FIRST_REGISTERS;
        machine->in_sequence = false;
    }
}

/* Returns how far a special opcode moves the line. */
static uint32_t advance_as_special(struct machine *machine, unsigned opcode)
{
    const struct line_table *table = machine->table;
    unsigned step = opcode - 1 - (unsigned)table->operand_counts.size;
    machine->registers.address += (uint64_t)table->instruction_size * (step / table->line_range);
    return (uint32_t)table->line_base + step % table->line_range;
}

static void run_standard(struct machine *machine, unsigned opcode)
{
    struct line_query *registers = &machine->registers;
    struct bytes *rest = &machine->rest;
    switch (opcode) {
    case DW_LNS_copy:
        add_row(machine);
        break;
    case DW_LNS_advance_pc:
        registers->address += machine->table->instruction_size * bytes_take_varint(rest, false);
        break;
    case DW_LNS_advance_line:
        registers->line += (uint32_t)bytes_take_varint(rest, true);
        break;
    case DW_LNS_set_file:
        registers->file = bytes_take_varint(rest, false);
        break;
    case DW_LNS_const_add_pc:
        advance_as_special(machine, LAST_OPCODE);
        break;
    case DW_LNS_fixed_advance_pc:
        registers->address += bytes_take_number(rest, 2);
        break;
    default:
        for (unsigned i = 0; i < machine->table->operand_counts.start[opcode - 1]; i++) {
            bytes_take_varint(rest, false);
        }
    }
}

void line_table_find(const struct line_table *table, struct line_query *queries, size_t count)
{
    struct machine machine = {.table = table,
                              .rest = table->program,
                              .registers = FIRST_REGISTERS,
                              .queries = queries,
                              .count = count,
                              .unanswered = count};
    while (machine.rest.size > 0 && machine.unanswered > 0) {
        unsigned opcode = bytes_take_byte(&machine.rest);
        if (opcode > table->operand_counts.size) {
            machine.registers.line += advance_as_special(&machine, opcode);
            add_row(&machine);
        } else if (opcode > 0) {
            run_standard(&machine, opcode);
        } else {
            run_extended(&machine);
        }
    }
}

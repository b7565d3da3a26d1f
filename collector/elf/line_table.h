/* One unit's table of source lines in DWARF 2 to 5, read in place. libdw would store and sort all
 * of its rows, which for the few addresses of a profile takes most of the time to name them. */
#pragma once

#include "collector/elf/bytes.h"
#include "model/base/memory.h"

struct line_sections {
    struct bytes table; /* .debug_line, from the unit's offset on */
    struct bytes strings;
    struct bytes line_strings;
};

struct line_file {
    const char *name; /* NULL if it cannot be read */
    uint64_t directory;
};

struct line_files {
    ARRAY(struct line_file) list;
};

/* All zeros has no files and no rows. */
struct line_table {
    struct line_files directories;
    struct line_files files;
    struct bytes program;
    struct bytes operand_counts; /* of the standard opcodes, from 1 */
    uint8_t instruction_size;
    int8_t line_base;
    uint8_t line_range;
};

/* An address, and its row once that is found. */
struct line_query {
    uint64_t address;
    uint64_t file;
    uint32_t line;
    bool found;
};

/* Borrows the sections and the directory, in which the unit was compiled and which may be NULL. A
 * table whose header is damaged has no rows. */
struct line_table line_table_open(struct line_sections sections, const char *directory);
void line_table_release(struct line_table *table);

/* The queries ascend, and none is found yet. */
void line_table_find(const struct line_table *table, struct line_query *queries, size_t count);
/* The name of a file, or NULL. Sets `directory` to the one that it is relative to, or NULL. */
const char *line_table_file(const struct line_table *table, uint64_t file, const char **directory);

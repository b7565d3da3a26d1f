/* The table of functions that every Go program carries for its own tracebacks, stripped or not.
 * Reads the layouts of Go 1.18 and later. */
#pragma once

#include "collector/elf/image.h"

/* Each part points into the file, and runs to the table's end. */
struct go_table {
    uint64_t function_count;
    uint64_t text_start;
    uint8_t instruction_unit; /* bytes, in which the tables of values count distances */
    bool has_start_lines;     /* Go 1.20 added a field to functions and to inlined calls */
    uint64_t names_address;
    struct bytes names;
    struct bytes units;
    struct bytes files;
    struct bytes values;
    struct bytes functions;
};

struct go_function {
    uint64_t index;
    uint64_t start;
    uint64_t end;
    const char *name;
    struct bytes record; /* the runtime's `_func`, of which the fixed fields are known to fit */
    uint8_t flags;
};

/* Offsets in a function's record, of its tables of values. */
enum {
    GO_FRAME_SIZES = 16,
    GO_FILES = 20,
    GO_LINES = 24,
};

enum {
    GO_SWITCHES_STACK = 2 /* a flag */
};

/* False for a file that has no such table. `elf` may be NULL. */
bool go_table_open(struct go_table *table, Elf *elf);
/* The address at a word of the runtime's `moduledata`, which Go's own code reads the table through;
 * 0 if that is not found. */
uint64_t go_table_module_word(const struct go_table *table, Elf *elf, size_t index);
bool go_table_function(const struct go_table *table, uint64_t index, struct go_function *function);
bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);

/* The value at an address, in the table whose offset the function's record holds at `field`. */
bool go_table_value(const struct go_table *table, const struct go_function *function, size_t field,
                    uint64_t address, int32_t *value);
/* "" for what lies outside the part. */
const char *go_table_string(struct bytes part, uint64_t offset);

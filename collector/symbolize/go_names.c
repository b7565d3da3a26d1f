#include "collector/symbolize/go_names.h"

#include "collector/elf/go_table.h"

enum {
    VALUE_TABLE_COUNT = 28, /* offsets in a function's record */
    UNIT = 32,
    INLINE_INDEX_TABLE = 2, /* among its tables of values */
    INLINE_TREE_DATA = 3,   /* among its data */
    DEPTH_LIMIT = 128,
};

/* Before Go 1.20, and since. */
static const struct layout {
    size_t record_size;
    size_t data_word; /* of `moduledata`: the address from which functions' data is counted */
    size_t call_size;
    size_t call_name;
    size_t call_site;
} LAYOUTS[] = {
    {.record_size = 40, .data_word = 38, .call_size = 20, .call_name = 12, .call_site = 16},
    {.record_size = 44, .data_word = 40, .call_size = 16, .call_name = 4, .call_site = 8},
};

struct program {
    struct go_table table;
    const struct layout *layout;
    struct bytes data;
    struct lookup *lookup;
};

static struct source_location location_at(const struct program *program,
                                          const struct go_function *function, uint64_t address,
                                          const char *name)
{
    const struct go_table *table = &program->table;
    struct source_location location = {.name = lookup_intern_name(program->lookup, name)};
    int32_t file = 0;
    int32_t line = 0;
    if (go_table_value(table, function, GO_FILES, address, &file) && file >= 0 &&
        go_table_value(table, function, GO_LINES, address, &line) && line > 0) {
        uint64_t slot = (uint64_t)bytes_u32(function->record, UNIT) + (uint32_t)file;
        const char *path = go_table_string(table->files, bytes_u32(table->units, slot * 4));
        location.file = profile_intern_string(program->lookup->profile, path);
        location.line = (uint32_t)line;
    }
    return location;
}

/* The number of the inlined call that holds the address, or -1. */
static int32_t call_at(const struct program *program, const struct go_function *function,
                       uint64_t address)
{
    int32_t call = -1;
    if (bytes_u32(function->record, VALUE_TABLE_COUNT) > INLINE_INDEX_TABLE) {
        size_t field = program->layout->record_size + INLINE_INDEX_TABLE * 4;
        go_table_value(&program->table, function, field, address, &call);
    }
    return call;
}

static bool starts_name(const struct go_table *table, uint32_t offset)
{
    return offset > 0 && offset < table->names.size && table->names.start[offset - 1] == '\0';
}

/* Innermost first. Gives 0 for a tree that makes no sense, as that of an unknown layout would. */
static size_t list_locations(const struct program *program, const struct go_function *function,
                             uint64_t address, struct source_location *locations)
{
    const struct layout *layout = program->layout;
    uint64_t tables = bytes_u32(function->record, VALUE_TABLE_COUNT);
    uint64_t tree =
        bytes_u32(function->record, layout->record_size + (tables + INLINE_TREE_DATA) * 4);
    size_t count = 0;
    for (int32_t call; (call = call_at(program, function, address)) >= 0;) {
        uint64_t entry = tree + (uint64_t)call * layout->call_size;
        uint32_t name = bytes_u32(program->data, entry + layout->call_name);
        uint64_t site = function->start + bytes_u32(program->data, entry + layout->call_site);
        if (count + 1 == DEPTH_LIMIT || !starts_name(&program->table, name) ||
            site >= function->end) {
            return 0;
        }
        locations[count++] =
            location_at(program, function, address, go_table_string(program->table.names, name));
        address = site;
    }
    locations[count++] = location_at(program, function, address, function->name);
    return count;
}

void go_names_find(struct image *image, bool has_dwarf, struct lookup *lookup)
{
    struct program program = {.lookup = lookup};
    if (!go_table_open(&program.table, image_elf(image))) {
        return;
    }
    program.layout = &LAYOUTS[program.table.has_start_lines];
    uint64_t data =
        go_table_module_word(&program.table, image_elf(image), program.layout->data_word);
    program.data = data ? image_bytes_at(image, data) : (struct bytes){0};
    for (size_t i = 0; i < lookup->count; i++) {
        struct go_function function;
        if (!go_table_find(&program.table, lookup->namings[i].address, &function)) {
            continue;
        }
        struct source_location locations[DEPTH_LIMIT];
        size_t count = list_locations(&program, &function, lookup->namings[i].address, locations);
        if (count == 0 && !has_dwarf) {
            lookup_set_function(lookup, i, function.name);
        }
        while (count > 0) {
            ARRAY_PUSH(lookup->answers[i].locations, locations[--count]);
        }
        lookup->answers[i].settled = lookup_is_named(lookup, i);
    }
}

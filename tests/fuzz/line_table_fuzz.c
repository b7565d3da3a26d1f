/* The input is a unit's part of .debug_line, and also the strings that it refers to. */
#include "collector/elf/line_table.h"

#include <assert.h>

enum {
    QUERY_COUNT = 64
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_inside(const char *string, struct bytes input)
{
    const char *start = (const char *)input.start;
    assert(!string || (string >= start && string + strlen(string) < start + input.size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = {data, size};
    struct line_table table = line_table_open((struct line_sections){input, input, input}, NULL);
    struct line_query all[QUERY_COUNT];
    for (size_t i = 0; i < QUERY_COUNT; i++) {
        all[i] = (struct line_query){.address = 0x1000 + 3 * i};
    }
    line_table_find(&table, all, QUERY_COUNT);
    for (size_t i = 0; i < QUERY_COUNT; i++) {
        const char *directory = NULL;
        check_inside(line_table_file(&table, all[i].file, &directory), input);
        check_inside(directory, input);
    }
    /* An answer does not depend on what else is asked, or a series would keep two for an address.
     */
    struct line_query among = all[size % QUERY_COUNT];
    struct line_query alone = {.address = among.address};
    line_table_find(&table, &alone, 1);
    assert(alone.found == among.found && alone.file == among.file && alone.line == among.line);
    line_table_release(&table);
    return 0;
}

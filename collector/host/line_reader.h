/* The lines of a file, read a piece at a time and in fixed memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Set `descriptor` and `remaining`, and leave the rest zero. */
struct line_reader {
    int descriptor;
    uint64_t remaining; /* to read at most, since a writer could keep ahead of us for ever */
    size_t start;
    size_t end;
    bool skipping;
    char buffer[32 * 1024];
};

/* The next line without its ending, valid until the next call, or NULL. One longer than the buffer
 * is skipped, and so is an unfinished last one. */
char *line_reader_next(struct line_reader *reader);

/* Reads a hexadecimal number, with or without 0x, and the blanks around it. */
bool line_take_hex(char **cursor, uint64_t *number);

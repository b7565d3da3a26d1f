/* Prose beside a table: wrapped in text, and a paragraph in Markdown. */
#pragma once

#include "analyzer/output/table.h"

struct page {
    enum format format;
    int width;
    bool colour;
};

/* Without colour, and as wide as the stream's terminal, within what is easy to read. */
struct page page_for(FILE *stream, enum format format);
/* Ends the line. In text, the cursor must be at `indent` already. */
void page_write_words(struct page page, const char *words, int indent, FILE *stream);

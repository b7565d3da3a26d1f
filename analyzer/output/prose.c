#include "analyzer/output/prose.h"

#include "analyzer/output/printable.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

enum {
    NARROWEST = 60,
    USUAL_WIDTH = 100,
    WIDEST = 120,
};

struct page page_for(FILE *stream, enum format format)
{
    struct winsize window = {0};
    bool known = ioctl(fileno(stream), TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    return (struct page){format, known ? MIN(MAX(window.ws_col, NARROWEST), WIDEST) : USUAL_WIDTH,
                         false};
}

void page_write_words(struct page page, const char *words, int indent, FILE *stream)
{
    if (page.format != FORMAT_TEXT) {
        table_write_line(words, page.format, stream);
        return;
    }
    struct text safe = {0};
    printable_add(&safe, words);
    int column = indent;
    for (const char *word = text_string(&safe); *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column > indent && column + 1 + length > page.width) {
            column = fprintf(stream, "\n%*s", indent, "") - 1;
        }
        column += fprintf(stream, "%s%.*s", column > indent ? " " : "", length, word);
        word += length;
    }
    fputc('\n', stream);
    text_release(&safe);
}

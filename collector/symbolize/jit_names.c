#include "collector/symbolize/jit_names.h"

#include "collector/host/line_reader.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Of a longer map only the end is read: its start alone would give names that are outdated. */
    SIZE_LIMIT = 1 << 30,
};

/* A node of a segment tree whose leaves are the addresses. It holds the last line that covers all
 * its leaves, so a line costs the logarithm of the number of addresses. */
struct cover {
    uint64_t line; /* counted from 1 */
    struct text name;
};

static void set_cover(struct cover *cover, uint64_t line, const char *name)
{
    cover->line = line;
    text_truncate(&cover->name, 0);
    text_add_string(&cover->name, name);
}

static void take_line(const struct lookup *lookup, struct cover *tree, uint64_t number, char *line)
{
    uint64_t start = 0;
    uint64_t size = 0;
    if (!line_take_hex(&line, &start) || !line_take_hex(&line, &size) || start + size < start) {
        return;
    }
    size_t low = lookup->count + naming_first_from(lookup->namings, lookup->count, start);
    size_t high = lookup->count + naming_first_from(lookup->namings, lookup->count, start + size);
    for (; low < high; low /= 2, high /= 2) {
        if (low % 2) {
            set_cover(&tree[low++], number, line);
        }
        if (high % 2) {
            set_cover(&tree[--high], number, line);
        }
    }
}

void jit_names_find(int descriptor, struct lookup *lookup)
{
    struct line_reader reader = {.descriptor = descriptor, .remaining = SIZE_LIMIT};
    struct stat status;
    reader.skipping = fstat(descriptor, &status) == 0 && status.st_size > SIZE_LIMIT &&
                      lseek(descriptor, status.st_size - SIZE_LIMIT, SEEK_SET) > 0;
    struct cover *tree = memory_new(2 * lookup->count, sizeof *tree);
    uint64_t number = 0;
    for (char *line; (line = line_reader_next(&reader));) {
        take_line(lookup, tree, ++number, line);
    }
    for (size_t i = 0; i < lookup->count; i++) {
        const struct cover *last = &tree[lookup->count + i];
        for (size_t node = (lookup->count + i) / 2; node > 0; node /= 2) {
            last = tree[node].line > last->line ? &tree[node] : last;
        }
        lookup_set_function(lookup, i, text_string(&last->name));
    }
    for (size_t node = 0; node < 2 * lookup->count; node++) {
        text_release(&tree[node].name);
    }
    free(tree);
}

#include "collector/symbolize/jit_names.h"

#include "collector/host/line_reader.h"

#include <stdlib.h>
#include <string.h>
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
    bool disputed; /* an earlier line gave another name */
};

static bool disputes(const struct cover *cover, const char *name)
{
    return cover->line && strcmp(text_string(&cover->name), name) != 0;
}

static void set_cover(struct cover *cover, uint64_t line, const char *name)
{
    cover->disputed |= disputes(cover, name);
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

static struct cover *read_tree(int descriptor, const struct lookup *lookup)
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
    return tree;
}

static void free_tree(struct cover *tree, size_t leaves)
{
    for (size_t node = 0; node < 2 * leaves; node++) {
        text_release(&tree[node].name);
    }
    free(tree);
}

/* The last line that covers a leaf. It shares its name with the tree. */
static struct cover last_cover(const struct cover *tree, size_t leaf)
{
    struct cover last = tree[leaf];
    for (size_t node = leaf / 2; node > 0; node /= 2) {
        bool disputed = last.disputed || tree[node].disputed ||
                        (tree[node].line && disputes(&last, text_string(&tree[node].name)));
        last = tree[node].line > last.line ? tree[node] : last;
        last.disputed = disputed;
    }
    return last;
}

void jit_names_find(int descriptor, struct lookup *lookup)
{
    struct cover *tree = read_tree(descriptor, lookup);
    for (size_t i = 0; i < lookup->count; i++) {
        struct cover last = last_cover(tree, lookup->count + i);
        lookup_set_function(lookup, i, text_string(&last.name));
    }
    free_tree(tree, lookup->count);
}

void jit_names_find_inherited(int descriptor, struct lookup *lookup)
{
    struct cover *tree = read_tree(descriptor, lookup);
    for (size_t i = 0; i < lookup->count; i++) {
        struct cover last = last_cover(tree, lookup->count + i);
        if (last.line && !lookup->answers[i].settled && !lookup_is_named(lookup, i)) {
            lookup->answers[i].settled = true;
            lookup_set_function(lookup, i, last.disputed ? "" : text_string(&last.name));
        }
    }
    free_tree(tree, lookup->count);
}

#include "collector/symbolize/kernel/kallsyms_file.h"

#include "collector/host/line_reader.h"
#include "collector/symbolize/kernel/kernel_symbol.h"
#include "model/base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* The file gives no sizes. Outside the kernel's own text, an address further than this from a
     * symbol is taken to lie in code that the file does not list. */
    REACH = 64 * 1024,
    LINES_TO_CHECK = 400,
};

struct line {
    uint64_t address;
    bool is_code;
    const char *name;
    const char *module; /* NULL for the kernel itself */
};

/* The last symbol that lies between a wanted address and the wanted one below it. */
struct candidate {
    uint64_t start; /* 0 for none */
    bool is_code;
    struct text name;
    struct text module;
};

struct pass {
    struct naming *wanted; /* each one's `first_frame` is its index among all the namings */
    struct candidate *candidates;
    size_t count;
    uint64_t text_start;
    uint64_t text_end;
};

static bool next_line(struct line_reader *reader, struct line *line)
{
    for (char *text; (text = line_reader_next(reader));) {
        if (line_take_hex(&text, &line->address) && text[0] && text[1] == ' ') {
            char *end = text + 2 + strcspn(text + 2, "\t ");
            line->is_code = text[0] == 't' || text[0] == 'T' || text[0] == 'w' || text[0] == 'W';
            line->name = text + 2;
            line->module = *end ? strchr(end, '[') : NULL;
            *end = '\0';
            return true;
        }
    }
    return false;
}

bool kallsyms_file_shows_addresses(int descriptor)
{
    struct line_reader reader = {.descriptor = descriptor, .remaining = UINT64_MAX};
    struct line line;
    for (int i = 0; i < LINES_TO_CHECK && next_line(&reader, &line); i++) {
        if (line.address != 0) {
            return true;
        }
    }
    return false;
}

uint64_t kallsyms_file_address(const char *path, const char *symbol)
{
    struct line_reader reader = {.descriptor = open(path, O_RDONLY | O_CLOEXEC),
                                 .remaining = UINT64_MAX};
    if (reader.descriptor < 0) {
        return 0;
    }
    struct line line;
    bool found = false;
    while (!found && next_line(&reader, &line)) {
        found = !line.module && strcmp(line.name, symbol) == 0;
    }
    close(reader.descriptor);
    return found ? line.address : 0;
}

void kallsyms_file_visit(const char *path,
                         void (*visit)(void *context, const char *name, uint64_t address),
                         void *context)
{
    struct line_reader reader = {.descriptor = open(path, O_RDONLY | O_CLOEXEC),
                                 .remaining = UINT64_MAX};
    if (reader.descriptor < 0) {
        return;
    }
    for (struct line line; next_line(&reader, &line) && !line.module;) {
        if (line.is_code && !kernel_symbol_is_padding(line.name)) {
            visit(context, line.name, line.address);
        }
    }
    close(reader.descriptor);
}

static bool is_better(const struct line *line, const struct candidate *best)
{
    if (line->address != best->start) {
        return line->address > best->start;
    }
    if (line->is_code != best->is_code) {
        return line->is_code;
    }
    return kernel_symbol_is_weak_alias(text_string(&best->name)) &&
           !kernel_symbol_is_weak_alias(line->name);
}

static void offer(struct candidate *best, const struct line *line)
{
    if (is_better(line, best)) {
        best->start = line->address;
        best->is_code = line->is_code;
        text_truncate(&best->name, 0);
        text_add_string(&best->name, line->name);
        text_truncate(&best->module, 0);
        if (line->module) {
            text_add_string(&best->module, line->module);
        }
    }
}

/* The kernel's own symbols come first and ascend, and nothing else lies among them. So one that is
 * past every wanted address ends the pass, unless some address lies below them all. */
static void read_file(int descriptor, struct pass *pass)
{
    struct line_reader reader = {.descriptor = descriptor, .remaining = UINT64_MAX};
    size_t at = 0;
    uint64_t padding = 0;
    for (struct line line; next_line(&reader, &line);) {
        if (kernel_symbol_is_padding(line.name)) {
            padding = line.address;
            continue;
        }
        if (line.address == 0 ||
            (line.address == padding && kernel_symbol_is_weak_alias(line.name))) {
            continue;
        }
        if (!line.module && line.is_code) {
            pass->text_start = pass->text_start ? pass->text_start : line.address;
            pass->text_end = line.address;
        }
        if ((at < pass->count && line.address > pass->wanted[at].address) ||
            (at > 0 && line.address <= pass->wanted[at - 1].address)) {
            at = naming_first_from(pass->wanted, pass->count, line.address);
        }
        if (at < pass->count) {
            offer(&pass->candidates[at], &line);
        } else if (!line.module && pass->text_start &&
                   pass->text_start <= pass->wanted[0].address) {
            break;
        }
    }
}

static bool covers(const struct pass *pass, const struct candidate *symbol, uint64_t address)
{
    const char *name = text_string(&symbol->name);
    if (!symbol->is_code || strcmp(name, "_etext") == 0 || strcmp(name, "_einittext") == 0) {
        return false;
    }
    return (address >= pass->text_start && address < pass->text_end) ||
           address - symbol->start < REACH;
}

static void give_names(const struct pass *pass, struct profile *profile, struct frame *frames)
{
    const struct candidate *nearest = pass->candidates;
    for (size_t i = 0; i < pass->count; i++) {
        nearest = pass->candidates[i].start ? &pass->candidates[i] : nearest;
        if (covers(pass, nearest, pass->wanted[i].address)) {
            frames[pass->wanted[i].first_frame] =
                kernel_symbol_frame(profile, text_string(&nearest->name),
                                    nearest->module.length ? nearest->module.bytes : NULL);
        }
    }
}

void kallsyms_file_name(int descriptor, const struct naming *namings, size_t count,
                        struct profile *profile, struct frame *frames)
{
    struct pass pass = {.wanted = memory_new(count, sizeof *pass.wanted),
                        .candidates = memory_new(count, sizeof *pass.candidates)};
    for (size_t i = 0; i < count; i++) {
        if (!frames[i].name) {
            pass.wanted[pass.count++] = (struct naming){namings[i].address, .first_frame = i};
        }
    }
    if (pass.count > 0) {
        read_file(descriptor, &pass);
        give_names(&pass, profile, frames);
    }
    for (size_t i = 0; i < pass.count; i++) {
        text_release(&pass.candidates[i].name);
        text_release(&pass.candidates[i].module);
    }
    free(pass.candidates);
    free(pass.wanted);
}

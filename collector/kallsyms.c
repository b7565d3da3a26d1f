#include "collector/kallsyms.h"

#include "collector/names/line_reader.h"
#include "model/name.h"
#include "model/pair_set.h"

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

/* A line of the file, or code that was loaded while recording. Strings are numbers in a set. */
struct kernel_symbol {
    uint64_t start;
    uint32_t length; /* 0 where it is not known */
    uint32_t name;
    uint32_t module;
    bool is_code;
};

struct kallsyms {
    char *path;
    struct string_set strings;
    ARRAY(struct kernel_symbol) loaded;
    /* The kernel's own text never changes, so an address in it is looked up once. */
    struct pair_set settled_addresses;
    ARRAY(struct kernel_symbol) settled;
};

struct line {
    uint64_t address;
    char type;
    const char *name;
    const char *module; /* NULL for the kernel itself */
};

/* The last symbol seen that lies between a wanted address and the wanted one below it. */
struct candidate {
    uint64_t start;
    char type; /* 0 for none */
    struct text name;
    struct text module;
};

struct pass {
    struct naming *wanted;
    struct candidate *candidates;
    size_t count;
    uint64_t text_start;
    uint64_t text_end;
};

struct kallsyms *kallsyms_new(const char *path)
{
    struct kallsyms *kallsyms = memory_new(1, sizeof *kallsyms);
    kallsyms->path = path ? string_copy(path) : NULL;
    return kallsyms;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
    if (!kallsyms) {
        return;
    }
    free(kallsyms->path);
    string_set_release(&kallsyms->strings);
    free(kallsyms->loaded.items);
    pair_set_release(&kallsyms->settled_addresses);
    free(kallsyms->settled.items);
    free(kallsyms);
}

static struct line_reader open_file(const struct kallsyms *kallsyms)
{
    int descriptor = kallsyms->path ? open(kallsyms->path, O_RDONLY | O_CLOEXEC) : -1;
    return (struct line_reader){.descriptor = descriptor, .remaining = UINT64_MAX};
}

static bool next_line(struct line_reader *reader, struct line *line)
{
    for (char *text; (text = line_reader_next(reader));) {
        if (line_take_hex(&text, &line->address) && text[0] && text[1] == ' ') {
            char *end = text + 2 + strcspn(text + 2, "\t ");
            line->type = text[0];
            line->name = text + 2;
            line->module = strchr(end, '[');
            *end = '\0';
            return true;
        }
    }
    return false;
}

bool kallsyms_check(struct kallsyms *kallsyms, struct error *err)
{
    if (!kallsyms->path) {
        return error_set(err, "the symbols of the recorded kernel are not at hand");
    }
    struct line_reader reader = open_file(kallsyms);
    if (reader.descriptor < 0) {
        error_from_errno(err, "cannot read %s", kallsyms->path);
        return error_remedy(err, "Kernel functions are named from it. It needs /proc mounted, and "
                                 "a kernel built with CONFIG_KALLSYMS.");
    }
    struct line line = {0};
    for (int i = 0; i < LINES_TO_CHECK && line.address == 0 && next_line(&reader, &line); i++) {
    }
    close(reader.descriptor);
    if (line.address == 0) {
        error_set(err, "%s shows no addresses: kernel.kptr_restrict hides them", kallsyms->path);
        return error_remedy(err, "To name kernel functions, run as root (or with CAP_SYSLOG) after "
                                 "`sysctl kernel.kptr_restrict=1`, or as anyone after `sysctl "
                                 "kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`.");
    }
    return true;
}

static uint32_t keep(struct kallsyms *kallsyms, const char *string)
{
    return string_set_add(&kallsyms->strings, string, strlen(string));
}

void kallsyms_add(struct kallsyms *kallsyms, uint64_t address, uint32_t length, const char *name)
{
    const char *module = strncmp(name, "bpf_", 4) == 0 ? "[bpf]" : "[kernel]";
    ARRAY_PUSH(kallsyms->loaded, (struct kernel_symbol){address, length, keep(kallsyms, name),
                                                        keep(kallsyms, module), true});
}

static bool is_code(char type)
{
    return type == 't' || type == 'T' || type == 'w' || type == 'W';
}

/* The bytes before a function never run, but a call that ends the function above returns there. */
static bool is_padding(const char *name)
{
    return name[0] == '_' && (strncmp(name, "__pfx_", 6) == 0 || strncmp(name, "__cfi_", 6) == 0);
}

/* The linker's marks share an address with the first function of their section. */
static bool is_section_mark(const char *name)
{
    return name[0] == '_' && (strstr(name, "_text") || strcmp(name, "_stext") == 0 ||
                              strstr(name, "_thunk_start") || strstr(name, "_thunk_end"));
}

/* A system call that takes no arguments is one function under several names. */
static int alias_rank(char type, const char *name)
{
    if (!is_code(type) || is_section_mark(name)) {
        return is_code(type) ? 1 : 0;
    }
    if (strncmp(name, "__x64_sys_", 10) == 0) {
        return 1000;
    }
    return 900 - 2 * (int)strspn(name, "_") + (type == 'T');
}

static void offer(struct candidate *best, const struct line *line)
{
    if (best->type &&
        (line->address < best->start ||
         (line->address == best->start && alias_rank(line->type, line->name) <=
                                              alias_rank(best->type, text_string(&best->name))))) {
        return;
    }
    best->start = line->address;
    best->type = line->type;
    text_truncate(&best->name, 0);
    text_add_string(&best->name, line->name);
    text_truncate(&best->module, 0);
    text_add_string(&best->module, line->module ? line->module : "[kernel]");
}

/* The kernel's own symbols come first and ascend, and nothing else lies among them. So one that is
 * past every wanted address ends the pass, unless some address lies below them all. */
static void read_file(const struct kallsyms *kallsyms, struct pass *pass)
{
    struct line_reader reader = open_file(kallsyms);
    if (reader.descriptor < 0) {
        return;
    }
    size_t at = 0;
    for (struct line line; next_line(&reader, &line);) {
        if (line.address == 0 || is_padding(line.name)) {
            continue;
        }
        if (!line.module && is_code(line.type)) {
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
    close(reader.descriptor);
}

static void settle(struct kallsyms *kallsyms, uint64_t address, struct kernel_symbol symbol)
{
    if (pair_set_add(&kallsyms->settled_addresses, address, 0) == kallsyms->settled.count) {
        ARRAY_PUSH(kallsyms->settled, symbol);
    }
}

/* Each wanted naming's `first_frame` is the index of its place in `symbols`. */
static void look_up(struct kallsyms *kallsyms, struct pass *pass, struct kernel_symbol *symbols)
{
    pass->candidates = memory_new(pass->count, sizeof *pass->candidates);
    read_file(kallsyms, pass);
    struct kernel_symbol nearest = {0};
    for (size_t i = 0; i < pass->count; i++) {
        struct candidate *candidate = &pass->candidates[i];
        const char *name = text_string(&candidate->name);
        if (candidate->type) {
            bool is_end = strcmp(name, "_etext") == 0 || strcmp(name, "_einittext") == 0;
            nearest = (struct kernel_symbol){candidate->start, 0, keep(kallsyms, name),
                                             keep(kallsyms, text_string(&candidate->module)),
                                             is_code(candidate->type) && !is_end};
        }
        uint64_t address = pass->wanted[i].address;
        bool in_text = address >= pass->text_start && address < pass->text_end;
        if (in_text || address - nearest.start < REACH) {
            symbols[pass->wanted[i].first_frame] = nearest;
        }
        if (in_text) {
            settle(kallsyms, address, nearest);
        }
        text_release(&candidate->name);
        text_release(&candidate->module);
    }
    free(pass->candidates);
}

static void find_symbols(struct kallsyms *kallsyms, const struct naming *namings, size_t count,
                         struct kernel_symbol *symbols)
{
    for (size_t n = 0; n < kallsyms->loaded.count; n++) {
        struct kernel_symbol loaded = kallsyms->loaded.items[n];
        for (size_t i = naming_first_from(namings, count, loaded.start);
             i < count && namings[i].address - loaded.start < loaded.length; i++) {
            symbols[i] = loaded;
        }
    }
    struct pass pass = {.wanted = memory_new(count, sizeof *pass.wanted)};
    for (size_t i = 0; i < count; i++) {
        uint32_t id = 0;
        if (pair_set_find(&kallsyms->settled_addresses, namings[i].address, 0, &id)) {
            symbols[i] = kallsyms->settled.items[id];
        } else if (!symbols[i].is_code) {
            pass.wanted[pass.count++] = (struct naming){namings[i].address, i, 0, false};
        }
    }
    if (pass.count) {
        look_up(kallsyms, &pass, symbols);
    }
    free(pass.wanted);
}

void kallsyms_name(struct kallsyms *kallsyms, struct naming *namings, size_t count,
                   struct profile *profile, struct frame_list *list)
{
    struct kernel_symbol *symbols = memory_new(count, sizeof *symbols);
    find_symbols(kallsyms, namings, count, symbols);
    struct text name = {0};
    for (size_t i = 0; i < count; i++) {
        struct frame frame = {.kind = FRAME_KERNEL};
        if (symbols[i].is_code) {
            struct stored_string symbol = kallsyms->strings.strings.items[symbols[i].name];
            struct stored_string module = kallsyms->strings.strings.items[symbols[i].module];
            name_from_symbol(&name, symbol.bytes, symbol.length);
            frame.name = profile_intern_string(profile, text_string(&name));
            frame.module = profile_intern(profile, module.bytes, module.length);
        } else {
            frame.name = profile_intern_string(profile, NAME_UNKNOWN);
            frame.module = profile_intern_string(profile, "[kernel]");
        }
        namings[i].first_frame = list->frames.count;
        namings[i].frame_count = 1;
        namings[i].unknown = !symbols[i].is_code;
        ARRAY_PUSH(list->frames, profile_frame(profile, frame));
    }
    text_release(&name);
    free(symbols);
}

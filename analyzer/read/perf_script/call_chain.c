#include "analyzer/read/perf_script/call_chain.h"

#include "analyzer/read/limits.h"
#include "model/name.h"

#include <stdlib.h>

enum {
    /* Addresses are many more than functions, so what is remembered of lines is bounded. */
    REMEMBERED_BYTES = 8 * MEBIBYTE,
    BYTES_FOR_EACH_LINE = 80,
};

static const uint32_t NO_FRAME = UINT32_MAX;
static const uint64_t KERNEL_START = 0xffff000000000000;
static const uint64_t KERNEL_END = 0xffffffffff600000; /* x86-64's vsyscall page; then only junk */

static const char *const KERNEL_MODULE_ENDINGS[] = {".ko", ".ko.xz", ".ko.gz", ".ko.zst"};

/* What a line says. Its neighbours may say more. */
struct link {
    struct frame frame;
    uint32_t number; /* of `frame`, or NO_FRAME until it is needed */
    uint32_t line;   /* in `lines`, or NO_FRAME once the frame differs from what that says */
    bool may_be_kernel;
    bool may_be_module; /* "[name]" at a low address, as older versions of perf show modules */
    uint64_t address;
};

struct step {
    uint32_t frame;
    uint32_t stack;
};

struct call_chain {
    struct profile *profile;
    ARRAY(struct link) links; /* from the leaf */
    bool needs_neighbours;
    bool saw_modules;

    /* The same few lines make up most of a file. */
    struct string_set lines;
    ARRAY(struct link) link_of_line;
    size_t remembered_bytes;
    struct string_set symbols;
    ARRAY(uint32_t) name_of_symbol;
    struct text scratch;

    uint32_t last_root;
    ARRAY(struct step) last_path; /* from the root; the next sample often shares most of it */
};

struct call_chain *call_chain_new(struct profile *profile)
{
    struct call_chain *chain = memory_new(1, sizeof *chain);
    chain->profile = profile;
    return chain;
}

void call_chain_free(struct call_chain *chain)
{
    if (!chain) {
        return;
    }
    free(chain->links.items);
    string_set_release(&chain->lines);
    free(chain->link_of_line.items);
    string_set_release(&chain->symbols);
    free(chain->name_of_symbol.items);
    text_release(&chain->scratch);
    free(chain->last_path.items);
    free(chain);
}

static uint32_t intern_scratch(struct call_chain *chain)
{
    return profile_intern(chain->profile, chain->scratch.bytes, chain->scratch.length);
}

static uint32_t find_name(struct call_chain *chain, const struct frame_line *line)
{
    if (line->symbol.length == 0) {
        name_from_path(&chain->scratch, line->module.bytes, line->module.length);
        return intern_scratch(chain);
    }
    uint32_t symbol = string_set_add(&chain->symbols, line->symbol.bytes, line->symbol.length);
    if (symbol == chain->name_of_symbol.count) {
        name_from_symbol(&chain->scratch, line->symbol.bytes, line->symbol.length);
        ARRAY_PUSH(chain->name_of_symbol, intern_scratch(chain));
    }
    return chain->name_of_symbol.items[symbol];
}

static bool is_not_slash(char byte)
{
    return byte != '/';
}

static bool is_kernel_image(struct span file)
{
    return span_drop_prefix(&file, "vmlinux") &&
           (file.length == 0 || span_is(file, ".debug") ||
            (span_drop_prefix(&file, "-") && span_take(&file, is_digit).length > 0));
}

/* False unless the path alone shows that it is the kernel's. */
static bool name_kernel_file(struct text *name, struct span path)
{
    struct span directory = path;
    struct span file = span_take_last(&directory, is_not_slash);
    text_truncate(name, 0);
    if (span_starts(path, "[kernel") || span_starts(path, "[guest.kernel") ||
        is_kernel_image(file)) {
        text_add_string(name, "[kernel]");
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(KERNEL_MODULE_ENDINGS); i++) {
        if (span_drop_suffix(&file, KERNEL_MODULE_ENDINGS[i])) {
            name_from_path(name, file.bytes, file.length);
            return true;
        }
    }
    return false;
}

static struct link describe(struct call_chain *chain, const struct frame_line *line)
{
    struct link link = {
        .frame = {.name = find_name(chain, line), .inlined = line->inlined},
        .number = NO_FRAME,
        .address = line->address,
    };
    struct span module = line->module;
    chain->saw_modules |= module.length > 0;
    module.length = span_is(module, NAME_UNKNOWN) ? 0 : module.length;
    bool is_high = line->address >= KERNEL_START && line->address < KERNEL_END;
    if (name_kernel_file(&chain->scratch, module)) {
        link.frame.kind = FRAME_KERNEL;
    } else if (is_high && (module.length > 0 || line->symbol.length > 0)) {
        link.frame.kind = FRAME_KERNEL;
        module = span_starts(module, "[")      ? module
                 : span_starts(module, "bpf_") ? span_of("[bpf]")
                                               : span_of("[kernel]");
        text_add(&chain->scratch, module.bytes, module.length);
    } else {
        link.may_be_kernel = is_high;
        link.may_be_module = span_starts(module, "[");
        text_add(&chain->scratch, module.bytes, module.length);
    }
    link.frame.module = intern_scratch(chain);
    return link;
}

bool call_chain_add(struct call_chain *chain, struct span line)
{
    uint32_t known = 0;
    if (!string_set_find(&chain->lines, line.bytes, line.length, &known)) {
        struct frame_line parsed;
        if (!frame_line_parse(&parsed, line)) {
            return false;
        }
        known = string_set_add(&chain->lines, line.bytes, line.length);
        ARRAY_PUSH(chain->link_of_line, describe(chain, &parsed));
        chain->link_of_line.items[known].line = known;
        chain->remembered_bytes += line.length + BYTES_FOR_EACH_LINE;
    }
    const struct link *link = &chain->link_of_line.items[known];
    chain->needs_neighbours |= link->frame.inlined | link->may_be_kernel | link->may_be_module;
    ARRAY_PUSH(chain->links, *link);
    return true;
}

static void mark_changed(struct link *link)
{
    link->number = link->line = NO_FRAME;
}

void call_chain_add_source(struct call_chain *chain, const struct source_line *source)
{
    struct link *link = &chain->links.items[chain->links.count - 1];
    link->frame.file = profile_intern(chain->profile, source->file.bytes, source->file.length);
    link->frame.line = source->line;
    link->frame.inlined |= source->inlined;
    chain->needs_neighbours |= source->inlined;
    mark_changed(link);
}

size_t call_chain_depth(const struct call_chain *chain)
{
    return chain->links.count;
}

bool call_chain_saw_modules(const struct call_chain *chain)
{
    return chain->saw_modules;
}

static void consult_neighbours(struct call_chain *chain)
{
    struct link *links = chain->links.items;
    /* A nameless high address is the kernel's at the leaf, and a stray value further out. */
    for (size_t i = 0; i < chain->links.count; i++) {
        if (links[i].may_be_kernel) {
            links[i].frame.kind = FRAME_KERNEL;
            links[i].frame.module = profile_intern_string(chain->profile, "[kernel]");
            mark_changed(&links[i]);
        } else if (links[i].frame.kind != FRAME_KERNEL) {
            break;
        }
    }
    for (size_t i = chain->links.count; i-- > 0;) {
        const struct link *caller = i + 1 < chain->links.count ? &links[i + 1] : NULL;
        struct frame *frame = &links[i].frame;
        if (frame->inlined) {
            /* perf also calls a frame inlined when its symbol and its debug name differ. */
            frame->inlined = caller && caller->address == links[i].address;
            frame->kind = frame->inlined ? caller->frame.kind : frame->kind;
            frame->module = frame->inlined ? caller->frame.module : frame->module;
            mark_changed(&links[i]);
        } else if (links[i].may_be_module && caller && caller->frame.kind == FRAME_KERNEL) {
            frame->kind = FRAME_KERNEL;
            mark_changed(&links[i]);
        }
    }
}

static uint32_t frame_number(struct call_chain *chain, const struct link *link)
{
    if (link->number != NO_FRAME) {
        return link->number;
    }
    uint32_t number = profile_frame(chain->profile, link->frame);
    if (link->line != NO_FRAME) {
        chain->link_of_line.items[link->line].number = number;
    }
    return number;
}

uint32_t call_chain_stack(struct call_chain *chain, uint32_t root)
{
    if (chain->needs_neighbours) {
        consult_neighbours(chain);
    }
    if (root != chain->last_root) {
        chain->last_root = root;
        chain->last_path.count = 0;
    }
    uint32_t stack = root;
    for (size_t depth = 0; depth < chain->links.count; depth++) {
        uint32_t frame = frame_number(chain, &chain->links.items[chain->links.count - 1 - depth]);
        if (depth == chain->last_path.count || chain->last_path.items[depth].frame != frame) {
            chain->last_path.count = depth;
            ARRAY_PUSH(chain->last_path, {frame, profile_stack(chain->profile, stack, frame)});
        }
        stack = chain->last_path.items[depth].stack;
    }
    return stack;
}

void call_chain_clear(struct call_chain *chain)
{
    chain->links.count = 0;
    chain->needs_neighbours = false;
    if (chain->remembered_bytes > REMEMBERED_BYTES) {
        string_set_release(&chain->lines);
        chain->link_of_line.count = 0;
        chain->remembered_bytes = 0;
    }
}

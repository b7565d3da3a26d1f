#include "analyzer/read/perf_script/frame_classify.h"

#include "analyzer/read/perf_script/frame_line.h"
#include "model/name.h"

#include <stdlib.h>

static const uint64_t KERNEL_START = 0xffff000000000000;
static const uint64_t KERNEL_END = 0xffffffffff600000; /* x86-64's vsyscall page; then only junk */

static const char *const KERNEL_MODULE_ENDINGS[] = {".ko", ".ko.xz", ".ko.gz", ".ko.zst"};

static uint32_t intern_scratch(struct link_reader *reader)
{
    return profile_intern(reader->profile, reader->scratch.bytes, reader->scratch.length);
}

static uint32_t find_name(struct link_reader *reader, const struct frame_line *line)
{
    if (line->symbol.length == 0) {
        name_from_path(&reader->scratch, line->module.bytes, line->module.length);
        return intern_scratch(reader);
    }
    uint32_t symbol = string_set_add(&reader->symbols, line->symbol.bytes, line->symbol.length);
    if (symbol == reader->name_of_symbol.count) {
        name_from_symbol(&reader->scratch, line->symbol.bytes, line->symbol.length);
        ARRAY_PUSH(reader->name_of_symbol, intern_scratch(reader));
    }
    return reader->name_of_symbol.items[symbol];
}

static bool is_not_slash(char byte)
{
    return byte != '/';
}

static bool is_kernel_image(struct span file)
{
    return (span_drop_prefix(&file, "vmlinux") || span_drop_prefix(&file, "vmlinuz")) &&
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

static struct link describe(struct link_reader *reader, const struct frame_line *line)
{
    struct link link = {
        .frame = {.name = find_name(reader, line), .inlined = line->inlined},
        .number = NO_FRAME,
        .line = NO_FRAME,
        .address = line->address,
    };
    struct span module = line->module;
    reader->saw_modules |= module.length > 0;
    module.length = span_is(module, NAME_UNKNOWN) ? 0 : module.length;
    bool is_high = line->address >= KERNEL_START && line->address < KERNEL_END;
    if (name_kernel_file(&reader->scratch, module)) {
        link.frame.kind = FRAME_KERNEL;
    } else if (is_high && (module.length > 0 || line->symbol.length > 0)) {
        link.frame.kind = FRAME_KERNEL;
        module = span_starts(module, "[")      ? module
                 : span_starts(module, "bpf_") ? span_of("[bpf]")
                                               : span_of("[kernel]");
        text_add(&reader->scratch, module.bytes, module.length);
    } else {
        link.may_be_kernel = is_high;
        link.may_be_module = span_starts(module, "[");
        text_add(&reader->scratch, module.bytes, module.length);
    }
    link.frame.module = intern_scratch(reader);
    return link;
}

bool link_read(struct link_reader *reader, struct span line, struct link *link)
{
    struct frame_line parsed;
    if (!frame_line_parse(&parsed, line)) {
        return false;
    }
    *link = describe(reader, &parsed);
    return true;
}

void link_reader_release(struct link_reader *reader)
{
    string_set_release(&reader->symbols);
    free(reader->name_of_symbol.items);
    text_release(&reader->scratch);
}

void links_consult_neighbours(struct profile *profile, struct link *links, size_t count,
                              uint32_t below)
{
    /* A nameless high address is the kernel's at the leaf, and a stray value further out. */
    for (size_t i = 0; i < count; i++) {
        if (links[i].may_be_kernel) {
            links[i].frame.kind = FRAME_KERNEL;
            links[i].frame.module = profile_intern_string(profile, "[kernel]");
            link_mark_changed(&links[i]);
        } else if (links[i].frame.kind != FRAME_KERNEL) {
            break;
        }
    }
    bool in_kernel = below != STACK_EMPTY && profile_leaf(profile, below)->kind == FRAME_KERNEL;
    for (size_t i = count; i-- > 0;) {
        const struct link *caller = i + 1 < count ? &links[i + 1] : NULL;
        struct frame *frame = &links[i].frame;
        if (frame->inlined) {
            /* perf also calls a frame inlined when its symbol and its debug name differ. */
            frame->inlined = caller && caller->address == links[i].address;
            frame->kind = frame->inlined ? caller->frame.kind : frame->kind;
            frame->module = frame->inlined ? caller->frame.module : frame->module;
            link_mark_changed(&links[i]);
        } else if (links[i].may_be_module && in_kernel) {
            frame->kind = FRAME_KERNEL;
            link_mark_changed(&links[i]);
        }
        in_kernel = frame->kind == FRAME_KERNEL;
    }
}

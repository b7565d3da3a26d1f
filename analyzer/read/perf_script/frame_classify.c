#include "analyzer/read/perf_script/frame_classify.h"

#include "analyzer/read/perf_script/frame_line.h"
#include "model/name.h"

#include <stdlib.h>

static const uint64_t KERNEL_START = 0xffff000000000000;
static const uint64_t KERNEL_END = 0xffffffffff600000; /* x86-64's vsyscall page; then only junk */

static const char *const KERNEL_MODULE_ENDINGS[] = {".ko", ".ko.xz", ".ko.gz", ".ko.zst"};

static uint32_t intern_scratch(struct frame_classifier *classifier)
{
    return profile_intern(classifier->profile, classifier->scratch.bytes,
                          classifier->scratch.length);
}

static uint32_t find_name(struct frame_classifier *classifier, const struct frame_line *line)
{
    if (line->symbol.length == 0) {
        name_from_path(&classifier->scratch, line->module.bytes, line->module.length);
        return intern_scratch(classifier);
    }
    uint32_t symbol = string_set_add(&classifier->symbols, line->symbol.bytes, line->symbol.length);
    if (symbol == classifier->name_of_symbol.count) {
        name_from_symbol(&classifier->scratch, line->symbol.bytes, line->symbol.length);
        ARRAY_PUSH(classifier->name_of_symbol, intern_scratch(classifier));
    }
    return classifier->name_of_symbol.items[symbol];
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

static struct chain_frame classify(struct frame_classifier *classifier,
                                   const struct frame_line *line)
{
    struct chain_frame entry = {
        .frame = {.name = find_name(classifier, line), .inlined = line->inlined},
        .number = NO_FRAME,
        .cached_line = NO_FRAME,
        .address = line->address,
    };
    struct span module = line->module;
    classifier->saw_modules |= module.length > 0;
    module.length = span_is(module, NAME_UNKNOWN) ? 0 : module.length;
    bool is_high = line->address >= KERNEL_START && line->address < KERNEL_END;
    if (name_kernel_file(&classifier->scratch, module)) {
        entry.frame.kind = FRAME_KERNEL;
    } else if (is_high && (module.length > 0 || line->symbol.length > 0)) {
        entry.frame.kind = FRAME_KERNEL;
        module = span_starts(module, "[")      ? module
                 : span_starts(module, "bpf_") ? span_of("[bpf]")
                                               : span_of("[kernel]");
        text_add(&classifier->scratch, module.bytes, module.length);
    } else {
        entry.may_be_kernel = is_high;
        entry.may_be_module = span_starts(module, "[");
        text_add(&classifier->scratch, module.bytes, module.length);
    }
    entry.frame.module = intern_scratch(classifier);
    return entry;
}

bool frame_classify_line(struct frame_classifier *classifier, struct span line,
                         struct chain_frame *entry)
{
    struct frame_line parsed;
    if (!frame_line_parse(&parsed, line)) {
        return false;
    }
    *entry = classify(classifier, &parsed);
    return true;
}

void frame_classifier_release(struct frame_classifier *classifier)
{
    string_set_release(&classifier->symbols);
    free(classifier->name_of_symbol.items);
    text_release(&classifier->scratch);
}

void frame_classify_by_neighbours(struct profile *profile, struct chain_frame *frames, size_t count,
                                  uint32_t below)
{
    /* A nameless high address is the kernel's at the leaf, and a stray value further out. */
    for (size_t i = 0; i < count; i++) {
        if (frames[i].may_be_kernel) {
            frames[i].frame.kind = FRAME_KERNEL;
            frames[i].frame.module = profile_intern_string(profile, "[kernel]");
            chain_frame_mark_changed(&frames[i]);
        } else if (frames[i].frame.kind != FRAME_KERNEL) {
            break;
        }
    }
    bool in_kernel = below != STACK_EMPTY && profile_leaf(profile, below)->kind == FRAME_KERNEL;
    for (size_t i = count; i-- > 0;) {
        const struct chain_frame *caller = i + 1 < count ? &frames[i + 1] : NULL;
        struct frame *frame = &frames[i].frame;
        if (frame->inlined) {
            /* perf also calls a frame inlined when its symbol and its debug name differ. */
            frame->inlined = caller && caller->address == frames[i].address;
            frame->kind = frame->inlined ? caller->frame.kind : frame->kind;
            frame->module = frame->inlined ? caller->frame.module : frame->module;
            chain_frame_mark_changed(&frames[i]);
        } else if (frames[i].may_be_module && in_kernel) {
            frame->kind = FRAME_KERNEL;
            chain_frame_mark_changed(&frames[i]);
        }
        in_kernel = frame->kind == FRAME_KERNEL;
    }
}

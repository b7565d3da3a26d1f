#include "collector/symbolize/late_names.h"

#include "collector/symbolize/symbolizer.h"

#include <stdlib.h>

struct unnamed {
    uint32_t module;
    uint64_t address;
    uint32_t frame;
};

struct late_names {
    struct module_set *modules;
    struct symbolizer *symbolizer;
    struct naming *of_frame; /* its `frame_count` is 0 for a frame that stays as it is */
    struct frame_list frames;
};

static uint64_t first_segment(Elf *elf)
{
    GElf_Phdr header;
    for (int i = 0; elf && gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type == PT_LOAD) {
            return header.p_vaddr;
        }
    }
    return 0;
}

static int compare_unnamed(const void *left, const void *right)
{
    const struct unnamed *one = left;
    const struct unnamed *other = right;
    if (one->module != other->module) {
        return one->module < other->module ? -1 : 1;
    }
    return (one->address > other->address) - (one->address < other->address);
}

static void name_module(struct late_names *late, struct profile *profile,
                        const struct unnamed *unnamed, size_t count)
{
    struct naming *namings = memory_new(count, sizeof *namings);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || unnamed[i].address != unnamed[i - 1].address) {
            namings[distinct++].address = unnamed[i].address;
        }
    }
    symbolizer_name(late->symbolizer, unnamed[0].module, namings, distinct, profile, &late->frames);
    for (size_t i = 0; i < count; i++) {
        late->of_frame[unnamed[i].frame] =
            namings[naming_first_from(namings, distinct, unnamed[i].address)];
    }
    free(namings);
}

static void name_frames(struct late_names *late, struct profile *profile)
{
    struct unnamed *unnamed = memory_new(profile->frames.count, sizeof *unnamed);
    size_t count = 0;
    for (uint32_t i = 0; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        if (frame->kind == FRAME_USER && frame->build_id) {
            struct build_id id = build_id_parse(profile_string(profile, frame->build_id));
            struct module *module =
                module_set_open_stored(late->modules, profile_string(profile, frame->module), &id);
            unnamed[count++] = (struct unnamed){
                module_id(module), first_segment(module_elf(module)) + frame->address, i};
        }
    }
    qsort(unnamed, count, sizeof *unnamed, compare_unnamed);
    for (size_t first = 0, past = 0; first < count; first = past) {
        while (past < count && unnamed[past].module == unnamed[first].module) {
            past++;
        }
        name_module(late, profile, unnamed + first, past - first);
    }
    free(unnamed);
}

/* For each old stack, the named one. The caller frees them. */
static uint32_t *name_stacks(const struct late_names *late, struct profile *profile)
{
    size_t count = profile->stacks.count;
    uint32_t *named = memory_new(count, sizeof *named);
    for (size_t i = 1; i < count; i++) {
        struct stack old = profile->stacks.items[i];
        struct naming naming = late->of_frame[old.frame];
        named[i] = naming.frame_count ? named[old.parent]
                                      : profile_stack(profile, named[old.parent], old.frame);
        for (size_t j = 0; j < naming.frame_count; j++) {
            named[i] =
                profile_stack(profile, named[i], late->frames.frames.items[naming.first_frame + j]);
        }
    }
    return named;
}

static void move_samples(struct profile *profile, const uint32_t *named)
{
    struct row_table old = profile->rows;
    profile->rows = (struct row_table){.slice_ns = old.slice_ns};
    for (size_t i = 0; i < old.count; i++) {
        struct row row = old.items[i];
        row.stack = named[row.stack];
        struct error cannot_overflow;
        row_table_add(&profile->rows, row, 0, row_table_value(&old, i, 0), &cannot_overflow);
    }
    row_table_release(&old);
    for (size_t i = 0; i < profile->log.entries.count; i++) {
        profile->log.entries.items[i].stack = named[profile->log.entries.items[i].stack];
    }
}

void late_names_add(struct profile *profile)
{
    struct late_names late = {.modules = module_set_new(MODULES_RECORDED),
                              .of_frame = memory_new(profile->frames.count, sizeof *late.of_frame)};
    ARRAY_RESERVE(late.frames.frames, profile->frames.count);
    late.symbolizer = symbolizer_new(late.modules);
    name_frames(&late, profile);
    uint32_t *named = name_stacks(&late, profile);
    move_samples(profile, named);
    symbolizer_note_missing(late.symbolizer, profile);
    symbolizer_free(late.symbolizer);
    module_set_free(late.modules);
    free(named);
    free(late.of_frame);
    free(late.frames.frames.items);
}

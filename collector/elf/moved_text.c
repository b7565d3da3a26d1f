#include "collector/elf/moved_text.h"

#include <string.h>

enum {
    COMPARED_BYTES = 4096
};

/* An unloaded library leaves no record, and a compiler may get its addresses, so the bytes decide.
 * They are not there in a recording, after an exit, or before the copy is made. Then only the
 * program counts, which is never unloaded. */
static bool is_copy(const struct moved_text *text, struct module *memory, struct mapping part)
{
    static const uint8_t BLANK[COMPARED_BYTES];
    uint8_t found[COMPARED_BYTES];
    struct bytes original = image_bytes_at(&part.module->file.image, part.start - part.bias);
    size_t size = part.end - part.start < sizeof found ? part.end - part.start : sizeof found;
    size = module_read(memory, part.start, found, size < original.size ? size : original.size);
    if (memcmp(found, BLANK, size) == 0) {
        return part.module == text->program;
    }
    return memcmp(found, original.start, size) == 0;
}

static void restore_copies(const struct moved_text *text, struct address_space *space,
                           struct mapping segment)
{
    for (const struct mapping *found;
         (found = address_space_first(space, segment.start, segment.end));) {
        struct mapping part = mapping_within(segment, found->start, found->end);
        segment.start = part.end;
        if (found->module->process && is_copy(text, found->module, part)) {
            address_space_map(space, part);
        }
    }
}

static bool is_program(Elf *elf, const GElf_Ehdr *header)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_INTERP) {
            return true;
        }
    }
    return header->e_type == ET_EXEC;
}

static void follow_file(struct moved_text *text, struct address_space *space,
                        struct mapping mapping)
{
    Elf *elf = module_elf(mapping.module);
    GElf_Ehdr header;
    /* V8 maps a part of the program a second time, amid its generated code. */
    bool is_alias = mapping.module == text->program && mapping.bias != text->program_bias;
    if (!elf || !gelf_getehdr(elf, &header) || is_alias) {
        return;
    }
    bool holds_entry = header.e_entry + mapping.bias - mapping.start < mapping.end - mapping.start;
    if (!text->program && holds_entry && is_program(elf, &header)) {
        text->program = mapping.module;
        text->program_bias = mapping.bias;
    }
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X) {
            mapping.start = segment.p_vaddr + mapping.bias;
            mapping.end = mapping.start + segment.p_filesz;
            address_space_map(&text->segments, mapping);
            restore_copies(text, space, mapping);
        }
    }
}

void moved_text_follow(struct moved_text *text, struct address_space *space, struct mapping mapping)
{
    if (!mapping.module->process) {
        follow_file(text, space, mapping);
        return;
    }
    for (const struct mapping *found;
         (found = address_space_first(&text->segments, mapping.start, mapping.end));) {
        struct mapping part = mapping_within(*found, mapping.start, mapping.end);
        mapping.start = part.end;
        restore_copies(text, space, part);
    }
}

void moved_text_copy(struct moved_text *text, const struct moved_text *source)
{
    address_space_copy(&text->segments, &source->segments);
    text->program = source->program;
    text->program_bias = source->program_bias;
}

void moved_text_release(struct moved_text *text)
{
    address_space_release(&text->segments);
    *text = (struct moved_text){0};
}

#include "collector/runtime/v8/reader.h"

#include <stdlib.h>

struct v8_reader *v8_reader_new(const struct runtime_target *target, const struct v8_layout *layout,
                                const struct v8_builtins *builtins)
{
    struct v8_reader *reader = memory_new(1, sizeof *reader);
    reader->target = target;
    reader->processor = v8_processor_find(target->arch->elf_machine);
    reader->heap = (struct v8_heap){*layout, target->memory};
    reader->builtins = *builtins;
    reader->sites = (struct v8_sites){
        .heap = &reader->heap, .names = target->frames, .decode = reader->processor->decode};
    return reader;
}

void v8_reader_free(struct v8_reader *reader)
{
    if (reader) {
        v8_sites_release(&reader->sites);
        v8_builtin_names_release(&reader->builtin_names);
        pair_set_release(&reader->roles);
        free(reader);
    }
}

uint64_t v8_register(const struct v8_reader *reader, const struct walk *walk, uint8_t number)
{
    uint8_t ours = arch_register_of_dwarf(reader->target->arch, number);
    return register_is_known(&walk->registers, ours) ? walk->registers.values[ours] : 0;
}

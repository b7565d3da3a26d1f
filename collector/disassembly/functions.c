#include "collector/disassembly/functions.h"

#include "collector/arch/supported/supported.h"
#include "collector/disassembly/disassembler.h"
#include "collector/symbolize/function_starts.h"
#include "collector/symbolize/module_names.h"
#include "collector/symbolize/symbolizer.h"

#include <stdlib.h>

enum {
    FUNCTION_SIZE_LIMIT = 4 << 20
};

struct reading {
    struct disassembly *disassembly;
    struct module *module;
    struct disassembler *disassembler;
    ARRAY(uint64_t) targets; /* for each instruction; 0 unless it leaves its function */
};

static void add_range(struct reading *reading, uint64_t start, uint64_t end)
{
    struct code_window code = {.module = reading->module};
    for (uint64_t address = start; address < end;) {
        uint64_t target = 0;
        struct decoded_instruction instruction =
            disassembler_read(reading->disassembler, &code, address, &target);
        ARRAY_PUSH(reading->disassembly->instructions, instruction);
        ARRAY_PUSH(reading->targets, target >= start && target < end ? 0 : target);
        address += instruction.size;
    }
}

static uint64_t listed_end(const struct disassembly *disassembly)
{
    size_t count = disassembly->instructions.count;
    return count ? disassembly->instructions.items[count - 1].address +
                       disassembly->instructions.items[count - 1].size
                 : 0;
}

/* Decoding must begin where an instruction does. Without a symbol, the unwind tables tell where a
 * function starts, and it is listed as far as its last sample. */
static void add_functions(struct reading *reading, struct debuginfod *debuginfod,
                          const uint64_t *addresses, size_t count)
{
    struct naming *namings = memory_new(count, sizeof *namings);
    for (size_t i = 0; i < count; i++) {
        namings[i].address = addresses[i];
    }
    struct module_names names = {.module = reading->module};
    module_names_open(&names, debuginfod);
    struct symbol *symbols = memory_new(count, sizeof *symbols);
    module_names_find_symbols(&names, namings, count, symbols);
    struct function_starts starts = {0};
    for (size_t i = 0; i < count; i++) {
        bool is_sized = symbols[i].name && symbols[i].size > 0;
        uint64_t start =
            is_sized ? symbols[i].start
                     : function_starts_before(&starts, module_elf(reading->module), addresses[i]);
        uint64_t end = is_sized ? start + symbols[i].size : addresses[i] + 1;
        uint64_t listed = listed_end(reading->disassembly);
        if (start > 0 && end - start <= FUNCTION_SIZE_LIMIT) {
            add_range(reading, start > listed ? start : listed, end);
        }
    }
    function_starts_release(&starts);
    module_names_release(&names);
    free(symbols);
    free(namings);
}

static int compare_namings(const void *left, const void *right)
{
    uint64_t one = ((const struct naming *)left)->address;
    uint64_t other = ((const struct naming *)right)->address;
    return (one > other) - (one < other);
}

/* Of the instructions and their targets; ascending and distinct. */
static size_t list_namings(const struct reading *reading, struct naming *namings)
{
    size_t count = 0;
    for (size_t i = 0; i < reading->targets.count; i++) {
        namings[count++].address = reading->disassembly->instructions.items[i].address;
        if (reading->targets.items[i]) {
            namings[count++].address = reading->targets.items[i];
        }
    }
    qsort(namings, count, sizeof *namings, compare_namings);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || namings[i].address != namings[kept - 1].address) {
            namings[kept++] = namings[i];
        }
    }
    return kept;
}

static void add_names(const struct reading *reading, struct module_set *modules)
{
    struct disassembly *disassembly = reading->disassembly;
    struct naming *namings = memory_new(2 * disassembly->instructions.count, sizeof *namings);
    size_t count = list_namings(reading, namings);
    struct symbolizer *symbolizer = symbolizer_new(modules);
    symbolizer_name(symbolizer, module_id(reading->module), namings, count, disassembly->names,
                    &disassembly->frames);
    symbolizer_free(symbolizer);
    for (size_t i = 0; i < reading->targets.count; i++) {
        struct decoded_instruction *instruction = &disassembly->instructions.items[i];
        const struct naming *own =
            &namings[naming_first_from(namings, count, instruction->address)];
        instruction->first_frame = own->first_frame;
        instruction->frame_count = own->frame_count;
        if (reading->targets.items[i]) {
            const struct naming *target =
                &namings[naming_first_from(namings, count, reading->targets.items[i])];
            uint32_t name = disassembly->names->frames
                                .items[disassembly->frames.frames.items[target->first_frame]]
                                .name;
            char *text = string_format("%s <%s>", instruction->text,
                                       profile_string(disassembly->names, name));
            free(instruction->text);
            instruction->text = text;
        }
    }
    free(namings);
}

bool disassemble_functions(struct disassembly *disassembly, struct file_search *search,
                           struct wanted_file program, const uint64_t *addresses, size_t count,
                           struct error *err)
{
    *disassembly = (struct disassembly){.names = profile_new()};
    struct found_program found;
    if (!file_search_program(search, program, &found, err)) {
        return false;
    }
    disassembly->built_unix_ns = found.built_unix_ns;
    const struct arch *arch = arch_of_elf(module_elf(found.module));
    if (!arch) {
        return error_set(err, "%s is for a processor other than x86-64 and aarch64", program.path);
    }
    struct reading reading = {disassembly, found.module,
                              .disassembler = disassembler_new(arch, err)};
    if (!reading.disassembler) {
        return false;
    }
    add_functions(&reading, &search->debuginfod, addresses, count);
    add_names(&reading, search->modules);
    disassembler_free(reading.disassembler);
    free(reading.targets.items);
    return true;
}

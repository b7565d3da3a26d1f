#include "collector/unwind/libunwind_step.h"

#include "collector/arch/supported/supported.h"

#include <dwarf.h>
#include <gelf.h>
#include <libunwind.h>
#include <stdlib.h>

/* Exported for remote unwinders, but declared in no header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t address, unw_dyn_info_t *table,
                        unw_proc_info_t *found, int need_unwind_info, void *context);

/* Where libunwind is told that the index lies: no process can have memory there. */
#define INDEX_ADDRESS UINT64_C(0x4000000000000000)

enum {
    READ_LIMIT = 200000 /* for one step; ends any loop through a damaged table */
};

/* As in .eh_frame_hdr, but from the start of .eh_frame. */
struct index_entry {
    int32_t function;
    int32_t description;
};

struct libunwind_table {
    struct stack_copy section; /* at the module's own address */
    ARRAY(struct index_entry) index;
};

struct libunwind_stepper {
    const struct arch *arch;
    unw_addr_space_t space;
};

struct context {
    const struct arch *arch;
    const struct libunwind_table *table;
    uint64_t bias;
    const struct stack_copy *stack;
    const struct walk *walk;
    bool searching;
    unsigned reads;
    uint64_t missed; /* the address of the last read that failed */
};

static int by_function(const void *first, const void *second)
{
    int32_t left = ((const struct index_entry *)first)->function;
    int32_t right = ((const struct index_entry *)second)->function;
    return (left > right) - (left < right);
}

/* Toolchains write a function's address as 32 bits from where it is written. An entry in another
 * form is indexed at a wrong address, and libunwind, which checks each range, then skips it. */
static void build_index(struct libunwind_table *table, const unsigned char *identity,
                        Elf_Data *data)
{
    Dwarf_CFI_Entry entry;
    Dwarf_Off next = 0;
    for (Dwarf_Off at = 0;
         dwarf_next_cfi(identity, data, true, at, &next, &entry) == 0 && next > at; at = next) {
        int32_t distance;
        if (dwarf_cfi_cie_p(&entry) ||
            entry.fde.end - entry.fde.start < (ptrdiff_t)sizeof distance) {
            continue;
        }
        memcpy(&distance, entry.fde.start, sizeof distance);
        int64_t function = entry.fde.start - table->section.bytes + distance;
        ARRAY_PUSH(table->index, (struct index_entry){(int32_t)function, (int32_t)at});
    }
    if (table->index.count > 0) {
        qsort(table->index.items, table->index.count, sizeof *table->index.items, by_function);
    }
}

struct libunwind_table *libunwind_table_new(Elf *elf, Elf_Scn *section)
{
    struct libunwind_table *table = memory_new(1, sizeof *table);
    GElf_Shdr header;
    Elf_Data *data = section && gelf_getshdr(section, &header) ? elf_rawdata(section, NULL) : NULL;
    if (data && data->d_buf) {
        table->section = (struct stack_copy){
            .address = header.sh_addr, .bytes = data->d_buf, .size = data->d_size};
        build_index(table, (const unsigned char *)elf_getident(elf, NULL), data);
    }
    return table;
}

void libunwind_table_free(struct libunwind_table *table)
{
    if (table) {
        free(table->index.items);
        free(table);
    }
}

static int find_function(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *found,
                         int need_unwind_info, void *argument)
{
    struct context *context = argument;
    unw_dyn_info_t index = {
        .end_ip = UINT64_MAX,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti.segbase = context->table->section.address + context->bias,
        .u.rti.table_data = INDEX_ADDRESS,
        .u.rti.table_len = context->table->index.count * sizeof(struct index_entry) / ARCH_WORD,
    };
    context->searching = true;
    int result = search_unwind_table(space, address, &index, found, need_unwind_info, context);
    context->searching = false;
    /* Told that there is no rule, libunwind would guess. */
    return result == -UNW_ENOINFO ? -UNW_EINVAL : result;
}

/* libunwind reads single bytes by aligned words, which can overhang either end of a section. */
static bool read_section(const struct stack_copy *section, uint64_t address, uint64_t *word)
{
    if (stack_read(section, address, word)) {
        return true;
    }
    bool overlaps = false;
    uint8_t bytes[ARCH_WORD] = {0};
    for (size_t i = 0; i < ARCH_WORD; i++) {
        uint64_t offset = address + i - section->address;
        if (offset < section->size) {
            bytes[i] = section->bytes[offset];
            overlaps = true;
        }
    }
    memcpy(word, bytes, sizeof bytes);
    return overlaps;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *word, int write,
                         void *argument)
{
    (void)space;
    struct context *context = argument;
    const struct libunwind_table *table = context->table;
    struct stack_copy index = {
        .address = INDEX_ADDRESS,
        .bytes = (const uint8_t *)table->index.items,
        .size = table->index.count * sizeof *table->index.items,
    };
    if (write || ++context->reads > READ_LIMIT) {
        return -UNW_EINVAL;
    }
    /* While searching, it also fetches the address of C++'s personality routine: any will do. */
    if (stack_read(context->stack, address, word) || stack_read(&index, address, word) ||
        read_section(&table->section, address - context->bias, word) || context->searching) {
        return 0;
    }
    context->missed = address;
    return -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *argument)
{
    (void)space;
    const struct context *context = argument;
    const struct walk *walk = context->walk;
    uint8_t own = arch_register_of_libunwind(context->arch, number);
    if (write || own == REGISTER_NONE || !register_is_known(&walk->registers, own)) {
        return -UNW_EBADREG;
    }
    /* libunwind takes each step for the first of a walk, and so does not move a return address back
     * into its call. */
    *value = walk->registers.values[own] - (own == REGISTER_INSTRUCTION && walk->at_call);
    return 0;
}

static int find_dynamic_code(unw_addr_space_t space, unw_word_t *address, void *argument)
{
    (void)space;
    (void)address;
    (void)argument;
    return -UNW_ENOINFO;
}

static void release_function(unw_addr_space_t space, unw_proc_info_t *found, void *argument)
{
    (void)space;
    (void)found;
    (void)argument;
}

bool libunwind_can_step(const struct arch *arch)
{
    return arch == arch_of_host() && arch->code_address_mask == UINT64_MAX;
}

struct libunwind_stepper *libunwind_stepper_new(const struct arch *arch, struct error *err)
{
    unw_accessors_t accessors = {
        .find_proc_info = find_function,
        .put_unwind_info = release_function,
        .get_dyn_info_list_addr = find_dynamic_code,
        .access_mem = access_memory,
        .access_reg = access_register,
    };
    unw_addr_space_t space = unw_create_addr_space(&accessors, 0);
    if (!space) {
        error_set(err, "libunwind cannot unwind other processes");
        return NULL;
    }
    /* Its cache goes by address alone, and ours are those of many processes. */
    unw_set_caching_policy(space, UNW_CACHE_NONE);
    struct libunwind_stepper *stepper = memory_new(1, sizeof *stepper);
    *stepper = (struct libunwind_stepper){.arch = arch, .space = space};
    return stepper;
}

void libunwind_stepper_free(struct libunwind_stepper *stepper)
{
    if (stepper) {
        unw_destroy_addr_space(stepper->space);
        free(stepper);
    }
}

static struct unwind_step read_caller(unw_cursor_t *cursor, struct context *context, bool is_signal,
                                      struct walk *caller)
{
    const struct registers *own = &context->walk->registers;
    const struct arch *arch = context->arch;
    uint64_t wanted = is_signal ? arch_all_registers(arch) : arch_caller_registers(arch);
    *caller = (struct walk){.registers = *own, .at_call = !is_signal};
    caller->registers.known = 0;
    for (unsigned number = 0; number < arch->register_count; number++) {
        unw_word_t value;
        context->missed = 0;
        if (!(wanted >> number & 1)) {
            continue;
        }
        if (unw_get_reg(cursor, arch->registers[number].libunwind, &value) == 0) {
            caller->registers.values[number] = value;
            caller->registers.known |= REGISTER_BIT(number);
        } else if (context->missed >= own->values[REGISTER_STACK]) {
            return STEP_ENDS(UNWIND_OUT_OF_COPY);
        } else if (context->missed) { /* popped already */
            caller->registers.known |= own->known & REGISTER_BIT(number);
        }
    }
    return STEP_FOUND;
}

struct unwind_step libunwind_step(struct libunwind_stepper *stepper,
                                  const struct libunwind_table *table, uint64_t bias,
                                  bool is_signal, const struct stack_copy *stack,
                                  const struct walk *walk, struct walk *caller)
{
    struct context context = {
        .arch = stepper->arch, .table = table, .bias = bias, .stack = stack, .walk = walk};
    unw_cursor_t cursor;
    if (table->index.count == 0 || unw_init_remote(&cursor, stepper->space, &context) < 0) {
        return STEP_ENDS(UNWIND_NO_RULE);
    }
    int result = unw_step(&cursor);
    if (result > 0) {
        return read_caller(&cursor, &context, is_signal, caller);
    }
    if (result == 0) {
        /* It ends alike at an undefined return address and at one that reads as zero. */
        unw_save_loc_t saved;
        bool undefined =
            unw_get_save_loc(&cursor, UNW_REG_IP, &saved) == 0 && saved.type == UNW_SLT_NONE;
        return STEP_ENDS(undefined ? UNWIND_COMPLETE : UNWIND_DAMAGED);
    }
    if (context.missed >= walk->registers.values[REGISTER_STACK]) {
        return STEP_ENDS(UNWIND_OUT_OF_COPY);
    }
    return STEP_ENDS(result == -UNW_EBADREG ? UNWIND_NO_RULE : UNWIND_DAMAGED);
}

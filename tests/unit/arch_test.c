/* The interface to processors, and x86-64's side of it. */
#include "collector/arch/supported/supported.h"
#include "collector/arch/x86_64/registers.h"
#include "collector/arch/x86_64/x86_64.h"
#include "collector/unwind/dwarf_rule.h"
#include "collector/unwind/step.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <link.h>
#include <sys/utsname.h>

static void processors_are_found_by_name_and_the_host_is_one(void **state)
{
    (void)state;
    struct utsname host;
    assert_int_equal(uname(&host), 0);
    assert_non_null(arch_of_host());
    assert_string_equal(arch_of_host()->name, host.machine);
    assert_ptr_equal(arch_named("x86_64"), &ARCH_X86_64);
    assert_null(arch_named("vax"));
    assert_null(arch_named(""));
}

static void a_full_rule_takes_no_more_locations(void **state)
{
    (void)state;
    struct rule rule = {0};
    struct value_location saved = {.offset = -ARCH_WORD, .base = BASE_CFA, .loaded = true};
    assert_false(rule_add_location(&rule, CALL_REGISTER_LIMIT, saved));
    for (unsigned i = 0; i < RULE_LOCATION_LIMIT; i++) {
        assert_true(rule_add_location(&rule, (uint8_t)i, saved));
    }
    assert_false(rule_add_location(&rule, REGISTER_FRAME, saved));
    assert_int_equal(rule.location_count, RULE_LOCATION_LIMIT);
}

static void a_sample_can_hold_33_registers(void **state)
{
    (void)state;
    struct register_numbers numbers[33];
    uint64_t sampled[33];
    for (uint8_t i = 0; i < 33; i++) {
        numbers[i] = (struct register_numbers){.perf = (uint8_t)(32 - i)};
        sampled[i] = 100U + i;
    }
    struct arch wide = {.registers = numbers, .register_count = 33};
    assert_int_equal(arch_sample_mask(&wide), 0x1ffffffff);
    struct registers registers;
    arch_read_registers(&wide, &registers, arch_sample_mask(&wide), sampled);
    assert_int_equal(registers.known, 0x1ffffffff);
    assert_int_equal(registers.values[0], 132);
    assert_int_equal(registers.values[32], 100);

    arch_read_registers(&wide, &registers, 1 | 1 << 2, sampled);
    assert_int_equal(registers.known, REGISTER_BIT(32) | REGISTER_BIT(30));
    assert_int_equal(registers.values[30], 101);
}

#ifdef __x86_64__

#include <asm/perf_regs.h>
#include <libunwind.h>
#include <sys/ucontext.h>

static void the_numbers_of_x86_64_are_those_of_the_system_headers(void **state)
{
    (void)state;
    static const int rows[X86_REGISTER_COUNT][4] = {
        {REGISTER_INSTRUCTION, PERF_REG_X86_IP, UNW_X86_64_RIP, REG_RIP},
        {REGISTER_STACK, PERF_REG_X86_SP, UNW_X86_64_RSP, REG_RSP},
        {REGISTER_FRAME, PERF_REG_X86_BP, UNW_X86_64_RBP, REG_RBP},
        {X86_RAX, PERF_REG_X86_AX, UNW_X86_64_RAX, REG_RAX},
        {X86_RBX, PERF_REG_X86_BX, UNW_X86_64_RBX, REG_RBX},
        {X86_RCX, PERF_REG_X86_CX, UNW_X86_64_RCX, REG_RCX},
        {X86_RDX, PERF_REG_X86_DX, UNW_X86_64_RDX, REG_RDX},
        {X86_RSI, PERF_REG_X86_SI, UNW_X86_64_RSI, REG_RSI},
        {X86_RDI, PERF_REG_X86_DI, UNW_X86_64_RDI, REG_RDI},
        {X86_R8, PERF_REG_X86_R8, UNW_X86_64_R8, REG_R8},
        {X86_R9, PERF_REG_X86_R9, UNW_X86_64_R9, REG_R9},
        {X86_R10, PERF_REG_X86_R10, UNW_X86_64_R10, REG_R10},
        {X86_R11, PERF_REG_X86_R11, UNW_X86_64_R11, REG_R11},
        {X86_R12, PERF_REG_X86_R12, UNW_X86_64_R12, REG_R12},
        {X86_R13, PERF_REG_X86_R13, UNW_X86_64_R13, REG_R13},
        {X86_R14, PERF_REG_X86_R14, UNW_X86_64_R14, REG_R14},
        {X86_R15, PERF_REG_X86_R15, UNW_X86_64_R15, REG_R15},
    };
    for (size_t i = 0; i < X86_REGISTER_COUNT; i++) {
        struct register_numbers numbers = ARCH_X86_64.registers[rows[i][0]];
        assert_int_equal(numbers.perf, rows[i][1]);
        assert_int_equal(numbers.libunwind, rows[i][2]);
        assert_int_equal(numbers.dwarf, rows[i][2]); /* libunwind took DWARF's */
        assert_int_equal(numbers.signal_offset, offsetof(ucontext_t, uc_mcontext.gregs) +
                                                    sizeof(greg_t) * (size_t)rows[i][3]);
    }
}

/* Unwind tables, for code that never runs. */
void saves_every_register(void);
void leaves_return_address_in_place(void);
__asm__(".text\n"
        "saves_every_register:\n"
        ".cfi_startproc\n"
        ".irp number, 0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, 15\n"
        ".cfi_offset \\number, -16 - 8 * \\number\n"
        ".endr\n"
        "ret\n"
        ".cfi_endproc\n"
        "leaves_return_address_in_place:\n"
        ".cfi_startproc\n"
        ".cfi_def_cfa_offset 0\n"
        ".cfi_same_value 16\n"
        "ret\n"
        ".cfi_endproc\n");

static int read_program_bias(struct dl_phdr_info *program, size_t size, void *bias)
{
    (void)size;
    *(uint64_t *)bias = program->dlpi_addr;
    return 1;
}

static struct rule rule_at(const struct arch *arch, void (*function)(void))
{
    uint64_t bias = 0;
    dl_iterate_phdr(read_program_bias, &bias);
    struct image image = {0};
    assert_true(image_map(&image, open("/proc/self/exe", O_RDONLY | O_CLOEXEC)));
    Dwarf_CFI *table = dwarf_getcfi_elf(image_elf(&image));
    struct rule rule;
    assert_true(dwarf_rule_find(arch, table, (uintptr_t)function - bias, &rule));
    dwarf_cfi_end(table);
    image_release(&image);
    return rule;
}

static void a_frame_that_saves_more_than_a_rule_holds_goes_to_libunwind(void **state)
{
    (void)state;
    struct rule usual = rule_at(&ARCH_X86_64, saves_every_register);
    assert_int_equal(usual.kind, RULE_COMPACT);
    assert_int_equal(usual.location_count, 7);

    struct arch preserving = ARCH_X86_64;
    preserving.preserved = (uint32_t)arch_all_registers(&preserving);
    struct rule overfull = rule_at(&preserving, saves_every_register);
    assert_int_equal(overfull.kind, RULE_LIBUNWIND);
    assert_true(overfull.location_count <= RULE_LOCATION_LIMIT);
}

static void a_leaf_returns_through_the_link_register_if_there_is_one(void **state)
{
    (void)state;
    assert_int_equal(rule_at(&ARCH_X86_64, leaves_return_address_in_place).kind, RULE_NONE);

    const uint8_t link = X86_RBX;
    struct register_numbers numbers[X86_REGISTER_COUNT];
    memcpy(numbers, X86_REGISTERS, sizeof numbers);
    numbers[link].dwarf = numbers[REGISTER_INSTRUCTION].dwarf;
    struct arch linking = ARCH_X86_64;
    linking.registers = numbers;
    linking.link_register = link;
    struct rule rule = rule_at(&linking, leaves_return_address_in_place);
    assert_int_equal(rule.kind, RULE_COMPACT);

    struct walk leaf = {.registers.known = arch_all_registers(&linking)};
    leaf.registers.values[REGISTER_STACK] = 0x7000;
    leaf.registers.values[link] = 0x401234;
    struct walk caller;
    assert_true(step_by_rule(&rule, &(struct stack_copy){0}, &leaf, &caller).found);
    assert_int_equal(caller.registers.values[REGISTER_INSTRUCTION], 0x401234);
    assert_int_equal(caller.registers.values[REGISTER_STACK], 0x7000);
}

#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(processors_are_found_by_name_and_the_host_is_one),
        cmocka_unit_test(a_full_rule_takes_no_more_locations),
        cmocka_unit_test(a_sample_can_hold_33_registers),
#ifdef __x86_64__
        cmocka_unit_test(the_numbers_of_x86_64_are_those_of_the_system_headers),
        cmocka_unit_test(a_frame_that_saves_more_than_a_rule_holds_goes_to_libunwind),
        cmocka_unit_test(a_leaf_returns_through_the_link_register_if_there_is_one),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

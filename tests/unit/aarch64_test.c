/* Walks aarch64 code that has no tables, on any host. tests/guests runs real programs. */
#include "collector/arch/aarch64/aarch64.h"
#include "collector/arch/aarch64/registers.h"
#include "collector/unwind/unwinder.h"
#include "tests/support/unit.h"

#include <stdlib.h>

enum {
    CODE = 0x1800, /* the code's address in its file, which is also its offset */
    CODE_WORDS = 32,
    STACK_WORDS = 80,
};

#define BIAS UINT64_C(0x5500000000)
#define STACK UINT64_C(0x7fff000000)
#define AT(index) (BIAS + CODE + UINT64_C(4) * (index))

/* clang-format off */
#define PUSH_RECORD   0xa9bf7bfd /* stp x29, x30, [sp, #-16]! */
#define PUSH_FRAME    0xa9be7bfd /* stp x29, x30, [sp, #-32]! */
#define POP_RECORD    0xa8c17bfd /* ldp x29, x30, [sp], #16 */
#define POP_FRAME     0xa8c27bfd /* ldp x29, x30, [sp], #32 */
#define SET_FRAME     0x910003fd /* mov x29, sp */
#define CLEAR_FRAME   0xd280001d /* mov x29, #0 */
#define CALL          0xd63f0000 /* blr x0 */
#define RETURN        0xd65f03c0
#define NOP           0xd503201f
#define SIGN          0xd503233f /* paciasp */
#define BACK(count)   (0x18000000 - (count)) /* b */
#define ENTRY         CLEAR_FRAME, CALL, BACK(1) /* every program starts so; it returns to AT(2) */
/* clang-format on */

struct program {
    Elf64_Ehdr header;
    Elf64_Phdr segments[2];
    uint8_t gap[CODE - sizeof(Elf64_Ehdr) - 2 * sizeof(Elf64_Phdr)];
    uint32_t code[CODE_WORDS];
};

struct sample {
    uint32_t code[CODE_WORDS];
    unsigned next; /* the index of the sampled instruction */
    uint64_t link;
    uint64_t frame;
    uint64_t stack[STACK_WORDS];
};

/* As lld lays a file out: the code starts in the page in which the headers end. */
static void load_program(struct module *module, const uint32_t *code, uint64_t code_address)
{
    struct program program = {
        .header = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_machine = EM_AARCH64,
                   .e_entry = code_address,
                   .e_phoff = sizeof(Elf64_Ehdr),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_phnum = 2},
        .segments = {{PT_LOAD, PF_R, 0, 0, 0, CODE, CODE, 0x10000},
                     {PT_LOAD, PF_R | PF_X, CODE, code_address, 0, sizeof program.code,
                      sizeof program.code, 0x10000}}};
    memcpy(program.code, code, sizeof program.code);
    *module = (struct module){.kind = MODULE_FILE, .tried_debug_file = true};
    assert_true(
        image_copy(&module->file.image, (struct bytes){(uint8_t *)&program, sizeof program}));
}

/* `calls` has the index of each caller's call, innermost first, and ends with 0. */
static void expect_walk(const struct sample *sample, enum unwind_end end, const unsigned *calls)
{
    struct module module;
    load_program(&module, sample->code, CODE);
    struct address_space space = {0};
    address_space_map(&space, (struct mapping){AT(0), AT(CODE_WORDS), BIAS, &module});
    struct walk walk = {.registers = {.known = arch_all_registers(&ARCH_AARCH64),
                                      .values = {[REGISTER_INSTRUCTION] = AT(sample->next),
                                                 [REGISTER_STACK] = STACK,
                                                 [REGISTER_FRAME] = sample->frame,
                                                 [A64_LINK] = sample->link}}};
    struct stack_copy copy = {
        .address = STACK, .bytes = (const uint8_t *)sample->stack, .size = sizeof sample->stack};
    struct error err;
    struct unwinder *unwinder = unwinder_new(&ARCH_AARCH64, &err);
    struct call_chain chain = {0};
    assert_int_equal(unwinder_walk(unwinder, &space, &copy, &walk, &chain), end);
    size_t count = 1;
    for (; calls[count - 1]; count++) {
        assert_true(count < chain.frames.count);
        assert_int_equal((chain.frames.items[count].address - CODE) / 4, calls[count - 1]);
    }
    assert_int_equal(chain.frames.count, count);

    free(chain.frames.items);
    unwinder_free(unwinder);
    address_space_release(&space);
    module_release(&module);
}

#define CALLS(...) ((const unsigned[]){__VA_ARGS__, 0})

static void a_leaf_returns_through_the_link_register(void **state)
{
    (void)state;
    struct sample sample = {.code = {ENTRY, NOP, RETURN}, .next = 3, .link = AT(2)};
    expect_walk(&sample, UNWIND_COMPLETE, CALLS(1));
}

static void a_link_register_that_a_call_has_used_is_not_believed(void **state)
{
    (void)state;
    struct sample sample = {.code = {ENTRY, PUSH_FRAME, SET_FRAME, CALL, NOP, POP_FRAME, RETURN},
                            .next = 6,
                            .link = AT(6),
                            .frame = STACK,
                            .stack = {0, AT(2)}};
    expect_walk(&sample, UNWIND_COMPLETE, CALLS(1));
}

static void a_signature_comes_off_however_many_bits_it_has(void **state)
{
    (void)state;
    const uint64_t signatures[] = {UINT64_C(0x5a) << 48, UINT64_C(0x5aa5) << 39, UINT64_C(1) << 40};
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        struct sample sample = {
            .code = {ENTRY, SIGN, NOP, RETURN}, .next = 4, .link = AT(2) | signatures[i]};
        expect_walk(&sample, UNWIND_COMPLETE, CALLS(1));
    }
}

static void a_call_that_never_returns_does_not_borrow_the_next_functions_return(void **state)
{
    (void)state;
    struct sample sample = {
        .code = {ENTRY, PUSH_FRAME, SET_FRAME, CALL, PUSH_RECORD, CALL, POP_RECORD, RETURN},
        .next = 6,
        .link = AT(6),
        .frame = STACK,
        .stack = {0, AT(2), 0, AT(8)}};
    expect_walk(&sample, UNWIND_COMPLETE, CALLS(5, 1));
}

static void an_endless_function_is_left_at_each_instruction_of_its_prologue(void **state)
{
    (void)state;
    struct sample sample = {.code = {ENTRY, SIGN, PUSH_FRAME, SET_FRAME, CALL, BACK(1)}};
    for (sample.next = 3; sample.next <= 7; sample.next++) {
        sample.link = sample.next <= 6 ? AT(2) : AT(7);
        sample.stack[1] = sample.next > 4 ? AT(2) : 0;
        sample.frame = sample.next > 5 ? STACK : 0;
        expect_walk(&sample, UNWIND_COMPLETE, CALLS(1));
    }
}

static void a_signal_frame_gives_the_interrupted_leaf_and_its_caller(void **state)
{
    (void)state;
    enum {
        X0 = 312 / 8
    };
    struct sample sample = {
        .code = {ENTRY, RETURN, NOP, 0xd2801168, 0xd4000001, NOP, NOP, RETURN},
        .next = 3,
        .link = AT(5),
        .stack = {[X0 + 30] = AT(2), [X0 + 31] = STACK + 600, [X0 + 32] = AT(8)}};
    expect_walk(&sample, UNWIND_COMPLETE, CALLS(5, 8, 1));
}

static void only_a_record_of_zeros_at_the_frame_pointer_ends_a_stack(void **state)
{
    (void)state;
    struct sample sample = {
        .code = {ENTRY, PUSH_FRAME, SET_FRAME, CALL, POP_FRAME, RETURN}, .next = 5, .frame = STACK};
    expect_walk(&sample, UNWIND_COMPLETE, CALLS(0));
    sample.frame = STACK + 16;
    expect_walk(&sample, UNWIND_NO_RULE, CALLS(0));
}

static void a_mapping_has_its_bias_under_pages_of_any_size(void **state)
{
    (void)state;
    struct module module;
    load_program(&module, (uint32_t[CODE_WORDS]){0}, 0x10000 + CODE);
    for (uint64_t page = 4096; page <= 65536; page *= 4) {
        uint64_t offset = CODE - CODE % page;
        assert_int_equal(module_bias(&module, BIAS + 0x10000 + offset, offset), BIAS);
    }
    module_release(&module);
}

static void each_instruction_of_a_stub_leads_to_its_slot(void **state)
{
    (void)state;
    /* bti c; adrp x16, +0x20000; ldr x17, [x16, #8]; add x16, x16, #8; autia1716; br x17 */
    const uint32_t words[] = {0xd503245f, 0x90000110, 0xf9400611,
                              0x91002210, 0xd503219f, 0xd61f0220};
    struct bytes section = {(const uint8_t *)words, sizeof words};
    for (uint64_t offset = 0; offset < sizeof words; offset++) {
        struct plt_stub stub;
        assert_true(ARCH_AARCH64.read_plt_stub(section, 0x1f00, offset, &stub));
        assert_int_equal(stub.slot, 0x21008);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leaf_returns_through_the_link_register),
        cmocka_unit_test(a_link_register_that_a_call_has_used_is_not_believed),
        cmocka_unit_test(a_signature_comes_off_however_many_bits_it_has),
        cmocka_unit_test(a_call_that_never_returns_does_not_borrow_the_next_functions_return),
        cmocka_unit_test(an_endless_function_is_left_at_each_instruction_of_its_prologue),
        cmocka_unit_test(a_signal_frame_gives_the_interrupted_leaf_and_its_caller),
        cmocka_unit_test(only_a_record_of_zeros_at_the_frame_pointer_ends_a_stack),
        cmocka_unit_test(a_mapping_has_its_bias_under_pages_of_any_size),
        cmocka_unit_test(each_instruction_of_a_stub_leads_to_its_slot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

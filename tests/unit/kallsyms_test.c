#include "collector/symbolize/kernel/kallsyms.h"
#include "collector/symbolize/kernel/kallsyms_bpf.h"
#include "collector/symbolize/kernel/kallsyms_file.h"
#include "tests/support/memory_file.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#define TEXT 0xffffffff81000000
#define MODULES 0xffffffffc0000000

/* Modules and BPF programs follow the kernel's own symbols, in no order. */
static const char LIST[] = "0000000000000000 A fixed_percpu_data\n"
                           "ffffffff81000000 T _stext\n"
                           "ffffffff81000000 T startup_64\n"
                           "ffffffff81000100 T ends_in_panic\n"
                           "ffffffff810001f0 T __pfx_tcp_sendmsg\n"
                           "ffffffff81000200 T tcp_sendmsg\n"
                           "ffffffff81000300 T __ia32_sys_getpid\n"
                           "ffffffff81000300 T __x64_sys_getpid\n"
                           "ffffffff81000400 T __pi_memcpy\n"
                           "ffffffff81000400 T memcpy\n"
                           "ffffffff81000500 t very_long\n"
                           "ffffffff81100000 T _etext\n"
                           "ffffffff81200000 D jiffies\n"
                           "ffffffffc0200100 t ena_clean\t[ena]\n"
                           "ffffffffc0200000 t ena_io_poll\t[ena]\n"
                           "ffffffffc0200200 d ena_table\t[ena]\n"
                           "ffffffffc0000000 T nft_do_chain\t[nf_tables]\n"
                           "ffffffffc0100000 t bpf_prog_0123456789abcdef_drop\t[bpf]\n";

struct expectation {
    uint64_t address;
    const char *name;
    const char *module;
};

static void assert_names(struct kallsyms *kallsyms, const struct expectation *rows, size_t count)
{
    struct naming *namings = memory_new(count, sizeof *namings);
    for (size_t i = 0; i < count; i++) {
        namings[i].address = rows[i].address;
    }
    struct profile *profile = profile_new();
    struct frame_list list = {0};
    kallsyms_name(kallsyms, namings, count, profile, &list);
    for (size_t i = 0; i < count; i++) {
        struct frame frame = profile->frames.items[list.frames.items[namings[i].first_frame]];
        assert_string_equal(profile_string(profile, frame.name), rows[i].name);
        assert_string_equal(profile_string(profile, frame.module), rows[i].module);
        assert_int_equal(frame.kind, FRAME_KERNEL);
        assert_int_equal(namings[i].unknown, strcmp(rows[i].name, NAME_UNKNOWN) == 0);
    }
    free(list.frames.items);
    profile_free(profile);
    free(namings);
}

static void each_address_has_its_function_and_module_alone_or_among_others(void **state)
{
    (void)state;
    static const struct expectation ROWS[] = {
        {TEXT - 1, NAME_UNKNOWN, "[kernel]"},
        {TEXT, "startup_64", "[kernel]"},
        {TEXT + 0x1f0, "ends_in_panic", "[kernel]"},
        {TEXT + 0x200, "tcp_sendmsg", "[kernel]"},
        {TEXT + 0x2ff, "tcp_sendmsg", "[kernel]"},
        {TEXT + 0x301, "__x64_sys_getpid", "[kernel]"},
        {TEXT + 0x401, "memcpy", "[kernel]"},
        {TEXT + 0xf0000, "very_long", "[kernel]"},
        {TEXT + 0x100001, NAME_UNKNOWN, "[kernel]"},
        {TEXT + 0x200001, NAME_UNKNOWN, "[kernel]"},
        {MODULES + 0x10, "nft_do_chain", "[nf_tables]"},
        {MODULES + 0x80000, NAME_UNKNOWN, "[kernel]"},
        {MODULES + 0x100010, "bpf_prog_0123456789abcdef_drop", "[bpf]"},
        {MODULES + 0x200010, "ena_io_poll", "[ena]"},
        {MODULES + 0x200110, "ena_clean", "[ena]"},
        {MODULES + 0x200210, NAME_UNKNOWN, "[kernel]"},
    };
    struct memory_file file = memory_file_new(LIST, strlen(LIST));
    struct kallsyms *kallsyms = kallsyms_new(file.path);
    assert_names(kallsyms, ROWS, COUNT_OF(ROWS));
    for (size_t i = 0; i < COUNT_OF(ROWS); i++) {
        assert_names(kallsyms, &ROWS[i], 1);
    }
    kallsyms_free(kallsyms);
    close(file.descriptor);
}

static void code_loaded_while_recording_goes_before_the_list(void **state)
{
    (void)state;
    static const struct expectation ROWS[] = {
        {MODULES + 0x100010, "bpf_prog_2222222222222222_later", "[bpf]"},
        {MODULES + 0x100030, "bpf_prog_1111111111111111_earlier", "[bpf]"},
        {MODULES + 0x100040, "bpf_prog_0123456789abcdef_drop", "[bpf]"},
    };
    struct memory_file file = memory_file_new(LIST, strlen(LIST));
    struct kallsyms *kallsyms = kallsyms_new(file.path);
    kallsyms_add(kallsyms, MODULES + 0x100000, 0x40, ROWS[1].name);
    kallsyms_add(kallsyms, MODULES + 0x100000, 0x20, ROWS[0].name);
    assert_names(kallsyms, ROWS, COUNT_OF(ROWS));
    kallsyms_free(kallsyms);
    close(file.descriptor);
}

static void only_the_kernels_own_code_has_an_address_and_it_counts_from_stext(void **state)
{
    (void)state;
    /* Asked through BPF, the kernel names a dispatcher without a module, as here. */
    static const char SYMBOLS[] = "ffffffff81000000 T _text\n"
                                  "ffffffff81010000 T _stext\n"
                                  "ffffffff81010200 T tcp_sendmsg\n"
                                  "ffffffff81100000 T _etext\n"
                                  "ffffffffc0000000 T nft_do_chain\t[nf_tables]\n"
                                  "ffffffffc0100000 t bpf_dispatcher_xdp\n";
    static const struct {
        uint64_t live;
        const char *name;
        uint64_t stored;
        const char *build_id;
    } ROWS[] = {
        {TEXT + 0x10, "_text", 0, ""},
        {TEXT + 0x10234, "tcp_sendmsg", 0x234, "ab01"},
        {TEXT + 0x100001, NAME_UNKNOWN, 0, ""},
        {MODULES + 0x10, "nft_do_chain", 0, ""},
        {MODULES + 0x100010, "bpf_dispatcher_xdp", 0, ""},
        {MODULES + 0x200010, "ftrace_trampoline", 0, ""},
    };
    struct memory_file file = memory_file_new(SYMBOLS, strlen(SYMBOLS));
    struct kallsyms *kallsyms = kallsyms_new(file.path);
    kallsyms_set_build_id(kallsyms, &(struct build_id){{0xab, 0x01}, 2});
    kallsyms_add(kallsyms, MODULES + 0x200000, 0x40, "ftrace_trampoline");
    struct profile *profile = profile_new();
    struct frame_list list = {0};
    for (size_t i = 0; i < COUNT_OF(ROWS); i++) {
        kallsyms_name(kallsyms, &(struct naming){.address = ROWS[i].live}, 1, profile, &list);
        struct frame frame = profile->frames.items[list.frames.items[i]];
        assert_string_equal(profile_string(profile, frame.name), ROWS[i].name);
        assert_int_equal(frame.address, ROWS[i].stored);
        assert_string_equal(profile_string(profile, frame.build_id), ROWS[i].build_id);
    }
    free(list.frames.items);
    profile_free(profile);
    kallsyms_free(kallsyms);
    close(file.descriptor);
}

static void hidden_addresses_name_the_setting_and_no_function(void **state)
{
    (void)state;
    static const char HIDDEN[] = "0000000000000000 T _stext\n0000000000000000 T tcp_sendmsg\n";
    struct memory_file file = memory_file_new(HIDDEN, strlen(HIDDEN));
    struct kallsyms *kallsyms = kallsyms_new(file.path);
    struct error err;
    assert_false(kallsyms_check(kallsyms, &err));
    assert_non_null(strstr(err.cause, "shows no addresses"));
    assert_names(kallsyms, &(struct expectation){TEXT, NAME_UNKNOWN, "[kernel]"}, 1);
    kallsyms_free(kallsyms);
    close(file.descriptor);
}

/* The start of every symbol in the kernel's own text, and the byte before it. */
static struct naming *list_edges(size_t *count)
{
    ARRAY(struct naming) edges = {0};
    FILE *list = fopen("/proc/kallsyms", "re");
    uint64_t last = 0;
    for (char line[1024]; list && fgets(line, sizeof line, list) && !strstr(line, " _etext");) {
        char *rest = NULL;
        uint64_t address = strtoull(line, &rest, 16);
        if ((rest[1] == 't' || rest[1] == 'T') && address > last + 1) {
            ARRAY_PUSH(edges, (struct naming){.address = address - 1});
            ARRAY_PUSH(edges, (struct naming){.address = address});
            last = address;
        }
    }
    if (list) {
        fclose(list);
    }
    *count = edges.count;
    return edges.items;
}

static int load_empty_program(void)
{
    static const struct bpf_insn CODE[] = {{.code = BPF_ALU64 | BPF_MOV},
                                           {.code = BPF_JMP | BPF_EXIT}};
    static union bpf_attr request = {.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT, .insn_cnt = 2};
    request.insns = (uintptr_t)CODE;
    request.license = (uintptr_t) "";
    return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);
}

/* Judged by a program of our own, so that a fault in the product's is not taken for a refusal. */
static bool kernel_can_be_asked(void)
{
    struct utsname system;
    struct error hidden;
    struct kallsyms *kallsyms = kallsyms_new("/proc/kallsyms");
    bool plausible = kallsyms_check(kallsyms, &hidden) && prctl(PR_GET_SECCOMP) <= 0 &&
                     uname(&system) == 0 && strverscmp(system.release, "5.13") >= 0;
    kallsyms_free(kallsyms);
    return plausible && close(load_empty_program()) == 0;
}

static void skip_unless_kernel_can_be_asked(void)
{
    if (!kernel_can_be_asked()) {
        print_message("needs root, BPF in Linux 5.13 or later, and no seccomp filter\n");
        skip();
    }
}

static void the_running_kernel_answers_with_the_names_of_its_list(void **state)
{
    (void)state;
    skip_unless_kernel_can_be_asked();
    size_t count = 0;
    struct naming *namings = list_edges(&count);
    struct profile *profile = profile_new();
    struct frame *asked = memory_new(count, sizeof *asked);
    struct frame *listed = memory_new(count, sizeof *listed);
    struct loader *loader = kallsyms_bpf_load();
    kallsyms_bpf_name(loader, namings, count, profile, asked);
    loader_free(loader);
    int descriptor = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    kallsyms_file_name(descriptor, namings, count, profile, listed);
    close(descriptor);
    size_t answered = 0;
    for (size_t i = 1; i < count; i++) {
        if (asked[i].name) {
            assert_string_equal(profile_string(profile, asked[i].name),
                                profile_string(profile, listed[i].name));
            assert_int_equal(asked[i].module, listed[i].module);
            answered++;
        }
    }
    free(listed);
    free(asked);
    free(namings);
    profile_free(profile);
    assert_true(answered > count - count / 20);
}

/* 0 where the kernel does not compile programs. */
static uint64_t address_of_program(int program)
{
    static uint64_t address;
    static struct bpf_prog_info facts = {.nr_jited_ksyms = 1};
    static union bpf_attr request = {.info.info_len = sizeof facts};
    facts.jited_ksyms = (uintptr_t)&address;
    request.info.bpf_fd = (uint32_t)program;
    request.info.info = (uintptr_t)&facts;
    assert_int_equal(syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &request, sizeof request), 0);
    return address;
}

/* Programs are packed, so the one that asks lands near the last, where another may have run. */
static void the_program_that_asks_gives_its_name_to_nothing(void **state)
{
    (void)state;
    skip_unless_kernel_can_be_asked();
    enum {
        COUNT = 512,
        STEP = 32
    };
    int program = load_empty_program();
    uint64_t first = address_of_program(program) - (uint64_t)COUNT * STEP / 2;
    static struct naming namings[COUNT];
    static struct frame frames[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        namings[i].address = first + i * STEP;
    }
    struct profile *profile = profile_new();
    struct loader *loader = kallsyms_bpf_load();
    kallsyms_bpf_name(loader, namings, COUNT, profile, frames);
    loader_free(loader);
    close(program);
    for (size_t i = 0; i < COUNT; i++) {
        assert_null(strstr(profile_string(profile, frames[i].name), "flamerig"));
    }
    profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_address_has_its_function_and_module_alone_or_among_others),
        cmocka_unit_test(code_loaded_while_recording_goes_before_the_list),
        cmocka_unit_test(only_the_kernels_own_code_has_an_address_and_it_counts_from_stext),
        cmocka_unit_test(hidden_addresses_name_the_setting_and_no_function),
        cmocka_unit_test(the_running_kernel_answers_with_the_names_of_its_list),
        cmocka_unit_test(the_program_that_asks_gives_its_name_to_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

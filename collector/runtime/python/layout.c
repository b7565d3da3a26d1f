#include "collector/runtime/python/layout.h"

#include "collector/elf/exports.h"
#include "model/base/memory.h"
#include "model/base/span.h"

/* Each figure is `offsetof` in that version's headers, and is the same on both processors.
 */
#define SINCE_3_10 .thread_next = 8, .object_length = 16, .text_kind_bit = 2
#define SINCE_3_11 .code_file = 112, .code_name = 120, .code_shown_name = 128, .code_lines = 136
#define SINCE_3_12                                                                                 \
    .linkage = PYTHON_ENTRY_FRAMES, .frame_code = 0, .frame_previous = 8, .frame_instruction = 56
#define WITH_LOCK_SINCE_3_12                                                                       \
    SINCE_3_10, SINCE_3_11, SINCE_3_12, .code_first_line = 68, .code_version = 92,                 \
                                        .text_ascii = 40, .text_compact = 56
#define FREE_THREADED                                                                              \
    SINCE_3_12, .thread_next = 8, .object_length = 32, .code_first_line = 84, .code_version = 108, \
                .code_file = 128, .code_name = 136, .code_shown_name = 144, .code_lines = 152,     \
                .text_ascii = 56, .text_compact = 72

/* Where a version's _Py_DebugOffsets has the figures that may differ between its builds, and two
 * that show whether the rest are as we know them. */
struct published {
    uint16_t runtime_interpreters, interpreter_next, interpreter_threads;
    uint16_t thread_pthread, thread_id, current_frame, frame_owner;
    uint16_t frame_instruction, code_instructions;
};

static const struct published PUBLISHED_3_13 = {40, 64, 72, 192, 200, 184, 264, 248, 344};
static const struct published PUBLISHED_3_14 = {40, 64, 72, 216, 224, 208, 288, 272, 384};

static const struct version {
    const struct published *published;
    uint16_t minor;
    bool free_threaded;
    struct python_layout layout;
} VERSIONS[] = {
    // clang-format off
    {NULL, 10, false, {
        SINCE_3_10, .linkage = PYTHON_CALL_FOR_EACH,
        .runtime_interpreters = 32, .interpreter_next = 0, .interpreter_threads = 8,
        .thread_pthread = 176, .thread_cframe = 48, .current_frame = 24, .cframe_previous = 8,
        .frame_previous = 24, .frame_code = 32, .frame_instruction = 96,
        .code_first_line = 40, .code_file = 104, .code_name = 112, .code_shown_name = 112,
        .code_lines = 120, .text_ascii = 48, .text_compact = 72}},
    {NULL, 11, false, {
        SINCE_3_10, SINCE_3_11, .linkage = PYTHON_CFRAME_RUNS,
        .runtime_interpreters = 40, .interpreter_next = 0, .interpreter_threads = 16,
        .thread_pthread = 152, .thread_id = 160,
        .thread_cframe = 56, .current_frame = 8, .cframe_previous = 16,
        .frame_code = 32, .frame_previous = 48, .frame_instruction = 56,
        .code_first_line = 72, .code_first_traceable = 168, .code_instructions = 184,
        .text_ascii = 48, .text_compact = 72}},
    {NULL, 12, false, {
        WITH_LOCK_SINCE_3_12,
        .runtime_interpreters = 40, .interpreter_next = 0, .interpreter_threads = 72,
        .thread_pthread = 136, .thread_id = 144,
        .thread_cframe = 56, .current_frame = 0, .cframe_previous = 8, .frame_owner = 70,
        .code_first_traceable = 176, .code_instructions = 192}},
    {&PUBLISHED_3_13, 13, false, {
        WITH_LOCK_SINCE_3_12, .code_first_traceable = 184, .code_instructions = 200}},
    {&PUBLISHED_3_13, 13, true, {
        FREE_THREADED, .text_kind_bit = 2, .code_first_traceable = 200, .code_instructions = 216}},
    {&PUBLISHED_3_14, 14, false, {
        WITH_LOCK_SINCE_3_12, .code_first_traceable = 192, .code_instructions = 208}},
    {&PUBLISHED_3_14, 14, true, {
        FREE_THREADED, .text_kind_bit = 8, .code_first_traceable = 208, .code_instructions = 232,
        .frame_copy = 72, .code_copies = 224}},
    // clang-format on
};

/* Of `tid` in the C library's struct pthread. */
static const struct {
    uint16_t machine;
    uint16_t glibc;
    uint16_t musl;
} PTHREAD_IDS[] = {{EM_X86_64, 720, 48}, {EM_AARCH64, 208, 32}};

enum {
    PUBLISHED_FREE_THREADED = 16 /* in every version */
};

struct symbols {
    struct exported runtime, loop, version;
    bool since_3_10;
    bool traces_references; /* every object's header is then longer, up to 3.12 */
};

static bool take_symbol(void *context, struct exported symbol)
{
    struct symbols *symbols = context;
    struct span name = span_of(symbol.name);
    if (span_is(name, "_PyRuntime")) {
        symbols->runtime = symbol;
    } else if (span_is(name, "_PyEval_EvalFrameDefault")) {
        symbols->loop = symbol;
    } else if (span_is(name, "Py_Version")) {
        symbols->version = symbol;
    }
    symbols->since_3_10 |= span_is(name, "Py_NewRef");
    symbols->traces_references |= span_is(name, "PyModule_Create2TraceRefs");
    return true;
}

static uint64_t first_value(struct module *module, uint64_t address)
{
    uint64_t value = 0;
    module_read(module, address, &value, sizeof value);
    return value;
}

static const struct version *find_version(unsigned minor, bool free_threaded)
{
    for (size_t i = 0; i < COUNT_OF(VERSIONS); i++) {
        if (VERSIONS[i].minor == minor && VERSIONS[i].free_threaded == free_threaded) {
            return &VERSIONS[i];
        }
    }
    return NULL;
}

static bool take_published(struct python_layout *layout, const struct published *at,
                           struct module *module, uint64_t runtime)
{
    const struct {
        uint16_t *field;
        uint16_t at;
    } fields[] = {
        {&layout->runtime_interpreters, at->runtime_interpreters},
        {&layout->interpreter_next, at->interpreter_next},
        {&layout->interpreter_threads, at->interpreter_threads},
        {&layout->thread_pthread, at->thread_pthread},
        {&layout->thread_id, at->thread_id},
        {&layout->current_frame, at->current_frame},
        {&layout->frame_owner, at->frame_owner},
    };
    bool fits = true;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        uint64_t offset = first_value(module, runtime + fields[i].at);
        *fields[i].field = (uint16_t)offset;
        fits &= offset <= UINT16_MAX;
    }
    return fits &&
           first_value(module, runtime + at->frame_instruction) == layout->frame_instruction &&
           first_value(module, runtime + at->code_instructions) == layout->code_instructions;
}

/* Its dynamic strings then name the versions of symbols that it needs. */
static bool needs_glibc(Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_STRTAB &&
                                       (header.sh_flags & SHF_ALLOC)
                                   ? elf_getdata(section, NULL)
                                   : NULL;
        if (data && data->d_buf && memmem(data->d_buf, data->d_size, "GLIBC_2", 7)) {
            return true;
        }
    }
    return false;
}

static bool fit_to_machine(struct python_layout *layout, Elf *elf)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || header.e_ident[EI_CLASS] != ELFCLASS64) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(PTHREAD_IDS); i++) {
        if (PTHREAD_IDS[i].machine == header.e_machine) {
            layout->pthread_id = needs_glibc(elf) ? PTHREAD_IDS[i].glibc : PTHREAD_IDS[i].musl;
            return true;
        }
    }
    return false;
}

bool python_build_read(struct python_build *build, struct module *module, struct error *err)
{
    struct symbols symbols = {0};
    exports_visit(module, take_symbol, &symbols);
    if (!symbols.since_3_10) {
        return error_set(err, "a Python older than 3.10");
    }
    uint64_t runtime = symbols.runtime.address;
    uint32_t number = symbols.version.address
                          ? (uint32_t)first_value(module, symbols.version.address)
                          : 0x030a00f0;
    unsigned minor = number >> 16 & 0xff;
    bool free_threaded = minor >= 13 && first_value(module, runtime + PUBLISHED_FREE_THREADED) == 1;
    const struct version *version = number >> 24 == 3 ? find_version(minor, free_threaded) : NULL;
    if (!version) {
        return error_set(err, "Python %u.%u", number >> 24, minor);
    }
    *build =
        (struct python_build){{runtime, version->layout}, symbols.loop.address, symbols.loop.size};
    struct python_layout *layout = &build->process.layout;
    bool released = (number >> 4 & 0xf) == 0xf;
    if (!released || !runtime || symbols.traces_references ||
        !fit_to_machine(layout, module_elf(module)) ||
        (version->published && !take_published(layout, version->published, module, runtime))) {
        return error_set(err, "%s of Python 3.%u", released ? "an unusual build" : "a pre-release",
                         minor);
    }
    return true;
}

bool python_layout_of(struct python_layout *layout, unsigned minor, bool free_threaded)
{
    const struct version *version = find_version(minor, free_threaded);
    if (version) {
        *layout = version->layout;
    }
    return version != NULL;
}

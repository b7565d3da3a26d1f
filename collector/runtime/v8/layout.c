#include "collector/runtime/v8/layout.h"

#include "collector/elf/exports.h"
#include "model/base/memory.h"

#include <stddef.h>

/* Those of node 18, 20, 22, 24, 25 and 26. A release line of node keeps one version of V8. */
/* clang-format off */
static const struct v8_version VERSIONS[] = {
    /* version     Code                 kind deopt.   unoptimised */
    {10, 2, false, 16, 24,  0, 40, 48,  3,  2, 6, 7,  32, -40, 1},
    {11, 3, true,  16, 24, 40, 56, 48,  3,  2, 6, 7,  32, -40, 1},
    {12, 4, true,   8, 16, 40, 52, 48,  3,  2, 6, 7,  24, -48, 1},
    {13, 6, true,   8, 16, 40, 56, 52,  3,  3, 7, 8,  24, -48, 1},
    {14, 1, true,   8, 16, 40, 56, 52,  3,  3, 7, 8,  24, -48, 2},
    {14, 6, true,   8, 16, 40, 56, 52,  4,  3, 7, 8,  24, -48, 2},
};
/* clang-format on */

/* A name that ends in two underscores stands for any that goes on with a type, since the types are
 * renamed from one version to the next. Of two rows for a field, the later wins. */
struct constant {
    const char *name;
    size_t field;
};

#define FIELD(name) offsetof(struct v8_layout, name)

static const struct constant CONSTANTS[] = {
    {"TaggedSize", FIELD(pointer_size)},
    {"SmiShiftSize", FIELD(small_integer_shift)},
    {"class_Map__instance_type__", FIELD(map_type)},
    {"class_FixedArrayBase__length__", FIELD(array_length)},
    {"class_FixedArray__data__", FIELD(array_data)},
    {"class_BytecodeArray__data__", FIELD(bytecode_data)},
    {"class_JSFunction__shared__", FIELD(closure_function)},
    {"class_SharedFunctionInfo__name_or_scope_info__", FIELD(function_name)},
    {"class_SharedFunctionInfo__script_or_debug_info__", FIELD(function_script)},
    {"class_SharedFunctionInfo__script__", FIELD(function_script)},
    {"class_SharedFunctionInfo__flags__", FIELD(function_flags)},
    {"scopeinfo_idx_ncontextlocals", FIELD(scope_local_count_index)},
    {"scopeinfo_idx_first_vars", FIELD(scope_first_local_index)},
    {"class_Script__name__", FIELD(script_name)},
    {"class_Script__source__", FIELD(script_source)},
    {"FirstNonstringType", FIELD(first_non_string_type)},
    {"class_String__length__", FIELD(string_length)},
    {"class_SeqOneByteString__chars__", FIELD(string_characters)},
    {"StringRepresentationMask", FIELD(string_representation_mask)},
    {"OneByteStringTag", FIELD(one_byte_tag)},
    {"SeqStringTag", FIELD(sequential_tag)},
    {"ConsStringTag", FIELD(cons_tag)},
    {"class_ConsString__first__", FIELD(cons_first)},
    {"class_ConsString__second__", FIELD(cons_second)},
    {"SlicedStringTag", FIELD(sliced_tag)},
    {"class_SlicedString__parent__", FIELD(sliced_parent)},
    {"class_SlicedString__offset__", FIELD(sliced_offset)},
    {"ThinStringTag", FIELD(thin_tag)},
    {"class_ThinString__actual__", FIELD(thin_actual)},
    {"ExternalStringTag", FIELD(external_tag)},
    {"class_ExternalString__resource__", FIELD(external_resource)},
    {"type_ByteArray__", FIELD(byte_array_type)},
    {"type_ByteArray__", FIELD(trusted_byte_array_type)},
    {"type_TrustedByteArray__", FIELD(trusted_byte_array_type)},
    {"type_BytecodeArray__", FIELD(bytecode_type)},
    {"type_Code__", FIELD(code_type)},
    {"type_Code__", FIELD(instructions_type)},
    {"type_InstructionStream__", FIELD(instructions_type)},
    {"type_DebugInfo__", FIELD(debug_info_type)},
    {"type_InterpreterData__", FIELD(interpreter_data_type)},
    {"type_ScopeInfo__", FIELD(scope_type)},
    {"type_Script__", FIELD(script_type)},
    {"type_SharedFunctionInfo__", FIELD(function_type)},
    {"CodeKindFieldMask", FIELD(code_kind_mask)},
    {"CodeKindBaseline", FIELD(baseline_kind)},
    {"off_fp_context_or_frame_type", FIELD(frame_marker)},
    {"off_fp_function", FIELD(frame_closure)},
    {"off_fp_bytecode_array", FIELD(frame_bytecode)},
    {"off_fp_bytecode_offset", FIELD(frame_bytecode_offset)},
    {"frametype_EntryFrame", FIELD(entry_frame)},
    {"frametype_ConstructEntryFrame", FIELD(construct_entry_frame)},
    {"frametype_WasmFrame", FIELD(wasm_frame)},
};

static const char PREFIX[] = "v8dbg_";
static const char MAJOR[] = "_ZN2v88internal7Version6major_E";
static const char MINOR[] = "_ZN2v88internal7Version6minor_E";
static const char CODE_HEADER[] = "v8dbg_class_Code__instruction_start__uintptr_t";
static const char BYTECODE_SIZES[] = "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE";

/* The addresses of the symbols, in the order of CONSTANTS. */
struct addresses {
    uint64_t of[COUNT_OF(CONSTANTS)];
};

static bool is_named(const struct constant *constant, const char *name)
{
    size_t length = strlen(constant->name);
    return strncmp(name, constant->name, length) == 0 &&
           (name[length] == '\0' || constant->name[length - 1] == '_');
}

static bool note_address(void *context, struct exported symbol)
{
    struct addresses *addresses = context;
    if (strncmp(symbol.name, PREFIX, strlen(PREFIX)) == 0) {
        for (size_t i = 0; i < COUNT_OF(CONSTANTS); i++) {
            if (is_named(&CONSTANTS[i], symbol.name + strlen(PREFIX))) {
                addresses->of[i] = symbol.address;
            }
        }
    }
    return true;
}

/* A variable that starts as zero has no bytes in the file. */
static int32_t value_at(struct module *module, uint64_t address)
{
    int32_t value = 0;
    if (address != 0) {
        module_read(module, address, &value, sizeof value);
    }
    return value;
}

/* Returns the name of a constant that is missing, or NULL. */
static const char *read_constants(struct v8_layout *layout, struct module *module)
{
    struct addresses addresses = {0};
    exports_visit(module, note_address, &addresses);
    bool found[sizeof *layout / sizeof(int32_t)] = {0};
    for (size_t i = 0; i < COUNT_OF(CONSTANTS); i++) {
        if (addresses.of[i] != 0) {
            int32_t value = value_at(module, addresses.of[i]);
            memcpy((char *)layout + CONSTANTS[i].field, &value, sizeof value);
            found[CONSTANTS[i].field / sizeof value] = true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(CONSTANTS); i++) {
        if (!found[CONSTANTS[i].field / sizeof(int32_t)]) {
            return CONSTANTS[i].name;
        }
    }
    return NULL;
}

static void read_bytecode_sizes(struct v8_layout *layout, struct module *module)
{
    struct exported sizes = exports_find_any(module, BYTECODE_SIZES);
    if (sizes.size <= sizeof layout->bytecode_sizes) {
        layout->bytecode_count =
            module_read(module, sizes.address, layout->bytecode_sizes, sizes.size) / 3;
    }
}

const struct v8_version *v8_version_find(int32_t major, int32_t minor)
{
    for (size_t i = 0; i < COUNT_OF(VERSIONS); i++) {
        if (VERSIONS[i].major == major && VERSIONS[i].minor == minor) {
            return &VERSIONS[i];
        }
    }
    return NULL;
}

bool v8_layout_read(struct v8_layout *layout, struct module *module, struct text *why)
{
    int32_t major = value_at(module, exports_find(module, MAJOR).address);
    int32_t minor = value_at(module, exports_find(module, MINOR).address);
    const struct v8_version *version = v8_version_find(major, minor);
    if (!version) {
        text_add_format(why, "V8 %d.%d is not a version that we know", major, minor);
        return false;
    }
    *layout = (struct v8_layout){.version = *version};
    if (!version->split_code) {
        layout->version.code_start = value_at(module, exports_find(module, CODE_HEADER).address);
    }
    const char *missing = read_constants(layout, module);
    if (missing) {
        text_add_format(why, "this build of V8 %d.%d does not export %s%s", major, minor, PREFIX,
                        missing);
        return false;
    }
    if (layout->pointer_size != 8 || layout->small_integer_shift != 31) {
        text_add_format(why, "this build of V8 %d.%d compresses its pointers", major, minor);
        return false;
    }
    read_bytecode_sizes(layout, module);
    return true;
}

/* Where one build of V8 keeps what we read. Most of it comes from the v8dbg_ symbols that node
 * exports for debuggers, and the rest from a table of versions. */
#pragma once

#include "collector/elf/module.h"

/* What the symbols leave out in some or all versions. Offsets are in bytes. */
struct v8_version {
    int32_t major;
    int32_t minor;
    bool split_code;   /* a Code object's instructions are in an InstructionStream of their own */
    int32_t code_data; /* deoptimisation data; for baseline code, the bytecode */
    int32_t code_positions;
    int32_t code_start; /* of a pointer if `split_code`, and otherwise of the instructions */
    int32_t code_size;
    int32_t code_flags;
    int32_t regexp_kind;
    int32_t literals_index; /* these three, in deoptimisation data */
    int32_t function_index;
    int32_t inlinings_index;
    int32_t bytecode_positions;
    int32_t frame_feedback;     /* an unoptimised frame's feedback vector, from the frame pointer */
    int32_t position_flag_bits; /* below the code offset, in an entry of a position table */
};

struct v8_layout {
    struct v8_version version;

    int32_t pointer_size;
    int32_t small_integer_shift;

    int32_t map_type;
    int32_t array_length;
    int32_t array_data;
    int32_t bytecode_data;
    int32_t closure_function;
    int32_t function_name;
    int32_t function_script;
    int32_t function_flags;
    int32_t scope_local_count_index;
    int32_t scope_first_local_index;
    int32_t script_name;
    int32_t script_source;

    int32_t first_non_string_type;
    int32_t string_length;
    int32_t string_characters;
    int32_t string_representation_mask;
    int32_t one_byte_tag;
    int32_t sequential_tag;
    int32_t cons_tag;
    int32_t cons_first;
    int32_t cons_second;
    int32_t sliced_tag;
    int32_t sliced_parent;
    int32_t sliced_offset;
    int32_t thin_tag;
    int32_t thin_actual;
    int32_t external_tag;
    int32_t external_resource;

    int32_t byte_array_type;
    int32_t trusted_byte_array_type; /* the same as the last, before V8 12 */
    int32_t bytecode_type;
    int32_t code_type;
    int32_t instructions_type; /* of the object that holds machine code */
    int32_t debug_info_type;
    int32_t interpreter_data_type;
    int32_t scope_type;
    int32_t script_type;
    int32_t function_type; /* SharedFunctionInfo */

    int32_t code_kind_mask;
    int32_t baseline_kind;

    int32_t frame_marker; /* these four, from the frame pointer */
    int32_t frame_closure;
    int32_t frame_bytecode;
    int32_t frame_bytecode_offset;
    int32_t entry_frame;
    int32_t construct_entry_frame;
    int32_t wasm_frame;

    /* The length of each bytecode, at each of three widths of operand. Empty if not exported. */
    uint8_t bytecode_sizes[3 * 256];
    size_t bytecode_count;
};

/* NULL for a version that is not in the table. */
const struct v8_version *v8_version_find(int32_t major, int32_t minor);

/* On failure, `why` is a clause that says what is unknown. */
bool v8_layout_read(struct v8_layout *layout, struct module *module, struct text *why);

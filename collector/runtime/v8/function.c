#include "collector/runtime/v8/function.h"

#include "collector/runtime/v8/scripts.h"
#include "collector/runtime/v8/string.h"

/* Fields that are in the same place in every version, and have no symbol. */
enum {
    FUNCTION_DATA = 8,
    INTERPRETER_DATA_BYTECODE = 8,
    DEBUG_INFO_SCRIPT = 24,
    FEEDBACK_FUNCTION = 24,
};

enum {
    FIRST_SCOPE_SLOT = 8,
    SCOPE_START_INDEX = 3, /* where the locals begin later than this; otherwise after the names */
    LISTED_LOCALS = 75,    /* the names of this many or more take one slot, for a hash table */
};

uint64_t v8_closure_function(const struct v8_heap *heap, uint64_t closure)
{
    const struct v8_layout *layout = &heap->layout;
    return v8_as(heap, v8_field(heap, closure, layout->closure_function), layout->function_type);
}

uint64_t v8_feedback_function(const struct v8_heap *heap, uint64_t vector)
{
    return v8_as(heap, v8_field(heap, vector, FEEDBACK_FUNCTION), heap->layout.function_type);
}

uint64_t v8_function_script(const struct v8_heap *heap, uint64_t function)
{
    uint64_t script = v8_field(heap, function, heap->layout.function_script);
    if (v8_as(heap, script, heap->layout.debug_info_type)) {
        script = v8_field(heap, script, DEBUG_INFO_SCRIPT);
    }
    return v8_as(heap, script, heap->layout.script_type);
}

bool v8_function_is_javascript(const struct v8_heap *heap, uint64_t function)
{
    uint64_t scope = v8_field(heap, function, heap->layout.function_name);
    return v8_function_script(heap, function) && v8_as(heap, scope, heap->layout.scope_type);
}

uint64_t v8_function_identity(const struct v8_heap *heap, uint64_t function)
{
    /* After its flags comes its number within the script. */
    uint64_t number = v8_field(heap, function, heap->layout.function_flags) >> 32;
    return hash_pair(v8_script_identity(heap, v8_function_script(heap, function)), number) | 1;
}

static uint64_t bytecode_in(const struct v8_heap *heap, uint64_t data)
{
    if (v8_as(heap, data, heap->layout.interpreter_data_type)) {
        data = v8_field(heap, data, INTERPRETER_DATA_BYTECODE);
    }
    return v8_as(heap, data, heap->layout.bytecode_type);
}

uint64_t v8_baseline_source(const struct v8_heap *heap, uint64_t code)
{
    return bytecode_in(heap, v8_field(heap, code, heap->layout.version.code_data));
}

uint64_t v8_function_bytecode(const struct v8_heap *heap, uint64_t function)
{
    uint64_t data = v8_field(heap, function, FUNCTION_DATA);
    return v8_as(heap, data, heap->layout.code_type) ? v8_baseline_source(heap, data)
                                                     : bytecode_in(heap, data);
}

static uint64_t scope_slot(const struct v8_heap *heap, uint64_t scope, int64_t index)
{
    return v8_field(heap, scope, FIRST_SCOPE_SLOT + index * V8_WORD);
}

/* After the names and the flags of its locals, a function's scope has its name, a number, and its
 * inferred name. The scope of a whole script has no inferred name. */
static bool describe_scope(const struct v8_heap *heap, uint64_t scope, struct text *name,
                           int32_t *start)
{
    const struct v8_layout *layout = &heap->layout;
    int64_t locals = v8_integer(scope_slot(heap, scope, layout->scope_local_count_index));
    int64_t own = layout->scope_first_local_index + (locals < LISTED_LOCALS ? locals : 1) + locals;
    uint64_t own_name = scope_slot(heap, scope, own);
    uint64_t inferred = scope_slot(heap, scope, own + 2);
    int64_t start_index = layout->scope_first_local_index > SCOPE_START_INDEX
                              ? SCOPE_START_INDEX
                              : own + 2 + !v8_is_integer(inferred);
    *start = v8_integer(scope_slot(heap, scope, start_index));
    if (!v8_is_integer(own_name) && !v8_string_text(heap, own_name, name)) {
        return false;
    }
    if (name->length == 0) {
        v8_string_text(heap, inferred, name);
    }
    return true;
}

bool v8_function_describe(const struct v8_heap *heap, uint64_t function, struct text *name,
                          int32_t *start)
{
    uint64_t scope = v8_field(heap, function, heap->layout.function_name);
    text_truncate(name, 0);
    *start = 0;
    /* A function that is exported from WebAssembly has only a name. */
    return v8_as(heap, scope, heap->layout.scope_type) ? describe_scope(heap, scope, name, start)
                                                       : v8_string_text(heap, scope, name);
}

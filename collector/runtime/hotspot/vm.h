/* Where one JVM keeps things, from the tables that it exports for debuggers. */
#pragma once

#include "collector/runtime/hotspot/processor.h"
#include "collector/runtime/runtime.h"

enum {
    OLDEST_JAVA = 11,
    NEWEST_JAVA = 25,
};

enum vm_field {
    /* Static ones. */
    VM_MAJOR_VERSION,
    VM_CALL_STUB_RETURN,
    VM_CODE_HEAPS,
    VM_INTERPRETER_CODE,
    VM_JAVA_HEAP,
    VM_FLAGS,
    VM_FLAG_COUNT,

    FLAG_NAME,
    FLAG_ADDRESS,
    JAVA_HEAP_COLLECTIONS,
    ARRAY_LENGTH,
    ARRAY_ITEMS,
    HEAP_MEMORY,
    HEAP_SEGMENT_MAP,
    HEAP_SEGMENT_SHIFT,
    SPACE_START,
    SPACE_END,
    BLOCK_USED,
    QUEUE_BUFFER,
    QUEUE_END,
    CODELET_SIZE,
    CODELET_DESCRIPTION,
    BLOB_NAME,
    BLOB_SIZE,
    BLOB_FRAME_SIZE,
    BLOB_FRAME_COMPLETE,
    BLOB_DATA_OFFSET,
    NMETHOD_METHOD,
    NMETHOD_COMPILE_ID,
    NMETHOD_ORIGINAL_PC,
    NMETHOD_POINTS_OFFSET,
    POINT_OFFSET,
    POINT_SCOPE,
    METHOD_CONSTANT_PART,
    CONSTANT_PART_POOL,
    CONSTANT_PART_SIZE,
    CONSTANT_PART_FLAGS,
    CONSTANT_PART_CODE_SIZE,
    CONSTANT_PART_NAME,
    POOL_CLASS,
    POOL_LENGTH,
    CLASS_NAME,
    CLASS_LOADER,
    SYMBOL_LENGTH,
    SYMBOL_BODY,

    /* Each version has only some of the rest. */
    VM_REQUIRED_FIELDS,
    POOL_SOURCE_FILE = VM_REQUIRED_FIELDS,
    CLASS_SOURCE_FILE,
    BLOB_CODE,
    BLOB_CODE_OFFSET,
    BLOB_MUTABLE_DATA,
    BLOB_RELOCATION_SIZE,
    NMETHOD_METADATA_OFFSET,
    NMETHOD_IMMUTABLE_DATA,
    NMETHOD_DEPENDENCIES_OFFSET,
    NMETHOD_SCOPES,
    NMETHOD_SCOPES_OFFSET,
    NMETHOD_DEOPT,
    NMETHOD_DEOPT_OFFSET,
    NMETHOD_HANDLE_DEOPT,
    NMETHOD_HANDLE_DEOPT_OFFSET,
    VM_FIELDS
};

enum vm_type {
    TYPE_FLAG,
    TYPE_BLOCK,
    TYPE_POINT,
    TYPE_CONSTANT_PART,
    TYPE_POOL,
    VM_TYPES
};

struct vm_field_place {
    uint64_t offset; /* of a static field, the address */
    uint8_t size;    /* 0 if this version lacks the field */
};

struct vm {
    const struct runtime_target *target;
    const struct jvm_processor *processor;
    struct vm_field_place fields[VM_FIELDS];
    uint32_t sizes[VM_TYPES];
    unsigned version; /* 0 until it is known */
};

/* What the JVM calls each field, as "Class::_field", and each type. */
struct vm_field_name {
    enum vm_field field;
    const char *name;
};

/* Ends with a NULL name. A field that was renamed has a row for each name. */
extern const struct vm_field_name VM_FIELD_NAMES[];
extern const char *const VM_TYPE_NAMES[VM_TYPES];

/* One of the exported tables: its address, and the places in each row. */
struct vm_table {
    uint64_t rows, stride;
    uint64_t class_name, field_name, type_name, is_static, offset, address; /* of a field */
    uint64_t size;                                                          /* of a type */
};

/* Fills in the fields, the sizes and the version. Says whether all that is needed is there. */
bool vm_read_layout(struct vm *vm, const struct vm_table *fields, const struct vm_table *types);
/* The same, from the tables that the JVM's library exports. */
bool vm_read_exported_layout(struct vm *vm);

/* Whether a boolean flag, such as DebugNonSafepoints, is on. */
bool vm_flag_is_set(const struct vm *vm, const char *name);

static inline bool vm_has(const struct vm *vm, enum vm_field field)
{
    return vm->fields[field].size != 0;
}

/* `object` is 0 for a static field. 0 if it cannot be read. */
static inline uint64_t vm_get(const struct vm *vm, uint64_t object, enum vm_field field)
{
    return target_number(vm->target->memory, object + vm->fields[field].offset,
                         vm->fields[field].size);
}

/* The JVM packs numbers into one to five bytes. Takes one from the stream, or sets `failed`. */
struct vm_stream {
    const struct vm *vm;
    uint64_t address;
    bool failed;
};

uint8_t vm_stream_byte(struct vm_stream *stream);
uint32_t vm_stream_number(struct vm_stream *stream);

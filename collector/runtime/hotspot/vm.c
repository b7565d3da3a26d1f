#include "collector/runtime/hotspot/vm.h"

#include "collector/elf/exports.h"

enum {
    ROW_LIMIT = 4096,
    NAME_LIMIT = 256,
    LARGEST_TYPE = 1024,
    LAST_BYTE_LIMIT = 192,    /* a packed number ends with a byte below this */
    FIRST_WITHOUT_ZEROS = 20, /* from this version on, each byte of one is stored plus 1 */
};

const struct vm_field_name VM_FIELD_NAMES[] = {
    {VM_MAJOR_VERSION, "Abstract_VM_Version::_vm_major_version"},
    {VM_CALL_STUB_RETURN, "StubRoutines::_call_stub_return_address"},
    {VM_CODE_HEAPS, "CodeCache::_heaps"},
    {VM_INTERPRETER_CODE, "AbstractInterpreter::_code"},
    {VM_JAVA_HEAP, "Universe::_collectedHeap"},
    {VM_FLAGS, "JVMFlag::flags"},
    {VM_FLAG_COUNT, "JVMFlag::numFlags"},
    {FLAG_NAME, "JVMFlag::_name"},
    {FLAG_ADDRESS, "JVMFlag::_addr"},
    {JAVA_HEAP_COLLECTIONS, "CollectedHeap::_total_collections"},
    {ARRAY_LENGTH, "GrowableArrayBase::_len"},
    {ARRAY_LENGTH, "GenericGrowableArray::_len"},
    {ARRAY_ITEMS, "GrowableArray<int>::_data"},
    {HEAP_MEMORY, "CodeHeap::_memory"},
    {HEAP_SEGMENT_MAP, "CodeHeap::_segmap"},
    {HEAP_SEGMENT_SHIFT, "CodeHeap::_log2_segment_size"},
    {SPACE_START, "VirtualSpace::_low_boundary"},
    {SPACE_END, "VirtualSpace::_high_boundary"},
    {BLOCK_USED, "HeapBlock::Header::_used"},
    {QUEUE_BUFFER, "StubQueue::_stub_buffer"},
    {QUEUE_END, "StubQueue::_queue_end"},
    {CODELET_SIZE, "InterpreterCodelet::_size"},
    {CODELET_DESCRIPTION, "InterpreterCodelet::_description"},
    {BLOB_NAME, "CodeBlob::_name"},
    {BLOB_SIZE, "CodeBlob::_size"},
    {BLOB_FRAME_SIZE, "CodeBlob::_frame_size"},
    {BLOB_FRAME_COMPLETE, "CodeBlob::_frame_complete_offset"},
    {BLOB_DATA_OFFSET, "CodeBlob::_data_offset"},
    {NMETHOD_METHOD, "nmethod::_method"},
    {NMETHOD_METHOD, "CompiledMethod::_method"},
    {NMETHOD_COMPILE_ID, "nmethod::_compile_id"},
    {NMETHOD_ORIGINAL_PC, "nmethod::_orig_pc_offset"},
    {NMETHOD_POINTS_OFFSET, "nmethod::_scopes_pcs_offset"},
    {POINT_OFFSET, "PcDesc::_pc_offset"},
    {POINT_SCOPE, "PcDesc::_scope_decode_offset"},
    {METHOD_CONSTANT_PART, "Method::_constMethod"},
    {CONSTANT_PART_POOL, "ConstMethod::_constants"},
    {CONSTANT_PART_SIZE, "ConstMethod::_constMethod_size"},
    {CONSTANT_PART_FLAGS, "ConstMethod::_flags._flags"},
    {CONSTANT_PART_FLAGS, "ConstMethod::_flags"},
    {CONSTANT_PART_CODE_SIZE, "ConstMethod::_code_size"},
    {CONSTANT_PART_NAME, "ConstMethod::_name_index"},
    {POOL_CLASS, "ConstantPool::_pool_holder"},
    {POOL_LENGTH, "ConstantPool::_length"},
    {CLASS_NAME, "Klass::_name"},
    {CLASS_LOADER, "Klass::_class_loader_data"},
    {SYMBOL_LENGTH, "Symbol::_length"},
    {SYMBOL_BODY, "Symbol::_body"},
    {POOL_SOURCE_FILE, "ConstantPool::_source_file_name_index"},
    {CLASS_SOURCE_FILE, "InstanceKlass::_source_file_name_index"},
    {BLOB_CODE, "CodeBlob::_code_begin"},
    {BLOB_CODE_OFFSET, "CodeBlob::_code_offset"},
    {BLOB_MUTABLE_DATA, "CodeBlob::_mutable_data"},
    {BLOB_RELOCATION_SIZE, "CodeBlob::_relocation_size"},
    {NMETHOD_METADATA_OFFSET, "nmethod::_metadata_offset"},
    {NMETHOD_IMMUTABLE_DATA, "nmethod::_immutable_data"},
    {NMETHOD_DEPENDENCIES_OFFSET, "nmethod::_dependencies_offset"},
    {NMETHOD_SCOPES, "CompiledMethod::_scopes_data_begin"},
    {NMETHOD_SCOPES_OFFSET, "nmethod::_scopes_data_offset"},
    {NMETHOD_DEOPT, "CompiledMethod::_deopt_handler_begin"},
    {NMETHOD_DEOPT_OFFSET, "nmethod::_deopt_handler_offset"},
    {NMETHOD_HANDLE_DEOPT, "CompiledMethod::_deopt_mh_handler_begin"},
    {NMETHOD_HANDLE_DEOPT_OFFSET, "nmethod::_deopt_mh_handler_offset"},
    {0},
};

const char *const VM_TYPE_NAMES[VM_TYPES] = {
    [TYPE_FLAG] = "JVMFlag",      [TYPE_BLOCK] = "HeapBlock",
    [TYPE_POINT] = "PcDesc",      [TYPE_CONSTANT_PART] = "ConstMethod",
    [TYPE_POOL] = "ConstantPool",
};

/* Every other field that we read is a word, or is only used for its place. */
static const struct {
    const char *name;
    uint8_t size;
} NARROW_TYPES[] = {
    {"bool", 1}, {"u2", 2}, {"int16_t", 2},      {"uint16_t", 2}, {"unsigned short", 2},
    {"int", 4},  {"u4", 4}, {"unsigned int", 4}, {"uint32_t", 4}, {"uint", 4},
};

static bool read_name(const struct vm *vm, uint64_t pointer, struct text *name)
{
    struct target_memory *memory = vm->target->memory;
    return target_string(memory, target_word(memory, pointer), NAME_LIMIT, name);
}

static struct vm_field_place read_place(const struct vm *vm, const struct vm_table *table,
                                        uint64_t row)
{
    struct target_memory *memory = vm->target->memory;
    bool is_static = target_number(memory, row + table->is_static, sizeof(int32_t));
    struct vm_field_place place = {
        target_word(memory, row + (is_static ? table->address : table->offset)), ARCH_WORD};
    struct text type = {0};
    read_name(vm, row + table->type_name, &type);
    for (size_t i = 0; i < COUNT_OF(NARROW_TYPES); i++) {
        if (strcmp(text_string(&type), NARROW_TYPES[i].name) == 0) {
            place.size = NARROW_TYPES[i].size;
        }
    }
    text_release(&type);
    return place;
}

static void read_fields(struct vm *vm, const struct vm_table *table)
{
    struct text name = {0};
    struct text field = {0};
    uint64_t row = table->rows;
    for (int i = 0; i < ROW_LIMIT && read_name(vm, row + table->class_name, &name); i++) {
        read_name(vm, row + table->field_name, &field);
        text_add_format(&name, "::%s", text_string(&field));
        for (const struct vm_field_name *known = VM_FIELD_NAMES; known->name; known++) {
            if (strcmp(known->name, name.bytes) == 0) {
                vm->fields[known->field] = read_place(vm, table, row);
            }
        }
        row += table->stride;
    }
    text_release(&name);
    text_release(&field);
}

static void read_types(struct vm *vm, const struct vm_table *table)
{
    struct text name = {0};
    uint64_t row = table->rows;
    for (int i = 0; i < ROW_LIMIT && read_name(vm, row + table->class_name, &name); i++) {
        for (size_t type = 0; type < VM_TYPES; type++) {
            if (strcmp(VM_TYPE_NAMES[type], text_string(&name)) == 0) {
                uint64_t size = target_word(vm->target->memory, row + table->size);
                vm->sizes[type] = size <= LARGEST_TYPE ? (uint32_t)size : 0;
            }
        }
        row += table->stride;
    }
    text_release(&name);
}

static bool has_all(const struct vm *vm)
{
    bool all = true;
    for (enum vm_field field = 0; field < VM_REQUIRED_FIELDS; field++) {
        all &= vm_has(vm, field);
    }
    for (size_t type = 0; type < VM_TYPES; type++) {
        all &= vm->sizes[type] != 0;
    }
    return all && (vm_has(vm, BLOB_CODE) || vm_has(vm, BLOB_CODE_OFFSET)) &&
           (vm_has(vm, NMETHOD_METADATA_OFFSET) || vm_has(vm, BLOB_MUTABLE_DATA)) &&
           (vm_has(vm, NMETHOD_SCOPES) || vm_has(vm, NMETHOD_IMMUTABLE_DATA));
}

bool vm_read_layout(struct vm *vm, const struct vm_table *fields, const struct vm_table *types)
{
    read_fields(vm, fields);
    read_types(vm, types);
    vm->version = (unsigned)vm_get(vm, 0, VM_MAJOR_VERSION);
    return vm->version >= OLDEST_JAVA && vm->version <= NEWEST_JAVA && has_all(vm);
}

static uint64_t exported_word(const struct vm *vm, const char *name)
{
    const struct runtime_target *target = vm->target;
    return target_word(target->memory, exports_find(target->module, name).address + target->bias);
}

bool vm_read_exported_layout(struct vm *vm)
{
    struct vm_table fields = {
        .rows = exported_word(vm, "gHotSpotVMStructs"),
        .stride = exported_word(vm, "gHotSpotVMStructEntryArrayStride"),
        .class_name = exported_word(vm, "gHotSpotVMStructEntryTypeNameOffset"),
        .field_name = exported_word(vm, "gHotSpotVMStructEntryFieldNameOffset"),
        .type_name = exported_word(vm, "gHotSpotVMStructEntryTypeStringOffset"),
        .is_static = exported_word(vm, "gHotSpotVMStructEntryIsStaticOffset"),
        .offset = exported_word(vm, "gHotSpotVMStructEntryOffsetOffset"),
        .address = exported_word(vm, "gHotSpotVMStructEntryAddressOffset"),
    };
    struct vm_table types = {
        .rows = exported_word(vm, "gHotSpotVMTypes"),
        .stride = exported_word(vm, "gHotSpotVMTypeEntryArrayStride"),
        .class_name = exported_word(vm, "gHotSpotVMTypeEntryTypeNameOffset"),
        .size = exported_word(vm, "gHotSpotVMTypeEntrySizeOffset"),
    };
    return vm_read_layout(vm, &fields, &types);
}

bool vm_flag_is_set(const struct vm *vm, const char *name)
{
    struct text found = {0};
    uint64_t flag = vm_get(vm, 0, VM_FLAGS);
    uint64_t count = vm_get(vm, 0, VM_FLAG_COUNT);
    bool set = false;
    for (uint64_t i = 0; i < count && i < ROW_LIMIT && !set; i++, flag += vm->sizes[TYPE_FLAG]) {
        set = read_name(vm, flag + vm->fields[FLAG_NAME].offset, &found) &&
              strcmp(text_string(&found), name) == 0 &&
              target_number(vm->target->memory, vm_get(vm, flag, FLAG_ADDRESS), sizeof(bool));
    }
    text_release(&found);
    return set;
}

uint8_t vm_stream_byte(struct vm_stream *stream)
{
    uint8_t byte = 0;
    stream->failed |= !target_read(stream->vm->target->memory, stream->address++, &byte, 1);
    return byte;
}

uint32_t vm_stream_number(struct vm_stream *stream)
{
    uint32_t excluded = stream->vm->version >= FIRST_WITHOUT_ZEROS;
    uint32_t number = 0;
    uint32_t byte = LAST_BYTE_LIMIT;
    for (unsigned shift = 0; shift <= 24 && byte >= LAST_BYTE_LIMIT; shift += 6) {
        byte = vm_stream_byte(stream);
        stream->failed |= byte < excluded;
        number += (byte - excluded) << shift;
    }
    return number;
}

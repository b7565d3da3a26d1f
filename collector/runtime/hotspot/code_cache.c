#include "collector/runtime/hotspot/code_cache.h"

#include <stdlib.h>

enum {
    FREE_SEGMENT = 0xff,
    HOP_LIMIT = 1 << 16,
    NAME_LIMIT = 128,
    POINT_LIMIT = 1 << 16,
    LARGEST_FRAME_WORDS = 1 << 17,
};

static const struct {
    const char *name;
    enum blob_kind kind;
} BLOB_KINDS[] = {
    {"nmethod", BLOB_COMPILED},
    {"native nmethod", BLOB_NATIVE_WRAPPER},
    {"Interpreter", BLOB_INTERPRETER},
    {"I2C/C2I adapters", BLOB_ADAPTER},
    {"MethodHandles adapters", BLOB_ADAPTER},
    {"vtable chunks", BLOB_DISPATCH},
    {"InlineCacheBuffer", BLOB_DISPATCH},
    {"UncommonTrapBlob", BLOB_TRAP},
    {"StubRoutines (continuation stubs)", BLOB_THAW},
    {"StubRoutines (continuationstubs)", BLOB_THAW},
};

bool code_cache_open(struct code_cache *cache)
{
    const struct vm *vm = cache->vm;
    uint64_t array = vm_get(vm, 0, VM_CODE_HEAPS);
    uint64_t count = vm_get(vm, array, ARRAY_LENGTH);
    for (cache->heap_count = 0; cache->heap_count < count && cache->heap_count < CODE_HEAP_LIMIT;
         cache->heap_count++) {
        uint64_t heap = target_word(vm->target->memory,
                                    vm_get(vm, array, ARRAY_ITEMS) + cache->heap_count * ARCH_WORD);
        uint64_t memory = heap + vm->fields[HEAP_MEMORY].offset;
        cache->heaps[cache->heap_count] = (struct code_heap){
            .start = vm_get(vm, memory, SPACE_START),
            .end = vm_get(vm, memory, SPACE_END),
            .segment_map = vm_get(vm, heap + vm->fields[HEAP_SEGMENT_MAP].offset, SPACE_START),
            .segment_shift = vm_get(vm, heap, HEAP_SEGMENT_SHIFT) % 32};
    }
    return count > 0;
}

void code_cache_forget(struct code_cache *cache)
{
    for (size_t i = 0; i < cache->blobs.count; i++) {
        free(cache->blobs.items[i]->points.items);
        free(cache->blobs.items[i]);
    }
    free(cache->blobs.items);
    memset(&cache->blobs, 0, sizeof cache->blobs);
    pair_set_release(&cache->addresses);
    cache->addresses = (struct pair_set){0};
    cache->size = 0;
}

static const struct code_heap *heap_of(const struct code_cache *cache, uint64_t address)
{
    for (size_t i = 0; i < cache->heap_count; i++) {
        if (address >= cache->heaps[i].start && address < cache->heaps[i].end) {
            return &cache->heaps[i];
        }
    }
    return NULL;
}

bool code_cache_holds(const struct code_cache *cache, uint64_t address)
{
    return heap_of(cache, address) != NULL;
}

/* A byte for each segment says how far to go back, towards the first segment of its block. */
static uint64_t find_blob_address(const struct vm *vm, const struct code_heap *heap,
                                  uint64_t address)
{
    uint64_t segment = (address - heap->start) >> heap->segment_shift;
    for (int hops = 0; hops < HOP_LIMIT; hops++) {
        uint8_t back = 0;
        if (!target_read(vm->target->memory, heap->segment_map + segment, &back, 1) ||
            back == FREE_SEGMENT || back > segment) {
            break;
        }
        if (back == 0) {
            return heap->start + (segment << heap->segment_shift) + vm->sizes[TYPE_BLOCK];
        }
        segment -= back;
    }
    return 0;
}

static bool is_method(const struct blob *blob)
{
    return blob->kind == BLOB_COMPILED || blob->kind == BLOB_NATIVE_WRAPPER;
}

/* 0 once the blob is freed. No two compilations have the same id. */
static uint64_t read_identity(const struct vm *vm, const struct blob *blob)
{
    if (!vm_get(vm, blob->address - vm->sizes[TYPE_BLOCK], BLOCK_USED)) {
        return 0;
    }
    uint64_t compilation = is_method(blob) ? vm_get(vm, blob->address, NMETHOD_COMPILE_ID) : 0;
    return hash_pair(vm_get(vm, blob->address, BLOB_NAME),
                     compilation << 32 | vm_get(vm, blob->address, BLOB_SIZE)) |
           1;
}

/* Later versions keep an offset where earlier ones keep an address. */
static uint64_t read_place(const struct vm *vm, uint64_t blob, enum vm_field address,
                           enum vm_field offset)
{
    return vm_has(vm, address) ? vm_get(vm, blob, address) : blob + vm_get(vm, blob, offset);
}

static void read_points(const struct vm *vm, struct blob *blob, uint64_t start, uint64_t end)
{
    uint64_t count = (end - start) / vm->sizes[TYPE_POINT];
    for (uint64_t i = 0; count <= POINT_LIMIT && i < count; i++) {
        uint64_t record = start + i * vm->sizes[TYPE_POINT];
        struct debug_point point = {(uint32_t)vm_get(vm, record, POINT_OFFSET),
                                    (uint32_t)vm_get(vm, record, POINT_SCOPE)};
        if (point.scope != 0 && point.offset <= blob->code_end - blob->code) {
            ARRAY_PUSH(blob->points, point);
        }
    }
}

static void read_method(const struct vm *vm, struct blob *blob)
{
    uint64_t at = blob->address;
    blob->method = vm_get(vm, at, NMETHOD_METHOD);
    if (blob->kind != BLOB_COMPILED) {
        return;
    }
    blob->original_pc = (uint32_t)vm_get(vm, at, NMETHOD_ORIGINAL_PC);
    blob->deopt_handlers[0] = read_place(vm, at, NMETHOD_DEOPT, NMETHOD_DEOPT_OFFSET);
    blob->deopt_handlers[1] = read_place(vm, at, NMETHOD_HANDLE_DEOPT, NMETHOD_HANDLE_DEOPT_OFFSET);
    if (!vm_has(vm, NMETHOD_IMMUTABLE_DATA)) {
        blob->scopes = vm_get(vm, at, NMETHOD_SCOPES);
        blob->metadata = at + vm_get(vm, at, NMETHOD_METADATA_OFFSET);
        read_points(vm, blob, at + vm_get(vm, at, NMETHOD_POINTS_OFFSET),
                    at + vm_get(vm, at, NMETHOD_DEPENDENCIES_OFFSET));
        return;
    }
    uint64_t immutable = vm_get(vm, at, NMETHOD_IMMUTABLE_DATA);
    blob->scopes = immutable + vm_get(vm, at, NMETHOD_SCOPES_OFFSET);
    blob->metadata = vm_has(vm, BLOB_MUTABLE_DATA)
                         ? vm_get(vm, at, BLOB_MUTABLE_DATA) + vm_get(vm, at, BLOB_RELOCATION_SIZE)
                         : blob->code_end + vm_get(vm, at, NMETHOD_METADATA_OFFSET);
    read_points(vm, blob, immutable + vm_get(vm, at, NMETHOD_POINTS_OFFSET), blob->scopes);
}

static bool read_kind(const struct vm *vm, struct blob *blob)
{
    struct text name = {0};
    bool named = target_string(vm->target->memory, vm_get(vm, blob->address, BLOB_NAME), NAME_LIMIT,
                               &name) &&
                 name.length > 0;
    blob->kind = BLOB_STUB;
    for (size_t i = 0; i < COUNT_OF(BLOB_KINDS); i++) {
        if (strcmp(text_string(&name), BLOB_KINDS[i].name) == 0) {
            blob->kind = BLOB_KINDS[i].kind;
        }
    }
    if (named && !is_method(blob)) {
        struct runtime_frame frame = {.function = span_of(name.bytes), .kind = FRAME_INTERPRETER};
        blob->label = runtime_frames_add(vm->target->frames, frame);
    }
    text_release(&name);
    return named;
}

static void read_blob(const struct vm *vm, struct blob *blob)
{
    uint64_t at = blob->address;
    free(blob->points.items);
    *blob = (struct blob){.address = at,
                          .checked_batch = target_memory_batch(vm->target->memory),
                          .replaced_batch = blob->replaced_batch};
    if (!read_kind(vm, blob)) {
        return;
    }
    blob->identity = read_identity(vm, blob);
    blob->code = read_place(vm, at, BLOB_CODE, BLOB_CODE_OFFSET);
    blob->code_end = at + vm_get(vm, at, BLOB_DATA_OFFSET);
    uint64_t words = vm_get(vm, at, BLOB_FRAME_SIZE);
    blob->frame_size = words <= LARGEST_FRAME_WORDS ? (uint32_t)words * ARCH_WORD : 0;
    uint64_t complete = vm_get(vm, at, BLOB_FRAME_COMPLETE);
    blob->frame_complete = complete <= INT16_MAX ? blob->code + complete : UINT64_MAX;
    if (is_method(blob)) {
        read_method(vm, blob);
    }
    blob->live = blob->identity != 0 && !target_memory_is_gone(vm->target->memory);
}

/* After the process's end, what was last seen stands. */
static void check(const struct vm *vm, struct blob *blob)
{
    uint64_t batch = target_memory_batch(vm->target->memory);
    if (blob->live && blob->checked_batch != batch) {
        bool same = read_identity(vm, blob) == blob->identity;
        blob->live = same || target_memory_is_gone(vm->target->memory);
        blob->replaced_batch = !blob->live && blob->checked_batch + 1 == batch ? batch : 0;
        blob->checked_batch = batch;
    }
}

bool code_cache_confirms(const struct code_cache *cache, struct blob *blob, uint64_t identity)
{
    check(cache->vm, blob);
    return blob->live && blob->identity == identity;
}

struct blob *code_cache_find(struct code_cache *cache, uint64_t address)
{
    const struct vm *vm = cache->vm;
    const struct code_heap *heap = heap_of(cache, address);
    uint64_t at = heap ? find_blob_address(vm, heap, address) : 0;
    if (at == 0) {
        return NULL;
    }
    uint32_t number = pair_set_add(&cache->addresses, at, 0);
    if (number == cache->blobs.count) {
        ARRAY_PUSH(cache->blobs, memory_new(1, sizeof(struct blob)));
        cache->blobs.items[number]->address = at;
    }
    struct blob *blob = cache->blobs.items[number];
    check(vm, blob);
    if (blob->replaced_batch == target_memory_batch(vm->target->memory)) {
        return NULL;
    }
    if (!blob->live) {
        read_blob(vm, blob);
        cache->size += sizeof *blob + blob->points.capacity * sizeof *blob->points.items;
    }
    return blob->live && address >= blob->code && address < blob->code_end ? blob : NULL;
}

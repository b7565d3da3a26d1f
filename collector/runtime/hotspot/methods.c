#include "collector/runtime/hotspot/methods.h"

#include <stdlib.h>

enum {
    MANY_SURVIVALS = 12
};

void methods_release(struct methods *methods)
{
    pair_set_release(&methods->addresses);
    pair_set_release(&methods->loader_addresses);
    pair_set_release(&methods->positions);
    free(methods->known.items);
    free(methods->loaders.items);
    free(methods->frames.items);
    method_text_release(&methods->text);
    *methods = (struct methods){.vm = methods->vm};
}

size_t methods_size(const struct methods *methods)
{
    return (methods->known.count + methods->frames.count) * 2 * sizeof(struct known_method);
}

/* The JVM's tables have only the count of all collections. That of whole ones follows it. */
static void count_collections(struct methods *methods)
{
    const struct vm *vm = methods->vm;
    uint64_t address = vm_get(vm, 0, VM_JAVA_HEAP) + vm->fields[JAVA_HEAP_COLLECTIONS].offset;
    uint32_t counts[2];
    if (target_read_now(vm->target->memory, address, counts, sizeof counts)) {
        methods->collections[0] = counts[1] <= counts[0] ? counts[1] : counts[0];
    }
}

void methods_follow_batch(struct methods *methods)
{
    uint64_t batch = target_memory_batch(methods->vm->target->memory);
    uint32_t *collections = methods->collections;
    if (methods->batch == batch) {
        return;
    }
    collections[2] = collections[1];
    collections[1] = collections[0];
    count_collections(methods);
    if (methods->batch == 0) {
        collections[1] = collections[2] = collections[0];
    }
    methods->batch = batch;
}

static uint32_t loader_of(struct methods *methods, uint64_t constant_part)
{
    const struct vm *vm = methods->vm;
    uint64_t class = vm_get(vm, vm_get(vm, constant_part, CONSTANT_PART_POOL), POOL_CLASS);
    uint32_t number = pair_set_add(&methods->loader_addresses, vm_get(vm, class, CLASS_LOADER), 0);
    if (number == methods->loaders.count) {
        ARRAY_PUSH(methods->loaders, {.collections = methods->collections[0]});
    }
    return number;
}

static uint32_t read_name(struct methods *methods, uint64_t constant_part)
{
    if (!method_text_read(&methods->text, methods->vm, constant_part)) {
        return 0;
    }
    struct runtime_frame frame = {.function = span_of(text_string(&methods->text.function)),
                                  .file = span_of(text_string(&methods->text.file)),
                                  .kind = FRAME_JAVA};
    return runtime_frames_add(methods->vm->target->frames, frame);
}

static bool is_long_lived(struct known_loader *loader, uint32_t collections)
{
    loader->survivals += loader->collections != collections;
    loader->collections = collections;
    return !loader->unloads && loader->survivals >= MANY_SURVIVALS;
}

static void read_method(struct methods *methods, uint64_t address, struct known_method *method)
{
    const struct vm *vm = methods->vm;
    struct known_method read = {.constant_part = vm_get(vm, address, METHOD_CONSTANT_PART),
                                .batch = methods->batch};
    read.name = read_name(methods, read.constant_part);
    read.code_size = (uint32_t)vm_get(vm, read.constant_part, CONSTANT_PART_CODE_SIZE);
    read.loader = loader_of(methods, read.constant_part);
    count_collections(methods);
    if (target_memory_is_gone(vm->target->memory)) {
        return; /* what was last seen stands */
    }
    bool changed = method->name != 0 && method->name != read.name;
    if (changed) {
        methods->loaders.items[method->loader].unloads = true;
    }
    read.replaced = method->replaced || changed;
    uint32_t collections = methods->collections[0];
    bool lasts = read.name != 0 && collections == methods->collections[2];
    read.has_lasted = lasts || (method->has_lasted && method->name == read.name);
    read.lasted_at = lasts ? collections : method->lasted_at;
    bool long_lived = is_long_lived(&methods->loaders.items[read.loader], collections);
    read.trusted = (read.has_lasted && collections - read.lasted_at <= 1) ||
                   (read.name != 0 && !read.replaced && long_lived);
    *method = read;
}

/* NULL unless it can be trusted. Good until the next call. */
static const struct known_method *method_at(struct methods *methods, uint64_t address)
{
    methods_follow_batch(methods);
    uint32_t number = pair_set_add(&methods->addresses, address, 0);
    if (number == methods->known.count) {
        ARRAY_PUSH(methods->known, {0});
    }
    struct known_method *method = &methods->known.items[number];
    bool holds = method->has_lasted && method->lasted_at == methods->collections[0];
    if (!holds && method->batch != methods->batch) {
        read_method(methods, address, method);
    }
    return method->trusted ? method : NULL;
}

struct bytecodes methods_bytecodes(struct methods *methods, uint64_t address)
{
    const struct known_method *method = method_at(methods, address);
    if (!method) {
        return (struct bytecodes){0};
    }
    return (struct bytecodes){method->constant_part + methods->vm->sizes[TYPE_CONSTANT_PART],
                              method->code_size};
}

uint32_t methods_frame(struct methods *methods, uint64_t address, uint32_t bytecode, bool inlined)
{
    const struct known_method *method = method_at(methods, address);
    if (!method) {
        return 0;
    }
    uint64_t position = (uint64_t)method->name << 33 | (uint64_t)inlined << 32 | bytecode;
    uint32_t number = pair_set_add(&methods->positions, method->constant_part, position);
    if (number == methods->frames.count) {
        struct runtime_frames *frames = methods->vm->target->frames;
        struct runtime_frame frame = runtime_frames_get(frames, method->name);
        frame.line = method_text_line(methods->vm, method->constant_part, bytecode);
        frame.inlined = inlined;
        ARRAY_PUSH(methods->frames, runtime_frames_add(frames, frame));
    }
    return methods->frames.items[number];
}

#include "collector/runtime/hotspot/methods.h"

#include <stdlib.h>

enum {
    ENTRY_LIMIT = 200000, /* then the cache starts again */
    SYMBOL_LIMIT = 2048,
    LINE_TABLE_LIMIT = 1 << 18, /* bytes */
    HAS_LINE_TABLE = 1,
    LINE_ESCAPE = 0xff,
};

static void forget(struct methods *methods)
{
    pair_set_release(&methods->keys);
    methods->keys = (struct pair_set){0};
    methods->values.count = 0;
}

void methods_release(struct methods *methods)
{
    pair_set_release(&methods->keys);
    free(methods->values.items);
    text_release(&methods->function);
    text_release(&methods->file);
    text_release(&methods->part);
}

/* Another method can take a method's place once its class is unloaded. Only a collection unloads
 * classes, and it keeps those whose methods run after it has begun. */
static void forget_if_collected(struct methods *methods)
{
    const struct vm *vm = methods->vm;
    if (methods->values.count > ENTRY_LIMIT) {
        forget(methods);
    }
    if (methods->checked_batch == target_memory_batch(vm->target->memory)) {
        return;
    }
    methods->checked_batch = target_memory_batch(vm->target->memory);
    uint64_t collections = vm_get(vm, vm_get(vm, 0, VM_JAVA_HEAP), JAVA_HEAP_COLLECTIONS);
    if (collections != methods->collections && !target_memory_is_gone(vm->target->memory)) {
        methods->collections = collections;
        forget(methods);
    }
}

static bool recall(struct methods *methods, struct pair key, struct pair *value)
{
    forget_if_collected(methods);
    uint32_t number = 0;
    bool known = pair_set_find(&methods->keys, key.first, key.second, &number);
    *value = known ? methods->values.items[number] : (struct pair){0};
    return known;
}

static void remember(struct methods *methods, struct pair key, struct pair value)
{
    pair_set_add(&methods->keys, key.first, key.second);
    ARRAY_PUSH(methods->values, value);
}

static bool add_symbol(const struct vm *vm, uint64_t symbol, struct text *text)
{
    char body[SYMBOL_LIMIT];
    uint64_t length = vm_get(vm, symbol, SYMBOL_LENGTH);
    length = length < sizeof body ? length : sizeof body;
    /* In the JVM's variant of UTF-8, no character has a zero byte. */
    if (length == 0 ||
        !target_read(vm->target->memory, symbol + vm->fields[SYMBOL_BODY].offset, body, length) ||
        memchr(body, 0, length)) {
        return false;
    }
    text_add(text, body, length);
    return true;
}

static bool add_constant(const struct vm *vm, uint64_t pool, uint64_t index, struct text *text)
{
    uint64_t slot = pool + vm->sizes[TYPE_POOL] + index * ARCH_WORD;
    return index > 0 && index < vm_get(vm, pool, POOL_LENGTH) &&
           add_symbol(vm, target_word(vm->target->memory, slot), text);
}

static bool is_hex_or_x(char byte)
{
    return is_hex_digit(byte) || byte == 'x';
}

/* The JVM ends the name of a lambda's class with numbers that differ from run to run: "+0x7f2c",
 * or "/1834" in old versions, and before those a count. No Java name starts with a digit. */
static struct span without_run_numbers(struct span name)
{
    struct span rest = name;
    struct span number = span_take_last(&rest, is_hex_or_x);
    if (number.length == 0 || !is_digit(*number.bytes) ||
        !(span_drop_suffix(&rest, "+") || span_drop_suffix(&rest, "/"))) {
        return name;
    }
    name = rest;
    span_take_last(&rest, is_digit);
    return span_ends(rest, "$$Lambda$") ? (struct span){rest.bytes, rest.length - 1} : name;
}

static bool is_not_slash(char byte)
{
    return byte != '/';
}

/* Leaves "com.example.Shop.find" in `function`, and "com/example/Shop.java" in `file`. */
static bool read_names(struct methods *methods, uint64_t constant_part)
{
    const struct vm *vm = methods->vm;
    uint64_t pool = vm_get(vm, constant_part, CONSTANT_PART_POOL);
    uint64_t class = vm_get(vm, pool, POOL_CLASS);
    text_truncate(&methods->part, 0);
    text_truncate(&methods->function, 0);
    text_truncate(&methods->file, 0);
    if (!add_symbol(vm, vm_get(vm, class, CLASS_NAME), &methods->part)) {
        return false;
    }
    struct span name = without_run_numbers(span_of(methods->part.bytes));
    for (size_t i = 0; i < name.length; i++) {
        text_add(&methods->function, name.bytes[i] == '/' ? "." : name.bytes + i, 1);
    }
    text_add_char(&methods->function, '.');

    span_take_last(&name, is_not_slash);
    text_add(&methods->file, name.bytes, name.length);
    uint64_t source = vm_has(vm, POOL_SOURCE_FILE) ? vm_get(vm, pool, POOL_SOURCE_FILE)
                                                   : vm_get(vm, class, CLASS_SOURCE_FILE);
    if (!add_constant(vm, pool, source, &methods->file)) {
        text_truncate(&methods->file, 0);
    }
    return add_constant(vm, pool, vm_get(vm, constant_part, CONSTANT_PART_NAME),
                        &methods->function);
}

static uint32_t take_signed(struct vm_stream *stream)
{
    uint32_t number = vm_stream_number(stream);
    return number >> 1 ^ -(number & 1);
}

/* The table follows the bytecodes. Each row moves the bytecode's index and the line, and the rows
 * are in no order. */
static uint32_t read_line(const struct vm *vm, uint64_t constant_part, uint32_t bytecode)
{
    uint64_t code_size = vm_get(vm, constant_part, CONSTANT_PART_CODE_SIZE);
    uint64_t size = vm_get(vm, constant_part, CONSTANT_PART_SIZE) * ARCH_WORD;
    uint64_t end = constant_part + (size < LINE_TABLE_LIMIT ? size : LINE_TABLE_LIMIT);
    if (bytecode >= code_size ||
        !(vm_get(vm, constant_part, CONSTANT_PART_FLAGS) & HAS_LINE_TABLE)) {
        return 0;
    }
    struct vm_stream stream = {
        .vm = vm, .address = constant_part + vm->sizes[TYPE_CONSTANT_PART] + code_size};
    uint32_t index = 0;
    uint32_t line = 0;
    uint32_t best_index = 0;
    uint32_t best_line = 0;
    for (uint8_t row; stream.address < end && (row = vm_stream_byte(&stream)) != 0;) {
        index += row == LINE_ESCAPE ? take_signed(&stream) : (uint32_t)row >> 3;
        line += row == LINE_ESCAPE ? take_signed(&stream) : row & 7U;
        if (index >= best_index && index <= bytecode) {
            best_index = index;
            best_line = line;
        }
    }
    return stream.failed || best_line > UINT16_MAX ? 0 : best_line;
}

struct bytecodes methods_bytecodes(struct methods *methods, uint64_t method)
{
    const struct vm *vm = methods->vm;
    struct pair key = {method, 0};
    struct pair value;
    if (!recall(methods, key, &value)) {
        uint64_t constant_part = vm_get(vm, method, METHOD_CONSTANT_PART);
        if (read_names(methods, constant_part)) {
            value = (struct pair){constant_part + vm->sizes[TYPE_CONSTANT_PART],
                                  vm_get(vm, constant_part, CONSTANT_PART_CODE_SIZE)};
            remember(methods, key, value);
        }
    }
    return (struct bytecodes){value.first, (uint32_t)value.second};
}

uint32_t methods_frame(struct methods *methods, uint64_t method, uint32_t bytecode, bool inlined)
{
    const struct vm *vm = methods->vm;
    struct pair key = {method, (uint64_t)bytecode << 2 | (uint64_t)inlined << 1 | 1};
    struct pair value;
    if (recall(methods, key, &value)) {
        return (uint32_t)value.first;
    }
    uint64_t constant_part = vm_get(vm, method, METHOD_CONSTANT_PART);
    if (!read_names(methods, constant_part)) {
        return 0;
    }
    struct runtime_frame frame = {.function = span_of(text_string(&methods->function)),
                                  .file = span_of(text_string(&methods->file)),
                                  .line = read_line(vm, constant_part, bytecode),
                                  .kind = FRAME_JAVA,
                                  .inlined = inlined};
    value.first = runtime_frames_add(vm->target->frames, frame);
    remember(methods, key, value);
    return (uint32_t)value.first;
}

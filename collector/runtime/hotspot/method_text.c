#include "collector/runtime/hotspot/method_text.h"

enum {
    SYMBOL_LIMIT = 2048,
    LINE_TABLE_LIMIT = 1 << 18, /* bytes */
    HAS_LINE_TABLE = 1,
    LINE_ESCAPE = 0xff,
};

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

/* The name of a lambda's class ends with numbers that differ from run to run: a count, an address,
 * or both, as in "Shop$$Lambda$14+0x7f2c". */
static struct span without_run_numbers(struct span name)
{
    struct span rest = name;
    span_take_last(&rest, is_hex_digit);
    name = span_drop_suffix(&rest, "+0x") ? rest : name;
    rest = name;
    span_take_last(&rest, is_digit);
    return span_ends(rest, "$$Lambda$") ? (struct span){rest.bytes, rest.length - 1} : name;
}

static bool is_not_slash(char byte)
{
    return byte != '/';
}

bool method_text_read(struct method_text *text, const struct vm *vm, uint64_t constant_part)
{
    uint64_t pool = vm_get(vm, constant_part, CONSTANT_PART_POOL);
    uint64_t class = vm_get(vm, pool, POOL_CLASS);
    text_truncate(&text->part, 0);
    text_truncate(&text->function, 0);
    text_truncate(&text->file, 0);
    if (!add_symbol(vm, vm_get(vm, class, CLASS_NAME), &text->part)) {
        return false;
    }
    struct span name = without_run_numbers(span_of(text->part.bytes));
    for (size_t i = 0; i < name.length; i++) {
        text_add(&text->function, name.bytes[i] == '/' ? "." : name.bytes + i, 1);
    }
    text_add_char(&text->function, '.');

    span_take_last(&name, is_not_slash);
    text_add(&text->file, name.bytes, name.length);
    uint64_t source = vm_has(vm, POOL_SOURCE_FILE) ? vm_get(vm, pool, POOL_SOURCE_FILE)
                                                   : vm_get(vm, class, CLASS_SOURCE_FILE);
    if (!add_constant(vm, pool, source, &text->file)) {
        text_truncate(&text->file, 0);
    }
    return add_constant(vm, pool, vm_get(vm, constant_part, CONSTANT_PART_NAME), &text->function);
}

static uint32_t take_signed(struct vm_stream *stream)
{
    uint32_t number = vm_stream_number(stream);
    return number >> 1 ^ -(number & 1);
}

/* The table follows the bytecodes. Each row moves the bytecode's index and the line, and the rows
 * are in no order. */
uint32_t method_text_line(const struct vm *vm, uint64_t constant_part, uint32_t bytecode)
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

void method_text_release(struct method_text *text)
{
    text_release(&text->function);
    text_release(&text->file);
    text_release(&text->part);
}

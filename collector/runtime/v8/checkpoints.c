#include "collector/runtime/v8/checkpoints.h"

#include "collector/runtime/v8/positions.h"

#include <stdlib.h>

/* Places in deoptimisation data, which ends with an entry for each checkpoint. */
enum {
    RECORDS_INDEX = 0,
    EXITS_START_INDEX = 9,
    FIRST_ENTRY_INDEX = 12,
    ENTRY_WORDS = 3,
    ENTRY_RECORD = 1,
    ENTRY_EXIT = 2,
};

/* The operations of a record. One beyond the last repeats that many of an earlier record's. */
enum {
    LAST_INTERPRETED_FRAME = 1,
    LAST_FRAME = 10,
    REPEAT = 44,
    MOST_OPERANDS = 6,
};

static const uint8_t OPERAND_COUNTS[REPEAT + 1] = {6, 4, 3, 3, 2, 1, 3, 4, 3, 3, 3, 1, 0, 0, 3,
                                                   3, 1, 1, 1, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
                                                   1, 1, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 2, 1};

enum {
    SAFEPOINTS_HEADER = 16,
    ENTRY_LIMIT = 1 << 14,
    INSTRUCTION_LIMIT = 256,
    OPERATION_LIMIT = 1 << 16,
    NO_ENTRY = -1,
};

struct operation {
    uint8_t code;
    uint64_t operands[MOST_OPERANDS];
};

static bool take_operation(struct bytes *record, struct operation *operation)
{
    if (record->size == 0) {
        return false;
    }
    *operation = (struct operation){.code = *record->start};
    *record = bytes_from(*record, 1);
    if (operation->code > REPEAT) {
        *operation = (struct operation){REPEAT, {operation->code - REPEAT - 1U}};
        return true;
    }
    for (unsigned i = 0; i < OPERAND_COUNTS[operation->code]; i++) {
        if (!v8_take_number(record, &operation->operands[i])) {
            return false;
        }
    }
    return true;
}

/* The sign is the lowest bit. */
static int32_t signed_operand(uint64_t operand)
{
    int32_t size = (int32_t)(operand >> 1 & INT32_MAX);
    return operand & 1 ? -size : size;
}

/* A record starts with how far back its earlier one is, and its count of frames. */
static bool read_record(const struct v8_heap *heap, uint64_t literals, struct bytes records,
                        uint64_t start, struct v8_checkpoint *checkpoint)
{
    struct bytes own = bytes_from(records, start);
    struct operation operation;
    struct operation repeated;
    if (!take_operation(&own, &operation)) {
        return false;
    }
    struct bytes earlier = bytes_from(records, start - operation.operands[0]);
    take_operation(&earlier, &repeated);
    int32_t frames = signed_operand(operation.operands[1]);
    uint64_t repeats = 0;
    for (int done = 0; frames > 0; done++) {
        bool has_repeated = take_operation(&earlier, &repeated);
        if (done == OPERATION_LIMIT || (repeats == 0 && !take_operation(&own, &operation))) {
            return false;
        }
        repeats = repeats == 0 && operation.code == REPEAT ? operation.operands[0] : repeats;
        if (repeats > 0 && !has_repeated) {
            return false;
        }
        operation = repeats > 0 ? repeated : operation;
        repeats -= repeats > 0;
        frames -= operation.code <= LAST_FRAME;
        if (operation.code <= LAST_INTERPRETED_FRAME) {
            if (checkpoint->count == V8_CHECKPOINT_DEPTH) {
                return false;
            }
            checkpoint->frames[checkpoint->count].function =
                v8_element(heap, literals, signed_operand(operation.operands[1]));
            checkpoint->frames[checkpoint->count++].bytecode_offset =
                signed_operand(operation.operands[0]);
        }
    }
    return true;
}

/* The table of calls follows the instructions. Its header gives the size of each field. */
static int32_t entry_of_call(const struct v8_heap *heap, struct v8_code code, uint64_t returns_to)
{
    uint64_t table = code.start + code.size;
    uint64_t count = target_number(heap->memory, table + 4, 4);
    uint64_t form = target_number(heap->memory, table + 8, 4);
    size_t offset_size = form >> 4 & 7;
    size_t entry_size = form >> 7 & 7;
    size_t stride = 2 * offset_size + entry_size + 1 + (form >> 1 & 7);
    for (uint64_t i = 0; form & 1 && i < count && i < ENTRY_LIMIT; i++) {
        uint64_t row = table + SAFEPOINTS_HEADER + i * stride;
        if (target_number(heap->memory, row, offset_size) == returns_to - code.start) {
            return (int32_t)(target_number(heap->memory, row + offset_size, entry_size) - 1);
        }
    }
    return NO_ENTRY;
}

static int32_t entry_word(const struct v8_heap *heap, uint64_t data, int32_t entry, int32_t word)
{
    uint64_t value = v8_element(heap, data, FIRST_ENTRY_INDEX + entry * ENTRY_WORDS + word);
    return v8_integer(value);
}

/* A check that fails branches to an exit of its own. The exits are the end of the code. */
static int32_t entry_of_exit(const struct v8_heap *heap, uint64_t data, uint64_t offset)
{
    if (offset < (uint32_t)v8_integer(v8_element(heap, data, EXITS_START_INDEX))) {
        return NO_ENTRY;
    }
    for (int32_t entry = 0; entry < ENTRY_LIMIT; entry++) {
        int32_t exit = entry_word(heap, data, entry, ENTRY_EXIT);
        if (exit == 0 || (uint32_t)exit == offset) {
            return exit == 0 ? NO_ENTRY : entry;
        }
    }
    return NO_ENTRY;
}

static int32_t next_entry(const struct v8_heap *heap, flow_decoder *decode, struct v8_code code,
                          uint64_t data, uint64_t address)
{
    uint8_t bytes[FLOW_BYTES];
    int32_t entry = NO_ENTRY;
    for (int done = 0;
         entry == NO_ENTRY && done < INSTRUCTION_LIMIT && address - code.start < code.size &&
         target_read(heap->memory, address, bytes, sizeof bytes);
         done++) {
        struct flow flow = decode(bytes);
        uint64_t target = address + (uint64_t)flow.distance;
        if (flow.kind == FLOW_RETURN || flow.kind == FLOW_ENDS) {
            break;
        }
        address = flow.kind == FLOW_JUMP ? target : address + flow.length;
        if (flow.kind == FLOW_CALL) {
            entry = entry_of_call(heap, code, address);
        } else if (flow.kind != FLOW_NEXT) {
            entry = entry_of_exit(heap, data, target - code.start);
        }
    }
    return entry;
}

bool v8_checkpoint_find(const struct v8_heap *heap, flow_decoder *decode, struct v8_code code,
                        uint64_t next, bool at_call, struct v8_checkpoint *checkpoint)
{
    const struct v8_version *version = &heap->layout.version;
    uint64_t data = v8_field(heap, code.object, version->code_data);
    int32_t entry = at_call ? entry_of_call(heap, code, next) : NO_ENTRY;
    entry = entry == NO_ENTRY ? next_entry(heap, decode, code, data, next) : entry;
    checkpoint->count = 0;
    if (entry < 0 || entry >= ENTRY_LIMIT) {
        return entry == NO_ENTRY;
    }
    struct v8_bytes records = {0};
    bool read = v8_read_bytes(heap, v8_element(heap, data, RECORDS_INDEX), &records) &&
                read_record(heap, v8_element(heap, data, version->literals_index),
                            (struct bytes){records.bytes.items, records.bytes.count},
                            (uint32_t)entry_word(heap, data, entry, ENTRY_RECORD), checkpoint);
    free(records.bytes.items);
    return read && checkpoint->count > 0 &&
           checkpoint->frames[0].function == v8_optimised_function(heap, code);
}

#include "collector/runtime/v8/slow_paths.h"

enum {
    INSTRUCTION_LIMIT = 4096,
    JUMP_LIMIT = 4,
};

/* Instructions that follow each other, up to one that control does not pass. */
struct run {
    uint64_t end;    /* 0 if it was not found */
    uint64_t target; /* of that last one, if it is a jump; otherwise 0 */
};

struct decoding {
    const struct v8_heap *heap;
    flow_decoder *decode;
    struct v8_code code;
    struct bytes table;
    unsigned instructions;
};

static bool decode_at(struct decoding *decoding, uint64_t address, struct flow *flow)
{
    uint8_t bytes[FLOW_BYTES];
    if (decoding->instructions++ >= INSTRUCTION_LIMIT ||
        address - decoding->code.start >= decoding->code.size ||
        !target_read(decoding->heap->memory, address, bytes, sizeof bytes)) {
        return false;
    }
    *flow = decoding->decode(bytes);
    return true;
}

static struct run run_from(struct decoding *decoding, uint64_t address)
{
    for (struct flow flow; decode_at(decoding, address, &flow); address += flow.length) {
        if (flow.kind == FLOW_JUMP || flow.kind == FLOW_RETURN || flow.kind == FLOW_ENDS) {
            return (struct run){address + flow.length,
                                flow.kind == FLOW_JUMP ? address + (uint64_t)flow.distance : 0};
        }
    }
    return (struct run){0};
}

static struct v8_position listed_at(const struct decoding *decoding, uint64_t address)
{
    return v8_position_find(&decoding->heap->layout, decoding->table,
                            (int64_t)(address - decoding->code.start));
}

/* Whether an instruction from `from` up to `to` can branch to after `low`, and at most to `high`.
 */
static bool branches_into(struct decoding *decoding, uint64_t from, uint64_t to, uint64_t low,
                          uint64_t high)
{
    for (struct flow flow; from < to && decode_at(decoding, from, &flow); from += flow.length) {
        uint64_t target = from + (uint64_t)flow.distance;
        if (flow.kind == FLOW_BRANCH && target > low && target <= high) {
            return true;
        }
    }
    return false;
}

struct v8_position v8_position_in_code(const struct v8_heap *heap, flow_decoder *decode,
                                       struct v8_code code, struct bytes table, uint64_t address)
{
    struct decoding decoding = {heap, decode, code, table, 0};
    struct v8_position listed = listed_at(&decoding, address);
    if (listed.character == V8_AT_ENTRY) {
        return listed;
    }
    uint64_t listed_start = code.start + (uint64_t)listed.offset;
    struct run own = run_from(&decoding, listed_start);
    struct run run = own;
    while (run.end != 0 && run.end <= address) {
        run = run_from(&decoding, run.end);
    }
    for (int jumps = 0;
         address >= own.end && run.target >= own.end && run.target && jumps < JUMP_LIMIT; jumps++) {
        run = run_from(&decoding, run.target);
    }
    if (run.target <= code.start || run.target >= own.end) {
        return listed;
    }
    /* Control cannot come from the listed instruction past the end of its run. But nothing ends
     * the run at a call that throws, so there only the branch to the slow path shows its start. */
    struct v8_position served = listed_at(&decoding, run.target - 1);
    bool is_slow_path =
        address >= own.end || (run.target <= listed_start &&
                               branches_into(&decoding, code.start + (uint64_t)served.offset,
                                             run.target, listed_start, address));
    return is_slow_path ? served : listed;
}

#include "collector/runtime/hotspot/scopes.h"

enum {
    INSTRUCTION_LIMIT = 2000,
    SWEEP_LIMIT = 20000,
    LOOP_LIMIT = 16,
    TRAP_REACH = 24,    /* instructions from a branch to the call of its trap */
    EPILOGUE_REACH = 8, /* from the first that gives up the frame to the return */
    DEPTH_LIMIT = 256,
};

const struct debug_point *scopes_point_from(const struct blob *blob, uint64_t address)
{
    size_t low = 0;
    for (size_t high = blob->points.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (blob->code + blob->points.items[middle].offset < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < blob->points.count ? &blob->points.items[low] : NULL;
}

const struct debug_point *scopes_point_at(const struct blob *blob, uint64_t address)
{
    const struct debug_point *point = scopes_point_from(blob, address);
    return point && blob->code + point->offset == address ? point : NULL;
}

static struct flow flow_at(const struct vm *vm, const struct blob *blob, uint64_t address)
{
    uint8_t code[FLOW_BYTES];
    if (address < blob->code || address >= blob->code_end ||
        !target_read(vm->target->memory, address, code, sizeof code)) {
        return (struct flow){.kind = FLOW_ENDS};
    }
    return vm->processor->decode(code);
}

/* A branch to a trap is a safepoint in all but place: the trap's point describes the branch. */
static const struct debug_point *trap_point(struct code_cache *cache, const struct blob *blob,
                                            uint64_t address)
{
    for (int i = 0; i < TRAP_REACH; i++) {
        struct flow flow = flow_at(cache->vm, blob, address);
        uint64_t target = address + (uint64_t)flow.distance;
        if (flow.kind == FLOW_CALL) {
            const struct blob *callee = code_cache_find(cache, target);
            bool traps = callee && callee->kind == BLOB_TRAP;
            return traps ? scopes_point_at(blob, address + flow.length) : NULL;
        }
        if (flow.kind != FLOW_NEXT && flow.kind != FLOW_JUMP) {
            break;
        }
        address = flow.kind == FLOW_JUMP ? target : address + flow.length;
    }
    return NULL;
}

struct loops {
    uint64_t branches[LOOP_LIMIT];
    size_t count;
};

static bool goes_round(struct loops *loops, uint64_t branch)
{
    for (size_t i = 0; i < loops->count; i++) {
        if (loops->branches[i] == branch) {
            return false;
        }
    }
    if (loops->count == LOOP_LIMIT) {
        return false;
    }
    loops->branches[loops->count++] = branch;
    return true;
}

/* The next point by address would not do. Compilers put a loop's safepoint before its body, and
 * the body would then be charged to whatever follows the loop. */
const struct debug_point *scopes_point_ahead(struct code_cache *cache, const struct blob *blob,
                                             uint64_t address, bool *in_bare_loop)
{
    struct loops loops = {0};
    uint64_t start = address;
    const struct debug_point *point = scopes_point_at(blob, address);
    for (int i = 0; i < INSTRUCTION_LIMIT && !point; i++) {
        struct flow flow = flow_at(cache->vm, blob, address);
        uint64_t target = address + (uint64_t)flow.distance;
        if (flow.kind == FLOW_RETURN || flow.kind == FLOW_ENDS) {
            break;
        }
        point = flow.kind == FLOW_BRANCH ? trap_point(cache, blob, target) : NULL;
        bool taken = flow.kind == FLOW_JUMP ||
                     (flow.kind == FLOW_BRANCH && flow.distance < 0 && goes_round(&loops, address));
        address = taken ? target : address + flow.length;
        point = point ? point : scopes_point_at(blob, address);
        *in_bare_loop |= !point && address == start;
    }
    return point;
}

const struct debug_point *scopes_point_behind(struct code_cache *cache, const struct blob *blob,
                                              uint64_t address)
{
    const struct debug_point *last = NULL;
    uint64_t at = blob->frame_complete;
    for (int i = 0; i < SWEEP_LIMIT && at < address; i++) {
        struct flow flow = flow_at(cache->vm, blob, at);
        const struct debug_point *point =
            flow.kind == FLOW_BRANCH ? trap_point(cache, blob, at + (uint64_t)flow.distance)
                                     : scopes_point_at(blob, at);
        last = point ? point : last;
        at += flow.length;
    }
    return at == address ? last : NULL;
}

bool scopes_is_near_return(const struct vm *vm, const struct blob *blob, uint64_t address)
{
    for (int i = 0; i < EPILOGUE_REACH; i++) {
        struct flow flow = flow_at(vm, blob, address);
        if (flow.kind != FLOW_NEXT && flow.kind != FLOW_BRANCH) {
            return flow.kind == FLOW_RETURN;
        }
        address += flow.length;
    }
    return false;
}

bool scopes_add_frames(struct methods *methods, const struct blob *blob,
                       const struct debug_point *point, struct frame_numbers *frames)
{
    const struct vm *vm = methods->vm;
    if (!point) {
        uint32_t frame = methods_frame(methods, blob->method, NO_BYTECODE, false);
        ARRAY_PUSH(frames->numbers, frame);
        return frame != 0;
    }
    /* A scope is its caller's place, the number of its method from 1, and its bytecode plus 1. */
    uint32_t scope = point->scope;
    for (int depth = 0; scope != 0 && depth < DEPTH_LIMIT; depth++) {
        struct vm_stream stream = {.vm = vm, .address = blob->scopes + scope};
        scope = vm_stream_number(&stream);
        uint64_t slot = blob->metadata + (vm_stream_number(&stream) - UINT64_C(1)) * ARCH_WORD;
        uint32_t bytecode = vm_stream_number(&stream) - 1;
        uint64_t method = target_word(vm->target->memory, slot);
        uint32_t frame = stream.failed ? 0 : methods_frame(methods, method, bytecode, scope != 0);
        if (frame == 0) {
            return false;
        }
        ARRAY_PUSH(frames->numbers, frame);
    }
    return scope == 0;
}

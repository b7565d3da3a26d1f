#include "collector/arch/x86_64/prologue_analysis.h"

#include "collector/arch/x86_64/frames.h"
#include "collector/arch/x86_64/instruction.h"

enum {
    STACK_ALIGNMENT = 16,     /* at a call */
    INSTRUCTION_LIMIT = 2000, /* over all paths */
    PATH_LIMIT = 32,
    TARGET_LIMIT = 128,
    LARGEST_FRAME = 1 << 24,
    FRAME_POINTER_REACH = 8192,
    PROLOGUE_REACH = 1024,
    LONGEST_RUN = 256,
};

static const struct value_location unknown = {.base = REGISTER_NONE};

/* One way through the code. Its locations are in terms of the registers at its start. */
struct path {
    uint64_t address;
    struct value_location stack;
    struct value_location frame;
    struct value_location saved_at; /* where the path itself saved the frame pointer */
    struct value_location saved;
    struct value_location call_stack; /* the highest stack pointer at a call on the way */
    bool just_called;                 /* the last instruction but for padding was a call */
    bool ran_past_call; /* a prologue came right after a call, which therefore never returns */
    bool looks_new;     /* since a call, it has seen what begins a function */
};

struct search {
    struct code_window *code;
    struct path paths[PATH_LIMIT];
    size_t path_count;
    uint64_t targets[TARGET_LIMIT];
    size_t target_count;
    unsigned instructions;
    uint64_t goal; /* if not 0, look for this address and not for a return */
    bool done;
    struct path at_goal;
    struct rule rule; /* until done, the best guess */
};

static bool is_address(struct value_location location)
{
    return location.base != REGISTER_NONE && !location.loaded;
}

static bool same_address(struct value_location first, struct value_location second)
{
    return is_address(first) && is_address(second) && first.base == second.base &&
           first.offset == second.offset;
}

static struct value_location moved(struct value_location location, int64_t amount)
{
    int64_t offset = location.offset + amount;
    if ((amount != 0 && !is_address(location)) || offset < -LARGEST_FRAME ||
        offset > LARGEST_FRAME) {
        return unknown;
    }
    location.offset = (int32_t)offset;
    return location;
}

static struct value_location value_of(const struct path *path, uint8_t number)
{
    if (number == REGISTER_NONE) {
        return unknown;
    }
    return number == REGISTER_STACK ? path->stack : path->frame;
}

static void assign(struct path *path, uint8_t number, struct value_location value)
{
    if (number == REGISTER_STACK) {
        path->stack = is_address(value) ? value : unknown;
    } else if (number == REGISTER_FRAME) {
        path->frame = value;
    }
}

static struct value_location word_at(const struct path *path, struct value_location address)
{
    if (same_address(address, path->saved_at)) {
        return path->saved;
    }
    if (!is_address(address)) {
        return unknown;
    }
    address.loaded = true;
    return address;
}

static void store(struct path *path, struct value_location address, uint8_t source)
{
    if (source == REGISTER_FRAME && is_address(address) && !is_address(path->saved_at)) {
        path->saved_at = address;
        path->saved = path->frame;
    }
}

static void pop(struct path *path, uint8_t target)
{
    struct value_location value = word_at(path, path->stack);
    if (same_address(path->stack, path->saved_at)) {
        path->saved_at = unknown;
    }
    path->stack = moved(path->stack, ARCH_WORD);
    assign(path, target, value);
}

static void note_call(struct path *path)
{
    if (path->call_stack.base != path->stack.base || path->call_stack.offset < path->stack.offset) {
        path->call_stack = path->stack;
    }
}

static void execute(struct path *path, struct instruction instruction)
{
    struct value_location before = path->stack;
    struct value_location source = moved(value_of(path, instruction.source), instruction.amount);
    switch (instruction.effect) {
    case EFFECT_SET:
        assign(path, instruction.target, source);
        break;
    case EFFECT_LOAD:
        assign(path, instruction.target, word_at(path, source));
        break;
    case EFFECT_STORE:
        store(path, moved(value_of(path, instruction.target), instruction.amount),
              instruction.source);
        break;
    case EFFECT_PUSH:
        path->stack = moved(path->stack, -ARCH_WORD);
        store(path, path->stack, instruction.source);
        break;
    case EFFECT_POP:
        pop(path, instruction.target);
        break;
    case EFFECT_LEAVE:
        assign(path, REGISTER_STACK, path->frame);
        pop(path, REGISTER_FRAME);
        break;
    case EFFECT_CALL:
        note_call(path);
        break;
    default:
        break;
    }
    bool grew = same_address(before, path->call_stack) && path->stack.offset < before.offset;
    path->looks_new |= grew || (path->just_called && instruction.effect == EFFECT_PADDING);
    path->ran_past_call |= grew && path->just_called;
    path->just_called = instruction.effect == EFFECT_CALL ||
                        (path->just_called && instruction.effect == EFFECT_PADDING);
}

/* The rule, if the return address is at `slot` and the caller's frame pointer is `frame`. */
static bool conclude(const struct path *path, struct value_location slot,
                     struct value_location frame, struct rule *rule)
{
    /* A path that ran past a call which never returns has reached the next function's return. */
    bool ran_off = path->looks_new && slot.base == path->call_stack.base &&
                   slot.offset <= path->call_stack.offset;
    if (!is_address(slot) || ran_off || (slot.base == REGISTER_STACK && slot.offset < 0)) {
        return false;
    }
    *rule = x86_rule_of_size(slot.base, slot.offset + ARCH_WORD);

    rule->frame_pointer = slot.base == REGISTER_FRAME && slot.offset == ARCH_WORD;
    if (frame.base != REGISTER_NONE) {
        rule_add_location(rule, REGISTER_FRAME, frame);
    }
    return true;
}

/* After an instruction has been executed, takes a rule from it if it shows where the frame is. */
static void observe(struct search *search, const struct path *path, struct instruction instruction)
{
    bool restored = path->frame.loaded && path->frame.base == REGISTER_FRAME &&
                    path->frame.offset == 0 && path->stack.base == REGISTER_FRAME &&
                    path->stack.offset == ARCH_WORD;
    if (instruction.effect == EFFECT_RETURN || restored) {
        search->done = conclude(path, path->stack, path->frame, &search->rule);
    } else if (instruction.effect == EFFECT_SET && instruction.target == REGISTER_FRAME &&
               same_address(path->frame, path->saved_at)) {
        conclude(path, moved(path->frame, ARCH_WORD), path->saved, &search->rule);
    } else if (instruction.effect == EFFECT_COMPUTED_JUMP && search->rule.kind == RULE_NONE &&
               !same_address(path->stack, path->call_stack)) {
        conclude(path, path->stack, path->frame, &search->rule); /* if it is a tail call */
    }
}

static void add_path(struct search *search, struct path path, int64_t distance)
{
    path.address += (uint64_t)distance;
    for (size_t i = 0; i < search->target_count; i++) {
        if (search->targets[i] == path.address) {
            return;
        }
    }
    if (search->target_count < TARGET_LIMIT && search->path_count < PATH_LIMIT) {
        search->targets[search->target_count++] = path.address;
        search->paths[search->path_count++] = path;
    }
}

static void follow(struct search *search, struct path path)
{
    while (!search->done && search->instructions++ < INSTRUCTION_LIMIT) {
        if (search->goal && path.address == search->goal) {
            search->done = !path.ran_past_call;
            search->at_goal = path;
            return;
        }
        struct instruction instruction = x86_decode(code_at(search->code, path.address));
        path.address += instruction.length;
        execute(&path, instruction);
        if (!search->goal) {
            observe(search, &path, instruction);
        }
        if (instruction.effect == EFFECT_JUMP || instruction.effect == EFFECT_BRANCH) {
            add_path(search, path, instruction.amount);
        }
        if (instruction.effect == EFFECT_JUMP || instruction.effect == EFFECT_COMPUTED_JUMP ||
            instruction.effect == EFFECT_RETURN || instruction.effect == EFFECT_STOP) {
            return;
        }
    }
}

static void explore(struct search *search, uint64_t address, bool after_call)
{
    struct path path = {
        .address = address,
        .stack = {.base = REGISTER_STACK},
        .frame = {.base = REGISTER_FRAME},
        .saved_at = unknown,
        .call_stack = after_call ? (struct value_location){.base = REGISTER_STACK} : unknown,
        .just_called = after_call,
    };
    add_path(search, path, 0);
    while (search->path_count > 0 && !search->done) {
        follow(search, search->paths[--search->path_count]);
    }
}

static bool reach(struct code_window *code, uint64_t start, uint64_t goal, struct path *path)
{
    struct search search = {.code = code, .goal = goal};
    explore(&search, start, false);
    *path = search.at_goal;
    return search.done;
}

bool prologue_leads_to(struct code_window *code, uint64_t start, uint64_t goal)
{
    struct path path;
    return reach(code, start, goal, &path);
}

/* Whether the nearest prologue that sets the frame pointer leads to the instruction. */
static bool has_frame_pointer(struct code_window *code, uint64_t address)
{
    for (uint64_t back = 1; back <= FRAME_POINTER_REACH && back <= address; back++) {
        struct instruction instruction = x86_decode(code_at(code, address - back));
        if (instruction.effect == EFFECT_SET && instruction.target == REGISTER_FRAME &&
            instruction.source == REGISTER_STACK && instruction.amount == 0 &&
            instruction.length <= back) {
            struct path path;
            return reach(code, address - back + instruction.length, address, &path) &&
                   same_address(path.frame, (struct value_location){.base = REGISTER_FRAME});
        }
    }
    return false;
}

/* Tries each earlier byte that could begin a prologue. Starting within the true one gives too
 * small a frame, and one stray push before it gives a frame that leaves the stack unaligned. */
static struct rule rule_from_prologue(struct code_window *code, uint64_t address)
{
    struct rule rule = {0};
    for (uint64_t back = 1; back <= PROLOGUE_REACH && back <= address; back++) {
        struct instruction first = x86_decode(code_at(code, address - back));
        bool lowers = first.effect == EFFECT_SET && first.target == REGISTER_STACK &&
                      first.source == REGISTER_STACK && first.amount < 0;
        struct path path;
        if ((!lowers && first.effect != EFFECT_PUSH) ||
            !reach(code, address - back, address, &path) || path.stack.base != REGISTER_STACK) {
            continue;
        }
        int32_t size = ARCH_WORD - path.stack.offset;
        if (size % STACK_ALIGNMENT == 0 && size > rule.cfa.offset) {
            rule = x86_rule_of_size(REGISTER_STACK, size);
            bool saved = path.saved_at.base == REGISTER_STACK;
            struct value_location slot = {
                .offset = path.saved_at.offset - ARCH_WORD, .base = BASE_CFA, .loaded = true};
            rule_add_location(&rule, REGISTER_FRAME,
                              saved ? slot : (struct value_location){.base = REGISTER_FRAME});
        }
    }
    return rule;
}

struct rule prologue_rule(struct code_window *code, uint64_t address, bool at_call, bool look_back)
{
    struct search search = {.code = code};
    explore(&search, address, at_call);
    struct rule rule = search.rule;
    if (!search.done && look_back && has_frame_pointer(code, address)) {
        rule = x86_frame_pointer_rule();
    } else if (rule.kind == RULE_NONE && look_back && at_call) {
        rule = rule_from_prologue(code, address);
    }
    rule.inferred = true;
    rule.tentative = !search.done;
    return rule;
}

uint64_t prologue_end_of_run(struct code_window *code, uint64_t address)
{
    for (uint64_t at = address; at - address < LONGEST_RUN;) {
        struct instruction instruction = x86_decode(code_at(code, at));
        at += instruction.length;
        if (instruction.effect == EFFECT_JUMP || instruction.effect == EFFECT_COMPUTED_JUMP ||
            instruction.effect == EFFECT_RETURN || instruction.effect == EFFECT_STOP ||
            (instruction.effect == EFFECT_PADDING && at - instruction.length != address)) {
            return at;
        }
    }
    return address;
}

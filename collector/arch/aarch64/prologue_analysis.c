#include "collector/arch/aarch64/prologue_analysis.h"

#include "collector/arch/aarch64/frames.h"
#include "collector/arch/aarch64/path.h"

enum {
    INSTRUCTION_LIMIT = 2000, /* over all paths */
    PENDING_LIMIT = 32,
    BLOCK_LIMIT = 192,
    PROLOGUE_REACH = 8192, /* bytes */
};

/* Visits the instructions that can follow an address, depth first. */
struct explorer {
    struct code_window *code;
    struct a64_path path;        /* as it is before `next` */
    struct a64_instruction next; /* at the path's address */
    struct a64_path pending[PENDING_LIMIT];
    size_t pending_count;
    uint64_t blocks[BLOCK_LIMIT]; /* the targets of the jumps seen so far */
    size_t block_count;
    unsigned visits;
};

static void explorer_begin(struct explorer *explorer, struct code_window *code, uint64_t address,
                           bool after_call)
{
    explorer->code = code;
    explorer->pending_count = explorer->block_count = explorer->visits = 0;
    a64_path_begin(&explorer->path, address, after_call);
    explorer->next = a64_instruction_at(code, address);
}

static void postpone(struct explorer *explorer, uint64_t target)
{
    bool skip = explorer->block_count == BLOCK_LIMIT || explorer->pending_count == PENDING_LIMIT;
    for (size_t i = 0; i < explorer->block_count && !skip; i++) {
        skip = explorer->blocks[i] == target;
    }
    if (!skip) {
        explorer->blocks[explorer->block_count++] = target;
        explorer->pending[explorer->pending_count] = explorer->path;
        explorer->pending[explorer->pending_count++].address = target;
    }
}

/* False when nothing is left to visit. */
static bool explorer_advance(struct explorer *explorer)
{
    enum a64_effect effect = explorer->next.effect;
    if (effect == A64_BRANCH || effect == A64_JUMP) {
        postpone(explorer, explorer->path.address + (uint64_t)explorer->next.amount);
    }
    if (effect < A64_JUMP) {
        a64_path_execute(&explorer->path, explorer->next);
    } else if (explorer->pending_count > 0) {
        explorer->path = explorer->pending[--explorer->pending_count];
    } else {
        return false;
    }
    explorer->next = a64_instruction_at(explorer->code, explorer->path.address);
    return ++explorer->visits < INSTRUCTION_LIMIT;
}

static void add_restored(struct rule *rule, uint8_t target, struct value_location value)
{
    if (value.loaded && value.base == rule->cfa.base) {
        value.base = BASE_CFA;
        value.offset -= rule->cfa.offset;
        rule_add_location(rule, target, value);
    } else if (a64_is_first_value(value, target)) {
        rule->kept |= 1U << target;
    } else if (value.base < REGISTER_NONE) {
        rule_add_location(rule, target, value);
    }
}

/* A path that runs past a call which never returns comes to the next function's return. It gives no
 * rule, because that call left the link register unknown. */
static bool rule_at_return(const struct a64_path *path, uint8_t link, struct rule *rule)
{
    struct value_location stack = path->values[REGISTER_STACK];
    if (link == REGISTER_NONE || path->values[link].base >= REGISTER_NONE ||
        !a64_points_at_stack(stack) || stack.offset < 0) {
        return false;
    }
    *rule = (struct rule){.kind = RULE_COMPACT, .cfa = stack};
    add_restored(rule, REGISTER_INSTRUCTION, path->values[link]);
    for (unsigned number = REGISTER_FRAME; number <= A64_X28; number++) {
        add_restored(rule, (uint8_t)number, path->values[number]);
    }
    return true;
}

/* The register that holds the return address if the instruction leaves its function. A computed
 * jump does that if it follows an epilogue, or goes through a register that is kept for stubs. */
static uint8_t link_on_leaving(const struct a64_path *path, struct a64_instruction instruction)
{
    if (instruction.effect == A64_RETURN) {
        return instruction.base;
    }
    bool tail_call = instruction.effect == A64_COMPUTED_JUMP &&
                     (instruction.base == A64_X16 || instruction.base == A64_X17 ||
                      (path->values[A64_LINK].loaded && path->values[REGISTER_STACK].offset > 0));
    return tail_call ? A64_LINK : REGISTER_NONE;
}

static bool saves_link(struct a64_instruction instruction)
{
    return instruction.effect == A64_STORE && instruction.base == REGISTER_STACK &&
           (instruction.targets[0] == A64_LINK || instruction.targets[1] == A64_LINK);
}

static uint64_t find_earlier_save(struct code_window *code, uint64_t address)
{
    for (uint64_t back = A64_INSTRUCTION_SIZE; back <= PROLOGUE_REACH && back < address;
         back += A64_INSTRUCTION_SIZE) {
        if (saves_link(a64_instruction_at(code, address - back))) {
            return address - back;
        }
    }
    return 0;
}

/* The first instruction to move the stack pointer, in the straight run up to the one at `save`. */
static uint64_t find_prologue(struct code_window *code, uint64_t save)
{
    uint64_t start = 0;
    uint64_t at = save + A64_INSTRUCTION_SIZE;
    while ((at = a64_last_change(code, at, REGISTER_STACK)) != 0) {
        start = at;
    }
    return start;
}

/* `path` began at its function's entry, where the stack pointer is the CFA. */
static struct rule rule_since_entry(const struct a64_path *path)
{
    struct value_location frame = path->values[REGISTER_FRAME];
    uint8_t base = a64_counts_from(frame, REGISTER_STACK) ? REGISTER_FRAME : REGISTER_STACK;
    if (!a64_counts_from(path->values[base], REGISTER_STACK)) {
        return (struct rule){0};
    }
    struct rule rule = {.kind = RULE_COMPACT,
                        .cfa = {.base = base, .offset = -path->values[base].offset}};
    for (unsigned number = REGISTER_FRAME; number <= A64_LINK; number++) {
        uint8_t target = (uint8_t)(number == A64_LINK ? REGISTER_INSTRUCTION : number);
        struct value_location slot = path->saves[number].slot;
        if (slot.base == REGISTER_STACK &&
            a64_is_first_value(path->saves[number].value, (uint8_t)number)) {
            rule_add_location(
                &rule, target,
                (struct value_location){.offset = slot.offset, .base = BASE_CFA, .loaded = true});
        } else if (a64_is_first_value(path->values[number], (uint8_t)number)) {
            add_restored(&rule, target, path->values[number]);
        }
    }
    return rule;
}

static struct rule rule_from_prologue(struct explorer *explorer, uint64_t start, uint64_t address)
{
    explorer_begin(explorer, explorer->code, start, false);
    while (explorer->path.address != address) {
        if (!explorer_advance(explorer)) {
            return (struct rule){0};
        }
    }
    return rule_since_entry(&explorer->path);
}

static struct rule find_rule(struct code_window *code, uint64_t address, bool at_call,
                             bool look_back)
{
    struct explorer explorer;
    struct rule rule = {0};
    uint64_t save = 0; /* of the return address, if that is still to come */
    explorer_begin(&explorer, code, address, at_call);
    do {
        const struct a64_path *path = &explorer.path;
        if (rule_at_return(path, link_on_leaving(path, explorer.next), &rule)) {
            rule.tentative = explorer.next.effect != A64_RETURN && !path->values[A64_LINK].loaded;
            return rule;
        }
        if (!save && saves_link(explorer.next) &&
            a64_is_first_value(path->values[A64_LINK], A64_LINK)) {
            save = path->address;
        }
    } while (explorer_advance(&explorer));

    bool before_save = save != 0;
    save = before_save || !look_back ? save : find_earlier_save(code, address);
    uint64_t start = save ? find_prologue(code, save) : 0;
    if (start && before_save && address - start > save - start) {
        rule = a64_leaf_rule();
    } else if (start) {
        rule = rule_from_prologue(&explorer, start, address);
    }
    rule.tentative = true;
    return rule;
}

struct rule a64_infer_rule(struct code_window *code, uint64_t address, bool at_call, bool look_back)
{
    struct rule rule = find_rule(code, address, at_call, look_back);
    rule.inferred = true;
    rule.frame_pointer = a64_keeps_frame_pointer(&rule);
    return rule;
}

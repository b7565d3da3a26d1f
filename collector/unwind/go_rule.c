#include "collector/unwind/go_rule.h"

enum {
    CLOSURE_REACH = 32 /* the linker puts a function's closures right after it */
};

/* What they call never returns to any caller of theirs: mcall and morestack put a goroutine aside
 * and start afresh on the thread's own stack. */
static const struct {
    const char *name;
    bool only_at_call; /* until its call, it may still be on its caller's stack */
} roots[] = {
    {"runtime.goexit", false},   {"runtime.mstart", false},   {"runtime.rt0_go", false},
    {"runtime.mcall", true},     {"runtime.morestack", true}, {"runtime.clone", true},
    {"_rt0_amd64_linux", false}, {"_rt0_amd64", false},
};

static bool is_root(const struct go_function *function, bool at_call)
{
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        if (strcmp(function->name, roots[i].name) == 0) {
            return at_call || !roots[i].only_at_call;
        }
    }
    return false;
}

/* Every function that has a frame saves the frame pointer at its top. */
static struct rule plain_rule(int32_t size, bool saved)
{
    struct rule rule = rule_of_size(REGISTER_STACK, size + ARCH_WORD);
    rule.frame_pointer = saved;
    rule.frameless = size == 0;
    if (saved) {
        struct value_location top = {.offset = -2 * ARCH_WORD, .base = BASE_FRAME, .loaded = true};
        rule_add_frame_pointer(&rule, top);
    } else {
        rule.kept = 1U << REGISTER_FRAME;
    }
    return rule;
}

static bool begins_or_ends_frame(struct instruction next, int32_t size)
{
    bool releases = next.effect == EFFECT_SET && next.target == REGISTER_STACK &&
                    next.source == REGISTER_STACK && next.amount == size;
    return size == 0 || releases ||
           (next.effect == EFFECT_STORE && next.source == REGISTER_FRAME) ||
           (next.effect == EFFECT_SET && next.target == REGISTER_FRAME);
}

/* For a function that sets the stack pointer, so that the size of its frame tells nothing. */
static struct rule switching_rule(const struct go_function *function, int32_t size, bool at_call,
                                  struct instruction next)
{
    /* Before Go 1.21, these two never have a frame. Since then, they lack one only at either end.
     */
    bool hides_caller = strcmp(function->name, "runtime.systemstack") == 0 ||
                        strcmp(function->name, "runtime.asmcgocall") == 0;
    if (size == 0 && hides_caller) {
        return (struct rule){.kind = RULE_NONE, .frameless = true};
    }
    if (at_call || !begins_or_ends_frame(next, size)) {
        return size > 0 ? rule_of_frame_pointer() : (struct rule){0};
    }
    struct rule rule = plain_rule(size, false);
    rule.inferred = true;
    rule.frameless = false;
    return rule;
}

bool go_rule_find(const struct go_table *table, struct code *code, uint64_t address, bool at_call,
                  struct rule *rule)
{
    struct go_function function;
    if (!go_table_find(table, address - at_call, &function)) {
        return false;
    }
    /* The address itself, since preemption makes any instruction look returned to. */
    int32_t size;
    if (is_root(&function, at_call)) {
        *rule = (struct rule){.kind = RULE_OUTERMOST};
    } else if ((go_table_value(table, &function, GO_FRAME_SIZES, address, &size) ||
                go_table_value(table, &function, GO_FRAME_SIZES, address - at_call, &size)) &&
               size >= 0 && size < INT32_MAX - ARCH_WORD) {
        *rule = function.flags & GO_SWITCHES_STACK
                    ? switching_rule(&function, size, at_call, arch_decode(code_at(code, address)))
                    : plain_rule(size, size > 0);
    } else {
        return false;
    }
    return true;
}

uint64_t go_closure_parent(const struct go_table *table, uint64_t address)
{
    struct go_function closure;
    const char *suffix =
        go_table_find(table, address, &closure) ? strrchr(closure.name, '.') : NULL;
    if (!suffix || strncmp(suffix, ".func", strlen(".func")) != 0) {
        return 0;
    }
    size_t length = (size_t)(suffix - closure.name);
    struct go_function parent;
    for (uint64_t back = 1;
         back <= CLOSURE_REACH && go_table_function(table, closure.index - back, &parent); back++) {
        if (strncmp(parent.name, closure.name, length) == 0 && parent.name[length] == '\0') {
            return parent.start;
        }
    }
    return 0;
}

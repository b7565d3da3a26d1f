#include "collector/unwind/go_rule.h"

#include "model/base/memory.h"

enum {
    CLOSURE_REACH = 32 /* the linker puts a function's closures right after it */
};

/* The outermost functions of Go's stacks. mcall and morestack count, since they put a goroutine
 * aside and start afresh on the thread's own stack. */
static const struct {
    const char *name;
    bool only_at_call; /* until its call, it may still be on its caller's stack */
} roots[] = {
    {"runtime.goexit", false}, {"runtime.mstart", false},   {"runtime.rt0_go", false},
    {"runtime.mcall", true},   {"runtime.morestack", true}, {"runtime.clone", true},
};

static bool is_root(const struct arch *arch, const struct go_function *function, bool at_call)
{
    for (size_t i = 0; i < COUNT_OF(arch->go_entry_points); i++) {
        if (strcmp(function->name, arch->go_entry_points[i]) == 0) {
            return true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        if (strcmp(function->name, roots[i].name) == 0) {
            return at_call || !roots[i].only_at_call;
        }
    }
    return false;
}

bool go_rule_find(const struct arch *arch, const struct go_table *table, struct code_window *code,
                  uint64_t address, bool at_call, struct rule *rule)
{
    struct go_function function;
    if (!go_table_find(table, address - at_call, &function)) {
        return false;
    }
    /* The size at the address itself is tried first: preemption fakes a call at any instruction. */
    int32_t size;
    if (is_root(arch, &function, at_call)) {
        *rule = (struct rule){.kind = RULE_OUTERMOST};
    } else if ((go_table_value(table, &function, GO_FRAME_SIZES, address, &size) ||
                go_table_value(table, &function, GO_FRAME_SIZES, address - at_call, &size)) &&
               size >= 0 && size < INT32_MAX - ARCH_WORD) {
        *rule = arch->go_rule(code, &function, size, address, at_call);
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

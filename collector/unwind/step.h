/* How to get from the frame at one address to its caller, in a form that is quick to apply. */
#pragma once

#include "collector/unwind/unwinder.h"

#include <string.h>

enum {
    BASE_FRAME =
        REGISTER_NONE + 1, /* DWARF's canonical frame address: the caller's stack pointer */
    RULE_PLACES = 8,
};

/* A register or BASE_FRAME, plus an offset; or, if `loaded`, the word at that address. */
struct value_location {
    int32_t offset;
    uint8_t base;
    bool loaded;
    uint8_t target; /* the caller's register that this is the value of */
};

enum rule_kind {
    RULE_NONE,
    RULE_COMPACT,      /* the places say it all */
    RULE_LIBUNWIND,    /* libunwind has to read the table */
    RULE_SIGNAL,       /* the kernel saved the interrupted registers here */
    RULE_CLONE_RETURN, /* outermost in a new thread, compact in its parent */
    RULE_OUTERMOST,
};

struct rule {
    enum rule_kind kind;
    bool inferred;      /* from the instructions, not from a table: check where it leads */
    bool frame_pointer; /* the frame pointer is known to point at this frame's record */
    bool frameless;     /* it points at the record of the caller, which frame pointers pass over */
    bool at_start;      /* the return address was planted: it follows no call */
    uint8_t place_count;
    uint32_t kept; /* the registers that still hold the caller's values */
    /* If every place is a word that the function pushed: which registers, and in how many bytes
     * below BASE_FRAME. Otherwise 0. */
    uint32_t pushed;
    uint32_t pushed_size;
    int32_t frame_addend;
    struct value_location frame; /* with the addend, BASE_FRAME */
    struct value_location places[RULE_PLACES];
};

/* A step either finds a caller or says why the walk ends. */
struct unwind_step {
    bool found;
    enum unwind_end end;
};

#define STEP_FOUND ((struct unwind_step){.found = true})
#define STEP_ENDS(why) ((struct unwind_step){.end = (why)})

static inline bool stack_read(const struct stack_copy *stack, uint64_t address, uint64_t *word)
{
    uint64_t offset = address - stack->address;
    if (offset >= stack->size || stack->size - offset < sizeof *word) {
        return false;
    }
    memcpy(word, stack->bytes + offset, sizeof *word);
    return true;
}

/* A compact rule whose frame ends at `base` + `size`, with the return address as its last word. */
struct rule rule_of_size(uint8_t base, int32_t size);
/* Says where the caller's frame pointer is. */
void rule_add_frame_pointer(struct rule *rule, struct value_location place);
/* For a frame whose record of frame pointer and return address the frame pointer points at. */
struct rule rule_of_frame_pointer(void);
/* Sets `pushed`, for a rule that is finished. */
void rule_find_pushed(struct rule *rule);

/* Whether the frame is known to have no such record, so that frame pointers pass its caller by. */
bool rule_hides_caller(const struct rule *rule);

/* These fill `caller` when they find one. */
struct unwind_step rule_apply(const struct rule *rule, const struct stack_copy *stack,
                              const struct walk *walk, struct walk *caller);
struct unwind_step rule_apply_signal(const struct stack_copy *stack, const struct walk *walk,
                                     struct walk *caller);

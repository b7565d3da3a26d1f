/* Counts stacks by address while recording. Names are looked up at the end, once for each
 * distinct address. */
#pragma once

#include "collector/symbolize/kernel/kallsyms.h"
#include "collector/symbolize/symbolizer.h"
#include "collector/unwind/unwinder.h"
#include "model/base/pair_set.h"
#include "model/profile.h"

/* What a step of a stack is. Other values are module ids. */
enum step_kind {
    STEP_COMMAND = INT32_MAX - 4, /* this and the next have one of `names` for an address */
    STEP_MARKER,
    STEP_KERNEL,
    STEP_UNMAPPED,
};

struct tally {
    /* Stack n is pair n - 1: (parent << 32 | kind, address). 0 is STACK_EMPTY. */
    struct pair_set steps;
    struct string_set names; /* of commands and markers */
    struct row_table rows;
    uint64_t lost;
    uint64_t throttled;
    uint64_t start_ns;
    uint64_t without_rule; /* incomplete samples that more stack would not have mended */
};

/* A sample whose stack is one of two, depending on what happens next. */
struct undecided {
    struct row row; /* with the stack and flags that hold if all goes well */
    struct value value;
    uint32_t cut_stack;
    uint64_t time;
};

void tally_construct(struct tally *tally);
void tally_destruct(struct tally *tally);

uint32_t tally_step(struct tally *tally, uint32_t parent, uint32_t kind, uint64_t address);
uint32_t tally_named_step(struct tally *tally, uint32_t parent, enum step_kind kind,
                          const char *name);
/* The stack in which `parent` calls these frames, which are given innermost first. */
uint32_t tally_user_steps(struct tally *tally, uint32_t parent, const struct code_address *frames,
                          size_t count);
/* The same stack in another tally. */
uint32_t tally_copy_stack(struct tally *tally, const struct tally *source, uint32_t stack);

/* Sets the row's slice from the time. */
void tally_count(struct tally *tally, struct row row, struct value value, uint64_t time);
void tally_decide(struct tally *tally, const struct undecided *sample, bool whole);

/* Names the stacks. Each weight is divided by `divisor`. */
struct profile *tally_name(const struct tally *tally, struct symbolizer *symbolizer,
                           struct kallsyms *kallsyms, uint64_t divisor);

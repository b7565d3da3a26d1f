/* Remembers what is known of each address in the JVM's code at which a frame has stood. */
#pragma once

#include "collector/runtime/hotspot/scopes.h"
#include "collector/runtime/hotspot/stubs.h"

enum frame_state {
    FRAME_RECORDED,     /* at a safepoint, so the frame has the blob's size */
    FRAME_LIKELY_WHOLE, /* it has that size unless the code has pushed something for a moment */
    FRAME_IN_FLUX,      /* only the instructions tell */
};

struct place {
    uint64_t address;
    struct blob *blob;
    uint64_t identity; /* of the blob, when this was made */
    bool returned_to;  /* a frame can have this return address */
    bool estimated;    /* its inlined methods are those of a safepoint further on */
    bool in_bare_loop; /* its loop has no safepoint, so it has only the callers of those around */
    enum frame_state state;
    enum codelet_kind codelet;         /* of an instruction in the interpreter */
    uint32_t first_frame, frame_count; /* in `frames`; none in the interpreter */
    uint32_t rule;                     /* in `rules`, plus 1; 0 until it is asked for */
};

/* Set the `vm` of the first two, and leave the rest zero. */
struct places {
    struct code_cache code;
    struct methods methods;
    bool every_instruction_has_scope;
    bool every_loop_has_safepoint;
    bool noted_estimates;
    uint64_t call_stub_return;
    uint64_t stub_list;

    struct pair_set addresses;
    ARRAY(struct place *) places;
    struct frame_numbers frames;
    ARRAY(struct rule) rules;
};

/* False until the JVM can run Java. */
bool places_open(struct places *places);
void places_release(struct places *places);
/* Frees every place if they have grown too large. */
void places_trim(struct places *places);

/* `at_call` says that the address is a return address, and `code` is the module that holds it.
 * NULL where there is no code, or none that can be named. */
struct place *places_find(struct places *places, struct module *code, uint64_t address,
                          bool at_call);
/* The rule that the instructions from the place on imply. Good until the next call. */
const struct rule *places_rule(struct places *places, struct module *code, struct place *place,
                               bool at_call);

/* Follows control through the code that a runtime compiled. */
#pragma once

#include <stdint.h>

enum {
    FLOW_BYTES = 32 /* that a decoder may read */
};

enum flow_kind {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_BRANCH,
    FLOW_RETURN,
    FLOW_ENDS, /* a computed jump, or a trap */
};

/* Where control goes from one instruction. */
struct flow {
    enum flow_kind kind;
    uint8_t length;
    int64_t distance; /* from its start to its target; 0 if that is not written in it */
};

typedef struct flow flow_decoder(const uint8_t *code);

struct flow flow_of_x86_64(const uint8_t *code);
struct flow flow_of_aarch64(const uint8_t *code);

/* The code objects that readers have described lately, and the named frames that they make. */
#pragma once

#include "collector/bpf/python.h"
#include "collector/runtime/runtime.h"

struct code_table {
    uint32_t epoch;
    size_t bytes;
    struct pair_set identities;
    ARRAY(struct python_code *) codes; /* each only as long as its line table makes it */
    struct pair_set places;            /* a code's number, and an instruction */
    ARRAY(uint32_t) frames;            /* by place */
};

/* All zeros is empty. */
struct python_codes {
    struct code_table tables[2]; /* of the even epochs and the odd */
    struct user_walk *rereader;
};

void python_codes_release(struct python_codes *codes);
/* Takes a copy of a struct python_code of that size. */
void python_codes_add(struct python_codes *codes, const void *record, size_t size);

/* Sets `frame` to the entry's number in the target's frames, or to 0 if Python itself would not
 * show it. False if its code is not known. */
bool python_codes_name(struct python_codes *codes, const struct runtime_target *target,
                       const struct python_process *process, struct python_entry entry,
                       uint32_t *frame);

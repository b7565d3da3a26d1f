/* Names Java methods, and finds the line of a bytecode. */
#pragma once

#include "collector/runtime/hotspot/vm.h"

/* In place of a bytecode's index. */
#define NO_BYTECODE UINT32_MAX

struct bytecodes {
    uint64_t start; /* 0 for what is no method */
    uint32_t size;
};

/* Set `vm`, and leave the rest zero. A method is the address of the JVM's Method. */
struct methods {
    const struct vm *vm;
    uint64_t checked_batch;
    uint64_t collections;
    struct pair_set keys; /* (method, 0), or (method, bytecode and flags) */
    ARRAY(struct pair) values;
    struct text function, file, part;
};

void methods_release(struct methods *methods);

struct bytecodes methods_bytecodes(struct methods *methods, uint64_t method);
/* The number of a runtime's frame, or 0 if that is no method. */
uint32_t methods_frame(struct methods *methods, uint64_t method, uint32_t bytecode, bool inlined);

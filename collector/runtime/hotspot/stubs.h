/* The parts of the blobs that hold many routines: the JVM's stubs, and the interpreter. */
#pragma once

#include "collector/runtime/hotspot/vm.h"

enum codelet_kind {
    CODELET_OTHER,
    CODELET_ENTRY,  /* builds a method's frame */
    CODELET_RETURN, /* takes it down */
};

/* The part of the interpreter that holds the address. */
enum codelet_kind stubs_codelet_at(const struct vm *vm, uint64_t address);

/* Where the JVM's list of stubs starts, or 0 if its library is stripped. */
uint64_t stubs_find_list(const struct vm *vm);
/* The runtime's frame for a stub such as jbyte_arraycopy, or 0 if the list has none there. */
uint32_t stubs_frame_at(const struct vm *vm, uint64_t list, uint64_t address);

/* Tells which CPython a file holds, and where that version keeps what we read. */
#pragma once

#include "collector/bpf/python.h"
#include "collector/elf/module.h"

struct python_build {
    struct python_process process; /* with the module's own address of _PyRuntime */
    uint64_t loop_start;           /* the same of _PyEval_EvalFrameDefault */
    uint64_t loop_size;
};

/* Fails for a version or a kind of build that is not known. The cause then names it, as in
 * "Python 3.15". */
bool python_build_read(struct python_build *build, struct module *module, struct error *err);

/* The layout of 3.`minor` with glibc on x86-64. False if there is none. */
bool python_layout_of(struct python_layout *layout, unsigned minor, bool free_threaded);

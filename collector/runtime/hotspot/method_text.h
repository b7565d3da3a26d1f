/* Reads a Java method's name, file and lines, from what the JVM calls its ConstMethod. */
#pragma once

#include "collector/runtime/hotspot/vm.h"

/* Reused from method to method. All zeros is fresh. */
struct method_text {
    struct text function; /* com.example.Shop.find */
    struct text file;     /* com/example/Shop.java, or empty */
    struct text part;
};

/* False if there is no method. */
bool method_text_read(struct method_text *text, const struct vm *vm, uint64_t constant_part);
void method_text_release(struct method_text *text);

/* 0 if unknown. */
uint32_t method_text_line(const struct vm *vm, uint64_t constant_part, uint32_t bytecode);

/* CPU numbers, as the kernel and taskset write them: "0-3,8". */
#pragma once

#include "model/base/error.h"
#include "model/base/memory.h"
#include "model/base/text.h"

/* Ascending and distinct. All zeros is empty. */
struct cpu_list {
    ARRAY(int) cpus;
};

/* Fills an empty list. White space around the numbers is allowed. */
bool cpu_list_parse(struct cpu_list *list, const char *string, struct error *err);
bool cpu_list_has(const struct cpu_list *list, int cpu);
void cpu_list_format(const struct cpu_list *list, struct text *text);
void cpu_list_release(struct cpu_list *list);

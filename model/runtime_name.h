/* The ways in which people and other tools spell a function of Python, Java or JavaScript. */
#pragma once

#include "model/base/span.h"

/* Whether `typed` means the function that a runtime's frame shows as `qualified`, in `file`. It may
 * be the end of that name, from after any dot, or the name that a perf map gives the function. */
bool runtime_name_matches(struct span typed, struct span qualified, struct span file);

/* The qualified name within one from a perf map, such as "py::Shop.find:/srv/shop.py". Empty if it
 * is not spelled as Python's, Java's or node's are. */
struct span runtime_name_in_perf_map(struct span name);

/* Chooses the functions whose code a graph carries. */
#pragma once

#include "analyzer/query/name_list.h"
#include "model/profile.h"

/* The hottest by self time, outside the kernel, that have addresses or lines. Inlined code counts
 * both for itself and for the function that holds it. The caller frees the array. */
struct name_list hottest_to_annotate(const struct profile *profile);

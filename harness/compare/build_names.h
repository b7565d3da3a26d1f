/* Two builds of a program usually have two file names. Those show as the command at the root of
 * each stack, and as "[FILE]" for code without symbols, and would pass for a change. */
#pragma once

#include "model/profile.h"

/* Finds each side's busiest command among those that the other side lacks, and names both
 * "BEFORE|AFTER". The first half of the profiles is the side before. */
void build_names_unite(struct profile *const *profiles, size_t count);

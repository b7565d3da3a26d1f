/* A verdict's tables: the whole times, and the functions. CSV has both in one. */
#pragma once

#include "harness/compare/verdict.h"

void verdict_write_tables(const struct verdict *verdict, const struct printout *out);

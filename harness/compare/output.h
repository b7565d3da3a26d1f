/* A verdict as text, Markdown, CSV or JSON. */
#pragma once

#include "harness/compare/verdict.h"

void verdict_write(const struct verdict *verdict, const struct printout *out);

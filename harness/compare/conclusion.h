/* A verdict in a sentence or two. */
#pragma once

#include "harness/compare/verdict.h"
#include "model/base/text.h"

void conclusion_add(const struct verdict *verdict, struct text *text);

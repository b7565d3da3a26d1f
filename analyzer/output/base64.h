/* Writes bytes as base64, on one line. */
#pragma once

#include "model/base/text.h"

#include <stdio.h>

void base64_write(const struct text *bytes, FILE *stream);

/* Compresses a message of pprof. */
#pragma once

#include "model/base/text.h"

void gzip_add(struct text *bytes, const uint8_t *message, size_t length);

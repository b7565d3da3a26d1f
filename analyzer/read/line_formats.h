/* Decides which of the formats of lines an input is in, or says what else it seems to be. */
#pragma once

#include "analyzer/read/input/reading.h"

bool text_format_read(struct reading *reading, struct error *err);

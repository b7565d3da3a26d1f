/* What names alone tell of a profile's quality, for formats that record nothing about it. */
#pragma once

#include "model/profile.h"

/* Flags the rows that hold "[incomplete]" or "[unknown]", and notices kernel frames. What no name
 * shows stays unknown, since the tool that wrote the input may not mark it. */
void infer_quality(struct profile *profile);

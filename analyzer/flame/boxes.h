/* The boxes of the picture, in the shape that flamegraph.pl gives them and other tools read. */
#pragma once

#include "analyzer/flame/picture.h"

#include <stdio.h>

/* The colour of each box, for the caller to free. Tells the painter which shades are used. */
uint32_t *boxes_paint(struct picture *picture);
int boxes_height(const struct picture *picture);
void boxes_write(const struct picture *picture, const uint32_t *colours, int top, FILE *stream);

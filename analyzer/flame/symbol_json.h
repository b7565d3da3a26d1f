/* What the page must be told of a profile's names to give the answers of `report` and `diff`. */
#pragma once

#include "analyzer/flame/picture.h"

#include <jansson.h>

/* Under --no-embed, only the names that are drawn are added. */
void symbol_json_add(json_t *settings, const struct picture *picture);

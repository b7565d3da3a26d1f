/* What the page of a differential graph is told: DiffSettings, in the viewer's settings.js. */
#pragma once

#include "analyzer/flame/picture.h"

#include <jansson.h>

/* A new reference, which has no function's verdict yet. */
json_t *diff_settings_new(const struct picture *picture);
void diff_settings_add_symbol(json_t *settings, const struct picture *picture, const char *name,
                              const char *drawn_name, bool kernel);
void diff_settings_add_group(json_t *settings, const struct picture *picture, const char *name);

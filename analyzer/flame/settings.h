/* What the page's script needs beside the profile, as JSON. analyzer/flame/viewer/settings.js has
 * its types. */
#pragma once

#include "analyzer/flame/heading.h"

void settings_write(const struct picture *picture, const struct heading *heading, FILE *stream);

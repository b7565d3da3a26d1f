/* An annotation as JSON, for programs and for the graph's page. */
#pragma once

#include "analyzer/annotate/annotation.h"

#include <jansson.h>

json_t *annotation_json(const struct annotation *annotation);

/* The source lines of an annotation. */
#pragma once

#include "analyzer/annotate/annotation.h"
#include "model/base/span.h"

/* Call once the disassemblies are added. Gives a line to each that has code or samples, and to
 * those between them. */
void annotation_gather_lines(struct annotation *annotation);
/* Past the last line of the file that line `first` is in. */
size_t annotation_file_end(const struct annotation *annotation, size_t first);
/* Gives the lines of that file their text. Fails, and gives none, if it has too few. */
bool annotation_add_source(struct annotation *annotation, size_t first, struct span source,
                           struct error *err);

/* Writes an annotation in each format. */
#pragma once

#include "analyzer/annotate/annotation.h"
#include "analyzer/output/printout.h"

/* Unless `every_row`, a long table in text or Markdown keeps only the rows near samples. */
void annotation_write(const struct annotation *annotation, bool every_row,
                      const struct printout *out);

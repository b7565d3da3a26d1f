/* `report --waits` for people, as text or Markdown. */
#pragma once

#include "analyzer/output/printout.h"
#include "analyzer/waits/wait_list.h"

/* Unless `shown` is `all` itself, the longest wait is explained, and the idling summed up. */
void waits_write_readable(const struct wait_list *shown, const struct wait_list *all,
                          const struct profile *profile, const struct printout *out);

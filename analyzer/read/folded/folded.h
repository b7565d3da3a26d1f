/* Folded stacks, "root;...;leaf COUNT", with one count or with the two of difffolded.pl. */
#pragma once

#include "analyzer/read/input/reading.h"

/* Whether the line ends in a count and is not a comment. */
bool folded_matches_line(struct span line);
/* Whether it also has frames or a name before the count, unlike a line of a table or a log. */
bool folded_is_plausible(struct span line);
/* Whether the first line of `head` is a stack with its count. */
bool folded_starts_with_stack(struct span head);
/* `head` is the first whole lines, which show how many columns of counts there are. */
bool folded_read(struct reading *reading, struct span head, struct error *err);

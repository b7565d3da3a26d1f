/* Stacks listed a frame to a line, leaf first, each with a count: bpftrace's maps, and the tools of
 * bcc and libbpf-tools. input/traced_frame.h has the forms of a frame.
 *
 *     @[                        tcp_sendmsg
 *         tcp_sendmsg+39        --
 *     ,                         send
 *         send+12               -       nginx (811)
 *     , nginx]: 7                   7
 */
#pragma once

#include "analyzer/read/input/reading.h"

/* Whether the line starts a map's entry, or names a task as bcc does. */
bool listing_matches_line(struct span line);
bool listing_read(struct reading *reading, struct error *err);

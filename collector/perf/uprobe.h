/* A uprobe, defined in tracefs for as long as we record, and sampled as a tracepoint.
 *
 * The kernel's "uprobe" PMU would need no definition. But each event that a new thread inherits
 * from it reads the file's path again, from that thread's memory, and so makes its fork fail. */
#pragma once

#include "model/base/error.h"

#include <stdint.h>

struct uprobe;

/* `place` is "FILE:FUNCTION". No code changes until an event is opened for `tracepoint_id`, and
 * then only that of the event's targets. Also removes what a killed profiler left behind. */
struct uprobe *uprobe_define(const char *place, uint64_t *tracepoint_id, struct error *err);
/* Close its events first. Accepts NULL. */
void uprobe_remove(struct uprobe *uprobe);

/* Chooses the events, opens the rings, attaches to the target and starts sampling. */
#pragma once

#include "collector/recorder/state.h"

bool recorder_set_up(struct recorder *recorder, struct error *err);
struct host_counters *recorder_read_counters(const struct recorder *recorder);

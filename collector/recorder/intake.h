/* Takes the rings' records in, and decides when to do so again. */
#pragma once

#include "collector/recorder/state.h"

/* Takes in every record up to now. */
void intake_drain(struct recorder *recorder);
/* For the steps of a job that takes longer than a ring lasts. */
void intake_drain_if_filling(void *context);

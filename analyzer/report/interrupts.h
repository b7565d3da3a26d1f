/* ret_from_intr is a device's interrupt, and packets can arrive by others. */
#pragma once

#include "model/profile.h"

#define DEVICE_INTERRUPT "ret_from_intr"
#define ALL_INTERRUPTS "@interrupts"

/* The line that goes under a table in which ALL_INTERRUPTS was set beside DEVICE_INTERRUPT. */
extern const char other_interrupt_explanation[];

/* Whether DEVICE_INTERRUPT has no samples, while packets are received inside some interrupt. */
bool packets_arrive_by_other_interrupt(const struct profile *profile);

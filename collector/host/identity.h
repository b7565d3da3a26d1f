/* What a host is: its kernel and configuration, CPU, clock source and mitigations. */
#pragma once

#include "collector/host/files.h"
#include "model/facts.h"

#define CLOCK_SOURCE_DIRECTORY "sys/devices/system/clocksource/clocksource0"
#define VULNERABILITY_DIRECTORY "sys/devices/system/cpu/vulnerabilities"

/* Sets the host.*, config.* and mitigation.* facts that can be read. */
void host_identify(struct host_files *files, struct facts *facts);

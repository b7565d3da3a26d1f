/* Names the processor. */
#pragma once

#include "collector/host/files.h"

/* From /proc/cpuinfo; NULL if that does not tell. The caller frees it. */
char *host_cpu_model(struct host_files *files);

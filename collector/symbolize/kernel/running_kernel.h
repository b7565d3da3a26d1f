/* Identifies the kernel that we run on. */
#pragma once

#include "collector/elf/image.h"

/* From /sys/kernel/notes; no id if that cannot be read. */
struct build_id running_kernel_build_id(void);

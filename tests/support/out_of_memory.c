#include "model/base/memory.h"

#include <stdlib.h>

void out_of_memory(void)
{
    abort();
}

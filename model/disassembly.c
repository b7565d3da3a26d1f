#include "model/disassembly.h"

#include <stdlib.h>

void disassembly_release(struct disassembly *disassembly)
{
    for (size_t i = 0; i < disassembly->instructions.count; i++) {
        free(disassembly->instructions.items[i].text);
    }
    free(disassembly->instructions.items);
    free(disassembly->frames.frames.items);
    profile_free(disassembly->names);
    *disassembly = (struct disassembly){0};
}

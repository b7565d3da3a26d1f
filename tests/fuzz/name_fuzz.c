/* Symbols and paths, which reach the demanglers from any file that we read or sample. */
#include "model/name.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text name = {0};
    name_from_symbol(&name, (const char *)data, size);
    assert(!memchr(text_string(&name), ';', name.length));
    name_from_path(&name, (const char *)data, size);
    assert(name.bytes[0] == '[' && !memchr(name.bytes, ';', name.length));
    text_release(&name);
    return 0;
}

#include "tests/support/memory_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct memory_file memory_file_new(const void *bytes, size_t size)
{
    struct memory_file file = {.descriptor = memfd_create("test", MFD_CLOEXEC)};
    if (pwrite(file.descriptor, bytes, size, 0) != (ssize_t)size) {
        abort();
    }
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

/* A file in memory, for code that reads from a descriptor or a path. */
#pragma once

#include <stddef.h>

struct memory_file {
    int descriptor; /* at the file's start; close it */
    char path[32];
};

struct memory_file memory_file_new(const void *bytes, size_t size);

#include "model/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static void *checked(void *memory)
{
    if (!memory) {
        out_of_memory();
    }
    return memory;
}

void *memory_new(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, count ? count : 1, size));
}

void *memory_new_shared(size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return checked(start == MAP_FAILED ? NULL : start);
}

char *string_copy(const char *string)
{
    return checked(strdup(string));
}

char *string_format_list(const char *format, va_list values)
{
    char *string = NULL;
    return checked(vasprintf(&string, format, values) < 0 ? NULL : string);
}

char *string_format(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *string = string_format_list(format, values);
    va_end(values);
    return string;
}

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
    size_t doubled = *capacity ? *capacity * 2 : 8;
    *capacity = doubled > wanted ? doubled : wanted;
    return memory_resize(items, *capacity, size);
}

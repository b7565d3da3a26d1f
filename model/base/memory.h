/* Allocation that never returns NULL, and growing arrays. Release everything with free(). */
#pragma once

#include "model/base/error.h"

#include <stdarg.h>
#include <stddef.h>

/* Defined by the program, since only it may print and exit. */
_Noreturn void out_of_memory(void);

#define NEVER_NULL __attribute__((returns_nonnull))

/* Zeroed. */
void *memory_new(size_t count, size_t size) NEVER_NULL;
void *memory_resize(void *memory, size_t count, size_t size) NEVER_NULL;
/* Zeroed, and shared with the children of later forks. Release it with munmap(). */
void *memory_new_shared(size_t size) NEVER_NULL;
char *string_copy(const char *string) NEVER_NULL;
char *string_format(const char *format, ...) PRINTF_LIKE(1) NEVER_NULL;
char *string_format_list(const char *format, va_list values)
    __attribute__((format(printf, 1, 0))) NEVER_NULL;

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A growing array; all zeros is an empty one. Growing moves `items`. The macros evaluate `array`
 * more than once. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

#define ARRAY_RESERVE(array, wanted)                                                               \
    do {                                                                                           \
        if ((wanted) > (array).capacity || !(array).items) {                                       \
            (array).items = array_grow((array).items, &(array).capacity, (wanted),                 \
                                       sizeof(__typeof__(*(array).items)));                        \
        }                                                                                          \
    } while (0)

#define ARRAY_PUSH(array, ...)                                                                     \
    do {                                                                                           \
        __typeof__(*(array).items) pushed_item = __VA_ARGS__;                                      \
        ARRAY_RESERVE(array, (array).count + 1);                                                   \
        (array).items[(array).count++] = pushed_item;                                              \
    } while (0)

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t size) NEVER_NULL;

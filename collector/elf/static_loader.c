/* The static build's dlopen and dlerror, by way of the linker's --wrap. The real dlopen would
 * bring the machine's C library into a process that holds another version, which can crash it. */
#include <stddef.h>

void *__wrap_dlopen(const char *name, int flags);
const char *__wrap_dlerror(void);

void *__wrap_dlopen(const char *name, int flags)
{
    (void)name;
    (void)flags;
    return NULL;
}

const char *__wrap_dlerror(void)
{
    return "the static build loads no libraries";
}

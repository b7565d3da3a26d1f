#include "collector/elf/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CLIENT_LIBRARY "libdebuginfod.so.1"

bool debuginfod_is_configured(void)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    return servers && servers[strspn(servers, " ")];
}

/* Loaded on demand, since with libcurl it brings some thirty libraries, and never unloaded. */
static bool start_client(struct debuginfod *debuginfod)
{
    void *library = dlopen(CLIENT_LIBRARY, RTLD_LAZY);
    struct debuginfod_client *(*begin)(void) = NULL;
    if (library) {
        begin = dlsym(library, "debuginfod_begin");
        debuginfod->find = dlsym(library, "debuginfod_find_debuginfo");
        debuginfod->end = dlsym(library, "debuginfod_end");
    }
    debuginfod->client = begin && debuginfod->find && debuginfod->end ? begin() : NULL;
    if (!debuginfod->client) {
        const char *cause = dlerror();
        snprintf(debuginfod->failure, sizeof debuginfod->failure,
                 "that needs the library of libdebuginfod1 (%s)",
                 cause ? cause : "it did not start");
    }
    return debuginfod->client != NULL;
}

bool debuginfod_fetch(struct debuginfod *debuginfod, const struct build_id *id, struct image *image)
{
    if (!id->size || debuginfod->failure[0] || !debuginfod_is_configured() ||
        (!debuginfod->client && !start_client(debuginfod))) {
        return false;
    }
    int result = debuginfod->find(debuginfod->client, id->bytes, (int)id->size, NULL);
    /* A server that is down would otherwise cost its timeout for every file. */
    if (result < 0 && result != -ENOENT && result != -EFBIG) {
        snprintf(debuginfod->failure, sizeof debuginfod->failure, "%s", strerror(-result));
    }
    return image_map(image, result) && image_keep_if_built_as(image, id);
}

void debuginfod_release(struct debuginfod *debuginfod)
{
    if (debuginfod->client) {
        debuginfod->end(debuginfod->client);
    }
    *debuginfod = (struct debuginfod){0};
}

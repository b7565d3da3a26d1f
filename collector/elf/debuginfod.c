#include "collector/elf/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
        debuginfod->find_debug = dlsym(library, "debuginfod_find_debuginfo");
        debuginfod->find_program = dlsym(library, "debuginfod_find_executable");
        debuginfod->find_source = dlsym(library, "debuginfod_find_source");
        debuginfod->end = dlsym(library, "debuginfod_end");
    }
    bool can_find = debuginfod->find_debug && debuginfod->find_program && debuginfod->find_source;
    debuginfod->client = begin && can_find && debuginfod->end ? begin() : NULL;
    if (!debuginfod->client) {
        const char *cause = dlerror();
        snprintf(debuginfod->failure, sizeof debuginfod->failure,
                 "that needs the library of libdebuginfod1 (%s)",
                 cause ? cause : "it did not start");
    }
    return debuginfod->client != NULL;
}

static bool can_ask(struct debuginfod *debuginfod, const struct build_id *id)
{
    return id->size && !debuginfod->failure[0] && debuginfod_is_configured() &&
           (debuginfod->client || start_client(debuginfod));
}

/* A server that is down would otherwise cost its timeout for every file. */
static int noting_failure(struct debuginfod *debuginfod, int result)
{
    if (result < 0 && result != -ENOENT && result != -EFBIG) {
        snprintf(debuginfod->failure, sizeof debuginfod->failure, "%s", strerror(-result));
    }
    return result;
}

bool debuginfod_fetch(struct debuginfod *debuginfod, const struct build_id *id, struct image *image)
{
    if (!can_ask(debuginfod, id)) {
        return false;
    }
    int result = debuginfod->find_debug(debuginfod->client, id->bytes, (int)id->size, NULL);
    return image_map(image, noting_failure(debuginfod, result)) &&
           image_keep_if_built_as(image, id);
}

char *debuginfod_fetch_program(struct debuginfod *debuginfod, const struct build_id *id)
{
    if (!can_ask(debuginfod, id)) {
        return NULL;
    }
    char *path = NULL;
    int result = debuginfod->find_program(debuginfod->client, id->bytes, (int)id->size, &path);
    if (noting_failure(debuginfod, result) >= 0) {
        close(result);
    }
    return path;
}

int debuginfod_open_source(struct debuginfod *debuginfod, const struct build_id *id,
                           const char *file)
{
    if (file[0] != '/' || !can_ask(debuginfod, id)) {
        return -1;
    }
    return noting_failure(debuginfod, debuginfod->find_source(debuginfod->client, id->bytes,
                                                              (int)id->size, file, NULL));
}

void debuginfod_release(struct debuginfod *debuginfod)
{
    if (debuginfod->client) {
        debuginfod->end(debuginfod->client);
    }
    *debuginfod = (struct debuginfod){0};
}

/* Downloads debug files from the servers that DEBUGINFOD_URLS names, if it names any. */
#pragma once

#include "collector/elf/image.h"

/* All zeros is not yet started. */
struct debuginfod {
    struct debuginfod_client *client;
    int (*find)(struct debuginfod_client *, const unsigned char *id, int size, char **path);
    void (*end)(struct debuginfod_client *);
    char failure[256]; /* why no more is asked; empty while all is well */
};

bool debuginfod_is_configured(void);
/* Maps the debug file with that id, from the client's cache if it is there. */
bool debuginfod_fetch(struct debuginfod *debuginfod, const struct build_id *id,
                      struct image *image);
void debuginfod_release(struct debuginfod *debuginfod);

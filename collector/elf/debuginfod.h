/* Downloads debug files, programs and sources from the servers that DEBUGINFOD_URLS names, if it
 * names any. */
#pragma once

#include "collector/elf/image.h"

/* All zeros is not yet started. */
struct debuginfod {
    struct debuginfod_client *client;
    int (*find_debug)(struct debuginfod_client *, const unsigned char *id, int size, char **path);
    int (*find_program)(struct debuginfod_client *, const unsigned char *id, int size, char **path);
    int (*find_source)(struct debuginfod_client *, const unsigned char *id, int size,
                       const char *file, char **path);
    void (*end)(struct debuginfod_client *);
    char failure[256]; /* why no more is asked; empty while all is well */
};

bool debuginfod_is_configured(void);
/* Maps the debug file with that id, from the client's cache if it is there. */
bool debuginfod_fetch(struct debuginfod *debuginfod, const struct build_id *id,
                      struct image *image);
/* The path of the program in the client's cache, to be freed; or NULL. */
char *debuginfod_fetch_program(struct debuginfod *debuginfod, const struct build_id *id);
/* A descriptor of a source file of the program with that id, or a negative number. */
int debuginfod_open_source(struct debuginfod *debuginfod, const struct build_id *id,
                           const char *file);
void debuginfod_release(struct debuginfod *debuginfod);

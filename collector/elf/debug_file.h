/* Finds the files that hold a module's debug information, on this machine. */
#pragma once

#include "collector/elf/image.h"
#include "model/base/text.h"

/* Where to look. */
struct debug_search {
    int roots[2];     /* the target's directory and ours; either may be -1 */
    const char *path; /* of the file whose debug file is wanted */
    struct text
        *mismatch; /* if not NULL, gets the path of a file that was found and does not fit */
};

/* By build id, then by debug link. Sets `path` to where it was found. */
bool debug_file_find(const struct debug_search *search, struct image *module, struct image *debug,
                     struct text *path);

/* The build id of the file into which dwz moved what `debug` shares with others, if it did. */
struct build_id debug_file_shared_id(Elf *debug);
bool debug_file_find_shared(const struct debug_search *search, Elf *debug, struct image *shared);

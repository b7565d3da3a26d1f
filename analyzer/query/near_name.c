#include "analyzer/query/near_name.h"

#include "analyzer/query/sampled.h"
#include "analyzer/query/selection.h"
#include "model/name.h"

#include <stdlib.h>
#include <string.h>

const char *near_name(const struct profile *profile, const char *name)
{
    /* It may be mangled, or have its parameters. */
    struct text tidy = {0};
    name_from_symbol(&tidy, name, name_without_mark(name));
    const char *wanted = text_string(&tidy);
    size_t length = tidy.length;
    size_t most_edits = length < 4 ? 0 : length < 8 ? 1 : length < 16 ? 2 : 3;
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    bool *sampled = sampled_symbols(profile);
    for (size_t i = 0; i < profile->frames.count && least > 0; i++) {
        if (!sampled[i]) {
            continue;
        }
        const char *candidate = profile_string(profile, profile->frames.items[i].name);
        size_t other = strlen(candidate);
        size_t distance = SIZE_MAX;
        if (other <= length + most_edits + 1 && length <= other + most_edits + 1) {
            distance = edit_distance(wanted, candidate);
        }
        /* Two letters that changed places are two edits. */
        if (distance > most_edits + (other == length && length >= 4)) {
            /* A method without its class, or a name cut short. */
            distance = length >= 4 && strcasestr(candidate, wanted) ? other : SIZE_MAX;
        }
        if (distance < least) {
            least = distance;
            nearest = candidate;
        }
    }
    free(sampled);
    text_release(&tidy);
    return nearest;
}

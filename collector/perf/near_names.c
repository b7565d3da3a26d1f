#include "collector/perf/near_names.h"

#include "model/base/text.h"

#include <stdio.h>
#include <string.h>

void near_names_consider(struct near_names *near, const char *name)
{
    struct near_name candidate = {0};
    if (snprintf(candidate.name, sizeof candidate.name, "%s", name) >= (int)sizeof candidate.name) {
        return;
    }
    candidate.distance = edit_distance(near->typed, name);
    if (candidate.distance > strlen(near->typed) / 3 + 1 && !strcasestr(name, near->typed)) {
        return;
    }
    size_t at = 0;
    for (; at < near->count && near->nearest[at].distance <= candidate.distance; at++) {
        if (strcmp(near->nearest[at].name, name) == 0) {
            return;
        }
    }
    if (at < NEAR_NAMES) {
        near->count += near->count < NEAR_NAMES;
        memmove(&near->nearest[at + 1], &near->nearest[at],
                (near->count - at - 1) * sizeof candidate);
        near->nearest[at] = candidate;
    }
}

bool near_names_suggest(const struct near_names *near, const char *otherwise, struct error *err)
{
    if (near->count == 0) {
        return error_remedy(err, "%s", otherwise);
    }
    struct text names = {0};
    for (size_t i = 0; i < near->count; i++) {
        text_add_format(&names, "%s%s", i > 0 ? ", " : "", near->nearest[i].name);
    }
    error_remedy(err, "Did you mean: %s?", text_string(&names));
    text_release(&names);
    return false;
}

#include "analyzer/query/groups.h"

#include "model/base/memory.h"
#include "model/base/span.h"
#include "model/name.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

static size_t without_one_suffix(const char *name, size_t length)
{
    static const char *const numbered[] = {".isra",   ".constprop", ".part",        ".cold",
                                           ".clone",  ".lto_priv",  ".localalias",  ".llvm",
                                           ".__uniq", ".argprom",   ".specialized", ".__part"};
    static const char *const bare[] = {".cold", ".localalias"};
    size_t end = length;
    while (end > 0 && isdigit((unsigned char)name[end - 1])) {
        end--;
    }
    bool has_number = end < length && end > 0 && name[end - 1] == '.';
    const char *const *suffixes = has_number ? numbered : bare;
    end = has_number ? end - 1 : length;
    for (size_t i = 0; i < (has_number ? COUNT_OF(numbered) : COUNT_OF(bare)); i++) {
        struct span stem = {name, end};
        if (span_drop_suffix(&stem, suffixes[i]) && stem.length > 0) {
            return stem.length;
        }
    }
    return length;
}

size_t name_without_clone(const char *name)
{
    const char *demangled_clone = strstr(name, " [clone .");
    if (demangled_clone && demangled_clone > name) {
        return (size_t)(demangled_clone - name);
    }
    size_t whole = strchr(name, '@') ? name_without_version(name, strlen(name)) : strlen(name);
    size_t length = whole;
    for (size_t shorter; (shorter = without_one_suffix(name, length)) < length;) {
        length = shorter;
    }
    /* In a dotted name, as Go and Java have, "cold" is a function's own name. */
    return memchr(name, '.', length) && !strstr(name, "::") ? whole : length;
}

static bool listed(const char *const *entries, const char *name, size_t length)
{
    for (; *entries; entries++) {
        const char *entry = *entries;
        size_t same = 0;
        while (same < length && entry[same] == name[same] && entry[same] != '*') {
            same++;
        }
        if (entry[same] == '*' || (entry[same] == '\0' && same == length)) {
            return true;
        }
    }
    return false;
}

const struct group *group_find(const char *name)
{
    size_t length = strlen(name);
    for (const struct group *group = groups; group->name; group++) {
        if (group->kind == GROUP_ALIASES ? listed(group->names, name, length)
                                         : strcmp(group->name, name) == 0) {
            return group;
        }
    }
    return NULL;
}

enum group_role group_role(const struct group *group, const char *name)
{
    size_t length = name_without_clone(name);
    if (listed(group->names, name, length)) {
        return GROUP_ENTERS;
    }
    return listed(group->until, name, length) ? GROUP_LEAVES : GROUP_PASSES;
}

bool group_knows_kernel_name(const char *name)
{
    size_t length = name_without_clone(name);
    for (const struct group *group = groups; group->name; group++) {
        if (listed(group->names, name, length)) {
            return true;
        }
    }
    return false;
}

/* A hash of the first four bytes. */
static size_t bucket_of(const char *name)
{
    uint32_t start = 0;
    for (size_t i = 0; i < sizeof start && name[i]; i++) {
        start = start << 8 | (unsigned char)name[i];
    }
    return (start * 2654435761U) >> 20;
}

void name_sieve_construct(struct name_sieve *sieve)
{
    *sieve = (struct name_sieve){0};
    for (const struct group *group = groups; group->name; group++) {
        for (const char *const *name = group->names; *name; name++) {
            sieve->buckets[bucket_of(*name)] = true;
        }
    }
}

bool name_sieve_passes(const struct name_sieve *sieve, const char *name)
{
    return sieve->buckets[bucket_of(name)];
}

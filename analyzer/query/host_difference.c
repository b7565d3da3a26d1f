#include "analyzer/query/host_difference.h"

#include "model/base/text.h"
#include "model/host_facts.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* In the order shown. A fact belongs to the first pattern that fits it. */
static const struct {
    const char *keys;
    const char *meaning;
} compared_facts[] = {
    {FACT_IRQ_TIME_ACCOUNTING,
     "This changes how /proc/stat counts interrupt and softirq time, not what the machine does: "
     "compare shares of samples, not figures from top or monitoring."},
    {FACT_CONFIG "*_ACCOUNTING*", "This changes how CPU time is counted."},
    {FACT_KERNEL, "Kernel functions may have been renamed, split or inlined."},
    {FACT_CPU_MODEL, "The same work takes a different time."},
    {FACT_CLOCK_SOURCE, "With some clock sources every read of the clock is a system call."},
    {FACT_CONFIG "CONFIG_HZ", "The timer interrupt comes at a different rate."},
    {"host.*", ""},
    {FACT_MITIGATION "*", ""},
    {FACT_CONFIG "*", ""},
};

static size_t rank_of(const char *key)
{
    size_t rank = 0;
    while (rank < COUNT_OF(compared_facts) && fnmatch(compared_facts[rank].keys, key, 0) != 0) {
        rank++;
    }
    return rank;
}

static int compare_strings(const void *first, const void *second)
{
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

/* The side's distinct values, sorted and joined; NULL if none of its profiles has the fact. */
static char *join_values(struct profile_side side, const char *key)
{
    const char **values = memory_new(side.count, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < side.count; i++) {
        values[count] = facts_get(&side.profiles[i]->facts, key);
        count += values[count] != NULL;
    }
    qsort(values, count, sizeof *values, compare_strings);
    struct text joined = {0};
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || strcmp(values[i], values[i - 1]) != 0) {
            text_add_format(&joined, "%s%s", i > 0 ? " or " : "", values[i]);
        }
    }
    free(values);
    return joined.bytes;
}

static bool is_in_earlier_profile(struct profile_side side, size_t position, const char *key)
{
    for (size_t i = 0; i < position; i++) {
        if (facts_get(&side.profiles[i]->facts, key)) {
            return true;
        }
    }
    return false;
}

static void compare_fact(struct host_differences *list, struct profile_side before,
                         struct profile_side after, const char *key)
{
    bool keeps_prefix = strncmp(key, FACT_MITIGATION, strlen(FACT_MITIGATION)) == 0;
    struct host_difference difference = {
        .name = keeps_prefix ? key : key + strcspn(key, ".") + 1,
        .before = join_values(before, key),
        .after = join_values(after, key),
        .meaning = compared_facts[rank_of(key)].meaning,
    };
    if (difference.before && difference.after && strcmp(difference.before, difference.after) != 0) {
        ARRAY_PUSH(list->differences, difference);
    } else {
        free(difference.before);
        free(difference.after);
    }
}

struct host_differences host_differences_find(struct profile_side before, struct profile_side after)
{
    struct host_differences list = {0};
    for (size_t rank = 0; rank < COUNT_OF(compared_facts); rank++) {
        for (size_t i = 0; i < before.count; i++) {
            const struct profile *profile = before.profiles[i];
            for (size_t j = 0; j < profile->facts.count; j++) {
                const char *key = profile->facts.items[j].key;
                if (rank_of(key) == rank && !is_in_earlier_profile(before, i, key)) {
                    compare_fact(&list, before, after, key);
                }
            }
        }
    }
    return list;
}

void host_differences_release(struct host_differences *list)
{
    for (size_t i = 0; i < list->differences.count; i++) {
        free(list->differences.items[i].before);
        free(list->differences.items[i].after);
    }
    free(list->differences.items);
    *list = (struct host_differences){0};
}

char *host_difference_sentence(const struct host_difference *difference)
{
    return string_format("The hosts differ in %s: \"%s\" before, \"%s\" after.%s%s",
                         difference->name, difference->before, difference->after,
                         *difference->meaning ? " " : "", difference->meaning);
}

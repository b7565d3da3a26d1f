#include "model/cpu_list.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The largest NR_CPUS that Linux offers. */
enum {
    CPU_LIMIT = 8192
};

static bool take_number(const char **cursor, long *number)
{
    *cursor += strspn(*cursor, " \t\r\n");
    if (!isdigit((unsigned char)**cursor)) {
        return false;
    }
    char *end = NULL;
    *number = strtol(*cursor, &end, 10);
    *cursor = end + strspn(end, " \t\r\n");
    return *number < CPU_LIMIT;
}

static bool mark_ranges(const char *cursor, bool chosen[CPU_LIMIT])
{
    do {
        long first = 0;
        if (!take_number(&cursor, &first)) {
            return false;
        }
        long last = first;
        if (*cursor == '-') {
            cursor++;
            if (!take_number(&cursor, &last) || last < first) {
                return false;
            }
        }
        for (long cpu = first; cpu <= last; cpu++) {
            chosen[cpu] = true;
        }
    } while (*cursor++ == ',');
    return cursor[-1] == '\0';
}

bool cpu_list_parse(struct cpu_list *list, const char *string, struct error *err)
{
    bool chosen[CPU_LIMIT] = {false};
    if (!mark_ranges(string, chosen)) {
        error_set(err, "\"%s\" is not a list of CPUs", string);
        return error_remedy(err, "Write numbers and ranges with commas between, such as 0-3,8.");
    }
    for (int cpu = 0; cpu < CPU_LIMIT; cpu++) {
        if (chosen[cpu]) {
            ARRAY_PUSH(list->cpus, cpu);
        }
    }
    return true;
}

bool cpu_list_has(const struct cpu_list *list, int cpu)
{
    for (size_t i = 0; i < list->cpus.count; i++) {
        if (list->cpus.items[i] == cpu) {
            return true;
        }
    }
    return false;
}

void cpu_list_format(const struct cpu_list *list, struct text *text)
{
    const int *cpus = list->cpus.items;
    for (size_t first = 0, last = 0; first < list->cpus.count; first = ++last) {
        while (last + 1 < list->cpus.count && cpus[last + 1] == cpus[last] + 1) {
            last++;
        }
        text_add_format(text, "%s%d", first > 0 ? "," : "", cpus[first]);
        if (last > first) {
            text_add_format(text, "-%d", cpus[last]);
        }
    }
}

void cpu_list_release(struct cpu_list *list)
{
    free(list->cpus.items);
    *list = (struct cpu_list){0};
}

#include "model/host_facts.h"

#include "model/base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const counter_names[CPU_COUNTERS] = {
    "user",       "nice",     "system",  "idle",     "iowait",  "irq",   "softirq", "steal",
    "interrupts", "packets",  "dropped", "squeezed", "HI",      "TIMER", "NET_TX",  "NET_RX",
    "BLOCK",      "IRQ_POLL", "TASKLET", "SCHED",    "HRTIMER", "RCU",
};

const char *softirq_name(enum softirq_vector vector)
{
    return counter_names[COUNTER_VECTORS + (int)vector];
}

uint64_t cpu_counters_time(const struct cpu_counters *counters)
{
    uint64_t total = 0;
    for (int i = 0; i < COUNTER_TIMES; i++) {
        total += counters->values[i];
    }
    return total;
}

void cpu_counters_store(const struct cpu_counters *counters, struct facts *facts)
{
    struct text value = {0};
    for (int i = 0; i < CPU_COUNTERS; i++) {
        if (counters->values[i] > 0) {
            text_add_format(&value, "%s%s=%llu", value.length > 0 ? " " : "", counter_names[i],
                            (unsigned long long)counters->values[i]);
        }
    }
    char number[16];
    snprintf(number, sizeof number, "%d", counters->cpu);
    facts_set_under(facts, FACT_CPU_COUNTERS, number, text_string(&value));
    text_release(&value);
}

/* The value of `name` in a list such as "received=1 sent=2"; 0 if it is not there. */
static uint64_t value_named(const char *words, const char *name)
{
    size_t length = strlen(name);
    for (const char *word = words; *word; word += strspn(word, " ")) {
        if (strncmp(word, name, length) == 0 && word[length] == '=') {
            return strtoull(word + length + 1, NULL, 10);
        }
        word += strcspn(word, " ");
    }
    return 0;
}

bool cpu_counters_load(struct cpu_counters *counters, const struct fact *fact)
{
    const char *number = fact_name_under(fact, FACT_CPU_COUNTERS);
    if (!number || !isdigit((unsigned char)*number) || strlen(number) > 4) {
        return false;
    }
    counters->cpu = (int)strtol(number, NULL, 10);
    for (int i = 0; i < CPU_COUNTERS; i++) {
        counters->values[i] = value_named(fact->value, counter_names[i]);
    }
    return true;
}

void device_counters_store(const struct device_counters *counters, struct facts *facts)
{
    char *key = string_format(FACT_DEVICE "%s", counters->name);
    facts_format(facts, key, "received=%llu sent=%llu dropped=%llu",
                 (unsigned long long)counters->received, (unsigned long long)counters->sent,
                 (unsigned long long)counters->dropped);
    free(key);
}

bool device_counters_load(struct device_counters *counters, const struct fact *fact)
{
    const char *name = fact_name_under(fact, FACT_DEVICE);
    if (!name) {
        return false;
    }
    snprintf(counters->name, sizeof counters->name, "%s", name);
    counters->received = value_named(fact->value, "received");
    counters->sent = value_named(fact->value, "sent");
    counters->dropped = value_named(fact->value, "dropped");
    return true;
}

void cpu_timeline_store(const struct cpu_timeline *timeline, struct facts *facts)
{
    struct text value = {0};
    for (size_t i = 0; i < timeline->intervals.count; i++) {
        const struct cpu_interval *interval = &timeline->intervals.items[i];
        text_add_format(&value, "%s%llu", i > 0 ? " " : "", (unsigned long long)interval->end_ms);
        for (int state = 0; state < CPU_STATES; state++) {
            text_add_format(&value, "%c%llu", state == 0 ? ':' : ',',
                            (unsigned long long)interval->times[state]);
        }
    }
    if (value.length > 0) {
        facts_set(facts, FACT_CPU_TIMELINE, text_string(&value));
    }
    text_release(&value);
}

/* Reads a number and the separator after it, for which the end of the text may stand in. Twelve
 * digits are plenty, and keep sums from overflowing. */
static bool take_number(const char **cursor, char separator, uint64_t *number)
{
    size_t digits = strspn(*cursor, "0123456789");
    char next = (*cursor)[digits];
    if (digits == 0 || digits > 12 || (next != separator && next != '\0')) {
        return false;
    }
    *number = strtoull(*cursor, NULL, 10);
    *cursor += digits + (next != '\0');
    return true;
}

struct cpu_timeline cpu_timeline_load(const struct facts *facts)
{
    struct cpu_timeline timeline = {0};
    uint64_t start_ms = 0;
    for (const char *cursor = facts_get(facts, FACT_CPU_TIMELINE); cursor && *cursor;) {
        struct cpu_interval interval = {0};
        bool valid = take_number(&cursor, ':', &interval.end_ms) && interval.end_ms > start_ms;
        for (int state = 0; valid && state < CPU_STATES; state++) {
            char separator = state == CPU_STATES - 1 ? ' ' : ',';
            valid = take_number(&cursor, separator, &interval.times[state]);
        }
        if (!valid) {
            cpu_timeline_release(&timeline);
            break;
        }
        ARRAY_PUSH(timeline.intervals, interval);
        start_ms = interval.end_ms;
    }
    return timeline;
}

void cpu_timeline_release(struct cpu_timeline *timeline)
{
    free(timeline->intervals.items);
    *timeline = (struct cpu_timeline){0};
}

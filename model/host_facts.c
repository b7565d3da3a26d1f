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

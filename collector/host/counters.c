#include "collector/host/counters.h"

#include "collector/host/clock.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SOFTNET_COLUMNS = 13, /* the last is the CPU's number, since Linux 5.10 */
    DEVICE_COLUMNS = 12,
};

/* For each column of a table with a "CPU0 CPU1" heading, that CPU's counters or NULL. */
struct columns {
    ARRAY(struct cpu_counters *) cpus;
};

/* Not strtoull, which takes three times as long over the million numbers of a large host. */
static bool take_decimal(char **cursor, uint64_t *number)
{
    char *digit = *cursor;
    while (*digit == ' ' || *digit == '\t') {
        digit++;
    }
    char *first = digit;
    uint64_t value = 0;
    for (; *digit >= '0' && *digit <= '9'; digit++) {
        value = value * 10 + (uint64_t)(*digit - '0');
    }
    if (digit == first) {
        return false;
    }
    *number = value;
    *cursor = digit;
    return true;
}

static int compare_cpus(const void *first, const void *second)
{
    return ((const struct cpu_counters *)first)->cpu - ((const struct cpu_counters *)second)->cpu;
}

static struct cpu_counters *find_cpu(const struct host_counters *counters, uint64_t cpu)
{
    if (counters->cpus.count == 0 || cpu > UINT16_MAX) {
        return NULL;
    }
    struct cpu_counters key = {.cpu = (int)cpu};
    return bsearch(&key, counters->cpus.items, counters->cpus.count, sizeof key, compare_cpus);
}

const struct cpu_counters *host_counters_of(const struct host_counters *counters, int cpu)
{
    return find_cpu(counters, (uint64_t)cpu);
}

static void parse_stat(struct host_counters *counters, char *text)
{
    for (char *line; (line = host_next_line(&text));) {
        uint64_t cpu = 0;
        if (strncmp(line, "ctxt ", strlen("ctxt ")) == 0) {
            line += strlen("ctxt ");
            take_decimal(&line, &counters->context_switches);
        } else if (strncmp(line, "cpu", strlen("cpu")) == 0 && isdigit((unsigned char)line[3])) {
            line += strlen("cpu");
            take_decimal(&line, &cpu);
            struct cpu_counters read = {.cpu = (uint16_t)cpu};
            for (int i = 0; i < COUNTER_TIMES; i++) {
                take_decimal(&line, &read.values[i]);
            }
            ARRAY_PUSH(counters->cpus, read);
        }
    }
}

static struct columns parse_heading(const struct host_counters *counters, char *heading)
{
    struct columns columns = {0};
    while (heading && (heading = strstr(heading, "CPU"))) {
        heading += strlen("CPU");
        uint64_t cpu = 0;
        ARRAY_PUSH(columns.cpus, take_decimal(&heading, &cpu) ? find_cpu(counters, cpu) : NULL);
    }
    return columns;
}

/* Cuts "  NAME:" off the line. */
static const char *take_label(char **line)
{
    char *label = *line + strspn(*line, " \t");
    *line = strchr(label, ':');
    if (!*line) {
        return NULL;
    }
    *(*line)++ = '\0';
    return label;
}

static void parse_softirqs(struct host_counters *counters, char *text)
{
    struct columns columns = parse_heading(counters, host_next_line(&text));
    char *line = NULL;
    for (int vector = 0; vector < SOFTIRQ_VECTORS && (line = host_next_line(&text)); vector++) {
        if (!take_label(&line)) {
            break;
        }
        uint64_t runs = 0;
        for (size_t i = 0; i < columns.cpus.count && take_decimal(&line, &runs); i++) {
            if (columns.cpus.items[i]) {
                columns.cpus.items[i]->values[COUNTER_VECTORS + vector] = runs;
            }
        }
    }
    free(columns.cpus.items);
}

static char *copy_words(char *words)
{
    struct text joined = {0};
    text_add(&joined, "", 0);
    for (char *word; (word = strsep(&words, " \t"));) {
        if (*word) {
            text_add_format(&joined, "%s%s", joined.length > 0 ? " " : "", word);
        }
    }
    return joined.bytes;
}

static void parse_interrupt(struct host_counters *counters, const struct columns *columns,
                            char *line)
{
    const char *label = take_label(&line);
    /* These two have one count for the whole host. */
    if (!label || strcmp(label, "ERR") == 0 || strcmp(label, "MIS") == 0) {
        return;
    }
    uint32_t *counts = NULL;
    uint64_t count = 0;
    for (size_t i = 0; i < columns->cpus.count && take_decimal(&line, &count); i++) {
        struct cpu_counters *cpu = columns->cpus.items[i];
        if (cpu && count > 0) {
            counts = counts ? counts : memory_new(counters->cpus.count, sizeof *counts);
            counts[cpu - counters->cpus.items] = (uint32_t)count;
        }
    }
    ARRAY_PUSH(counters->interrupts, {string_copy(label), copy_words(line), counts});
}

static void parse_interrupts(struct host_counters *counters, char *text)
{
    struct columns columns = parse_heading(counters, host_next_line(&text));
    for (char *line; (line = host_next_line(&text));) {
        parse_interrupt(counters, &columns, line);
    }
    free(columns.cpus.items);
}

static void parse_softnet(struct host_counters *counters, char *text)
{
    char *line = NULL;
    for (size_t row = 0; row < counters->cpus.count && (line = host_next_line(&text)); row++) {
        uint64_t columns[SOFTNET_COLUMNS] = {0};
        size_t count = 0;
        for (; count < SOFTNET_COLUMNS && *line; count++) {
            columns[count] = strtoull(line, &line, 16);
        }
        struct cpu_counters *cpu = count == SOFTNET_COLUMNS ? find_cpu(counters, columns[count - 1])
                                                            : &counters->cpus.items[row];
        if (cpu) {
            cpu->values[COUNTER_PACKETS] = columns[0];
            cpu->values[COUNTER_DROPPED] = columns[1];
            cpu->values[COUNTER_SQUEEZED] = columns[2];
        }
    }
}

void device_list_parse(struct device_list *list, char *text)
{
    for (char *line; (line = host_next_line(&text));) {
        const char *name = take_label(&line);
        uint64_t columns[DEVICE_COLUMNS] = {0};
        size_t count = 0;
        while (name && count < DEVICE_COLUMNS && take_decimal(&line, &columns[count])) {
            count++;
        }
        if (count == DEVICE_COLUMNS) {
            struct device_counters device = {
                .received = columns[1], .sent = columns[9], .dropped = columns[3] + columns[11]};
            snprintf(device.name, sizeof device.name, "%s", name);
            ARRAY_PUSH(list->devices, device);
        }
    }
}

void host_counters_parse(struct host_counters *counters, struct host_files *files)
{
    parse_stat(counters, host_read(files, "proc/stat"));
    parse_softirqs(counters, host_read(files, "proc/softirqs"));
    parse_softnet(counters, host_read(files, "proc/net/softnet_stat"));
    parse_interrupts(counters, host_read(files, "proc/interrupts"));
}

struct host_counters *host_counters_read(int pid)
{
    struct host_counters *counters = memory_new(1, sizeof *counters);
    counters->time_ns = clock_now_ns();
    struct host_files files = {0};
    host_counters_parse(counters, &files);

    char *path = pid > 0 ? string_format("/proc/%d/net/dev", pid) : string_copy("/proc/net/dev");
    counters->network_file = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    device_list_parse(&counters->network, host_read_open(&files, counters->network_file));
    host_files_release(&files);
    return counters;
}

struct host_counters *host_counters_read_times(void)
{
    struct host_counters *counters = memory_new(1, sizeof *counters);
    counters->time_ns = clock_now_ns();
    counters->network_file = -1;
    struct host_files files = {0};
    parse_stat(counters, host_read(&files, "proc/stat"));
    host_files_release(&files);
    return counters;
}

void host_counters_free(struct host_counters *counters)
{
    if (!counters) {
        return;
    }
    for (size_t i = 0; i < counters->interrupts.count; i++) {
        free(counters->interrupts.items[i].label);
        free(counters->interrupts.items[i].description);
        free(counters->interrupts.items[i].counts);
    }
    if (counters->network_file >= 0) {
        close(counters->network_file);
    }
    free(counters->interrupts.items);
    free(counters->cpus.items);
    free(counters->network.devices.items);
    free(counters);
}

#include "analyzer/softirq/trace_output.h"

#include "analyzer/output/json.h"
#include "analyzer/output/percent.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    KILO = 1024
};

/* A vector that ran on a CPU. */
struct line {
    int cpu;
    const char *vector;
    const struct softirq_runs *runs;
    double percent; /* of the CPU's time */
};

struct lines {
    ARRAY(struct line) lines;
    int first_bucket; /* the range of the buckets in which any line has a run */
    int last_bucket;
};

static struct lines list_lines(const struct softirq_times *times)
{
    struct lines list = {.first_bucket = RUN_TIME_BUCKETS};
    for (size_t i = 0; i < times->cpus.count; i++) {
        for (enum softirq_vector vector = 0; vector < SOFTIRQ_VECTORS; vector++) {
            const struct softirq_runs *runs = &times->cpus.items[i].vectors[vector];
            if (runs->count > 0) {
                ARRAY_PUSH(list.lines, {times->cpus.items[i].cpu, softirq_name(vector), runs,
                                        100 * (double)runs->total_ns / (double)times->duration_ns});
            }
            for (int bucket = 0; bucket < RUN_TIME_BUCKETS; bucket++) {
                if (runs->histogram[bucket] > 0) {
                    list.first_bucket = MIN(list.first_bucket, bucket);
                    list.last_bucket = MAX(list.last_bucket, bucket);
                }
            }
        }
    }
    return list;
}

static uint64_t bucket_start_us(int bucket)
{
    return bucket == 0 ? 0 : UINT64_C(1) << (bucket - 1);
}

static double mean_us(const struct softirq_runs *runs)
{
    return (double)runs->total_ns / 1e3 / (double)runs->count;
}

static void write_totals(const struct lines *list, enum format format, FILE *stream)
{
    static const char *const headings[] = {"CPU",        "Vector",  "Runs",      "Total ms",
                                           "Of the CPU", "Mean µs", "Longest µs"};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        table_column(&table, i == 1 ? ALIGN_LEFT : ALIGN_RIGHT, "%s", headings[i]);
    }
    for (size_t i = 0; i < list->lines.count; i++) {
        const struct line *line = &list->lines.items[i];
        table_cell(&table, "%d", line->cpu);
        table_cell(&table, "%s", line->vector);
        table_cell(&table, "%s", grouped(line->runs->count).digits);
        table_cell(&table, "%.3f", (double)line->runs->total_ns / 1e6);
        table_cell(&table, "%s", percent_text(line->percent).digits);
        table_cell(&table, "%.1f", mean_us(line->runs));
        table_cell(&table, "%.1f", (double)line->runs->longest_ns / 1e3);
    }
    table_write(&table, format, stream);
    table_release(&table);
}

static void add_bucket_column(struct table *table, int bucket)
{
    unsigned long long start = bucket_start_us(bucket);
    unsigned long long end = bucket_start_us(bucket + 1);
    if (bucket == RUN_TIME_BUCKETS - 1) {
        table_column(table, ALIGN_RIGHT, "%lluk+", start / KILO);
    } else if (start >= KILO) {
        table_column(table, ALIGN_RIGHT, "%llu-%lluk", start / KILO, end / KILO);
    } else if (end == KILO) {
        table_column(table, ALIGN_RIGHT, "%llu-1k", start);
    } else {
        table_column(table, ALIGN_RIGHT, "%llu-%llu", start, end);
    }
}

static void write_histograms(const struct lines *list, enum format format, FILE *stream)
{
    fputc('\n', stream);
    table_write_line("Histogram: runs by their time in µs (k is 1,024)", format, stream);
    struct table table = {0};
    table_column(&table, ALIGN_RIGHT, "CPU");
    table_column(&table, ALIGN_LEFT, "Vector");
    for (int bucket = list->first_bucket; bucket <= list->last_bucket; bucket++) {
        add_bucket_column(&table, bucket);
    }
    for (size_t i = 0; i < list->lines.count; i++) {
        const struct line *line = &list->lines.items[i];
        table_cell(&table, "%d", line->cpu);
        table_cell(&table, "%s", line->vector);
        for (int bucket = list->first_bucket; bucket <= list->last_bucket; bucket++) {
            uint64_t count = line->runs->histogram[bucket];
            table_cell(&table, "%s", count > 0 ? grouped(count).digits : ".");
        }
    }
    table_write(&table, format, stream);
    table_release(&table);
}

static void write_csv(const struct lines *list, FILE *stream)
{
    fputs("cpu,vector,count,total_ns,longest_ns", stream);
    for (int bucket = 0; bucket < RUN_TIME_BUCKETS; bucket++) {
        fprintf(stream, ",from_%llu_us", (unsigned long long)bucket_start_us(bucket));
    }
    for (size_t i = 0; i < list->lines.count; i++) {
        const struct line *line = &list->lines.items[i];
        fprintf(stream, "\n%d,%s,%llu,%llu,%llu", line->cpu, line->vector,
                (unsigned long long)line->runs->count, (unsigned long long)line->runs->total_ns,
                (unsigned long long)line->runs->longest_ns);
        for (int bucket = 0; bucket < RUN_TIME_BUCKETS; bucket++) {
            fprintf(stream, ",%llu", (unsigned long long)line->runs->histogram[bucket]);
        }
    }
    fputc('\n', stream);
}

static json_t *line_json(const struct line *line)
{
    json_t *histogram = json_array();
    for (int bucket = 0; bucket < RUN_TIME_BUCKETS; bucket++) {
        if (line->runs->histogram[bucket] > 0) {
            json_array_append_new(
                histogram, json_pack("{soso}", "from_us", json_of_count(bucket_start_us(bucket)),
                                     "count", json_of_count(line->runs->histogram[bucket])));
        }
    }
    return json_pack("{sisssososososo}", "cpu", line->cpu, "vector", line->vector, "count",
                     json_of_count(line->runs->count), "total_ns",
                     json_of_count(line->runs->total_ns), "share", json_of_real(line->percent),
                     "longest_ns", json_of_count(line->runs->longest_ns), "histogram", histogram);
}

char *softirq_times_trust(const struct softirq_times *times)
{
    uint64_t runs = 0;
    for (size_t i = 0; i < times->cpus.count; i++) {
        for (enum softirq_vector vector = 0; vector < SOFTIRQ_VECTORS; vector++) {
            runs += times->cpus.items[i].vectors[vector].count;
        }
    }
    struct text line = {0};
    text_add_format(&line, "%s runs in %.2f s: %s events lost", grouped(runs).digits,
                    (double)times->duration_ns / 1e9, grouped(times->lost).digits);
    if (times->lost > 0) {
        /* A run is two events: its entry and its exit. */
        double lost = (double)times->lost;
        text_add_format(&line, ", so counts and totals are %s too low",
                        percent_text(100 * lost / (lost + 2 * (double)runs)).digits);
    }
    return line.bytes;
}

void softirq_times_write(const struct softirq_times *times, enum format format, FILE *stream)
{
    struct lines list = list_lines(times);
    if (format == FORMAT_JSON) {
        json_t *softirqs = json_array();
        for (size_t i = 0; i < list.lines.count; i++) {
            json_array_append_new(softirqs, line_json(&list.lines.items[i]));
        }
        json_write(json_pack("{sososo}", "duration_ns", json_of_count(times->duration_ns), "lost",
                             json_of_count(times->lost), "softirqs", softirqs),
                   stream);
    } else if (format == FORMAT_CSV) {
        write_csv(&list, stream);
    } else {
        write_totals(&list, format, stream);
        write_histograms(&list, format, stream);
    }
    free(list.lines.items);
}

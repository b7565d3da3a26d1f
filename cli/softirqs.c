#include "analyzer/output/json.h"
#include "analyzer/output/percent.h"
#include "analyzer/output/table.h"
#include "cli/arguments.h"
#include "cli/interruption.h"
#include "cli/terminal.h"
#include "collector/host/clock.h"
#include "collector/perf/softirq_trace.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    DEFAULT_SECONDS = 10,
    LONGEST_SECONDS = 365 * 24 * 3600,
    REDRAW_MILLISECONDS = 100,
    KILO = 1024,
};

static struct softirq_times trace_for(struct softirq_trace *trace, double seconds)
{
    uint64_t start_ns = clock_now_ns();
    for (double elapsed = 0; !interruption_has_come() && (seconds == 0 || elapsed < seconds);
         elapsed = (double)(clock_now_ns() - start_ns) / 1e9) {
        double left_ms = seconds > 0 ? ceil((seconds - elapsed) * 1000) : INFINITY;
        terminal_progress(seconds > 0 ? elapsed / seconds : -1, "Ctrl-C ends it early");
        softirq_trace_wait(trace, (int)fmin(left_ms, REDRAW_MILLISECONDS));
    }
    terminal_erase_progress();
    return softirq_trace_finish(trace);
}

/* A vector that ran on a CPU. */
struct line {
    int cpu;
    const char *vector;
    const struct softirq_runs *runs;
    double percent; /* of the CPU's time */
};

struct lines {
    ARRAY(struct line) lines;
    int first_bucket; /* that any has */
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

static void print_totals(const struct lines *list, enum format format)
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
    table_write(&table, format, stdout);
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

static void print_histograms(const struct lines *list, enum format format)
{
    putchar('\n');
    table_write_line("Histogram: runs by their time in µs (k is 1,024)", format, stdout);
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
    table_write(&table, format, stdout);
    table_release(&table);
}

static void print_csv(const struct lines *list)
{
    fputs("cpu,vector,count,total_ns,longest_ns", stdout);
    for (int bucket = 0; bucket < RUN_TIME_BUCKETS; bucket++) {
        printf(",from_%llu_us", (unsigned long long)bucket_start_us(bucket));
    }
    for (size_t i = 0; i < list->lines.count; i++) {
        const struct line *line = &list->lines.items[i];
        printf("\n%d,%s,%llu,%llu,%llu", line->cpu, line->vector,
               (unsigned long long)line->runs->count, (unsigned long long)line->runs->total_ns,
               (unsigned long long)line->runs->longest_ns);
        for (int bucket = 0; bucket < RUN_TIME_BUCKETS; bucket++) {
            printf(",%llu", (unsigned long long)line->runs->histogram[bucket]);
        }
    }
    putchar('\n');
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

static void say_trust(const struct softirq_times *times, const struct lines *list)
{
    uint64_t runs = 0;
    for (size_t i = 0; i < list->lines.count; i++) {
        runs += list->lines.items[i].runs->count;
    }
    struct text line = {0};
    text_add_format(&line, "%s runs in %.2f s: %s events lost", grouped(runs).digits,
                    (double)times->duration_ns / 1e9, grouped(times->lost).digits);
    if (times->lost > 0) {
        double lost = (double)times->lost;
        text_add_format(&line, ", so counts and totals are %s too low",
                        percent_text(100 * lost / (lost + 2 * (double)runs)).digits);
    }
    terminal_say("%s", text_string(&line));
    text_release(&line);
}

static void print_times(const struct softirq_times *times, enum format format)
{
    struct lines list = list_lines(times);
    say_trust(times, &list);
    if (format == FORMAT_JSON) {
        json_t *softirqs = json_array();
        for (size_t i = 0; i < list.lines.count; i++) {
            json_array_append_new(softirqs, line_json(&list.lines.items[i]));
        }
        json_write(json_pack("{sososo}", "duration_ns", json_of_count(times->duration_ns), "lost",
                             json_of_count(times->lost), "softirqs", softirqs),
                   stdout);
    } else if (format == FORMAT_CSV) {
        print_csv(&list);
    } else {
        print_totals(&list, format);
        print_histograms(&list, format);
    }
    free(list.lines.items);
}

static void announce(const struct cpu_list *cpus, double seconds)
{
    struct text line = {0};
    text_add_string(&line, cpus->cpus.count == 0 ? "every CPU" : "CPU ");
    cpu_list_format(cpus, &line);
    text_add_format(&line, seconds > 0 ? " for %g s" : " until Ctrl-C", seconds);
    terminal_say("Tracing softirqs on %s", text_string(&line));
    text_release(&line);
}

static bool refuse_operands(const struct arguments *arguments, struct error *err)
{
    for (size_t i = 0; i < arguments->given.count; i++) {
        if (argument_is(&arguments->given.items[i], NULL)) {
            const char *operand = arguments->given.items[i].value;
            error_set(err, "softirqs traces this machine, and does not take \"%s\"", operand);
            return error_remedy(err, "For a profile's softirqs: profile report FILE --softirq");
        }
    }
    return true;
}

static int run(const struct arguments *arguments)
{
    struct error err;
    struct cpu_list cpus = {0};
    const char *list = arguments_string(arguments, "cpu", NULL);
    double seconds = DEFAULT_SECONDS;
    int format = FORMAT_TEXT;
    struct softirq_trace *trace = NULL;
    if (refuse_operands(arguments, &err) && (!list || cpu_list_parse(&cpus, list, &err)) &&
        arguments_real(arguments, "duration", 0, LONGEST_SECONDS, &seconds, &err) &&
        arguments_choice(arguments, "format", &format, &err)) {
        interruption_catch();
        trace = softirq_trace_start(&cpus, &err);
    }
    if (!trace) {
        cpu_list_release(&cpus);
        return terminal_fail(&err);
    }
    announce(&cpus, seconds);
    struct softirq_times times = trace_for(trace, seconds);
    print_times(&times, (enum format)format);
    free(times.cpus.items);
    cpu_list_release(&cpus);
    return EXIT_DONE;
}

static const struct flag flags[] = {
    {"cpu", 0, "LIST", "the CPUs to trace, such as 0-3,8 (all)"},
    {"duration", 'd', "S", "seconds to trace; 0 is until Ctrl-C (10)"},
    {"format", 0, FORMAT_CHOICES, "how to print the tables (text)"},
    {0},
};

const struct verb softirqs_verb = {
    .name = "softirqs",
    .usage = "[--cpu LIST] [-d S]",
    .summary = "Count and time every softirq, for each CPU and vector.",
    .details = "It needs root. tracefs need not be mounted, and no mount is left behind.\n"
               "\n"
               "Example:\n"
               "  sudo profile softirqs --cpu 0 -d 5\n",
    .flags = flags,
    .run = run,
};

#include "harness/load/wrk.h"

#include "model/base/memory.h"
#include "model/base/span.h"

#include <math.h>

const char wrk_script[] = "-- Adds a line to the table that wrk --latency prints.\n"
                          "function done(summary, latency, requests)\n"
                          "  io.write(string.format(\"  99.99%%  %.2fus\\n\", "
                          "latency:percentile(99.99)))\n"
                          "end\n";

static const struct {
    const char *name;
    double microseconds;
} units[] = {{"us", 1}, {"ms", 1e3}, {"s", 1e6}, {"m", 60e6}, {"h", 3600e6}};

/* Plain decimals only, unlike strtod. NAN if there is none. */
static double take_number(struct span *text)
{
    *text = span_trim_start(*text);
    struct span whole = span_take(text, is_digit);
    struct span fraction = span_drop_prefix(text, ".") ? span_take(text, is_digit) : span_of("");
    uint64_t integer = 0;
    uint64_t decimals = 0;
    if (!span_to_number(whole, &integer) ||
        (fraction.length > 0 && !span_to_number(fraction, &decimals))) {
        return NAN;
    }
    double scale = pow(10, (double)fraction.length);
    return decimals == 0 ? (double)integer : ((double)integer * scale + (double)decimals) / scale;
}

/* wrk2 may print a second table, of uncorrected latency. The first counts. */
static void read_latency(struct load_report *report, double percentile, struct span rest)
{
    double value = take_number(&rest);
    for (size_t unit = 0; unit < COUNT_OF(units); unit++) {
        for (int i = 0; i < PERCENTILES && span_is(span_trim(rest), units[unit].name); i++) {
            if (fabs(percentile - PERCENTILE_RANKS[i]) < 1e-6 && isnan(report->latency_us[i])) {
                report->latency_us[i] = value * units[unit].microseconds;
            }
        }
    }
}

static bool is_not_digit(char byte)
{
    return !is_digit(byte);
}

/* A count too large to read still disqualifies. */
static double sum_of_numbers(struct span text)
{
    double sum = 0;
    for (span_take(&text, is_not_digit); text.length > 0; span_take(&text, is_not_digit)) {
        double number = take_number(&text);
        sum += isfinite(number) ? number : 1;
    }
    return sum;
}

/* Returns whether the line is a report's rate. */
static bool read_line(struct load_report *report, struct span line)
{
    if (span_drop_prefix(&line, "Requests/sec:")) {
        double rate = take_number(&line);
        report->requests_per_second = line.length == 0 ? rate : NAN;
        return true;
    }
    if (span_drop_prefix(&line, "Socket errors:")) {
        report->errors += sum_of_numbers(line);
    } else if (span_drop_prefix(&line, "Non-2xx or 3xx responses:")) {
        report->non_2xx += sum_of_numbers(line);
    } else {
        double number = take_number(&line);
        if (span_drop_prefix(&line, "%")) {
            read_latency(report, number, line);
        } else if (span_starts(line, " requests in ")) {
            report->requests = number;
        }
    }
    return false;
}

bool wrk_parse(struct load_report *report, const char *output, struct error *err)
{
    *report = load_report_unknown();
    size_t reports = 0;
    while (*output) {
        struct span line = {output, strcspn(output, "\r\n")};
        reports += read_line(report, span_trim(line));
        output = span_end(line) + strspn(span_end(line), "\r\n");
    }
    if (reports > 1) {
        return error_set(err, "printed %zu reports, where one was expected", reports);
    }
    return isfinite(report->requests_per_second) ||
           error_set(err, "printed no \"Requests/sec:\" with a number, as wrk does");
}

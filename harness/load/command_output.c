#include "harness/load/command_output.h"

#include "harness/load/wrk.h"
#include "model/base/memory.h"
#include "model/base/span.h"

#define PCRE2_CODE_UNIT_WIDTH 8

#include <math.h>
#include <pcre2.h>
#include <stdio.h>

/* A load may spend time before it starts, as over ssh, and round the time that it reports. */
static const double SHORTEST_PART = 0.1;
static const double LONGEST_PART = 1.05;
static const double ROUNDING_SECONDS = 0.02;

static pcre2_code *compile(const char *pattern, struct error *err)
{
    int fault = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_MULTILINE,
                                     &fault, &offset, NULL);
    uint32_t groups = 0;
    if (code && pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &groups) == 0 && groups > 0) {
        return code;
    }
    PCRE2_UCHAR reason[128] = "it has no group";
    if (!code) {
        pcre2_get_error_message(fault, reason, sizeof reason);
    }
    pcre2_code_free(code);
    error_set(err, "load_requests cannot be \"%s\": %s", pattern, (const char *)reason);
    error_remedy(err, "Give a regular expression whose first group is the count, as in "
                      "(\\d+) requests completed");
    return NULL;
}

bool command_output_check_pattern(const char *pattern, struct error *err)
{
    pcre2_code *code = compile(pattern, err);
    pcre2_code_free(code);
    return code != NULL;
}

/* Digits, with or without commas between the thousands. A fraction would be a rate. */
static bool parse_count(struct span text, double *count)
{
    uint64_t number = 0;
    bool valid = span_to_number(span_take(&text, is_digit), &number);
    for (*count = (double)number; valid && span_drop_prefix(&text, ",");) {
        struct span thousands = span_take(&text, is_digit);
        valid = thousands.length == 3 && span_to_number(thousands, &number);
        *count = 1000 * *count + (double)number;
    }
    return valid && text.length == 0;
}

static bool sum_matches(const pcre2_code *code, struct span output, double *sum, struct error *err)
{
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(code, NULL);
    if (!match) {
        out_of_memory();
    }
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(match);
    bool valid = error_set(err, "printed nothing that load_requests matches");
    *sum = 0;
    for (size_t from = 0; pcre2_match(code, (PCRE2_SPTR)output.bytes, output.length, from,
                                      PCRE2_NOTEMPTY, match, NULL) > 0;) {
        struct span group = bounds[2] == PCRE2_UNSET
                                ? span_of("")
                                : span_between(output.bytes + bounds[2], output.bytes + bounds[3]);
        double count = 0;
        valid = parse_count(span_trim(group), &count) ||
                error_set(err, "printed \"%.*s\" where load_requests expects a count of requests",
                          (int)(group.length < 100 ? group.length : 100), group.bytes);
        if (!valid) {
            break;
        }
        *sum += count;
        from = bounds[1];
    }
    pcre2_match_data_free(match);
    return valid;
}

static void check_against_clock(struct load_report *report, struct load_timing timing)
{
    double claimed = report->requests / report->requests_per_second;
    if (claimed > LONGEST_PART * timing.clock_seconds + ROUNDING_SECONDS ||
        claimed < SHORTEST_PART * fmin(timing.planned_seconds, timing.clock_seconds)) {
        snprintf(report->fault, sizeof report->fault,
                 "figures that contradict the clock: the load's count and rate make %.3g s, and it "
                 "ran for %.3g s",
                 claimed, timing.clock_seconds);
    }
}

bool command_output_read(struct load_report *report, const char *output, const char *pattern,
                         struct load_timing timing, struct error *err)
{
    if (!pattern) {
        if (!wrk_parse(report, output, err)) {
            return false;
        }
        check_against_clock(report, timing);
        return true;
    }
    *report = load_report_unknown();
    pcre2_code *code = compile(pattern, err);
    bool counted = code && sum_matches(code, span_of(output), &report->requests, err);
    report->requests_per_second = report->requests / timing.clock_seconds;
    pcre2_code_free(code);
    return counted;
}

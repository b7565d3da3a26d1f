/* What `doctor` prints, in each of the four formats. */
#pragma once

#include "analyzer/doctor/check.h"
#include "analyzer/output/prose.h"
#include "model/clock_timings.h"
#include "model/facts.h"

struct doctor_report {
    const struct check_list *checks;
    const struct facts *recorded_facts;  /* a profile's, which only JSON shows; or NULL */
    const struct clock_timings *timings; /* or NULL; in CSV they replace the checks */
    bool with_tsc_caution;               /* give the risk of tsc even if no clock check warns */
};

void doctor_report_write(const struct doctor_report *report, struct page page, FILE *stream);
/* Appends the kernel, CPU and clock source of a profile's host. False if it names no kernel. */
bool doctor_describe_host(const struct facts *facts, struct text *text);

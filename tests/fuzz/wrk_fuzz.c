/* Whatever a load prints, a report that is accepted holds no negative or infinite number. */
#include "harness/load/command_output.h"
#include "harness/load/wrk.h"
#include "model/base/text.h"

#include <assert.h>
#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_sane(double number)
{
    return isfinite(number) && number >= 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text output = {0};
    text_add(&output, data, size);
    struct load_report report;
    struct error err;
    if (wrk_parse(&report, text_string(&output), &err)) {
        assert(is_sane(report.requests_per_second));
        assert(is_sane(report.errors) && is_sane(report.non_2xx));
        assert(isnan(report.requests) || is_sane(report.requests));
        for (int i = 0; i < PERCENTILES; i++) {
            assert(isnan(report.latency_us[i]) || is_sane(report.latency_us[i]));
        }
    }
    if (command_output_read(&report, text_string(&output), "(\\S*) requests",
                            (struct load_timing){1, 1}, &err)) {
        assert(report.requests >= 0);
    }
    text_release(&output);
    return 0;
}

#include "analyzer/doctor/clock_output.h"

/* The last two columns give the time of this many calls. */
#define CALLS_TOTALLED 5e6

void clock_timings_write(const struct clock_timings *timings, enum format format, FILE *stream)
{
    bool plain = format == FORMAT_CSV;
    static const char *const headings[][2] = {
        {"Call", "call"},
        {"Answered in", "answered_in"},
        {"Each", "library_ns"},
        {"As a system call", "system_call_ns"},
        {"5 million", "library_s_for_5_million"},
        {"As system calls", "system_call_s_for_5_million"},
    };
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        table_column(&table, i < 2 ? ALIGN_LEFT : ALIGN_RIGHT, "%s", headings[i][plain]);
    }
    for (int i = 0; i < CLOCK_CALLS; i++) {
        const struct clock_timing *call = &timings->calls[i];
        table_cell(&table, "%s", call->name);
        table_cell(&table, "%s", call->enters_kernel ? "kernel" : "vDSO");
        table_cell(&table, plain ? "%.1f" : "%.0f ns", call->library_ns);
        table_cell(&table, plain ? "%.1f" : "%.0f ns", call->system_call_ns);
        table_cell(&table, plain ? "%.3f" : "%.3f s", call->library_ns * CALLS_TOTALLED / 1e9);
        table_cell(&table, plain ? "%.3f" : "%.3f s", call->system_call_ns * CALLS_TOTALLED / 1e9);
    }
    table_write(&table, format, stream);
    table_release(&table);
}

json_t *clock_timings_json(const struct clock_timings *timings)
{
    json_t *calls = json_array();
    for (int i = 0; i < CLOCK_CALLS; i++) {
        const struct clock_timing *call = &timings->calls[i];
        json_array_append_new(calls, json_pack("{sssbsoso}", "call", call->name, "enters_kernel",
                                               call->enters_kernel, "library_ns",
                                               json_of_real(call->library_ns), "system_call_ns",
                                               json_of_real(call->system_call_ns)));
    }
    return calls;
}

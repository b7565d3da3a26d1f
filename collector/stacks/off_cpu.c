#include "collector/stacks/off_cpu.h"

void wait_begin(struct wait *wait, struct row row, uint64_t time)
{
    *wait = (struct wait){.open = true, .since_ns = time, .row = row};
}

void wait_mark_preempted(struct wait *wait, struct tally *tally)
{
    if (wait->open) {
        wait->row.stack = tally_named_step(tally, wait->row.stack, STEP_MARKER, MARKER_PREEMPTED);
    }
}

void wait_end(struct wait *wait, struct tally *tally, uint64_t time)
{
    uint64_t from = wait->since_ns > tally->start_ns ? wait->since_ns : tally->start_ns;
    if (wait->open && time > from) {
        /* Settles the length of slices for the whole wait. */
        row_table_slice(&tally->rows, time - tally->start_ns);
        uint64_t slice_ns = tally->rows.slice_ns;
        for (struct value value = {.samples = 1}; from < time; value.samples = 0) {
            uint64_t rest_of_slice = slice_ns - (from - tally->start_ns) % slice_ns;
            value.weight = rest_of_slice < time - from ? rest_of_slice : time - from;
            tally_count(tally, wait->row, value, from);
            from += value.weight;
        }
    }
    wait->open = false;
}

void wait_carry_over(struct wait *wait, struct tally *ending, struct tally *next)
{
    if (wait->open) {
        wait_end(wait, ending, next->start_ns);
        wait->row.stack = tally_copy_stack(next, ending, wait->row.stack);
        wait_begin(wait, wait->row, next->start_ns);
    }
}

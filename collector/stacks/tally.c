#include "collector/stacks/tally.h"

void tally_release(struct tally *tally)
{
    raw_stacks_release(&tally->stacks);
    row_table_release(&tally->rows.table);
}

static void add_row(struct tally *tally, const struct unwound_sample *sample, uint64_t time_ns,
                    struct value value)
{
    struct row row = {.stack = sample->stack.number,
                      .pid = sample->pid,
                      .tid = sample->tid,
                      .cpu = sample->cpu,
                      .flags = sample->flags};
    if (time_ns != 0) {
        uint64_t elapsed_ns = time_ns > tally->start_ns ? time_ns - tally->start_ns : 0;
        row.slice = row_table_slice(&tally->rows.table, elapsed_ns);
    }
    /* Only a damaged file has periods whose sum overflows. */
    struct error overflow;
    if (!row_table_add(&tally->rows.table, row, 0, value, &overflow)) {
        tally->lost += value.samples;
    }
}

void tally_add_sample(struct tally *tally, const struct unwound_sample *sample)
{
    add_row(tally, sample, sample->time_ns, (struct value){.samples = 1, .weight = sample->weight});
}

void tally_add_wait(struct tally *tally, const struct unwound_sample *wait)
{
    uint64_t from = wait->time_ns > tally->start_ns ? wait->time_ns : tally->start_ns;
    uint64_t end = wait->time_ns + wait->weight;
    if (end <= from) {
        return;
    }
    /* Any merging of slices happens now, so that their length holds for the whole wait. */
    row_table_slice(&tally->rows.table, end - tally->start_ns);
    uint64_t slice_ns = tally->rows.table.slice_ns;
    for (struct value value = {.samples = 1}; from < end; value.samples = 0) {
        uint64_t rest_of_slice = slice_ns - (from - tally->start_ns) % slice_ns;
        value.weight = rest_of_slice < end - from ? rest_of_slice : end - from;
        add_row(tally, wait, from, value);
        from += value.weight;
    }
}

bool tally_is_empty(const struct tally *tally)
{
    return tally->rows.table.columns[0].total.samples == 0;
}

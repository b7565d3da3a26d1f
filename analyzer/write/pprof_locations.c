#include "analyzer/write/pprof_locations.h"

#include "analyzer/pprof/stored_form.h"

#include <stdlib.h>

static bool same_instruction(const struct frame *one, const struct frame *other)
{
    return one->address == other->address && one->module == other->module &&
           one->build_id == other->build_id && one->kind == other->kind;
}

/* Leaves each stack's run in its `location`. */
static void find_runs(const struct profile *profile, struct location_table *table)
{
    uint8_t *lengths = memory_new(profile->stacks.count, sizeof *lengths);
    for (uint32_t i = STACK_EMPTY + 1; i < profile->stacks.count; i++) {
        struct stack stack = profile->stacks.items[i];
        const struct frame *frame = &profile->frames.items[stack.frame];
        if (frame->inlined && stack.parent != STACK_EMPTY &&
            lengths[stack.parent] < MOST_LOCATION_FRAMES &&
            same_instruction(frame, profile_leaf(profile, stack.parent))) {
            struct located_stack outer = table->stacks[stack.parent];
            uint32_t pair = pair_set_add(&table->inlined, outer.location, stack.frame);
            table->stacks[i] = (struct located_stack){table->frame_count + pair, outer.caller};
            lengths[i] = (uint8_t)(lengths[stack.parent] + 1);
        } else {
            table->stacks[i] = (struct located_stack){stack.frame, stack.parent};
            lengths[i] = 1;
        }
    }
    free(lengths);
}

struct numbering {
    bool *numbered; /* by stack */
    uint32_t *ids;  /* by run */
};

static void number_locations(struct location_table *table, struct numbering numbering,
                             uint32_t stack)
{
    for (; stack != STACK_EMPTY && !numbering.numbered[stack];
         stack = table->stacks[stack].caller) {
        uint32_t run = table->stacks[stack].location;
        if (numbering.ids[run] == 0) {
            ARRAY_PUSH(table->runs, run);
            numbering.ids[run] = ++table->count;
        }
        table->stacks[stack].location = numbering.ids[run];
        numbering.numbered[stack] = true;
    }
}

struct location_table location_table_make(const struct profile *profile, const uint32_t *row_order)
{
    struct location_table table = {.frame_count = (uint32_t)profile->frames.count};
    table.stacks = memory_new(profile->stacks.count, sizeof *table.stacks);
    find_runs(profile, &table);
    struct numbering numbering = {
        .numbered = memory_new(profile->stacks.count, sizeof(bool)),
        .ids = memory_new(table.frame_count + table.inlined.pairs.count, sizeof(uint32_t)),
    };
    for (size_t i = 0; i < profile->rows.count; i++) {
        number_locations(&table, numbering, profile->rows.items[row_order[i]].stack);
    }
    for (size_t i = 0; i < profile->log.entries.count; i++) {
        uint32_t waker = profile->log.entries.items[i].waker;
        if (waker != 0) {
            number_locations(&table, numbering, time_log_waker(&profile->log, waker).stack);
        }
    }
    free(numbering.ids);
    free(numbering.numbered);
    return table;
}

void location_table_release(struct location_table *table)
{
    free(table->stacks);
    pair_set_release(&table->inlined);
    free(table->runs.items);
}

size_t location_table_frames(const struct location_table *table, uint32_t id, uint32_t *frames)
{
    size_t count = 0;
    uint32_t run = table->runs.items[id - 1];
    while (run >= table->frame_count) {
        struct pair pair = table->inlined.pairs.items[run - table->frame_count];
        frames[count++] = (uint32_t)pair.second;
        run = (uint32_t)pair.first;
    }
    frames[count++] = run;
    return count;
}

#include "analyzer/query/aggregate.h"

#include "model/thread_state.h"

#include <math.h>
#include <stdlib.h>

void count_add(struct count *count, struct count more)
{
    count->samples += more.samples;
    count->weight += more.weight;
    count->squares += more.squares;
    count->runnable += more.runnable;
    count->blocked += more.blocked;
}

struct count count_of_row(const struct profile *profile, size_t row)
{
    struct value value = profile_value(profile, row);
    double weight = (double)value.weight;
    enum thread_state state = profile_event(profile)->kind == EVENT_WALL
                                  ? stack_state(profile, profile->rows.items[row].stack)
                                  : STATE_RUNNING;
    return (struct count){
        value.samples, value.weight, weight * weight / fmax(1, (double)value.samples),
        state == STATE_RUNNABLE ? value.weight : 0, state == STATE_BLOCKED ? value.weight : 0};
}

double count_proportion(struct count part, struct count whole)
{
    return whole.weight > 0 ? (double)part.weight / (double)whole.weight : 0;
}

double count_effective_samples(struct count part, struct count whole)
{
    if (whole.weight == 0) {
        return 0;
    }
    /* Take the smaller of two estimates. Kish's effective sample size is right if the part's
     * samples are as heavy as the rest. The ratio's variance gives a smaller one if they are
     * heavier. If they are lighter, Kish's stays: a heavy sample may have missed the part by
     * chance. */
    double scale = (double)whole.weight * (double)whole.weight;
    double samples = fmin((double)whole.samples, scale / whole.squares);
    double in = count_proportion(part, whole);
    double out = 1 - in;
    double spread = out * out * part.squares + in * in * fmax(0, whole.squares - part.squares);
    return in > 0 && out > 0 ? fmin(samples, in * out * scale / spread) : samples;
}

/* Clears each key that a shorter stack on the same path already has. */
static void keep_outermost(const struct profile *profile, uint32_t *keys, size_t key_count)
{
    /* In preorder, a subtree is a run of positions, and starts before all that it holds. */
    size_t count = profile->stacks.count;
    const struct stack *stacks = profile->stacks.items;
    uint32_t *descendants = memory_new(count, sizeof *descendants);
    for (size_t stack = count - 1; stack > STACK_EMPTY; stack--) {
        descendants[stacks[stack].parent] += descendants[stack] + 1;
    }
    uint32_t *preorder = memory_new(count, sizeof *preorder);
    uint32_t *last_taken = memory_new(count, sizeof *last_taken);
    for (uint32_t stack = STACK_EMPTY + 1; stack < count; stack++) {
        uint32_t position = last_taken[stacks[stack].parent] + 1;
        last_taken[stacks[stack].parent] = position + descendants[stack];
        last_taken[stack] = position;
        preorder[position] = stack;
    }
    uint32_t *covered_until = memory_new(key_count, sizeof *covered_until);
    for (uint32_t position = 0; position < count; position++) {
        uint32_t stack = preorder[position];
        if (keys[stack] != NO_KEY && position >= covered_until[keys[stack]]) {
            covered_until[keys[stack]] = position + descendants[stack] + 1;
        } else {
            keys[stack] = NO_KEY;
        }
    }
    free(covered_until);
    free(last_taken);
    free(preorder);
    free(descendants);
}

struct aggregate aggregate_make(const struct profile *profile, uint32_t *keys, size_t key_count,
                                enum aggregate_rule rule)
{
    if (rule == AGGREGATE_HOLDING) {
        keep_outermost(profile, keys, key_count);
    }
    return (struct aggregate){profile, rule, keys, key_count};
}

void aggregate_release(struct aggregate *aggregate)
{
    free(aggregate->keys);
    aggregate->keys = NULL;
}

/* The counts of subtrees. Stacks far outnumber rows, so a stack has no count of its own: it takes
 * over that of its first child. */
struct subtrees {
    uint32_t *number; /* for each stack; 0 for none */
    ARRAY(struct count) counts;
};

static void add_to_subtree(struct subtrees *subtrees, uint32_t stack, struct count count)
{
    if (subtrees->number[stack]) {
        count_add(&subtrees->counts.items[subtrees->number[stack] - 1], count);
    } else {
        ARRAY_PUSH(subtrees->counts, count);
        subtrees->number[stack] = (uint32_t)subtrees->counts.count;
    }
}

static void count_subtrees(const struct aggregate *aggregate, struct subtrees *subtrees,
                           struct count *counts)
{
    const struct profile *profile = aggregate->profile;
    for (size_t stack = profile->stacks.count; stack-- > 0;) {
        uint32_t number = subtrees->number[stack];
        if (number == 0) {
            continue;
        }
        struct count count = subtrees->counts.items[number - 1];
        if (aggregate->keys[stack] != NO_KEY) {
            count_add(&counts[aggregate->keys[stack]], count);
        }
        uint32_t parent = profile->stacks.items[stack].parent;
        if (subtrees->number[parent] == 0) {
            subtrees->number[parent] = number;
        } else if (stack != STACK_EMPTY) {
            add_to_subtree(subtrees, parent, count);
        }
    }
}

struct count *aggregate_count(const struct aggregate *aggregate, struct aggregate_scope scope)
{
    const struct profile *profile = aggregate->profile;
    struct count *counts = memory_new(aggregate->key_count + 1, sizeof *counts);
    struct subtrees subtrees = {0};
    if (aggregate->rule == AGGREGATE_HOLDING) {
        subtrees.number = memory_new(profile->stacks.count, sizeof *subtrees.number);
        ARRAY_RESERVE(subtrees.counts, profile->rows.count);
    }
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct row *row = &profile->rows.items[i];
        bool in_time = scope.slices == 0 || row->slice - scope.first_slice < scope.slices;
        if (!in_time || (scope.left_out && scope.left_out[row->stack])) {
            continue;
        }
        struct count count = count_of_row(profile, i);
        uint32_t stack = scope.moved ? scope.moved[row->stack] : row->stack;
        count_add(&counts[aggregate->key_count], count);
        if (subtrees.number) {
            add_to_subtree(&subtrees, stack, count);
        } else if (aggregate->keys[stack] != NO_KEY) {
            count_add(&counts[aggregate->keys[stack]], count);
        }
    }
    if (subtrees.number) {
        count_subtrees(aggregate, &subtrees, counts);
    }
    free(subtrees.number);
    free(subtrees.counts.items);
    return counts;
}

#include "model/row_table.h"

#include "model/base/text.h"

#include <stdlib.h>

/* Doubles to whole seconds. */
static const uint64_t FIRST_SLICE_NS = 125000000;

void row_table_release(struct row_table *table)
{
    free(table->items);
    for (size_t event = 0; event < EVENT_LIMIT; event++) {
        free(table->columns[event].values.items);
    }
    free(table->first_rows.items);
    hash_index_release(&table->index);
    *table = (struct row_table){0};
}

static bool same_row(const struct row *one, const struct row *other)
{
    return one->stack == other->stack && one->pid == other->pid && one->tid == other->tid &&
           one->cpu == other->cpu && one->slice == other->slice && one->flags == other->flags;
}

static uint32_t find_or_start_row(struct row_table *table, struct row row)
{
    while (table->first_rows.count <= row.stack) {
        ARRAY_PUSH(table->first_rows, 0);
    }
    uint32_t *first = &table->first_rows.items[row.stack];
    if (*first == 0) {
        ARRAY_PUSH(*table, row);
        *first = (uint32_t)table->count;
    }
    if (same_row(&table->items[*first - 1], &row)) {
        return *first - 1;
    }
    uint64_t hash =
        hash_pair(hash_join(row.stack, row.slice), hash_join((uint32_t)row.tid, (uint32_t)row.cpu));
    struct hash_probe probe = hash_probe_start(hash);
    for (uint32_t id; hash_index_next(&table->index, &probe, &id);) {
        if (same_row(&table->items[id], &row)) {
            return id;
        }
    }
    hash_index_add(&table->index, hash, table->count);
    ARRAY_PUSH(*table, row);
    return (uint32_t)table->count - 1;
}

bool row_table_add(struct row_table *table, struct row row, size_t event, struct value value,
                   struct error *err)
{
    struct event_column *column = &table->columns[event];
    if (value.samples > INT64_MAX - column->total.samples ||
        value.weight > INT64_MAX - column->total.weight) {
        error_set(err, "the counts overflow: they add up to more than %s",
                  grouped(INT64_MAX).digits);
        return error_remedy(err, "Divide the counts by a common factor, or use fewer inputs.");
    }
    uint32_t id = find_or_start_row(table, row);
    while (column->values.count <= id) {
        ARRAY_PUSH(column->values, {0});
    }
    value_add(&column->values.items[id], value);
    value_add(&column->total, value);
    return true;
}

static void move_value(struct event_column *column, size_t from, size_t to)
{
    if (from < column->values.count && from != to) {
        value_add(&column->values.items[to], column->values.items[from]);
        column->values.items[from] = (struct value){0};
    }
}

/* Works in place: a row's new number is never above its old one. */
static void merge_slices(struct row_table *table, unsigned doublings)
{
    size_t count = table->count;
    table->count = 0;
    table->first_rows.count = 0;
    hash_index_release(&table->index);
    for (size_t i = 0; i < count; i++) {
        struct row row = table->items[i];
        row.slice = (uint32_t)((uint64_t)row.slice >> doublings);
        uint32_t id = find_or_start_row(table, row);
        for (size_t event = 0; event < EVENT_LIMIT; event++) {
            move_value(&table->columns[event], i, id);
        }
    }
    table->slice_ns <<= doublings;
}

uint32_t row_table_slice(struct row_table *table, uint64_t elapsed_ns)
{
    if (table->slice_ns == 0) {
        table->slice_ns = FIRST_SLICE_NS;
    }
    uint64_t slice = elapsed_ns / table->slice_ns;
    unsigned doublings = 0;
    while (slice >> doublings >= SLICE_LIMIT) {
        doublings++;
    }
    if (doublings > 0) {
        merge_slices(table, doublings);
    }
    return (uint32_t)(slice >> doublings);
}

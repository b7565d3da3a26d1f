#include "analyzer/waits/output.h"

#include "analyzer/output/json.h"
#include "analyzer/waits/json.h"
#include "analyzer/waits/readable.h"
#include "analyzer/waits/stack_names.h"

#include <stdlib.h>

static void add_stack_cell(struct table *table, const struct profile *profile, uint32_t stack)
{
    struct text text = {0};
    stack_names_join(&text, profile, stack, ";");
    table_cell(table, "%s", text_string(&text));
    text_release(&text);
}

static void add_csv_row(struct table *table, const struct profile *profile,
                        const struct listed_wait *wait)
{
    table_cell(table, "%.6f", (double)wait->start_ns / 1e9);
    table_cell(table, "%.6f", (double)wait->duration_ns / 1e9);
    table_cell(table, "%s", stack_command(profile, wait->stack));
    table_cell(table, "%d", wait->tid);
    table_cell(table, "%s", wait->idle ? "idle" : thread_state_word(wait->state));
    table_cell(table, "%s", wait->marks ? "true" : "false");
    add_stack_cell(table, profile, wait->stack);
    struct waker waker =
        wait->waker ? time_log_waker(&profile->log, wait->waker) : (struct waker){0};
    table_cell(table, "%s", waker_name(profile, waker));
    table_cell(table, "%.0d", waker.flags & WAKER_INTERRUPT ? 0 : waker.tid);
    add_stack_cell(table, profile, waker.stack);
}

static void write_csv(const struct wait_list *list, const struct profile *profile,
                      const struct printout *out)
{
    static const char *const keys[] = {"start", "duration", "thread", "tid",       "state",
                                       "cut",   "stack",    "waker",  "waker_tid", "waker_stack"};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        table_column(&table, ALIGN_LEFT, "%s", keys[i]);
    }
    for (size_t i = 0; i < list->waits.count; i++) {
        add_csv_row(&table, profile, &list->waits.items[i]);
    }
    table_write(&table, out->format, out->stream);
    table_release(&table);
}

/* The result borrows the idling. Free only its `waits.items`. */
static struct wait_list longest_of(const struct wait_list *all, size_t top)
{
    struct wait_list longest = {.idling = all->idling};
    for (size_t i = 0; i < all->waits.count && longest.waits.count < top; i++) {
        if (!all->waits.items[i].idle) {
            ARRAY_PUSH(longest.waits, all->waits.items[i]);
        }
    }
    return longest;
}

bool waits_write(const struct input_set *inputs, size_t top, const struct printout *out,
                 struct error *err)
{
    const struct profile *profile = inputs->profiles.items[0];
    struct wait_list list;
    if (!wait_list_make(&list, profile, err)) {
        return error_prefix(err, "%s", inputs->labels.items[0]);
    }
    struct wait_list longest = longest_of(&list, top);
    const struct wait_list *shown = top > 0 ? &longest : &list;
    input_set_say_trust(inputs, out);
    if (out->format == FORMAT_JSON) {
        json_write(waits_json(shown, profile, inputs->files.items[0]), out->stream);
    } else if (out->format == FORMAT_CSV) {
        write_csv(shown, profile, out);
    } else {
        waits_write_readable(shown, &list, profile, out);
        input_set_write_trust(inputs, out);
    }
    free(longest.waits.items);
    wait_list_release(&list);
    return true;
}

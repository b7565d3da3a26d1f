#include "analyzer/waits/readable.h"

#include "analyzer/waits/own_frame.h"
#include "analyzer/waits/stack_names.h"

#include <math.h>

enum {
    MOST_IDLING = 8 /* rows under the waits */
};

static struct number_text duration_text(uint64_t nanoseconds)
{
    struct number_text text;
    double seconds = (double)nanoseconds / 1e9;
    if (seconds >= 1) {
        snprintf(text.digits, sizeof text.digits, "%.2f s", seconds);
    } else {
        snprintf(text.digits, sizeof text.digits, "%.*f ms", seconds >= 1e-3 ? 1 : 3,
                 seconds * 1e3);
    }
    return text;
}

/* "cache_lookup > pthread_mutex_lock": the program's own frame, and with `call` what that called.
 */
static void add_place(struct text *text, const struct profile *profile, uint32_t stack, bool call)
{
    uint32_t own = own_frame_of(profile, stack);
    if (own == STACK_EMPTY) {
        text_add_string(text, "(no stack)");
        return;
    }
    text_add_string(text, profile_string(profile, profile_leaf(profile, own)->name));
    const struct frame *called = NULL;
    for (; call && stack != own; stack = profile->stacks.items[stack].parent) {
        const struct frame *frame = profile_leaf(profile, stack);
        called = frame_is_code(frame) && !frame->inlined ? frame : called;
    }
    if (called) {
        text_add_format(text, " > %s", profile_string(profile, called->name));
    }
}

static void add_waker(struct text *text, const struct profile *profile, struct waker waker)
{
    text_add_string(text, waker_name(profile, waker));
    if (!(waker.flags & WAKER_INTERRUPT)) {
        bool outside = waker.flags & WAKER_OUTSIDE;
        text_add_format(text, outside ? " (pid %d)" : " (%d)", outside ? waker.pid : waker.tid);
    }
    if (!(waker.flags & WAKER_INTERRUPT) && own_frame_of(profile, waker.stack) != STACK_EMPTY) {
        text_add_string(text, " in ");
        add_place(text, profile, waker.stack, false);
    }
}

static void add_readable_row(struct table *table, const struct profile *profile,
                             const struct listed_wait *wait)
{
    table_cell(table, "%.3f s", (double)wait->start_ns / 1e9);
    table_cell(table, "%s%s", wait->marks ? ">= " : "", duration_text(wait->duration_ns).digits);
    table_cell(table, "%s (%d)", stack_command(profile, wait->stack), wait->tid);
    table_cell(table, "%s", wait->idle ? "idle" : thread_state_word(wait->state));
    struct text text = {0};
    add_place(&text, profile, wait->stack, wait->state == STATE_BLOCKED);
    table_cell(table, "%s", text_string(&text));
    text_truncate(&text, 0);
    if (wait->waker != 0) {
        add_waker(&text, profile, time_log_waker(&profile->log, wait->waker));
    } else if (wait->marks & ENTRY_UNFINISHED) {
        text_add_string(&text, "(had not ended)");
    }
    if (profile->log.wakers.count > 0) {
        table_cell(table, "%s", text_string(&text));
    }
    text_release(&text);
}

/* The first two columns are numbers. */
static struct table start_table(const char *const *headings, size_t count,
                                const struct printout *out)
{
    struct table table = {.colour = out->colour};
    for (size_t i = 0; i < count; i++) {
        table_column(&table, i < 2 ? ALIGN_RIGHT : ALIGN_LEFT, "%s", headings[i]);
    }
    return table;
}

/* The idle ones come after the others, if they are listed at all. */
static void write_waits(const struct wait_list *list, const struct profile *profile,
                        const struct printout *out)
{
    static const char *const headings[] = {"Start", "Length", "Thread",
                                           "State", "Where",  "Ended by"};
    struct table table =
        start_table(headings, COUNT_OF(headings) - !profile->log.wakers.count, out);
    for (int idle = false; idle <= true; idle++) {
        bool after_gap = table.cells.count > table.columns.count;
        for (size_t i = 0; i < list->waits.count; i++) {
            if (list->waits.items[i].idle == idle) {
                add_readable_row(&table, profile, &list->waits.items[i]);
                table_style_row(&table, idle ? STYLE_FAINT : STYLE_PLAIN, after_gap);
                after_gap = false;
            }
        }
    }
    table_write(&table, out->format, out->stream);
    table_release(&table);
}

static void write_idling(const struct wait_list *list, const struct profile *profile,
                         const struct printout *out)
{
    static const char *const headings[] = {"Idle for", "Longest", "Thread", "Where"};
    struct table table = start_table(headings, COUNT_OF(headings), out);
    for (size_t i = 0; i < list->idling.count && i < MOST_IDLING; i++) {
        const struct idling *idling = &list->idling.items[i];
        struct text place = {0};
        add_place(&place, profile, idling->stack, true);
        table_cell(&table, "%s", duration_text(idling->total_ns).digits);
        table_cell(&table, "%s",
                   idling->longest_ns ? duration_text(idling->longest_ns).digits : "n/a");
        table_cell(&table, "%s (%d)", stack_command(profile, idling->stack), idling->tid);
        table_cell(&table, "%s", text_string(&place));
        text_release(&place);
    }
    fputc('\n', out->stream);
    printout_remark(out, "Normal idling is set apart%s. --top 0 lists every wait.",
                    list->idling.count > MOST_IDLING ? ", and these places have most of it" : "");
    table_write(&table, out->format, out->stream);
    table_release(&table);
}

/* `wait` is the first of the queue in which the longest stood, or that one itself. */
static void explain_waker(const struct listed_wait *wait, bool is_longest,
                          const struct profile *profile, const struct printout *out)
{
    struct waker waker = time_log_waker(&profile->log, wait->waker);
    struct text text = {0};
    if (!is_longest) {
        add_waker(&text, profile, waker);
        printout_remark(out, "It queued behind %s (%d), whose wait was ended by %s.",
                        stack_command(profile, wait->stack), wait->tid, text_string(&text));
        text_truncate(&text, 0);
    }
    stack_names_join(&text, profile, waker.stack, " > ");
    if (text.length > 0) {
        printout_remark(out, "%s waker was in: %s", is_longest ? "Its" : "That",
                        text_string(&text));
    }
    text_release(&text);
}

/* Its stacks in full, and the next step. */
static void explain_longest(const struct listed_wait *wait, const struct listed_wait *head,
                            const struct profile *profile, const struct printout *out)
{
    struct text text = {0};
    stack_names_join(&text, profile, wait->stack, " > ");
    fputc('\n', out->stream);
    printout_remark(out, "The longest waited in: %s", text_string(&text));
    text_release(&text);
    if (wait->waker != 0) {
        explain_waker(head, head->tid == wait->tid, profile, out);
    } else if (profile->log.wakers.count == 0 && !(wait->marks & ENTRY_UNFINISHED)) {
        printout_remark(out, "Record with --wakers to see who ended it.");
    }
    printout_remark(out, "To see what every thread did meanwhile: --time %.3f-%.3f --by thread",
                    floor((double)wait->start_ns / 1e6) / 1e3,
                    floor((double)(wait->start_ns + wait->duration_ns) / 1e6 + 1) / 1e3);
}

void waits_write_readable(const struct wait_list *shown, const struct wait_list *all,
                          const struct profile *profile, const struct printout *out)
{
    if (shown->waits.count > 0) {
        write_waits(shown, profile, out);
    } else {
        printout_remark(out, "No wait held a thread up.");
    }
    if (shown != all && shown->waits.count > 0) {
        const struct listed_wait *longest = &shown->waits.items[0];
        explain_longest(longest, wait_list_head_of_queue(all, profile, longest), profile, out);
    }
    if (shown != all && all->idling.count > 0) {
        write_idling(all, profile, out);
    }
    fputs(out->format == FORMAT_MARKDOWN ? "\n" : "", out->stream);
}

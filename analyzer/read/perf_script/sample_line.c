#include "analyzer/read/perf_script/sample_line.h"

#include "analyzer/read/perf_script/extras.h"
#include "analyzer/read/perf_script/field.h"
#include "analyzer/read/perf_script/frame_line.h"
#include "model/event_name.h"
#include "model/profile.h"

enum {
    MOST_WORDS = 20, /* a command of 15 bytes has up to 8 */

    /* Bare numbers are told apart by the columns that perf gives them, with the blank before. */
    LATENCY_CPU_COLUMNS = 4,
    THREAD_COLUMNS = 6,
    PERIOD_COLUMNS = 11,

    MICROSECOND_DIGITS = 6,
};

/* The first words of a line. */
struct words {
    struct span line;
    struct span items[MOST_WORDS];
    size_t count;
    unsigned layout;
};

static size_t columns_of(const struct words *words, size_t i)
{
    const char *start = i > 0 ? span_end(words->items[i - 1]) : words->line.bytes - 1;
    return (size_t)(span_end(words->items[i]) - start);
}

/* With --Latency the CPU has no brackets. */
static bool parse_bare_cpu(const struct words *words, size_t i, int32_t *cpu)
{
    int32_t pid = 0;
    int32_t tid = 0;
    return i > 1 && columns_of(words, i) == LATENCY_CPU_COLUMNS &&
           columns_of(words, i - 1) >= THREAD_COLUMNS &&
           field_parse_thread(words->items[i - 1], &pid, &tid) &&
           field_parse_id(words->items[i], cpu);
}

/* perf pads a thread's id, but other tools and editors may not. A number without padding is part
 * of the command if what follows has its own, or if the samples so far have had no ids. */
static bool ends_command(const struct words *words, size_t i)
{
    struct span word = words->items[i];
    if (!span_all(word, is_digit)) {
        return false;
    }
    if ((words->layout & (HAS_COMMAND | HAS_THREAD)) == HAS_COMMAND) {
        return i == 0 || columns_of(words, i) < THREAD_COLUMNS;
    }
    struct span rest = span_between(span_end(word), span_end(words->line));
    bool has_padding = span_is(rest, " ") || span_starts(rest, "  ");
    return has_padding && !(words->layout & HAS_THREAD) && columns_of(words, i) < THREAD_COLUMNS;
}

/* A command may hold anything, so the fields before `end` are read from right to left. */
static void parse_task(struct sample_line *sample, const struct words *words, size_t end)
{
    size_t plain_end = end;
    while (end > 0 && field_is_misc_or_tod(words->items[end - 1])) {
        end--;
    }
    if (end > 0 && (field_parse_cpu(words->items[end - 1], &sample->cpu) ||
                    parse_bare_cpu(words, end - 1, &sample->cpu))) {
        sample->fields |= HAS_CPU;
        plain_end = --end;
    }
    if (end > 0 && !ends_command(words, end - 1) &&
        field_parse_thread(words->items[end - 1], &sample->pid, &sample->tid)) {
        sample->fields |= HAS_THREAD;
        plain_end = --end;
    }
    if (plain_end > 0) {
        sample->fields |= HAS_COMMAND;
        sample->command =
            span_between(words->items[0].bytes, span_end(words->items[plain_end - 1]));
    }
}

static void take_period(struct sample_line *sample, struct span word)
{
    sample->fields |= HAS_PERIOD;
    if (!span_to_number(word, &sample->period)) {
        sample->period = UINT64_MAX;
    }
}

static bool is_event(struct span word)
{
    return word.length > 1 && span_ends(word, ":");
}

static void take_event(struct sample_line *sample, struct span word)
{
    sample->fields |= HAS_EVENT;
    sample->event = (struct span){word.bytes, word.length - 1};
}

static void take_frame(struct sample_line *sample, struct span rest)
{
    if (span_trim_start(rest).length == 0) {
        return;
    }
    rest = without_extras(rest);
    struct span text = field_find_frame(rest);
    bool in_columns = text.length > 0;
    text = in_columns ? text : rest;
    struct frame_line frame;
    /* A tracepoint's payload may hold an address too, and then no module follows it. */
    bool has_payload = span_find(event_name_parse(sample->event).base, ":") != NULL;
    if (frame_line_parse(&frame, text) &&
        (frame.module.length > 0 || (in_columns && !has_payload) ||
         (!has_payload && frame.symbol.length > 0 && (sample->fields & HAS_EVENT)))) {
        sample->fields |= HAS_FRAME;
        sample->frame = text;
    }
}

static void parse_after_time(struct sample_line *sample, struct span rest)
{
    struct span after = rest;
    struct span word = span_take_word(&after);
    if (span_starts(word, "PERF_RECORD_")) {
        sample->side_band = span_trim_start(rest);
        return;
    }
    struct span after_next = after;
    bool is_narrow = after.bytes - rest.bytes < ADDRESS_COLUMNS;
    if (span_all(word, is_digit) && (is_narrow || is_event(span_take_word(&after_next)))) {
        take_period(sample, word);
        rest = after;
        word = span_take_word(&after);
    }
    if (is_event(word)) {
        take_event(sample, word);
        rest = after;
    }
    take_frame(sample, rest);
}

/* A colon may be part of the command, so an event that follows a number is preferred. */
static size_t find_event(const struct words *words, size_t end)
{
    size_t found = end;
    for (size_t i = 0; i < end; i++) {
        if (!is_event(words->items[i])) {
            continue;
        }
        const char *before = i > 0 ? span_end(words->items[i - 1]) - 1 : " ";
        if (is_digit(*before) || *before == ']') {
            return i;
        }
        found = i + 1 == end ? i : found;
    }
    return found;
}

/* A tracepoint's "name=value" pairs, where no event comes before them. */
static size_t find_payload(const struct words *words, size_t end)
{
    for (size_t i = 1; i < end; i++) {
        if (span_end(words->items[end - 1]) - words->items[0].bytes > LONGEST_COMMAND &&
            span_find(words->items[i], "=")) {
            return i;
        }
    }
    return end;
}

/* perf gives six decimals or nine. With fewer it may be part of a command, as in "v 1.5: io". */
static bool is_time_of_sample(const struct words *words, struct span word)
{
    span_drop_suffix(&word, ":");
    if (span_take_last(&word, is_digit).length >= MICROSECOND_DIGITS) {
        return true;
    }
    struct sample_line task = {0};
    parse_task(&task, words, words->count);
    return (task.fields & (HAS_THREAD | HAS_CPU)) != 0;
}

static void parse_without_time(struct sample_line *sample, const struct words *words)
{
    struct span unread = words->line;
    const char *address = field_take_address(&unread);
    const char *side_band = span_find(words->line, "PERF_RECORD_");
    if (side_band) {
        sample->side_band = span_between(side_band, span_end(words->line));
        return;
    }
    size_t end = 0;
    while (end < words->count && words->items[end].bytes != address) {
        end++;
    }
    const char *rest = end > 0 ? span_end(words->items[end - 1]) : words->line.bytes;
    size_t event = find_event(words, end);
    if (event < end) {
        take_event(sample, words->items[event]);
        rest = span_end(words->items[event]);
        end = event;
    } else {
        end = find_payload(words, end);
    }
    if (end > 0 && span_all(words->items[end - 1], is_digit) &&
        ((columns_of(words, end - 1) >= PERIOD_COLUMNS &&
          (end > 1 || columns_of(words, 0) == PERIOD_COLUMNS)) ||
         words->items[end - 1].length > LONGEST_THREAD_ID)) {
        take_period(sample, words->items[--end]);
    }
    parse_task(sample, words, end);
    take_frame(sample, span_between(rest, span_end(words->line)));
}

void sample_line_parse(struct sample_line *sample, struct span line, unsigned layout)
{
    struct span none = {line.bytes, 0};
    *sample = (struct sample_line){
        .command = none, .cpu = NO_CPU, .event = none, .frame = none, .side_band = none};
    struct words words;
    words.line = line;
    words.count = 0;
    words.layout = layout;
    for (struct span rest = line; words.count < MOST_WORDS; words.count++) {
        struct span word = span_take_word(&rest);
        if (word.length == 0) {
            break;
        }
        if (field_parse_time(word, &sample->time_ns) && is_time_of_sample(&words, word)) {
            sample->fields = HAS_TIME;
            parse_task(sample, &words, words.count);
            parse_after_time(sample, rest);
            return;
        }
        words.items[words.count] = word;
    }
    parse_without_time(sample, &words);
}

bool sample_line_is_certain(const struct sample_line *sample)
{
    unsigned fields = sample->fields;
    return (fields & (HAS_TIME | HAS_FRAME)) ||
           ((fields & HAS_EVENT) && (fields & (HAS_THREAD | HAS_CPU | HAS_PERIOD)));
}

#include "analyzer/read/perf_script/sample_line.h"

#include "analyzer/event_name.h"
#include "analyzer/read/limits.h"
#include "analyzer/read/perf_script/extras.h"
#include "analyzer/read/perf_script/frame_line.h"
#include "model/profile.h"

enum {
    MOST_WORDS = 20, /* a command of 15 bytes has up to 8 */

    /* Bare numbers are told apart by the columns that perf gives them, with the blank before. */
    LATENCY_CPU_COLUMNS = 4,
    THREAD_COLUMNS = 6,
    PERIOD_COLUMNS = 11,
    ADDRESS_COLUMNS = 17,
    LONGEST_THREAD_ID = 7,

    MICROSECOND_DIGITS = 6,
    NANOSECOND_DIGITS = 9,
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

static bool parse_time(struct span word, uint64_t *time_ns)
{
    uint64_t seconds = 0;
    uint64_t fraction = 0;
    if (!span_drop_suffix(&word, ":") || !span_to_number(span_take(&word, is_digit), &seconds) ||
        !(span_drop_prefix(&word, ".") || span_drop_prefix(&word, ",")) ||
        word.length > NANOSECOND_DIGITS || !span_to_number(word, &fraction)) {
        return false;
    }
    for (size_t digits = word.length; digits < NANOSECOND_DIGITS; digits++) {
        fraction *= 10;
    }
    *time_ns = seconds * 1000000000 + fraction;
    return true;
}

static bool parse_id(struct span word, int32_t *id)
{
    uint64_t number = 0;
    if (span_is(word, "-1")) {
        *id = -1;
        return true;
    }
    if (word.length > LONGEST_THREAD_ID || !span_to_number(word, &number)) {
        return false;
    }
    *id = (int32_t)number;
    return true;
}

static bool parse_thread(struct span word, struct sample_line *sample)
{
    const char *slash = memchr(word.bytes, '/', word.length);
    int32_t pid = 0;
    int32_t tid = 0;
    if (!parse_id(slash ? span_between(word.bytes, slash) : word, &pid) ||
        !parse_id(slash ? span_between(slash + 1, span_end(word)) : word, &tid)) {
        return false;
    }
    sample->pid = pid;
    sample->tid = tid;
    return true;
}

static bool parse_cpu(struct span word, int32_t *cpu)
{
    int32_t number = 0;
    if (!span_drop_prefix(&word, "[") || !span_drop_suffix(&word, "]") || word.length < 3) {
        return false;
    }
    if (span_is(word, "-01")) {
        number = NO_CPU;
    } else if (!parse_id(word, &number) || number > LIMIT_CPU) {
        return false;
    }
    *cpu = number;
    return true;
}

static bool is_mode_letter(char byte)
{
    return byte != '\0' && strchr("KUHGgMESp", byte) != NULL;
}

static bool is_part_of_date(char byte)
{
    return is_digit(byte) || byte == '-' || byte == ':' || byte == '.';
}

/* The fields "misc" and "tod", which stand between the CPU and the time. */
static bool is_aside(struct span word)
{
    return (word.length <= 3 && span_all(word, is_mode_letter)) ||
           (word.length >= 8 && span_all(word, is_part_of_date) && !span_all(word, is_digit));
}

/* With --Latency the CPU has no brackets. */
static bool parse_bare_cpu(const struct words *words, size_t i, int32_t *cpu)
{
    struct sample_line task;
    return i > 1 && columns_of(words, i) == LATENCY_CPU_COLUMNS &&
           columns_of(words, i - 1) >= THREAD_COLUMNS && parse_thread(words->items[i - 1], &task) &&
           parse_id(words->items[i], cpu);
}

/* perf pads a thread's id. One that is not padded is still taken, since other tools and editors
 * lose the padding, unless the samples so far have shown that ids are not printed. */
static bool ends_command(const struct words *words, size_t i)
{
    struct span word = words->items[i];
    if (!span_all(word, is_digit)) {
        return false;
    }
    if ((words->layout & (HAS_COMMAND | HAS_THREAD)) == HAS_COMMAND) {
        return i == 0 || columns_of(words, i) < THREAD_COLUMNS;
    }
    bool is_alone = span_is(span_between(span_end(word), span_end(words->line)), " ");
    return is_alone && !(words->layout & HAS_THREAD) && columns_of(words, i) < THREAD_COLUMNS;
}

/* A command may hold anything, so the fields before `end` are read from right to left. */
static void parse_task(struct sample_line *sample, const struct words *words, size_t end)
{
    size_t plain_end = end;
    while (end > 0 && is_aside(words->items[end - 1])) {
        end--;
    }
    if (end > 0 && (parse_cpu(words->items[end - 1], &sample->cpu) ||
                    parse_bare_cpu(words, end - 1, &sample->cpu))) {
        sample->fields |= HAS_CPU;
        plain_end = --end;
    }
    if (end > 0 && !ends_command(words, end - 1) && parse_thread(words->items[end - 1], sample)) {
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

/* Takes up to the end of the next word that stands in an address's columns. NULL if none does. */
static const char *take_address(struct span *rest)
{
    while (rest->length > 0) {
        const char *start = rest->bytes;
        struct span word = span_take_word(rest);
        if (span_end(word) - start >= ADDRESS_COLUMNS && word.length < ADDRESS_COLUMNS &&
            span_all(word, is_hex_digit)) {
            return word.bytes;
        }
    }
    return NULL;
}

/* The address of the data may come before that of the code, and the physical one after it. */
static struct span find_frame(struct span rest)
{
    struct span frame = {rest.bytes, 0};
    for (const char *address; (address = take_address(&rest));) {
        if (span_trim_start(rest).length == 0 && frame.length > 0) {
            return span_between(frame.bytes, address);
        }
        frame = span_between(address, span_end(rest));
    }
    return frame;
}

static void take_frame(struct sample_line *sample, struct span rest)
{
    if (span_trim_start(rest).length == 0) {
        return;
    }
    rest = without_extras(rest);
    struct span text = find_frame(rest);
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
    const char *address = take_address(&unread);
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
        if (parse_time(word, &sample->time_ns) && is_time_of_sample(&words, word)) {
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

#include "analyzer/read/perf_script/sample_line.h"

#include "analyzer/event_name.h"
#include "analyzer/read/limits.h"
#include "analyzer/read/perf_script/frame_line.h"
#include "model/memory.h"
#include "model/profile.h"

enum {
    MOST_WORDS = 20, /* a command of 15 bytes has up to 8 */

    /* Bare numbers are told apart by the columns that perf gives them, with the blank before. */
    PERIOD_COLUMNS = 11,
    ADDRESS_COLUMNS = 17,
    LONGEST_THREAD_ID = 7,

    NANOSECOND_DIGITS = 9,
};

/* What perf may print after a sample's address. */
static const char *const TRAILERS[] = {" ABI:", " ilen:", " insn:"};

/* The first words of a line. */
struct words {
    struct span line;
    struct span items[MOST_WORDS];
    size_t count;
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

/* A command may hold anything, so the fields before `end` are read from right to left. */
static void parse_task(struct sample_line *sample, const struct words *words, size_t end)
{
    size_t plain_end = end;
    while (end > 0 && is_aside(words->items[end - 1])) {
        end--;
    }
    if (end > 0 && parse_cpu(words->items[end - 1], &sample->cpu)) {
        sample->fields |= HAS_CPU;
        plain_end = --end;
    }
    if (end > 0 && parse_thread(words->items[end - 1], sample)) {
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

/* The last word in an address's columns; an earlier one is the field "addr". NULL if none is. */
static const char *find_address(struct span rest, bool first_only)
{
    const char *found = NULL;
    while (rest.length > 0 && !(found && first_only)) {
        const char *start = rest.bytes;
        struct span word = span_take_word(&rest);
        if (span_end(word) - start >= ADDRESS_COLUMNS && word.length < ADDRESS_COLUMNS &&
            span_all(word, is_hex_digit)) {
            found = word.bytes;
        }
    }
    return found;
}

static void take_frame(struct sample_line *sample, struct span rest)
{
    if (span_trim_start(rest).length == 0) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(TRAILERS); i++) {
        const char *trailer = span_find(rest, TRAILERS[i]);
        rest = trailer ? span_between(rest.bytes, trailer) : rest;
    }
    const char *address = find_address(rest, false);
    struct span text = address ? span_between(address, span_end(rest)) : rest;
    struct frame_line frame;
    /* A tracepoint's payload may hold an address too, and then no module follows it. */
    bool has_payload = span_find(event_name_parse(sample->event).base, ":") != NULL;
    if (frame_line_parse(&frame, text) &&
        (frame.module.length > 0 || (address && !has_payload) ||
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

static void parse_without_time(struct sample_line *sample, const struct words *words)
{
    const char *address = find_address(words->line, true);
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

void sample_line_parse(struct sample_line *sample, struct span line)
{
    struct span none = {line.bytes, 0};
    *sample = (struct sample_line){
        .command = none, .cpu = NO_CPU, .event = none, .frame = none, .side_band = none};
    struct words words;
    words.line = line;
    words.count = 0;
    for (struct span rest = line; words.count < MOST_WORDS; words.count++) {
        struct span word = span_take_word(&rest);
        if (word.length == 0) {
            break;
        }
        if (parse_time(word, &sample->time_ns)) {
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

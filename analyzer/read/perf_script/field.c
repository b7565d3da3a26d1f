#include "analyzer/read/perf_script/field.h"

#include "analyzer/read/input/limits.h"
#include "model/profile.h"

enum {
    NANOSECOND_DIGITS = 9
};

bool field_parse_time(struct span word, uint64_t *time_ns)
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

bool field_parse_id(struct span word, int32_t *id)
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

bool field_parse_thread(struct span word, int32_t *pid, int32_t *tid)
{
    const char *slash = memchr(word.bytes, '/', word.length);
    int32_t process = 0;
    int32_t thread = 0;
    if (!field_parse_id(slash ? span_between(word.bytes, slash) : word, &process) ||
        !field_parse_id(slash ? span_between(slash + 1, span_end(word)) : word, &thread)) {
        return false;
    }
    *pid = process;
    *tid = thread;
    return true;
}

bool field_parse_cpu(struct span word, int32_t *cpu)
{
    int32_t number = 0;
    if (!span_drop_prefix(&word, "[") || !span_drop_suffix(&word, "]") || word.length < 3) {
        return false;
    }
    if (span_is(word, "-01")) {
        number = NO_CPU;
    } else if (!field_parse_id(word, &number) || number > LIMIT_CPU) {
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

bool field_is_misc_or_tod(struct span word)
{
    return (word.length <= 3 && span_all(word, is_mode_letter)) ||
           (word.length >= 8 && span_all(word, is_part_of_date) && !span_all(word, is_digit));
}

const char *field_take_address(struct span *rest)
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

struct span field_find_frame(struct span rest)
{
    struct span frame = {rest.bytes, 0};
    for (const char *address; (address = field_take_address(&rest));) {
        if (span_trim_start(rest).length == 0 && frame.length > 0) {
            return span_between(frame.bytes, address);
        }
        frame = span_between(address, span_end(rest));
    }
    return frame;
}

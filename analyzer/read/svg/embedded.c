#include "analyzer/read/svg/embedded.h"

#include "analyzer/read/input/gzip.h"
#include "analyzer/read/input/limits.h"
#include "analyzer/read/pprof/pprof.h"

enum {
    NOT_BASE64 = -1,
    FILLER = -2,
};

static int digit_value(char digit)
{
    if (digit >= 'A' && digit <= 'Z') {
        return digit - 'A';
    }
    if (digit >= 'a' && digit <= 'z') {
        return digit - 'a' + 26;
    }
    if (is_digit(digit)) {
        return digit - '0' + 52;
    }
    if (digit == '+' || digit == '/') {
        return digit == '+' ? 62 : 63;
    }
    return digit == '=' || digit == '\n' || digit == '\r' || is_blank(digit) ? FILLER : NOT_BASE64;
}

static bool suggest_reading_boxes(struct error *err)
{
    return error_remedy(err, "Copy the file again. Or delete its <metadata> element, to read what "
                             "the boxes show.");
}

bool embedded_add(struct embedded *embedded, struct span base64, struct error *err)
{
    if (embedded->bytes.length > LIMIT_PPROF) {
        return error_set(err, "the embedded profile is larger than the limit of %d MiB",
                         LIMIT_PPROF / MEBIBYTE);
    }
    uint8_t decoded[1024];
    size_t count = 0;
    for (size_t i = 0; i < base64.length; i++) {
        int value = digit_value(base64.bytes[i]);
        if (value == NOT_BASE64) {
            error_set(err, "the embedded profile is damaged: it is not base64");
            return suggest_reading_boxes(err);
        }
        if (value == FILLER) {
            continue;
        }
        embedded->bits = embedded->bits << 6 | (uint32_t)value;
        embedded->bit_count += 6;
        if (embedded->bit_count >= 8) {
            embedded->bit_count -= 8;
            decoded[count++] = (uint8_t)(embedded->bits >> embedded->bit_count);
        }
        if (count == sizeof decoded) {
            text_add(&embedded->bytes, decoded, count);
            count = 0;
        }
    }
    text_add(&embedded->bytes, decoded, count);
    return true;
}

bool embedded_read(const struct embedded *embedded, struct reading *reading, struct error *err)
{
    struct span bytes = {text_string(&embedded->bytes), embedded->bytes.length};
    struct stream *outer = reading->stream;
    reading->stream = gzip_stream(stream_from_bytes(bytes));
    bool done = pprof_read(reading, err);
    if (!stream_check(reading->stream, err)) {
        done = suggest_reading_boxes(err);
    }
    stream_free(reading->stream);
    reading->stream = outer;
    return done || error_prefix(err, "the embedded profile");
}

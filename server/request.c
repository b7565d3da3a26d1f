#include "server/request.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    /* So many decimal digits cannot overflow 64 bits. */
    LENGTH_DIGITS_LIMIT = 18
};

/* What the header fields have said so far. */
struct fields {
    int hosts;
    bool has_length;
    uint64_t length;
    bool has_coding;
    bool ends_chunked;
    bool asks_close;
    bool asks_keep_alive;
    bool expects;
};

bool span_is(struct span span, const char *string)
{
    return span.length == strlen(string) && memcmp(span.bytes, string, span.length) == 0;
}

static bool is_word(struct span span, const char *word)
{
    return span.length == strlen(word) && strncasecmp(span.bytes, word, span.length) == 0;
}

static struct span skip(struct span span, size_t length)
{
    return (struct span){span.bytes + length, span.length - length};
}

/* Moves what precedes the separator from `rest` to `first`. Without a separator that is all of
 * it, and the result is false. */
static bool cut(struct span *rest, char separator, struct span *first)
{
    const char *found = memchr(rest->bytes, separator, rest->length);
    *first = (struct span){rest->bytes, found ? (size_t)(found - rest->bytes) : rest->length};
    *rest = skip(*rest, first->length + (found ? 1 : 0));
    return found;
}

static bool cut_line(struct span *rest, struct span *line)
{
    bool is_whole = cut(rest, '\n', line);
    if (line->length && line->bytes[line->length - 1] == '\r') {
        line->length--;
    }
    return is_whole;
}

static struct span trim(struct span span)
{
    while (span.length && isblank((unsigned char)span.bytes[0])) {
        span = skip(span, 1);
    }
    while (span.length && isblank((unsigned char)span.bytes[span.length - 1])) {
        span.length--;
    }
    return span;
}

static bool is_token(struct span span)
{
    for (size_t i = 0; i < span.length; i++) {
        unsigned char byte = (unsigned char)span.bytes[i];
        if (!isalnum(byte) && !(byte && strchr("-!#$%&'*+.^_`|~", byte))) {
            return false;
        }
    }
    return span.length > 0;
}

static bool has_control_byte(struct span span)
{
    for (size_t i = 0; i < span.length; i++) {
        unsigned char byte = (unsigned char)span.bytes[i];
        if ((byte < ' ' && byte != '\t') || byte == 0x7f) {
            return true;
        }
    }
    return false;
}

static bool parse_target(struct request *request, struct span target)
{
    struct span path;
    cut(&target, '?', &path);
    if ((path.length && path.bytes[0] == '/') || span_is(path, "*")) {
        request->path = path;
        return true;
    }
    struct span scheme;
    cut(&path, '/', &scheme);
    if (!(is_word(scheme, "http:") || is_word(scheme, "https:")) || path.length < 2 ||
        path.bytes[0] != '/') {
        return false;
    }
    const char *slash = memchr(path.bytes + 1, '/', path.length - 1);
    request->path = skip(path, slash ? (size_t)(slash - path.bytes) : path.length);
    return true;
}

static enum status parse_version(struct request *request, struct span version)
{
    if (version.length != strlen("HTTP/1.1") || memcmp(version.bytes, "HTTP/", 5) != 0) {
        return STATUS_BAD_REQUEST;
    }
    const unsigned char *number = (const unsigned char *)version.bytes + 5;
    if (!isdigit(number[0]) || number[1] != '.' || !isdigit(number[2])) {
        return STATUS_BAD_REQUEST;
    }
    request->is_version_1_0 = number[2] == '0';
    return number[0] == '1' ? STATUS_OK : STATUS_VERSION_NOT_SUPPORTED;
}

static enum status parse_request_line(struct request *request, struct span line)
{
    struct span method;
    struct span target;
    if (has_control_byte(line) || !cut(&line, ' ', &method) || !is_token(method)) {
        return STATUS_BAD_REQUEST;
    }
    if (span_is(method, "GET")) {
        request->method = METHOD_GET;
    } else if (span_is(method, "HEAD")) {
        request->method = METHOD_HEAD;
    }
    if (!cut(&line, ' ', &target) || !parse_target(request, target)) {
        return STATUS_BAD_REQUEST;
    }
    return parse_version(request, line);
}

static bool parse_content_length(struct fields *fields, struct span value)
{
    if (value.length == 0 || value.length > LENGTH_DIGITS_LIMIT) {
        return false;
    }
    uint64_t length = 0;
    for (size_t i = 0; i < value.length; i++) {
        if (!isdigit((unsigned char)value.bytes[i])) {
            return false;
        }
        length = length * 10 + (uint64_t)(value.bytes[i] - '0');
    }
    bool agrees = !fields->has_length || fields->length == length;
    fields->has_length = true;
    fields->length = length;
    return agrees;
}

static void parse_connection(struct fields *fields, struct span value)
{
    while (value.length) {
        struct span option;
        cut(&value, ',', &option);
        fields->asks_close |= is_word(trim(option), "close");
        fields->asks_keep_alive |= is_word(trim(option), "keep-alive");
    }
}

static void parse_transfer_encoding(struct fields *fields, struct span value)
{
    fields->has_coding = true;
    while (value.length) {
        struct span coding;
        cut(&value, ',', &coding);
        fields->ends_chunked = is_word(trim(coding), "chunked");
    }
}

static bool parse_field(struct fields *fields, struct span line)
{
    struct span name;
    if (!cut(&line, ':', &name) || !is_token(name) || has_control_byte(line)) {
        return false;
    }
    if (is_word(name, "Host")) {
        fields->hosts++;
    } else if (is_word(name, "Connection")) {
        parse_connection(fields, line);
    } else if (is_word(name, "Content-Length")) {
        return parse_content_length(fields, trim(line));
    } else if (is_word(name, "Transfer-Encoding")) {
        parse_transfer_encoding(fields, line);
    } else if (is_word(name, "Expect")) {
        fields->expects = true;
    }
    return true;
}

static enum status apply_fields(struct request *request, const struct fields *fields)
{
    if (fields->hosts > 1 || (fields->hosts == 0 && !request->is_version_1_0)) {
        return STATUS_BAD_REQUEST;
    }
    if (fields->has_coding && (fields->has_length || !fields->ends_chunked)) {
        return STATUS_BAD_REQUEST;
    }
    /* No route reads a body. One of known length is skipped; one in chunks, or one that the
     * client may hold back because it got no "100 Continue", ends the connection. */
    bool can_skip_body = !fields->has_coding && !(fields->expects && fields->length);
    bool wants_more = !fields->asks_close && (!request->is_version_1_0 || fields->asks_keep_alive);
    request->body_length = fields->length;
    request->keeps_alive = can_skip_body && wants_more;
    return STATUS_OK;
}

bool request_parse(struct request *request, struct span input)
{
    *request = (struct request){0};
    bool is_at_limit = input.length >= REQUEST_HEAD_LIMIT;
    struct span rest = {input.bytes, is_at_limit ? REQUEST_HEAD_LIMIT : input.length};
    struct span line;

    /* Old clients send an empty line after a body. */
    do {
        if (!cut_line(&rest, &line)) {
            request->status = STATUS_URI_TOO_LONG;
            return is_at_limit;
        }
    } while (line.length == 0);
    request->status = parse_request_line(request, line);

    struct fields fields = {0};
    while (request->status == STATUS_OK) {
        if (!cut_line(&rest, &line)) {
            request->status = STATUS_HEADERS_TOO_LARGE;
            return is_at_limit;
        }
        if (line.length == 0) {
            request->status = apply_fields(request, &fields);
            break;
        }
        if (!parse_field(&fields, line)) {
            request->status = STATUS_BAD_REQUEST;
        }
    }
    request->head_length = (size_t)(rest.bytes - input.bytes);
    return true;
}

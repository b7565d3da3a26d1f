#include "analyzer/read/svg/xml.h"

#include "analyzer/read/input/limits.h"
#include "model/base/memory.h"

#include <expat.h>

#if XML_MAJOR_VERSION * 100 + XML_MINOR_VERSION < 209
#define XML_GetCurrentLineNumber64 XML_GetCurrentLineNumber
#define XML_GetCurrentByteIndex64 XML_GetCurrentByteIndex
#endif

/* A byte is disguised as U+10FE00 plus its value, in a private area. These are the first bytes. */
#define DISGUISE "\xf4\x8f"

enum {
    DISGUISE_THIRD_BYTE = 0xb8,
    LONGEST_CHARACTER = 4,
    CHUNK_SIZE = 64 * 1024,
};

struct parser {
    XML_Parser expat;
    const struct xml_handlers *handlers;
    void *context;
    struct error *err;
    size_t nesting;
    bool stopped;
};

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2) {
        if (strcmp(attributes[0], name) == 0) {
            return attributes[1];
        }
    }
    return NULL;
}

/* 0 unless the bytes start with a character of several bytes that XML allows. */
static size_t character_length(struct span bytes)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t first = (uint8_t)*bytes.bytes;
    size_t length = first >= 0xf8   ? 0
                    : first >= 0xf0 ? 4
                    : first >= 0xe0 ? 3
                    : first >= 0xc0 ? 2
                                    : 0;
    if (length == 0 || length > bytes.length) {
        return 0;
    }
    uint32_t character = first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes.bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        character = character << 6 | (bytes.bytes[i] & 0x3f);
    }
    bool allowed = character >= lowest[length] && character < 0x10fe00 &&
                   (character < 0xd800 || character > 0xdfff) && (character | 1) != 0xffff;
    return allowed ? length : 0;
}

static bool is_plain(char byte)
{
    return (signed char)byte >= ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

/* Returns how much of the input it took: all but a character that may go on in the next read. */
static size_t disguise(struct span input, bool is_last, struct text *allowed)
{
    struct span rest = input;
    for (;;) {
        struct span plain = span_take(&rest, is_plain);
        text_add(allowed, plain.bytes, plain.length);
        if (rest.length == 0 || (!is_last && rest.length < LONGEST_CHARACTER)) {
            return input.length - rest.length;
        }
        size_t length = character_length(rest);
        uint8_t byte = (uint8_t)*rest.bytes;
        if (length > 0) {
            text_add(allowed, rest.bytes, length);
        } else {
            text_add_format(allowed, DISGUISE "%c%c", DISGUISE_THIRD_BYTE | byte >> 6,
                            0x80 | (byte & 0x3f));
        }
        rest = span_after(rest, length > 0 ? length : 1);
    }
}

void xml_add_original(struct text *original, struct span text)
{
    for (const char *mark; (mark = span_find(text, DISGUISE)) && mark + 4 <= span_end(text);) {
        text_add(original, text.bytes, (size_t)(mark - text.bytes));
        if ((mark[2] & 0xfc) == DISGUISE_THIRD_BYTE) {
            text_add_char(original, (char)((mark[2] & 3) << 6 | (mark[3] & 0x3f)));
        } else {
            text_add(original, mark, LONGEST_CHARACTER);
        }
        text = span_between(mark + LONGEST_CHARACTER, span_end(text));
    }
    text_add(original, text.bytes, text.length);
}

static bool name_the_line(const struct parser *parser)
{
    return error_prefix(parser->err, "line %zu", (size_t)XML_GetCurrentLineNumber64(parser->expat));
}

static void stop(struct parser *parser)
{
    name_the_line(parser);
    parser->stopped = true;
    XML_StopParser(parser->expat, XML_FALSE);
}

static const char *without_prefix(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct parser *parser = context;
    if (++parser->nesting > LIMIT_XML_NESTING) {
        error_set(parser->err, "elements are nested deeper than the limit of %d",
                  LIMIT_XML_NESTING);
        error_remedy(parser->err, "Check that it is a flame graph.");
        stop(parser);
    } else if (!parser->handlers->start(parser->context, without_prefix(name), attributes,
                                        parser->err)) {
        stop(parser);
    }
}

static void on_end(void *context, const char *name)
{
    struct parser *parser = context;
    parser->nesting--;
    if (!parser->stopped &&
        !parser->handlers->end(parser->context, without_prefix(name), parser->err)) {
        stop(parser);
    }
}

static void on_text(void *context, const char *text, int length)
{
    struct parser *parser = context;
    if (!parser->stopped &&
        !parser->handlers->text(parser->context, (struct span){text, (size_t)length},
                                parser->err)) {
        stop(parser);
    }
}

/* Entities, and the defaults of attributes, let a small file ask for any amount of work. */
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int has_declarations)
{
    (void)name, (void)system, (void)public;
    struct parser *parser = context;
    if (has_declarations) {
        error_set(parser->err, "its DOCTYPE holds XML entity declarations or the like, which are "
                               "refused: no flame graph needs entities");
        error_remedy(parser->err, "Give the SVG as the profiler wrote it.");
        stop(parser);
    }
}

static bool explain_failure(const struct parser *parser, bool is_last)
{
    enum XML_Error code = XML_GetErrorCode(parser->expat);
    if (parser->stopped) {
        return false;
    }
    if (code == XML_ERROR_NO_MEMORY) {
        out_of_memory();
    }
    bool cut =
        is_last && (code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN ||
                    code == XML_ERROR_PARTIAL_CHAR || code == XML_ERROR_UNCLOSED_CDATA_SECTION);
    error_set(parser->err, "the SVG is %s: %s", cut ? "truncated" : "damaged",
              cut ? "it ends before </svg>" : XML_ErrorString(code));
    error_remedy(parser->err, "Copy or download the file again, as the profiler wrote it.");
    return name_the_line(parser);
}

static bool feed(struct parser *parser, struct stream *stream, struct text *chunk)
{
    uint64_t fed = 0;
    uint64_t parsed = 0;
    for (bool is_last = false; !is_last;) {
        struct span input = stream_peek(stream, CHUNK_SIZE);
        is_last = stream->ended;
        text_truncate(chunk, 0);
        stream_skip(stream, disguise(input, is_last, chunk));
        if (XML_Parse(parser->expat, chunk->bytes, (int)chunk->length, is_last) != XML_STATUS_OK) {
            return explain_failure(parser, is_last);
        }
        /* expat keeps a tag or a comment in memory until it ends. */
        int64_t position = XML_GetCurrentByteIndex64(parser->expat);
        parsed = position > 0 ? (uint64_t)position : parsed;
        fed += chunk->length;
        if (fed - parsed > LIMIT_XML_TAG) {
            error_set(parser->err, "a tag is longer than the limit of %d MiB",
                      LIMIT_XML_TAG / MEBIBYTE);
            error_remedy(parser->err, "Check that it is a flame graph.");
            return name_the_line(parser);
        }
    }
    return true;
}

bool xml_parse(struct stream *stream, const struct xml_handlers *handlers, void *context,
               struct error *err)
{
    /* The declared encoding is overruled: wide text was decoded before it came here. */
    struct parser parser = {XML_ParserCreate("UTF-8"), handlers, context, err, 0, false};
    if (!parser.expat) {
        out_of_memory();
    }
    XML_SetUserData(parser.expat, &parser);
    XML_SetElementHandler(parser.expat, on_start, on_end);
    XML_SetCharacterDataHandler(parser.expat, on_text);
    XML_SetStartDoctypeDeclHandler(parser.expat, on_doctype);
    struct text chunk = {0};
    bool done = feed(&parser, stream, &chunk);
    text_release(&chunk);
    XML_ParserFree(parser.expat);
    return done;
}

#include "analyzer/read/svg/xml.h"

#include "analyzer/read/input/limits.h"
#include "model/base/escape.h"
#include "model/base/memory.h"

#include <expat.h>

#if XML_MAJOR_VERSION * 100 + XML_MINOR_VERSION < 209
#define XML_GetCurrentLineNumber64 XML_GetCurrentLineNumber
#define XML_GetCurrentByteIndex64 XML_GetCurrentByteIndex
#endif

enum {
    /* A byte that expat would refuse reaches it as this private-use character plus its value. */
    ESCAPED_BYTES = 0x10fe00,
    CHUNK_SIZE = 64 * 1024,
};

/* How the UTF-8 of every such character starts. */
#define ESCAPED_BYTE_PREFIX "\xf4\x8f"

/* What XML does not allow, and the characters that would be mistaken for escaped bytes. */
static const struct escape_rule EXPAT_RULES[] = {
    {0x00, 0x08, ESCAPE_SHIFT, .base = ESCAPED_BYTES},
    {0x0b, 0x0c, ESCAPE_SHIFT, .base = ESCAPED_BYTES},
    {0x0e, 0x1f, ESCAPE_SHIFT, .base = ESCAPED_BYTES},
    {0xfffe, 0xffff, ESCAPE_SHIFT, .base = ESCAPED_BYTES},
    {ESCAPED_BYTES, UNICODE_LAST, ESCAPE_SHIFT, .base = ESCAPED_BYTES},
    {UNICODE_INVALID, UNICODE_INVALID, ESCAPE_SHIFT, .base = ESCAPED_BYTES},
    {0},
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

void xml_add_original(struct text *original, struct span text)
{
    for (const char *found; (found = span_find(text, ESCAPED_BYTE_PREFIX));) {
        text_add(original, text.bytes, (size_t)(found - text.bytes));
        text = span_between(found, span_end(text));
        struct character character = utf8_decode(text);
        if (character.code_point - ESCAPED_BYTES <= UINT8_MAX) {
            text_add_char(original, (char)(character.code_point - ESCAPED_BYTES));
        } else {
            text_add(original, found, character.length);
        }
        text = span_after(text, character.length);
    }
    text_add(original, text.bytes, text.length);
}

static bool prefix_line_number(const struct parser *parser)
{
    return error_prefix(parser->err, "line %zu", (size_t)XML_GetCurrentLineNumber64(parser->expat));
}

static void stop(struct parser *parser)
{
    prefix_line_number(parser);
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
    return prefix_line_number(parser);
}

static bool feed(struct parser *parser, struct stream *stream, struct text *chunk)
{
    uint64_t fed = 0;
    uint64_t parsed = 0;
    for (bool is_last = false; !is_last;) {
        struct span input = stream_peek(stream, CHUNK_SIZE);
        is_last = stream->ended;
        text_truncate(chunk, 0);
        input.length -= is_last ? 0 : utf8_unfinished_length(input);
        escape_add(chunk, input, EXPAT_RULES);
        stream_skip(stream, input.length);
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
            return prefix_line_number(parser);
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

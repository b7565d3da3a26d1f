#include "model/base/escape.h"

static bool is_printable_ascii(char byte)
{
    return byte >= ' ' && byte <= '~';
}

static const struct escape_rule *find_rule(const struct escape_rule *rules, uint32_t code_point)
{
    for (const struct escape_rule *rule = rules; rule->style != ESCAPE_END; rule++) {
        if (code_point >= rule->first && code_point <= rule->last) {
            return rule;
        }
    }
    return NULL;
}

static void add_escaped(struct text *text, const struct escape_rule *rule, const char *bytes,
                        struct character character)
{
    switch (rule->style) {
    case ESCAPE_HEX_BYTES:
        for (size_t i = 0; i < character.length; i++) {
            text_add_format(text, "\\x%02x", (uint8_t)bytes[i]);
        }
        break;
    case ESCAPE_CODE_POINT:
        text_add_format(text, "\\u%04x", character.code_point);
        break;
    case ESCAPE_SHIFT:
        for (size_t i = 0; i < character.length; i++) {
            utf8_add(text, rule->base + (uint8_t)bytes[i]);
        }
        break;
    case ESCAPE_REPLACE:
        text_add_string(text, rule->replacement);
        break;
    case ESCAPE_END:
        break;
    }
}

void escape_add(struct text *text, struct span bytes, const struct escape_rule *rules)
{
    const char *uncopied = bytes.bytes;
    for (;;) {
        span_take(&bytes, is_printable_ascii);
        if (bytes.length == 0) {
            break;
        }
        struct character character = utf8_decode(bytes);
        const struct escape_rule *rule = find_rule(rules, character.code_point);
        if (rule) {
            text_add(text, uncopied, (size_t)(bytes.bytes - uncopied));
            add_escaped(text, rule, bytes.bytes, character);
            uncopied = bytes.bytes + character.length;
        }
        bytes = span_after(bytes, character.length);
    }
    text_add(text, uncopied, (size_t)(bytes.bytes - uncopied));
}

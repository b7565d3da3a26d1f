/* The input damages a sound heap, stack and set of registers. Its first byte picks a version of V8,
 * a processor, a rule for the sampled instruction, and whether it has a position. Each edit is then
 * an address of two bytes, a byte for how many bytes follow, and those. A length of 0 takes a
 * sample, so the heap also changes between samples. Whatever happens, the walk ends, and names are
 * UTF-8. */
#include "model/base/unicode.h"
#include "tests/support/made_v8.h"

#include <assert.h>

enum {
    SAMPLE_LIMIT = 8
};

static void sample(struct made_v8 *made)
{
    made_v8_sample(made);
    for (size_t i = 0; i < made->chain.frames.count; i++) {
        uint32_t number = made->chain.frames.items[i].named;
        struct span name =
            number ? runtime_frames_get(&made->frames, number).function : span_of("?");
        assert(name.length > 0);
        for (; name.length > 0; name = span_after(name, utf8_decode(name).length)) {
            assert(utf8_decode(name).code_point != UNICODE_INVALID);
        }
    }
}

/* With a frame or without, and certain or not. */
static struct rule rule_of(const struct arch *arch, uint8_t choice)
{
    struct rule rule = arch->frame_pointer_rule();
    if (choice & 1) {
        rule = (struct rule){.kind = RULE_COMPACT,
                             .frameless = true,
                             .kept = REGISTER_BIT(REGISTER_FRAME),
                             .cfa = {.base = REGISTER_STACK, .offset = V8_WORD}};
        rule_add_location(&rule, REGISTER_INSTRUCTION,
                          (struct value_location){-V8_WORD, BASE_CFA, .loaded = true});
    }
    rule.tentative = choice & 2;
    return rule;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const int32_t versions[4][2] = {{10, 2}, {11, 3}, {13, 6}, {14, 6}};
    if (size == 0) {
        return 0;
    }
    const int32_t *version = versions[data[0] & 3];
    struct made_v8 *made =
        made_v8_new(v8_version_find(version[0], version[1]), data[0] & 4 ? "aarch64" : "x86_64");
    struct rule rule = rule_of(made->target.arch, data[0] >> 3);
    made->leaf_rule = &rule;
    if (data[0] & 32) {
        made_set(made, made->positions, 8, made_integer(0));
    }
    for (size_t at = 1; at + 3 <= size && made->batch < SAMPLE_LIMIT;) {
        size_t address = (size_t)(data[at] << 8 | data[at + 1]) % (MADE_SIZE - V8_WORD);
        size_t length = data[at + 2] % (V8_WORD + 1);
        at += 3;
        if (length == 0) {
            sample(made);
        } else if (length <= size - at) {
            memcpy(made->bytes + address, data + at, length);
            at += length;
        }
    }
    sample(made);
    made_v8_free(made);
    return 0;
}

/* What a live node cannot be made to do on cue: objects that change between two readings. */
#include "collector/runtime/v8/string.h"
#include "tests/support/made_v8.h"
#include "tests/support/unit.h"

static const char WHOLE[] = "inner /made.js:1 inlined;outer /made.js:2;baseline /made.js:3;"
                            "interpreted /made.js:4;";

static void assert_sample(struct made_v8 *made, const char *expected)
{
    struct text text = {0};
    made_v8_sample(made);
    for (size_t i = 0; i < made->chain.frames.count; i++) {
        if (made->chain.frames.items[i].named) {
            struct runtime_frame frame =
                runtime_frames_get(&made->frames, made->chain.frames.items[i].named);
            text_add_format(&text, "%.*s %.*s:%u%s;", (int)frame.function.length,
                            frame.function.bytes, (int)frame.file.length, frame.file.bytes,
                            frame.line, frame.inlined ? " inlined" : "");
        }
    }
    assert_string_equal(text_string(&text), expected);
    text_release(&text);
}

static struct made_v8 *made_of(int32_t major, int32_t minor)
{
    return made_v8_new(v8_version_find(major, minor), "x86_64");
}

static void every_tier_is_named_in_old_and_new_layouts(void **state)
{
    (void)state;
    struct made_v8 *all[] = {made_of(10, 2), made_of(11, 3), made_of(14, 6)};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        assert_sample(all[i], WHOLE);
        made_v8_free(all[i]);
    }
}

static void replaced_code_is_unnamed_for_one_batch_and_then_has_its_new_name(void **state)
{
    (void)state;
    struct made_v8 *made = made_of(12, 4);
    assert_sample(made, WHOLE);
    made_put(made, made->optimisation, made_integer(1));
    made->bytes[v8_address(made->inner_name, 16)] = 'o';
    assert_sample(made, "");
    assert_sample(made, "onner /made.js:1 inlined;outer /made.js:2;baseline /made.js:3;"
                        "interpreted /made.js:4;");
    made_v8_free(made);
}

static void code_without_positions_is_named_by_its_next_check(void **state)
{
    (void)state;
    struct made_v8 *made = made_of(13, 6);
    made_set(made, made->positions, 8, made_integer(0));
    assert_sample(made, WHOLE);
    made_v8_free(made);
}

static void code_that_has_just_gone_keeps_its_name(void **state)
{
    (void)state;
    struct made_v8 *made = made_of(12, 4);
    struct rule with_frame = made->target.arch->frame_pointer_rule();
    made->leaf_rule = &with_frame;
    assert_sample(made, WHOLE);
    made_set(made, made->holder, 0, 0);
    assert_sample(made, WHOLE);
    made->gone = true;
    assert_sample(made, WHOLE);
    made_v8_free(made);
}

static void a_closure_that_became_another_names_nothing(void **state)
{
    (void)state;
    struct made_v8 *made = made_of(12, 4);
    uint64_t interpreted_closure = MADE_STACK + 2 * 64 + 32;
    made_put(made, interpreted_closure, made_function(made, "outer").closure);
    assert_sample(made, "inner /made.js:1 inlined;outer /made.js:2;baseline /made.js:3;");
    made_v8_free(made);
}

static void a_string_of_pieces_is_joined_and_a_circle_of_them_ends(void **state)
{
    (void)state;
    struct made_v8 *made = made_of(12, 4);
    uint64_t slice[] = {made_string(made, "Gr\xf6\xdf"
                                          "e"),
                        made_integer(2)};
    uint64_t halves[] = {made_array(made, MADE_SLICED, slice, 2, V8_WORD),
                         made_array(made, MADE_WIDE_STRING, u"\U0001f525", 2, 2)};
    uint64_t joined = made_array(made, MADE_CONS, halves, 2, V8_WORD);
    made_set(made, joined, 8, made_integer(4));
    struct text text = {0};
    assert_true(v8_string_text(&made->reader->heap, joined, &text));
    assert_string_equal(text_string(&text), "öß\U0001f525");

    made_set(made, joined, 16, joined);
    target_memory_begin(made->target.memory, 1);
    assert_false(v8_string_text(&made->reader->heap, joined, &text));
    text_release(&text);
    made_v8_free(made);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_tier_is_named_in_old_and_new_layouts),
        cmocka_unit_test(replaced_code_is_unnamed_for_one_batch_and_then_has_its_new_name),
        cmocka_unit_test(code_without_positions_is_named_by_its_next_check),
        cmocka_unit_test(code_that_has_just_gone_keeps_its_name),
        cmocka_unit_test(a_closure_that_became_another_names_nothing),
        cmocka_unit_test(a_string_of_pieces_is_joined_and_a_circle_of_them_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Random profiles, whose names hold any bytes, are written and read again. */
#include "analyzer/flame/svg.h"
#include "analyzer/read/read.h"
#include "analyzer/write/folded.h"
#include "analyzer/write/pprof.h"
#include "tests/support/profile_text.h"
#include "tests/support/unit.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SEEDS = 400,
    MOST_FRAMES = 12,
};

/* Each means something to one of the formats. They are parted by "|". */
static const char AWKWARD[] = "main|a| |\t|;|\n|\r|#|# |_[k]|_[j]|[unknown]|[incomplete]|all| 7|"
                              "<svg|]]>|-->|&amp;|\"|'|\\|%s|(1 samples, 2.00%)|@[|]: 3|\xc3\xa9|"
                              "\xef\xbb\xbf|\xff\xfe|\xed\xa0\x80|\xf4\x8f\xb8\x81|\x1f\x8b|"
                              " cycles: |_ZN1a1bEv|";

static uint32_t below(uint64_t *seed, size_t limit)
{
    *seed = hash_pair(*seed, 1);
    return (uint32_t)(*seed % limit);
}

static bool is_not_bar(char byte)
{
    return byte != '|';
}

static void add_piece(uint64_t *seed, struct text *name)
{
    if (below(seed, 3) == 0) {
        text_add_char(name, (char)below(seed, 256));
        return;
    }
    struct span before = {AWKWARD, below(seed, sizeof AWKWARD - 1)};
    span_take_last(&before, is_not_bar);
    struct span rest = span_of(span_end(before));
    struct span piece = span_take(&rest, is_not_bar);
    text_add(name, piece.bytes, piece.length);
}

static uint32_t make_string(uint64_t *seed, struct profile *profile)
{
    struct text name = {0};
    for (uint32_t pieces = below(seed, 5); pieces > 0; pieces--) {
        add_piece(seed, &name);
    }
    uint32_t string = profile_intern(profile, text_string(&name), name.length);
    text_release(&name);
    return string;
}

static void make_frames(uint64_t *seed, struct profile *profile)
{
    for (uint32_t count = 1 + below(seed, MOST_FRAMES); count > 0; count--) {
        struct frame frame = {.name = make_string(seed, profile)};
        /* Often at the instruction of the frame before, as inlined frames are. */
        if (profile->frames.count > 0 && below(seed, 2) == 0) {
            uint32_t name = frame.name;
            frame = profile->frames.items[profile->frames.count - 1];
            frame.name = name;
            frame.inlined = true;
            profile_frame(profile, frame);
            continue;
        }
        frame.module = make_string(seed, profile);
        frame.build_id = make_string(seed, profile);
        frame.address = (uint64_t)below(seed, 1000) << below(seed, 64);
        frame.file = make_string(seed, profile);
        frame.line = below(seed, 1000);
        frame.kind = (enum frame_kind)below(seed, FRAME_KINDS);
        frame.inlined = below(seed, 4) == 0;
        profile_frame(profile, frame);
    }
}

static struct row make_row(uint64_t *seed, struct profile *profile)
{
    struct row row = {0};
    for (uint32_t depth = below(seed, 7); depth > 0; depth--) {
        row.stack = profile_stack(profile, row.stack, below(seed, profile->frames.count));
    }
    row.pid = (int32_t)below(seed, 3) - 1;
    row.tid = (int32_t)below(seed, 1 << 22);
    row.cpu = (int32_t)below(seed, 4) - 1;
    row.slice = below(seed, SLICE_LIMIT);
    row.flags = below(seed, 8);
    return row;
}

static struct profile *make_profile(uint64_t seed)
{
    struct profile *profile = profile_new();
    profile->origin.title = profile_string(profile, make_string(&seed, profile));
    for (uint32_t i = 0, count = 1 + below(&seed, 3); i < count; i++) {
        struct event event = {.name = profile_string(profile, make_string(&seed, profile))};
        /* Folded stacks count the weight of waits, and here they must keep the samples. */
        event.kind = (enum event_kind)below(&seed, i == 0 ? EVENT_OFF_CPU : EVENT_OTHER + 1);
        event.unit = unit_named(below(&seed, 2) ? "cycles" : "nanoseconds");
        event.frequency = below(&seed, 1000);
        profile_set_event(profile, i, event);
    }
    profile->rows.slice_ns = 125000000;
    const char *key = profile_string(profile, make_string(&seed, profile));
    facts_set(&profile->facts, key, profile_string(profile, make_string(&seed, profile)));
    profile_note(profile, "%s", profile_string(profile, make_string(&seed, profile)));
    make_frames(&seed, profile);
    for (uint32_t count = 1 + below(&seed, 30); count > 0; count--) {
        struct error err;
        struct row row = make_row(&seed, profile);
        size_t first = below(&seed, profile->event_count);
        for (size_t event = first; event < profile->event_count; event += 1 + below(&seed, 2)) {
            struct value value = {.samples = 1 + below(&seed, 100)};
            value.weight = value.samples << below(&seed, 50);
            assert_true(row_table_add(&profile->rows, row, event, value, &err));
        }
    }
    /* Folded lines whose leaves all end in a number are the same text as differential ones. */
    struct error err;
    uint32_t plain = profile_named_frame(profile, "main", FRAME_USER);
    struct row row = {.stack = profile_stack(profile, STACK_EMPTY, plain)};
    assert_true(profile_add(profile, row, (struct value){1, 1}, &err));
    return profile;
}

static struct profile *read_back(uint64_t seed, struct text bytes)
{
    struct error err;
    struct profile *profile = read_profile_bytes((struct span){bytes.bytes, bytes.length},
                                                 &(struct read_options){0}, &err);
    if (!profile) {
        fail_msg("seed %" PRIu64 ": %s", seed, err.cause);
    }
    return profile;
}

/* A graph, or folded stacks where there are no options. */
static struct text written(const struct profile *profile, const struct svg_options *options)
{
    struct text bytes = {0};
    FILE *stream = open_memstream(&bytes.bytes, &bytes.length);
    assert_non_null(stream);
    if (options) {
        svg_write(profile, options, stream);
    } else {
        folded_write(profile, FOLDED_USUAL, stream);
    }
    fclose(stream);
    return bytes;
}

/* Releases both. */
static void assert_same(uint64_t seed, struct text found, struct text wanted)
{
    if (found.length != wanted.length || memcmp(found.bytes, wanted.bytes, found.length) != 0) {
        fail_msg("seed %" PRIu64 " gave\n%s\nand not\n%s", seed, found.bytes, wanted.bytes);
    }
    text_release(&found);
    text_release(&wanted);
}

/* Releases both. */
static void assert_stored_whole(uint64_t seed, struct profile *profile, struct text bytes)
{
    struct profile *again = read_back(seed, bytes);
    struct text texts[2] = {{0}};
    profile_text_add(again, &texts[0]);
    profile_text_add(profile, &texts[1]);
    assert_same(seed, texts[0], texts[1]);
    text_release(&bytes);
    profile_free(again);
    profile_free(profile);
}

static void pprof_keeps_everything(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct profile *profile = make_profile(seed);
        struct text bytes = {0};
        pprof_write(profile, &bytes);
        assert_stored_whole(seed, profile, bytes);
    }
}

static void a_long_run_of_inlined_frames_is_kept(void **state)
{
    (void)state;
    struct error err;
    struct profile *profile = profile_new();
    struct row row = {0};
    for (uint32_t depth = 0; depth < 300; depth++) {
        struct frame frame = {.line = depth, .inlined = depth > 0, .address = 0x1234};
        row.stack = profile_stack(profile, row.stack, profile_frame(profile, frame));
        assert_true(profile_add(profile, row, (struct value){1, 1}, &err));
    }
    struct text bytes = {0};
    pprof_write(profile, &bytes);
    assert_stored_whole(0, profile, bytes);
}

static void a_graph_keeps_everything_however_it_is_drawn(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct profile *profile = make_profile(seed);
        struct svg_options options = {.reversed = seed & 1, .inverted = seed & 2};
        assert_stored_whole(seed, profile, written(profile, &options));
    }
}

static void folded_stacks_keep_every_sample_and_read_as_they_were_written(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct profile *profile = make_profile(seed);
        struct text bytes = written(profile, NULL);
        struct profile *again = read_back(seed, bytes);
        assert_int_equal(profile_total(again).samples, profile_total(profile).samples);
        assert_same(seed, written(again, NULL), bytes);
        profile_free(again);
        profile_free(profile);
    }
}

static void folded_lines_are_distinct_and_in_bytewise_order(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct profile *profile = make_profile(seed);
        struct text bytes = written(profile, NULL);
        struct span last = span_of("");
        for (struct span rest = {bytes.bytes, bytes.length}; rest.length > 0;) {
            struct span line = span_between(rest.bytes, span_find(rest, "\n"));
            int order = memcmp(last.bytes, line.bytes,
                               last.length < line.length ? last.length : line.length);
            assert_true(order < 0 || (order == 0 && last.length < line.length));
            last = line;
            rest = span_after(rest, line.length + 1);
        }
        text_release(&bytes);
        profile_free(profile);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pprof_keeps_everything),
        cmocka_unit_test(a_long_run_of_inlined_frames_is_kept),
        cmocka_unit_test(a_graph_keeps_everything_however_it_is_drawn),
        cmocka_unit_test(folded_stacks_keep_every_sample_and_read_as_they_were_written),
        cmocka_unit_test(folded_lines_are_distinct_and_in_bytewise_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

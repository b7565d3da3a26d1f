/* The samples in fixtures/formats/stored are what earlier releases wrote. */
#include "analyzer/read/read.h"
#include "tests/support/profile_text.h"
#include "tests/support/unit.h"

static uint32_t call(struct profile *profile, uint32_t stack, const char *name, const char *module,
                     struct frame frame)
{
    frame.name = profile_intern_string(profile, name);
    frame.module = profile_intern_string(profile, module);
    return profile_stack(profile, stack, profile_frame(profile, frame));
}

/* Version 2 adds addresses, build ids and a second event. */
static struct frame located(struct profile *profile, int version, uint64_t address,
                            struct frame frame)
{
    if (version >= 2) {
        frame.address = address;
        frame.build_id =
            profile_intern_string(profile, frame.kind == FRAME_KERNEL ? "cafe" : "0123abcd");
    }
    return frame;
}

static void add_rows(struct profile *profile, int version)
{
    uint32_t file = profile_intern_string(profile, "src/weave.c");
    uint32_t root = call(profile, STACK_EMPTY, "loom", "", (struct frame){.kind = FRAME_COMMAND});
    uint32_t outer =
        call(profile, root, "main", "/srv/loom",
             located(profile, version, 0x11a4, (struct frame){.file = file, .line = 9}));
    uint32_t knot = call(profile, outer, "knot<\xe9>", "/srv/loom",
                         located(profile, version, 0x11a4,
                                 (struct frame){.file = file, .line = 41, .inlined = true}));
    uint32_t kernel =
        call(profile, outer, "vfs_read", "[kernel]",
             located(profile, version, 0x35d2c0, (struct frame){.kind = FRAME_KERNEL}));
    uint32_t cut = call(profile, root, MARKER_INCOMPLETE, "", (struct frame){.kind = FRAME_MARKER});
    cut = call(profile, cut, NAME_UNKNOWN, "", (struct frame){0});
    const struct {
        struct row row;
        struct value values[2];
    } rows[] = {
        {{knot, 731, 731, 0, 0, 0}, {{60, 60060060}, {3, 300}}},
        {{knot, 731, 733, 1, 7, ROW_STITCHED}, {{10, 10010010}, {0, 0}}},
        {{kernel, 731, 731, 1, 15, 0}, {{25, 25025025}, {9, 900}}},
        {{cut, 731, 733, NO_CPU, 3, ROW_INCOMPLETE | ROW_UNKNOWN}, {{5, 5005005}, {0, 0}}},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error err;
        for (size_t event = 0; event < profile->event_count; event++) {
            assert_true(
                row_table_add(&profile->rows, rows[i].row, event, rows[i].values[event], &err));
        }
    }
}

static struct profile *make_sample(int version)
{
    struct profile *profile = profile_new();
    profile_set_event(profile, 0,
                      (struct event){"cpu-clock", EVENT_CLOCK, unit_named("nanoseconds"), 999});
    if (version >= 2) {
        profile_set_event(profile, 1,
                          (struct event){"page-faults", EVENT_OTHER, unit_named("events"), 0});
    }
    profile->origin = (struct origin){
        .title = "loom (pid 731)",
        .whole_cpus = 2,
        .start_unix_ns = 1700000000000000000,
        .duration_ns = 2000000000,
        .cpu_time_ns = 100100100,
    };
    profile->quality = (struct quality){
        .knows_lost = true,
        .lost = 3,
        .throttled = 1,
        .known_flags = ROW_INCOMPLETE | ROW_STITCHED | ROW_UNKNOWN,
        .kernel = ANSWER_YES,
        .lower_bounds = true,
    };
    profile->rows.slice_ns = 125000000;
    facts_set(&profile->facts, "host.kernel", "6.6.0");
    facts_set(&profile->facts, "a=100%", "b=c");
    profile_note(profile, "This is a note.");
    add_rows(profile, version);
    return profile;
}

static void assert_file_holds(const char *path, struct profile *wanted)
{
    struct error err;
    struct profile *found = read_profile(path, &(struct read_options){0}, &err);
    assert_string_equal(found ? "" : err.cause, "");
    struct text texts[2] = {{0}};
    profile_text_add(found, &texts[0]);
    profile_text_add(wanted, &texts[1]);
    assert_string_equal(texts[0].bytes, texts[1].bytes);
    text_release(&texts[0]);
    text_release(&texts[1]);
    profile_free(found);
    profile_free(wanted);
}

static void pprof_of_version_1_opens_whole(void **state)
{
    (void)state;
    assert_file_holds("fixtures/formats/stored/version-1.pb.gz", make_sample(1));
}

static void a_graph_of_version_1_opens_whole(void **state)
{
    (void)state;
    assert_file_holds("fixtures/formats/stored/version-1.svg", make_sample(1));
}

static void pprof_of_version_2_opens_whole(void **state)
{
    (void)state;
    assert_file_holds("fixtures/formats/stored/version-2.pb.gz", make_sample(2));
}

static void a_graph_of_version_2_opens_whole(void **state)
{
    (void)state;
    assert_file_holds("fixtures/formats/stored/version-2.svg", make_sample(2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pprof_of_version_1_opens_whole),
        cmocka_unit_test(a_graph_of_version_1_opens_whole),
        cmocka_unit_test(pprof_of_version_2_opens_whole),
        cmocka_unit_test(a_graph_of_version_2_opens_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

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

static void add_rows(struct profile *profile)
{
    uint32_t file = profile_intern_string(profile, "src/weave.c");
    uint32_t root = call(profile, STACK_EMPTY, "loom", "", (struct frame){.kind = FRAME_COMMAND});
    uint32_t outer =
        call(profile, root, "main", "/srv/loom", (struct frame){.file = file, .line = 9});
    uint32_t knot = call(profile, outer, "knot<\xe9>", "/srv/loom",
                         (struct frame){.file = file, .line = 41, .inlined = true});
    uint32_t kernel =
        call(profile, outer, "vfs_read", "[kernel]", (struct frame){.kind = FRAME_KERNEL});
    uint32_t cut = call(profile, root, MARKER_INCOMPLETE, "", (struct frame){.kind = FRAME_MARKER});
    cut = call(profile, cut, NAME_UNKNOWN, "", (struct frame){0});
    const struct row rows[] = {
        {knot, 731, 731, 0, 0, 0, 60, 60060060},
        {knot, 731, 733, 1, 7, ROW_STITCHED, 10, 10010010},
        {kernel, 731, 731, 1, 15, 0, 25, 25025025},
        {cut, 731, 733, NO_CPU, 3, ROW_INCOMPLETE | ROW_UNKNOWN, 5, 5005005},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error err;
        assert_true(profile_add(profile, rows[i], &err));
    }
}

static struct profile *make_version_1(void)
{
    struct profile *profile = profile_new();
    profile->origin = (struct origin){
        .title = "loom (pid 731)",
        .event = "cpu-clock",
        .unit = "nanoseconds",
        .frequency = 999,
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
    profile->slice_ns = 125000000;
    profile_set_fact(profile, "host.kernel", "6.6.0");
    profile_set_fact(profile, "a=100%", "b=c");
    profile_note(profile, "This is a note.");
    add_rows(profile);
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
    assert_file_holds("fixtures/formats/stored/version-1.pb.gz", make_version_1());
}

static void a_graph_of_version_1_opens_whole(void **state)
{
    (void)state;
    assert_file_holds("fixtures/formats/stored/version-1.svg", make_version_1());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pprof_of_version_1_opens_whole),
        cmocka_unit_test(a_graph_of_version_1_opens_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A recording may be deeper than a file may hold. What is saved of it must open. */
#include "analyzer/read/read.h"
#include "analyzer/save.h"
#include "analyzer/transform/depth_cut.h"
#include "tests/support/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* 7 samples in "leaf" under that many frames in all, and 3 in the command alone. */
static struct profile *recursion(size_t depth)
{
    struct error err;
    struct profile *profile = profile_new();
    uint32_t stack =
        profile_stack(profile, STACK_EMPTY, profile_named_frame(profile, "loom", FRAME_COMMAND));
    assert_true(profile_add(profile, (struct row){.stack = stack}, (struct value){3, 3}, &err));
    for (size_t i = 2; i <= depth; i++) {
        const char *name = i == depth ? "leaf" : "descend";
        stack = profile_stack(profile, stack, profile_named_frame(profile, name, FRAME_USER));
    }
    assert_true(profile_add(profile, (struct row){.stack = stack}, (struct value){7, 7}, &err));
    return profile;
}

static void a_stack_at_the_limit_is_left_whole(void **state)
{
    (void)state;
    struct profile *profile = recursion(PROFILE_DEPTH_LIMIT);
    assert_null(depth_cut(profile));
    profile_free(profile);
}

static void check_cut(const struct profile *profile)
{
    assert_non_null(profile);
    assert_int_equal(profile_total(profile).samples, 10);
    assert_int_equal(profile_flagged(profile, ROW_INCOMPLETE).samples, 7);
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct frame *leaf = profile_leaf(profile, profile->rows.items[i].stack);
        assert_string_equal(profile_string(profile, leaf->name),
                            profile_value(profile, i).samples == 7 ? "leaf" : "loom");
    }
}

static void a_deeper_stack_is_saved_as_incomplete_in_every_form(void **state)
{
    (void)state;
    char directory[] = "/tmp/depth-cut-XXXXXX";
    assert_non_null(mkdtemp(directory));
    char *path = string_format("%s/saved", directory);
    struct profile *deep = recursion(PROFILE_DEPTH_LIMIT + 1);
    static const enum save_form forms[] = {SAVE_SVG, SAVE_FOLDED, SAVE_PPROF};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct error err;
        assert_true(save_profile_as(deep, forms[i], path, &err));
        struct profile *opened = read_profile(path, &(struct read_options){0}, &err);
        unlink(path);
        check_cut(opened);
        profile_free(opened);
    }
    profile_free(deep);
    free(path);
    rmdir(directory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stack_at_the_limit_is_left_whole),
        cmocka_unit_test(a_deeper_stack_is_saved_as_incomplete_in_every_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

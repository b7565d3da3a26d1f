/* Paths below a directory that stands for the root. */
#include "collector/host/in_root.h"
#include "tests/support/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct tree {
    char path[32];
    int root;
};

static void write_file(int directory, const char *path, const char *text)
{
    int file = openat(directory, path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    close(file);
}

/* There is a "file" both in the root and beside it. */
static int make_tree(void **state)
{
    static const char *const links[][2] = {
        {"/file", "a/absolute"}, {"b/deep", "a/relative"}, {"../../../file", "a/climbing"},
        {"/a/b", "shortcut"},    {"loop", "loop"},
    };
    static struct tree tree = {.path = "/tmp/in_root_test-XXXXXX"};
    assert_non_null(mkdtemp(tree.path));
    int outside = open(tree.path, O_PATH | O_CLOEXEC);
    write_file(outside, "file", "outside");
    assert_int_equal(mkdirat(outside, "root", 0700), 0);
    tree.root = openat(outside, "root", O_PATH | O_CLOEXEC);
    close(outside);
    assert_int_equal(mkdirat(tree.root, "a", 0700), 0);
    assert_int_equal(mkdirat(tree.root, "a/b", 0700), 0);
    assert_int_equal(mkfifoat(tree.root, "pipe", 0600), 0);
    write_file(tree.root, "file", "inside");
    write_file(tree.root, "a/b/deep", "deep");
    for (size_t i = 0; i < sizeof links / sizeof *links; i++) {
        assert_int_equal(symlinkat(links[i][0], tree.root, links[i][1]), 0);
    }
    *state = &tree;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static int remove_tree(void **state)
{
    const struct tree *tree = *state;
    close(tree->root);
    return nftw(tree->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void assert_reads(const struct tree *tree, const char *path, const char *expected)
{
    char text[16] = "";
    int file = in_root_open(tree->root, path);
    assert_true(read(file, text, sizeof text - 1) > 0);
    close(file);
    assert_string_equal(text, expected);
}

static void links_and_dots_stay_below_the_root(void **state)
{
    assert_reads(*state, "/file", "inside");
    assert_reads(*state, "../file", "inside");
    assert_reads(*state, "a/absolute", "inside");
    assert_reads(*state, "a/climbing", "inside");
    assert_reads(*state, "a/relative", "deep");
    assert_reads(*state, "//shortcut/./deep", "deep");
    assert_reads(*state, "shortcut/../b/deep", "deep");
}

static void only_a_regular_file_is_opened(void **state)
{
    const struct tree *tree = *state;
    assert_int_equal(in_root_open(tree->root, "pipe"), -1);
    assert_int_equal(in_root_open(tree->root, "a"), -1);
    assert_int_equal(in_root_open(-1, "/file"), -1);
}

static void the_last_link_can_be_left_unfollowed(void **state)
{
    const struct tree *tree = *state;
    char name[PATH_MAX];
    char target[16] = "";
    int parent = in_root_parent(tree->root, "shortcut/../relative", false, name);
    assert_true(readlinkat(parent, name, target, sizeof target - 1) > 0);
    close(parent);
    assert_string_equal(target, "b/deep");
}

static void a_failure_has_the_errno_that_the_kernel_would_give(void **state)
{
    static const struct {
        const char *path;
        int failure;
    } cases[] = {{"loop", ELOOP}, {"missing/file", ENOENT}, {"file/below", ENOTDIR}};
    const struct tree *tree = *state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char name[PATH_MAX];
        assert_int_equal(in_root_parent(tree->root, cases[i].path, true, name), -1);
        assert_int_equal(errno, cases[i].failure);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(links_and_dots_stay_below_the_root),
        cmocka_unit_test(only_a_regular_file_is_opened),
        cmocka_unit_test(the_last_link_can_be_left_unfollowed),
        cmocka_unit_test(a_failure_has_the_errno_that_the_kernel_would_give),
    };
    return cmocka_run_group_tests(tests, make_tree, remove_tree);
}

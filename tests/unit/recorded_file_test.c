/* A file that was recorded without a build id is known only by its inode. */
#include "collector/symbolize/symbolizer.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_doubted(ino_t inode, uint64_t generation)
{
    char *path = realpath("/proc/self/exe", NULL);
    struct module_set *set = module_set_new(MODULES_RECORDED);
    struct profile *profile = profile_new();
    struct frame_list list = {0};
    struct mapped_file file = {.path = path, .inode = inode, .generation = generation};
    struct symbolizer *symbolizer = symbolizer_new(set);
    symbolizer_name(symbolizer, module_id(module_set_open(set, &file)), &(struct naming){0}, 1,
                    profile, &list);
    bool doubted = profile->notes.count > 0 && strstr(profile->notes.items[0], "now another file");
    free(list.frames.items);
    profile_free(profile);
    symbolizer_free(symbolizer);
    module_set_free(set);
    free(path);
    return doubted;
}

static ino_t own_inode(void)
{
    struct stat status;
    assert_int_equal(stat("/proc/self/exe", &status), 0);
    return status.st_ino;
}

static void another_inode_at_its_path_is_doubted(void **state)
{
    (void)state;
    assert_false(is_doubted(own_inode(), 0));
    assert_true(is_doubted(own_inode() + 1, 0));
}

static void a_rebuilt_file_that_took_over_its_inode_number_is_doubted(void **state)
{
    (void)state;
    int descriptor = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    long generation = 0;
    bool counted = ioctl(descriptor, FS_IOC_GETVERSION, &generation) == 0;
    close(descriptor);
    if (!counted) {
        print_message("this file system does not show the generations of inodes\n");
        skip();
    }
    assert_false(is_doubted(own_inode(), (uint64_t)generation));
    assert_true(is_doubted(own_inode(), (uint64_t)generation + 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_inode_at_its_path_is_doubted),
        cmocka_unit_test(a_rebuilt_file_that_took_over_its_inode_number_is_doubted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Whatever log a file holds, all that uses the log can work on it. */
#include "analyzer/flame/chart.h"
#include "analyzer/transform/time_range.h"
#include "analyzer/waits/wait_list.h"
#include "analyzer/write/trace.h"
#include "tests/fuzz/reading.h"

static void use_log(const struct profile *profile)
{
    struct error err;
    struct wait_list list;
    if (wait_list_make(&list, profile, &err)) {
        assert(list.waits.count == 0 || wait_list_head_of_queue(&list, profile, list.waits.items));
        wait_list_release(&list);
    }
    struct tree tree;
    chart_build(&tree, &(struct tree_source){.sides = {profile}});
    tree_release(&tree);
    FILE *nowhere = fopen("/dev/null", "w");
    assert(nowhere);
    if (trace_check(profile, &err)) {
        trace_write(profile, nowhere);
    }
    fclose(nowhere);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct profile *profile = read_profile_bytes((struct span){(const char *)data, size},
                                                 &(struct read_options){0}, &err);
    if (!profile) {
        return 0;
    }
    use_log(profile);
    struct time_range range;
    if (time_range_parse(&range, "1.3595-1.9", &err) && time_range_apply(&range, &profile, &err) &&
        time_range_finish(&range, profile, &err) && profile_total(profile).samples > 0) {
        use_log(profile);
        check_that_it_can_be_stored(profile);
    }
    profile_free(profile);
    return 0;
}

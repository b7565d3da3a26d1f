#include "collector/elf/address_space.h"
#include "tests/support/unit.h"

#include <stdlib.h>

enum {
    ADDRESSES = 64
};

static void every_address_belongs_to_its_latest_mapping(void **state)
{
    (void)state;
    unsigned seed = 1;
    struct address_space space = {0};
    uint64_t latest[ADDRESSES] = {0};
    for (uint64_t number = 1; number <= 2000; number++) {
        uint64_t start = (uint64_t)rand_r(&seed) % (ADDRESSES - 12);
        uint64_t end = start + (uint64_t)rand_r(&seed) % 12;
        address_space_map(&space, (struct mapping){.start = start, .end = end, .bias = number});
        for (uint64_t address = 0; address < ADDRESSES; address++) {
            latest[address] = start <= address && address < end ? number : latest[address];
            const struct mapping *found = address_space_find(&space, address);
            assert_int_equal(found ? found->bias : 0, latest[address]);
        }
    }
    address_space_release(&space);
}

static void a_child_keeps_what_its_parent_replaces(void **state)
{
    (void)state;
    struct address_space parent = {0};
    struct address_space child = {0};
    address_space_map(&parent, (struct mapping){.start = 10, .end = 20, .bias = 1});
    address_space_copy(&child, &parent);
    address_space_map(&parent, (struct mapping){.start = 10, .end = 20, .bias = 2});
    assert_int_equal(address_space_find(&child, 15)->bias, 1);
    address_space_release(&parent);
    address_space_release(&child);
}

/* Each mapping would move all the earlier ones in a sorted array. */
static void mappings_at_falling_addresses_are_found_in_rising_order(void **state)
{
    (void)state;
    enum {
        COUNT = 100000
    };
    struct address_space space = {0};
    for (uint64_t i = COUNT; i > 0; i--) {
        address_space_map(&space, (struct mapping){.start = 4 * i, .end = 4 * i + 2, .bias = i});
    }
    uint64_t count = 0;
    const struct mapping *found;
    for (uint64_t at = 0; (found = address_space_first(&space, at, UINT64_MAX)); at = found->end) {
        assert_int_equal(found->bias, ++count);
    }
    assert_int_equal(count, COUNT);
    address_space_release(&space);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_address_belongs_to_its_latest_mapping),
        cmocka_unit_test(a_child_keeps_what_its_parent_replaces),
        cmocka_unit_test(mappings_at_falling_addresses_are_found_in_rising_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

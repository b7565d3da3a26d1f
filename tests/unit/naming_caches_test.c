/* What a series keeps from one interval to the next gives the names that a fresh lookup gives. */
#include "collector/host/clock.h"
#include "collector/symbolize/symbolizer.h"
#include "tests/support/unit.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char packed[] = "/tmp/naming-caches-XXXXXX";

static bool succeeds(pid_t child)
{
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}

/* A copy of this program, with its debug sections compressed. */
static int make_packed(void **state)
{
    (void)state;
    close(mkstemp(packed));
    char *own = realpath("/proc/self/exe", NULL);
    char *words[] = {"objcopy", "--compress-debug-sections", own, packed, NULL};
    pid_t child = 0;
    bool made = posix_spawnp(&child, words[0], NULL, NULL, words, environ) == 0 && succeeds(child);
    free(own);
    return made ? 0 : -1;
}

static int remove_packed(void **state)
{
    (void)state;
    return unlink(packed);
}

static struct module *open_packed(struct module_set *set)
{
    return module_set_open_stored(set, packed, &(struct build_id){0});
}

/* The frames of addresses that are `step` apart throughout the code, a line for each. */
static char *names_of(struct naming_caches caches, uint64_t step)
{
    struct module_set *set = module_set_new(MODULES_RECORDED);
    struct module *module = open_packed(set);
    GElf_Shdr code;
    gelf_getshdr(section_find(module_elf(module), ".text"), &code);
    size_t count = code.sh_size / step;
    struct naming *namings = memory_new(count, sizeof *namings);
    for (size_t i = 0; i < count; i++) {
        namings[i].address = code.sh_addr + i * step;
    }
    struct profile *profile = profile_new();
    struct frame_list list = {0};
    struct symbolizer *symbolizer = symbolizer_new(set);
    symbolizer_use_caches(symbolizer, caches);
    symbolizer_name(symbolizer, module_id(module), namings, count, profile, &list);
    struct text lines = {0};
    for (size_t i = 0; i < list.frames.count; i++) {
        struct frame frame = profile->frames.items[list.frames.items[i]];
        text_add_format(&lines, "%zx %s %s:%u %d\n", (size_t)frame.address,
                        profile_string(profile, frame.name), profile_string(profile, frame.file),
                        frame.line, frame.inlined);
    }
    free(list.frames.items);
    free(namings);
    profile_free(profile);
    symbolizer_free(symbolizer);
    module_set_free(set);
    return lines.bytes;
}

static void later_intervals_get_the_same_names_for_old_and_new_addresses(void **state)
{
    (void)state;
    struct naming_caches caches = {name_cache_new(), section_cache_new("/var/tmp")};
    for (uint64_t step = 256; step >= 64; step /= 2) {
        char *fresh = names_of((struct naming_caches){0}, step);
        char *kept = names_of(caches, step);
        assert_non_null(strstr(fresh, " names_of "));
        assert_string_equal(kept, fresh);
        free(fresh);
        free(kept);
    }
    name_cache_free(caches.names);
    section_cache_free(caches.sections);
}

static void keep_numbered(struct name_cache *cache, uint64_t source, uint64_t count)
{
    struct profile *profile = profile_new();
    for (uint64_t address = 0; address < count; address++) {
        struct lookup lookup = lookup_start(&(struct naming){.address = address}, 1, profile);
        char *name = string_format("function_%zu", (size_t)address);
        lookup_set_function(&lookup, 0, name);
        name_cache_keep(cache, source, &lookup, 0);
        free(name);
        lookup_release(&lookup);
    }
    profile_free(profile);
}

static bool recalls(const struct name_cache *cache, uint64_t source, uint64_t address)
{
    struct profile *profile = profile_new();
    struct lookup lookup = lookup_start(&(struct naming){.address = address}, 1, profile);
    name_cache_recall(cache, source, &lookup);
    bool settled = lookup.answers[0].settled;
    if (settled) {
        char *name = string_format("function_%zu", (size_t)address);
        assert_string_equal(profile_string(profile, lookup.answers[0].locations.items[0].name),
                            name);
        free(name);
    }
    lookup_release(&lookup);
    profile_free(profile);
    return settled;
}

static void what_a_child_named_is_recalled_for_that_source_alone(void **state)
{
    (void)state;
    struct name_cache *cache = name_cache_new();
    pid_t child = fork();
    if (child == 0) {
        keep_numbered(cache, 1, 10);
        _exit(0);
    }
    assert_true(succeeds(child));
    assert_true(recalls(cache, 1, 9));
    assert_false(recalls(cache, 1, 10));
    assert_false(recalls(cache, 2, 9));
    name_cache_free(cache);
}

static void a_full_cache_starts_afresh(void **state)
{
    (void)state;
    struct name_cache *cache = name_cache_new();
    keep_numbered(cache, 1, 60000);
    assert_false(recalls(cache, 1, 0));
    assert_true(recalls(cache, 1, 59999));
    name_cache_free(cache);
}

static bool can_read_info(struct section_cache *cache, Elf *elf)
{
    struct section section = section_cache_read(cache, elf, ".debug_info");
    bool was_read = section.bytes.start != NULL;
    section_release(&section);
    return was_read;
}

static void a_section_is_inflated_once_until_it_has_gone_unread_for_an_hour(void **state)
{
    (void)state;
    struct section_cache *cache = section_cache_new("/var/tmp");
    if (!cache) {
        print_message("/var/tmp is in memory, or cannot hold a file without a name\n");
        skip();
    }
    struct module_set *set = module_set_new(MODULES_RECORDED);
    Elf *elf = module_elf(open_packed(set));
    assert_true(can_read_info(cache, elf));
    /* Our private copy can no longer be inflated. */
    struct bytes stored = section_stored_bytes(section_find(elf, ".debug_info"));
    memset((uint8_t *)stored.start + stored.size / 4, 0, stored.size / 4);
    section_cache_expire(cache, clock_now_ns() + 3500 * SECOND_NS);
    assert_true(can_read_info(cache, elf));
    section_cache_expire(cache, clock_now_ns() + 3700 * SECOND_NS);
    assert_false(can_read_info(cache, elf));
    module_set_free(set);
    section_cache_free(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(later_intervals_get_the_same_names_for_old_and_new_addresses),
        cmocka_unit_test(what_a_child_named_is_recalled_for_that_source_alone),
        cmocka_unit_test(a_full_cache_starts_afresh),
        cmocka_unit_test(a_section_is_inflated_once_until_it_has_gone_unread_for_an_hour),
    };
    return cmocka_run_group_tests(tests, make_packed, remove_packed);
}

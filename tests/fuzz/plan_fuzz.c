/* A plan is refused with a reason, or each of its steps gives commands and a row. */
#include "harness/plan/ladder_setup.h"
#include "harness/plan/recipe.h"
#include "harness/report/markdown.h"
#include "harness/report/page.h"
#include "harness/results/reconcile.h"
#include "harness/results/store.h"

#include <assert.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_everything(const struct ladder *ladder)
{
    struct error err;
    struct results *results = results_new();
    bool laid_out = results_reconcile(results, ladder, &err);
    assert(laid_out && results->steps.count == ladder->steps.count);
    FILE *sink = fopen("/dev/null", "we");
    assert(sink);
    store_write(results, sink);
    markdown_write(results, sink);
    page_write(results, sink);
    fclose(sink);
    results_free(results);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err = {0};
    struct cpu_list allowed = {0};
    cpu_list_parse(&allowed, "0-3,40", &err);
    struct plan *plan = plan_parse("fuzz.ini", (const char *)data, size, &err);
    struct ladder *ladder = plan ? ladder_new(plan, &allowed, size % 2, &err) : NULL;
    assert(ladder || err.cause[0]);
    for (size_t i = 0; ladder && i < ladder->steps.count; i++) {
        struct recipe recipe;
        recipe_make(&recipe, ladder, &ladder->steps.items[i],
                    &(struct surroundings){"/it's out", .dry = true, .netns = "netns"}, &err);
        assert(recipe.load && recipe.url);
        recipe_release(&recipe);
    }
    /* Rarely, since reading the host's facts is slow. */
    if (ladder && size % 16 == 0) {
        write_everything(ladder);
    }
    ladder_free(ladder);
    plan_free(plan);
    cpu_list_release(&allowed);
    return 0;
}

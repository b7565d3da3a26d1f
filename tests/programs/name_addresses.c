/* name_addresses FILE [BUILD_ID] < ADDRESSES
 * Names the ascending hexadecimal addresses of a file as a recording would, so that tests reach
 * every address and not only those that are sampled. Prints a line for each, on which tabs part the
 * frames, outermost first, each as NAME|FILE|LINE; then each note after "note: ". */
#include "collector/symbolize/symbolizer.h"

#include <stdio.h>
#include <stdlib.h>

static void print_naming(const struct profile *profile, const struct frame_list *list,
                         const struct naming *naming)
{
    for (size_t i = 0; i < naming->frame_count; i++) {
        struct frame frame = profile->frames.items[list->frames.items[naming->first_frame + i]];
        printf("%s%s|%s|%u", i ? "\t" : "", profile_string(profile, frame.name),
               profile_string(profile, frame.file), frame.line);
    }
    putchar('\n');
}

static void add_sample(struct profile *profile, uint32_t frame)
{
    struct error err;
    uint32_t stack = profile_stack(profile, STACK_EMPTY, frame);
    profile_add(profile, (struct row){.stack = stack}, (struct value){1, 1}, &err);
}

int main(int count, char **arguments)
{
    if (count < 2) {
        return 2;
    }
    ARRAY(struct naming) namings = {0};
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        ARRAY_PUSH(namings, (struct naming){.address = strtoull(line, NULL, 16)});
    }
    struct build_id id = build_id_parse(count > 2 ? arguments[2] : "");

    struct module_set *set = module_set_new(MODULES_RECORDED);
    struct profile *profile = profile_new();
    struct frame_list list = {0};
    struct symbolizer *symbolizer = symbolizer_new(set);
    symbolizer_name(symbolizer, module_id(module_set_open_stored(set, arguments[1], &id)),
                    namings.items, namings.count, profile, &list);
    for (size_t i = 0; i < namings.count; i++) {
        print_naming(profile, &list, &namings.items[i]);
        add_sample(profile, list.frames.items[namings.items[i].first_frame]);
    }
    symbolizer_note_missing(symbolizer, profile);
    for (size_t i = 0; i < profile->notes.count; i++) {
        printf("note: %s\n", profile->notes.items[i]);
    }
    free(list.frames.items);
    free(namings.items);
    profile_free(profile);
    symbolizer_free(symbolizer);
    module_set_free(set);
    return 0;
}

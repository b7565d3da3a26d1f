#include "analyzer/read/input/event_choice.h"

#include "model/base/text.h"
#include "model/event_name.h"

#include <stdlib.h>

enum {
    MOST_LISTED = 12
};

static bool is_chosen(const struct event_choice *choice, struct span event)
{
    if (choice->wanted && !event_name_matches(choice->wanted, event)) {
        return false;
    }
    return !choice->chosen ||
           event_name_same(event_name_parse(span_of(choice->chosen)), event_name_parse(event));
}

bool event_choice_take(struct event_choice *choice, struct span event, uint64_t samples)
{
    uint32_t number = string_set_add(&choice->names, event.bytes, event.length);
    if (number == choice->seen.count) {
        bool counts = is_chosen(choice, event);
        ARRAY_PUSH(choice->seen, {.counts = counts});
        if (counts && !choice->chosen) {
            choice->chosen = choice->names.strings.items[number].bytes;
        }
    }
    choice->seen.items[number].samples += samples;
    return choice->seen.items[number].counts;
}

bool event_choice_finish(const struct event_choice *choice, struct profile *profile,
                         struct error *err)
{
    struct text others = {0};
    size_t count = 0;
    for (size_t i = 0; i < choice->seen.count; i++) {
        struct seen_event seen = choice->seen.items[i];
        if (!seen.counts && count++ < MOST_LISTED) {
            text_add_format(&others, "%s%.100s (%s sample%s)", count > 1 ? ", " : "",
                            choice->names.strings.items[i].bytes, grouped(seen.samples).digits,
                            seen.samples == 1 ? "" : "s");
        }
    }
    text_add_string(&others, count > MOST_LISTED ? " and more" : "");
    bool found = choice->chosen || count == 0;
    if (!found) {
        error_set(err, "it has no samples of the event \"%s\"", choice->wanted);
        error_remedy(err, "It has %s.", others.bytes);
    } else if (count > 0) {
        profile_note(profile, "Only the event %s counts, and not %s.%s", choice->chosen,
                     others.bytes, choice->wanted ? "" : " Choose with --event.");
    }
    text_release(&others);
    return found;
}

void event_choice_release(struct event_choice *choice)
{
    string_set_release(&choice->names);
    free(choice->seen.items);
}

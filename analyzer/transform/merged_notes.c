#include "analyzer/transform/merged_notes.h"

#include "model/base/span.h"
#include "model/base/text.h"

#include <stdlib.h>

enum {
    MOST_TOLD_APART = 3 /* of the notes that have one wording */
};

/* The notes that have one wording, and are not true of every input. */
struct family {
    size_t texts;
    size_t occurrences;
    bool told;
};

static uint32_t find_wording(struct merged_notes *notes, struct span text)
{
    struct text wording = {0};
    while (text.length > 0) {
        struct span word = span_take_word(&text);
        bool has_digit = false;
        for (size_t i = 0; i < word.length; i++) {
            has_digit |= is_digit(word.bytes[i]);
        }
        text_add(&wording, word.bytes, has_digit ? 0 : word.length);
        text_add_char(&wording, ' ');
    }
    uint32_t number = string_set_add(&notes->wordings, text_string(&wording), wording.length);
    text_release(&wording);
    return number;
}

void merged_notes_gather(struct merged_notes *notes, const char *name, const struct profile *input)
{
    notes->inputs++;
    for (size_t i = 0; i < input->notes.count; i++) {
        struct span text = span_of(input->notes.items[i]);
        uint32_t number = string_set_add(&notes->texts, text.bytes, text.length);
        if (number == notes->notes.count) {
            ARRAY_PUSH(notes->notes,
                       {.first_input = string_set_add(&notes->names, name, strlen(name)),
                        .wording = find_wording(notes, text)});
        }
        notes->notes.items[number].inputs++;
    }
}

static void tell_note(const struct merged_notes *notes, size_t number, struct family *family,
                      struct profile *profile)
{
    const struct gathered_note *note = &notes->notes.items[number];
    const char *text = notes->texts.strings.items[number].bytes;
    const char *name = notes->names.strings.items[note->first_input].bytes;
    if (note->inputs == notes->inputs) {
        profile_note(profile, "%s", text);
    } else if (family->texts <= MOST_TOLD_APART && note->inputs == 1) {
        profile_note(profile, "%s: %s", name, text);
    } else if (family->texts <= MOST_TOLD_APART) {
        profile_note(profile, "%s and %s more: %s", name, grouped(note->inputs - 1).digits, text);
    } else if (!family->told) {
        profile_note(profile, "%s: %s The inputs have %s more such notes, with their own numbers.",
                     name, text, grouped(family->occurrences - 1).digits);
        family->told = true;
    }
}

void merged_notes_tell(const struct merged_notes *notes, struct profile *profile)
{
    struct family *families = memory_new(notes->wordings.strings.count, sizeof *families);
    for (size_t i = 0; i < notes->notes.count; i++) {
        const struct gathered_note *note = &notes->notes.items[i];
        if (note->inputs < notes->inputs) {
            families[note->wording].texts++;
            families[note->wording].occurrences += note->inputs;
        }
    }
    for (size_t i = 0; i < notes->notes.count; i++) {
        tell_note(notes, i, &families[notes->notes.items[i].wording], profile);
    }
    free(families);
}

void merged_notes_release(struct merged_notes *notes)
{
    string_set_release(&notes->names);
    string_set_release(&notes->texts);
    string_set_release(&notes->wordings);
    free(notes->notes.items);
}

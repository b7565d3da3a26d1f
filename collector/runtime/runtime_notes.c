#include "collector/runtime/runtime_notes.h"

#include "model/base/text.h"

#include <stdlib.h>
#include <string.h>

static const uint64_t UNCOUNTED = UINT64_MAX;

static void add(struct runtime_notes *notes, const char *sentence, uint64_t samples)
{
    uint32_t number = string_set_add(&notes->sentences, sentence, strlen(sentence));
    if (number == notes->samples.count) {
        ARRAY_PUSH(notes->samples, samples);
    } else if (samples != UNCOUNTED) {
        notes->samples.items[number] += samples;
    }
}

void runtime_note(struct runtime_notes *notes, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *sentence = string_format_list(format, values);
    va_end(values);
    add(notes, sentence, UNCOUNTED);
    free(sentence);
}

void runtime_note_sample(struct runtime_notes *notes, const char *predicate)
{
    add(notes, predicate, 1);
}

void runtime_notes_move(struct runtime_notes *notes, struct runtime_notes *sum)
{
    for (size_t i = 0; i < notes->samples.count; i++) {
        uint64_t *samples = &notes->samples.items[i];
        if (*samples != 0) {
            add(sum, notes->sentences.strings.items[i].bytes, *samples);
            *samples = *samples == UNCOUNTED ? UNCOUNTED : 0;
        }
    }
}

void runtime_notes_write(const struct runtime_notes *notes, struct profile *profile)
{
    for (size_t i = 0; i < notes->samples.count; i++) {
        const char *sentence = notes->sentences.strings.items[i].bytes;
        if (notes->samples.items[i] == UNCOUNTED) {
            profile_note(profile, "%s", sentence);
        } else if (notes->samples.items[i] > 0) {
            profile_note(profile, "%s %s", grouped(notes->samples.items[i]).digits, sentence);
        }
    }
}

void runtime_notes_release(struct runtime_notes *notes)
{
    string_set_release(&notes->sentences);
    free(notes->samples.items);
    *notes = (struct runtime_notes){0};
}

/* Gathers the notes of a merge's inputs, so that each is said once however many inputs have it. */
#pragma once

#include "model/profile.h"

struct gathered_note {
    uint32_t first_input; /* in `names` */
    uint32_t wording;
    size_t inputs;
};

/* All zeros is empty. */
struct merged_notes {
    size_t inputs;
    struct string_set names;
    struct string_set texts;
    ARRAY(struct gathered_note) notes; /* by text */
    struct string_set wordings;        /* the texts without their numbers */
};

void merged_notes_gather(struct merged_notes *notes, const char *name, const struct profile *input);
/* Adds them to the profile. One that is not true of every input names the first that it is about.
 * Of many that differ only in their numbers, the first stands for all. */
void merged_notes_tell(const struct merged_notes *notes, struct profile *profile);
void merged_notes_release(struct merged_notes *notes);

/* What runtimes have to say in a profile's notes. */
#pragma once

#include "model/profile.h"

/* All zeros is empty. */
struct runtime_notes {
    struct string_set sentences;
    ARRAY(uint64_t) samples; /* by sentence; UINT64_MAX for one that counts nothing */
};

/* Whole sentences, for this profile and every later one of the recording. Repeats are dropped. */
void runtime_note(struct runtime_notes *notes, const char *format, ...) PRINTF_LIKE(2);
/* Counts a sample. The note is the profile's count, a space and `predicate`: "samples came late."
 */
void runtime_note_sample(struct runtime_notes *notes, const char *predicate);

/* Adds the notes to `sum`, and starts their counts again. */
void runtime_notes_move(struct runtime_notes *notes, struct runtime_notes *sum);
void runtime_notes_write(const struct runtime_notes *notes, struct profile *profile);
void runtime_notes_release(struct runtime_notes *notes);

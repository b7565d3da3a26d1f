#include "cli/record_output.h"

#include "analyzer/output/output_file.h"
#include "analyzer/save.h"
#include "cli/summary.h"

bool record_output_save(struct record_output output, const struct profile *profile,
                        struct error *err)
{
    if (output.count == FOLDED_USUAL) {
        return save_profile(profile, output.path, err);
    }
    struct output_file *file = output_file_open(output.path, err);
    if (!file) {
        return false;
    }
    folded_write(profile, output.count, output_file_stream(file));
    return output_file_commit(file, true, err);
}

void record_output_print_note(struct record_output output, const struct profile *profile)
{
    if (output.count == FOLDED_USUAL && save_form_of(output.path) == SAVE_FOLDED) {
        summary_print_folded_note(profile);
    }
}

#include "cli/record_series.h"

#include "analyzer/output/trust.h"
#include "analyzer/save.h"
#include "cli/terminal.h"
#include "collector/recording.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The exit status of the child that writes a profile. */
enum outcome {
    OUTCOME_WRITTEN,
    OUTCOME_IDLE,
    OUTCOME_FAILED
};

static char *numbered_path(const char *output, unsigned number)
{
    const char *ending = save_ending_of(output);
    return string_format("%.*s-%04u%s", (int)(ending - output), output, number, ending);
}

/* Skips the numbers whose files exist. */
static char *next_path(struct series *series)
{
    for (;; series->next_number++) {
        char *path = numbered_path(series->output.path, series->next_number);
        if (access(path, F_OK) != 0) {
            return path;
        }
        free(path);
    }
}

bool series_construct(struct series *series, struct record_output output, struct error *err)
{
    *series = (struct series){.output = output, .next_number = 1};
    if (save_form_of(output.path) == SAVE_UNKNOWN) {
        error_set(err, "--every writes numbered files, and cannot name them after %s", output.path);
        return error_remedy(err, "Give --output a name that ends in .svg, .folded or .pb.gz.");
    }
    char *path = next_path(series);
    bool writable = save_check(path, err);
    free(path);
    return writable;
}

static void say_missing_time(const struct recording *recording)
{
    if (coverage_falls_short(&recording->coverage)) {
        struct text note = {0};
        coverage_describe(&recording->coverage, &note);
        terminal_say("  %s", text_string(&note));
        text_release(&note);
    }
}

static enum outcome write_recording(const struct recording *recording, struct record_output output)
{
    struct error err;
    struct profile *profile = recording_name(recording, &err);
    if (!profile) {
        terminal_say("Nothing written: %s", err.cause);
        say_missing_time(recording);
        return OUTCOME_IDLE;
    }
    bool saved = record_output_save(output, profile, &err);
    if (saved) {
        struct text trust = {0};
        trust_line(profile, &trust);
        terminal_say("Wrote %s: %s", output.path, text_string(&trust));
        text_release(&trust);
        say_missing_time(recording);
        record_output_print_note(output, profile);
    } else {
        terminal_warn(&err);
    }
    profile_free(profile);
    return saved ? OUTCOME_WRITTEN : OUTCOME_FAILED;
}

static void count_outcome(struct series *series, int outcome)
{
    series->written += outcome == OUTCOME_WRITTEN;
    series->failed |= outcome != OUTCOME_WRITTEN && outcome != OUTCOME_IDLE;
}

static void reap_writer(struct series *series, int flags)
{
    int status = 0;
    if (series->writer == 0 || TEMP_FAILURE_RETRY(waitpid(series->writer, &status, flags)) == 0) {
        return;
    }
    series->writer = 0;
    if (WIFSIGNALED(status)) {
        terminal_say("profile: a profile was not written: %s", strsignal(WTERMSIG(status)));
    }
    count_outcome(series, WIFEXITED(status) ? WEXITSTATUS(status) : OUTCOME_FAILED);
}

bool series_is_busy(struct series *series)
{
    reap_writer(series, WNOHANG);
    return series->writer != 0;
}

void series_wait(struct series *series)
{
    reap_writer(series, 0);
}

void series_write(struct series *series, struct recorder *recorder)
{
    struct recording *recording = recorder_cut(recorder);
    series->was_busy |= !recording_was_idle(recording);
    series_wait(series);
    char *path = next_path(series);
    struct record_output output = {path, series->output.count};
    pid_t child = fork();
    if (child == 0) {
        signal(SIGINT, SIG_IGN);
        /* Only reading the rings is urgent. */
        if (getpriority(PRIO_PROCESS, 0) < 0) {
            setpriority(PRIO_PROCESS, 0, 0);
        }
        _exit((int)write_recording(recording, output));
    }
    if (child < 0) {
        count_outcome(series, (int)write_recording(recording, output));
    } else {
        series->writer = child;
    }
    free(path);
    recording_free(recording);
}

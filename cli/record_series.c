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

bool series_construct(struct series *series, const struct record_request *request,
                      struct error *err)
{
    struct record_output output = request->output;
    *series = (struct series){request, .files = {output.path, .keep_ns = request->keep_ns}};
    if (save_form_of(output.path) == SAVE_UNKNOWN) {
        error_set(err, "--every writes numbered files, and cannot name them after %s", output.path);
        return error_remedy(err, "Give --output a name that ends in .svg, .folded or .pb.gz.");
    }
    series_files_resume(&series->files);
    char *path = series_files_next(&series->files);
    bool writable = save_check(path, err);
    free(path);
    return writable;
}

void series_destruct(struct series *series)
{
    series_files_release(&series->files);
    free(series->writing);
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

static enum outcome write_recording(const struct series *series, const struct recording *recording,
                                    size_t expired)
{
    series_files_delete(&series->files, expired);
    struct record_output output = {series->writing, series->request->output.count};
    struct error err;
    struct profile *profile = recording_name(recording, &err);
    if (!profile) {
        terminal_say("Nothing written: %s", err.cause);
        say_missing_time(recording);
        return OUTCOME_IDLE;
    }
    record_push_add(&series->request->push, recording, profile);
    bool saved = record_output_save(output, profile, &err);
    if (saved) {
        struct text trust = {0};
        trust_line(profile, &trust);
        terminal_say("Wrote %s: %s", output.path, text_string(&trust));
        text_release(&trust);
        say_missing_time(recording);
        record_output_print_note(output, profile);
    } else if (!series->is_failing) {
        terminal_warn(&err);
        terminal_say("  Recording goes on. Each interval is lost until one can be written.");
    }
    profile_free(profile);
    return saved ? OUTCOME_WRITTEN : OUTCOME_FAILED;
}

static void count_outcome(struct series *series, int outcome)
{
    if (outcome == OUTCOME_WRITTEN) {
        series->written++;
        series_files_add(&series->files, series->writing);
    }
    if (outcome != OUTCOME_IDLE) {
        series->is_failing = outcome != OUTCOME_WRITTEN;
        series->failed += series->is_failing;
    }
}

static void reap_writer(struct series *series, int flags)
{
    int status = 0;
    if (series->writer == 0 || TEMP_FAILURE_RETRY(waitpid(series->writer, &status, flags)) == 0) {
        return;
    }
    series->writer = 0;
    if (WIFSIGNALED(status) && !series->is_failing) {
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
    free(series->writing);
    series->writing = series_files_next(&series->files);
    size_t expired = series_files_expired(&series->files);
    pid_t child = fork();
    if (child == 0) {
        signal(SIGINT, SIG_IGN);
        /* Only reading the rings is urgent. */
        if (getpriority(PRIO_PROCESS, 0) < 0) {
            setpriority(PRIO_PROCESS, 0, 0);
        }
        _exit((int)write_recording(series, recording, expired));
    }
    if (child < 0) {
        count_outcome(series, (int)write_recording(series, recording, expired));
    } else {
        series->writer = child;
    }
    series_files_forget(&series->files, expired);
    recording_free(recording);
    recorder_let_go(recorder);
}

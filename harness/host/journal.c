#include "harness/host/journal.h"

#include "collector/host/files.h"
#include "harness/host/changes.h"
#include "harness/host/file_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define JOURNALS "/run/flamerig-undo"

struct journal_path {
    char text[64];
};

/* A device's name means something only in its own network namespace. */
static struct journal_path journal_path(void)
{
    struct stat namespace = {0};
    stat("/proc/self/ns/net", &namespace);
    struct journal_path path;
    snprintf(path.text, sizeof path.text, JOURNALS "/%ju", (uintmax_t) namespace.st_ino);
    return path;
}

/* A failure's cause has the command's last line of output. */
static bool run_command(const char *command, struct error *err)
{
    char *script = string_format("PATH=$PATH:/usr/sbin:/sbin; exec 2>&1; %s", command);
    FILE *output = popen(script, "re");
    free(script);
    if (!output) {
        return error_from_errno(err, "cannot run %s", command);
    }
    char last_line[200] = "";
    while (fgets(last_line, sizeof last_line, output)) {
    }
    return pclose(output) == 0 ||
           error_set(err, "%s failed (%.*s)", command, (int)strcspn(last_line, "\n"), last_line);
}

static bool add_undo(const struct journal *journal, const char *undo, struct error *err)
{
    return dprintf(journal->file, "%s\n", undo) > 0 ||
           error_from_errno(err, "cannot write %s", journal_path().text);
}

static bool shorten(const struct journal *journal, off_t length, struct error *err)
{
    return ftruncate(journal->file, length) == 0 ||
           error_from_errno(err, "cannot write %s", journal_path().text);
}

bool journal_apply(const struct journal *journal, const struct ladder *ladder,
                   const struct setting *setting, struct error *err)
{
    struct host_changes changes = {0};
    bool good = host_changes_add(&changes, ladder, setting, err);
    for (size_t i = 0; good && i < changes.list.count; i++) {
        const struct host_change *change = &changes.list.items[i];
        off_t before = lseek(journal->file, 0, SEEK_END);
        good = add_undo(journal, change->undo, err) &&
               (!change->command || run_command(change->command, err));
        if (!good) {
            shorten(journal, before, err);
        }
    }
    host_changes_release(&changes);
    return good;
}

bool journal_restore(const struct journal *journal, struct error *err)
{
    if (!journal_is_open(journal)) {
        return true;
    }
    struct host_files files = {0};
    char *rest = host_read_open(&files, journal->file);
    ARRAY(const char *) undos = {0};
    for (const char *line; (line = host_next_line(&rest));) {
        ARRAY_PUSH(undos, line);
    }
    bool restored = true;
    for (size_t i = undos.count; i-- > 0;) {
        bool undone = run_command(undos.items[i], err);
        undos.items[i] = undone ? NULL : undos.items[i];
        restored = restored && undone;
    }
    restored = shorten(journal, 0, err) && restored;
    for (size_t i = 0; i < undos.count; i++) {
        if (undos.items[i]) {
            add_undo(journal, undos.items[i], err);
        }
    }
    free(undos.items);
    host_files_release(&files);
    if (!restored) {
        error_prefix(err, "cannot restore the host");
        error_remedy(
            err,
            "What is left to undo is in %s. Run its lines by hand, the last first, and delete it.",
            journal_path().text);
    }
    return restored;
}

/* The file is never deleted, so that every experiment locks the same one. */
static bool open_file(struct journal *journal, int flags)
{
    journal->file = open(journal_path().text, O_RDWR | O_APPEND | O_CLOEXEC | flags, 0600);
    return journal_is_open(journal);
}

bool journal_recover(void (*tell)(const char *lines), struct error *err)
{
    struct journal journal;
    bool is_abandoned = open_file(&journal, 0) && flock(journal.file, LOCK_EX | LOCK_NB) == 0 &&
                        lseek(journal.file, 0, SEEK_END) > 0;
    if (is_abandoned) {
        tell(
            "An earlier experiment was killed while it had the host changed. Undoing its changes.");
    }
    bool good = !is_abandoned || journal_restore(&journal, err);
    journal_close(&journal);
    return good;
}

bool journal_open(struct journal *journal, struct error *err)
{
    if ((mkdir(JOURNALS, 0700) != 0 && errno != EEXIST) || !open_file(journal, O_CREAT)) {
        error_from_errno(err, "cannot keep a journal of the host's changes in " JOURNALS);
        return error_remedy(err, "--apply-to-host needs root. To see the changes, add --dry-run.");
    }
    if (!file_lock_await(journal->file)) {
        error_set(err, "another experiment is changing this host");
        return error_remedy(err, "Wait for it to end.");
    }
    return journal_restore(journal, err);
}

void journal_close(struct journal *journal)
{
    if (journal_is_open(journal)) {
        close(journal->file);
    }
    *journal = JOURNAL_CLOSED;
}

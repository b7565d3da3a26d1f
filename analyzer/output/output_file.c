#include "analyzer/output/output_file.h"

#include "model/base/memory.h"
#include "model/base/span.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIFO_WAIT_MS = 3000,
    FIFO_RETRY_MS = 20,
    TEMPORARY_NAME_TRIES = 1000,
};

enum destination {
    TO_FILE,
    TO_DESCRIPTOR,
    TO_DEVICE,
    TO_FIFO,
};

struct output_file {
    char *path;
    const char *name; /* the last part of `path` */
    enum destination destination;
    int directory;   /* held open, so that swapping a part of the path cannot redirect us */
    char *temporary; /* in `directory`; NULL when there is nothing to remove */
    int descriptor;
    FILE *stream;
    int write_error; /* the first errno */
};

static bool fail(const struct output_file *file, struct error *err)
{
    error_from_errno(err, "cannot write %s", file->path);
    switch (errno) {
    case ENOSPC:
    case EDQUOT:
        return error_remedy(err, "Make room, or write to another file system with -o.");
    case EFBIG:
        return error_remedy(err, "Raise the limit on the size of files (ulimit -f).");
    case ENOENT:
        return error_remedy(err, "Create the directory, or choose another with -o.");
    case EISDIR:
        return error_remedy(err, "Give -o the name of a file.");
    case EPIPE:
        return error_remedy(err, "Its reader went away, so the output is incomplete.");
    case ENXIO:
        return error_remedy(err, "If it is a FIFO, start its reader first.");
    default:
        return error_remedy(err, "Choose a place that you can write to with -o.");
    }
}

/* -1 unless the path stands for one of our own descriptors. */
static int named_descriptor(const char *path)
{
    struct span rest = span_of(path);
    if (span_is(rest, "-") || span_is(rest, "/dev/stdout")) {
        return STDOUT_FILENO;
    }
    if (span_is(rest, "/dev/stderr")) {
        return STDERR_FILENO;
    }
    uint64_t number = 0;
    bool named = span_drop_prefix(&rest, "/dev/fd/") || span_drop_prefix(&rest, "/proc/self/fd/");
    return named && span_to_number(rest, &number) && number <= INT_MAX ? (int)number : -1;
}

static bool id_from_environment(const char *variable, uint32_t *id)
{
    const char *value = getenv(variable);
    uint64_t number = 0;
    if (geteuid() != 0 || !value || !span_to_number(span_of(value), &number) ||
        number >= UINT32_MAX) {
        return false;
    }
    *id = (uint32_t)number;
    return true;
}

void output_file_give_to_user(int descriptor)
{
    uint32_t user = 0;
    uint32_t group = UINT32_MAX; /* leaves it as it is */
    id_from_environment("SUDO_GID", &group);
    if (id_from_environment("SUDO_UID", &user)) {
        /* Some file systems have no owners, and the result is still worth having there. */
        (void)!fchown(descriptor, user, group);
    }
}

static bool is_ours(const struct stat *status)
{
    return status->st_uid == 0 || status->st_uid == geteuid();
}

static bool is_ours_or_the_users(const struct stat *status)
{
    uint32_t user = 0;
    return is_ours(status) || (id_from_environment("SUDO_UID", &user) && status->st_uid == user);
}

static bool open_directory(struct output_file *file)
{
    const char *slash = strrchr(file->path, '/');
    file->name = slash ? slash + 1 : file->path;
    char *directory = string_format("%.*s.", (int)(file->name - file->path), file->path);
    file->directory = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    free(directory);
    return file->directory >= 0;
}

/* Leaves `status` all zeros where nothing has the name yet. */
static bool find_destination(struct output_file *file, struct stat *status, struct error *err)
{
    if (named_descriptor(file->path) >= 0) {
        file->destination = TO_DESCRIPTOR;
        return true;
    }
    if (!open_directory(file)) {
        return fail(file, err);
    }
    if (fstatat(file->directory, *file->name ? file->name : ".", status, AT_SYMLINK_NOFOLLOW) < 0) {
        return errno == ENOENT || fail(file, err);
    }
    struct stat target;
    if (S_ISLNK(status->st_mode) && is_ours(status) &&
        fstatat(file->directory, file->name, &target, 0) == 0 &&
        (S_ISCHR(target.st_mode) || S_ISFIFO(target.st_mode))) {
        *status = target;
    }
    if (S_ISDIR(status->st_mode) || S_ISBLK(status->st_mode) || S_ISSOCK(status->st_mode)) {
        errno = S_ISDIR(status->st_mode) ? EISDIR : ENOTSUP;
        return fail(file, err);
    }
    if (S_ISFIFO(status->st_mode) && !is_ours_or_the_users(status)) {
        error_set(err, "cannot write %s: it is a FIFO of another user", file->path);
        return error_remedy(err, "Remove it, or choose another name with -o.");
    }
    if (S_ISFIFO(status->st_mode) || S_ISCHR(status->st_mode)) {
        file->destination = S_ISFIFO(status->st_mode) ? TO_FIFO : TO_DEVICE;
    }
    return true;
}

static int open_temporary(struct output_file *file, const struct stat *existing)
{
    /* A file that was made private stays private. */
    bool inherits = S_ISREG(existing->st_mode) && is_ours_or_the_users(existing);
    mode_t mode = inherits ? (existing->st_mode & 0666) | 0600 : 0666;
    for (int attempt = 0; attempt < TEMPORARY_NAME_TRIES; attempt++) {
        char *name = string_format(".flamerig-%d-%d.tmp", getpid(), attempt);
        int descriptor =
            openat(file->directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0) {
            file->temporary = name;
            return descriptor;
        }
        free(name);
        if (errno != EEXIST) {
            break;
        }
    }
    return -1;
}

/* Waits a little for a FIFO's reader, and never for good. */
static int open_in_place(const struct output_file *file, const struct stat *expected)
{
    int descriptor = -1;
    for (int waited = 0; waited <= FIFO_WAIT_MS; waited += FIFO_RETRY_MS) {
        descriptor =
            openat(file->directory, file->name, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        if (descriptor >= 0 || errno != ENXIO || file->destination != TO_FIFO) {
            break;
        }
        usleep(FIFO_RETRY_MS * 1000);
    }
    struct stat status;
    if (descriptor >= 0 &&
        (fstat(descriptor, &status) < 0 || status.st_dev != expected->st_dev ||
         status.st_ino != expected->st_ino || fcntl(descriptor, F_SETFL, 0) < 0)) {
        close(descriptor);
        errno = ESTALE;
        return -1;
    }
    return descriptor;
}

static bool open_destination(struct output_file *file, const struct stat *status, struct error *err)
{
    if (file->destination == TO_FILE) {
        file->descriptor = open_temporary(file, status);
    } else if (file->destination == TO_DESCRIPTOR) {
        file->descriptor = fcntl(named_descriptor(file->path), F_DUPFD_CLOEXEC, 0);
    } else {
        file->descriptor = open_in_place(file, status);
    }
    return file->descriptor >= 0 || fail(file, err);
}

static struct output_file *output_file_new(const char *path)
{
    struct output_file *file = memory_new(1, sizeof *file);
    *file = (struct output_file){.path = string_copy(path), .directory = -1, .descriptor = -1};
    return file;
}

/* stdio would forget why a write failed by the time that we ask. */
static ssize_t write_remembering(void *context, const char *bytes, size_t length)
{
    struct output_file *file = context;
    for (size_t done = 0; done < length && !file->write_error;) {
        ssize_t written = write(file->descriptor, bytes + done, length - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno != EINTR) {
            file->write_error = errno;
        }
    }
    return (ssize_t)length;
}

bool output_file_check(const char *path, struct error *err)
{
    struct output_file *file = output_file_new(path);
    struct stat status = {0};
    /* Opening and closing a FIFO would tell its reader that we are done. */
    bool writable = find_destination(file, &status, err) &&
                    (file->destination == TO_FIFO || open_destination(file, &status, err));
    output_file_discard(file);
    return writable;
}

struct output_file *output_file_open(const char *path, struct error *err)
{
    struct output_file *file = output_file_new(path);
    struct stat status = {0};
    if (!find_destination(file, &status, err) || !open_destination(file, &status, err)) {
        output_file_discard(file);
        return NULL;
    }
    file->stream = fopencookie(file, "w", (cookie_io_functions_t){.write = write_remembering});
    if (!file->stream) {
        out_of_memory();
    }
    return file;
}

FILE *output_file_stream(struct output_file *file)
{
    return file->stream;
}

static bool finish_writing(struct output_file *file, struct error *err)
{
    fflush(file->stream);
    if (file->temporary) {
        output_file_give_to_user(file->descriptor);
    }
    if (close(file->descriptor) < 0 && !file->write_error) {
        file->write_error = errno;
    }
    file->descriptor = -1;
    errno = file->write_error;
    /* It is no error if a reader of standard output, such as `head`, leaves early. */
    bool unwanted = errno == EPIPE && named_descriptor(file->path) == STDOUT_FILENO;
    return errno == 0 || unwanted || fail(file, err);
}

/* Renames the finished file into place. If that fails it is kept under its temporary name, since it
 * may be a long recording. */
static bool take_name(struct output_file *file, bool keep_old, struct error *err)
{
    char *old = string_format("%s.old", file->name);
    int directory = file->directory;
    bool named = true;
    if (keep_old && renameat(directory, file->name, directory, old) < 0 && errno != ENOENT) {
        named = error_from_errno(err, "cannot keep %s as %s", file->path, old);
    } else if (renameat(directory, file->temporary, directory, file->name) < 0) {
        named = fail(file, err);
    }
    if (!named) {
        error_remedy(err, "The new file is complete, as %.*s%s", (int)(file->name - file->path),
                     file->path, file->temporary);
    }
    free(old);
    free(file->temporary);
    file->temporary = NULL;
    return named;
}

bool output_file_commit(struct output_file *file, bool keep_old, struct error *err)
{
    bool done = finish_writing(file, err) && (!file->temporary || take_name(file, keep_old, err));
    output_file_discard(file);
    return done;
}

void output_file_discard(struct output_file *file)
{
    if (!file) {
        return;
    }
    if (file->stream) {
        file->write_error = ECANCELED; /* drops what is still buffered */
        fclose(file->stream);
    }
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
    if (file->temporary) {
        unlinkat(file->directory, file->temporary, 0);
    }
    if (file->directory >= 0) {
        close(file->directory);
    }
    free(file->temporary);
    free(file->path);
    free(file);
}

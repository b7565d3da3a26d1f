#include "collector/host/files.h"

#include "collector/host/in_root.h"
#include "model/base/unicode.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
    START_SIZE = 1024,
    SIZE_LIMIT = 64 << 20, /* several times /proc/kallsyms, or /proc/interrupts on 512 CPUs */
};

__attribute__((format(printf, 2, 0))) static void set_path(struct host_files *files,
                                                           const char *format, va_list values)
{
    char path[PATH_MAX];
    vsnprintf(path, sizeof path, format, values);
    text_truncate(&files->path, 0);
    text_add_string(&files->path, path);
}

/* Where `files->path` really is, for a call such as openat. */
struct entry {
    int directory; /* AT_FDCWD on this machine */
    char name[PATH_MAX];
};

/* Sets `files->failure`. After a success, call finish_entry. */
static bool find_entry(struct host_files *files, bool follow_last, struct entry *entry)
{
    files->failure = 0;
    if (!files->root) {
        entry->directory = AT_FDCWD;
        snprintf(entry->name, sizeof entry->name, "/%s", text_string(&files->path));
        return true;
    }
    int root = open(files->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0) {
        files->failure = errno;
        return false;
    }
    entry->directory = in_root_parent(root, text_string(&files->path), follow_last, entry->name);
    if (entry->directory < 0) {
        files->failure =
            errno == ELOOP ? ENOENT : errno; /* the copy lacks what a loop stands for */
    }
    close(root);
    return entry->directory >= 0;
}

/* Takes errno from the call that used the entry, if that `failed`. */
static void finish_entry(struct host_files *files, const struct entry *entry, bool failed)
{
    files->failure = failed ? errno : 0;
    if (entry->directory != AT_FDCWD) {
        close(entry->directory);
    }
}

static int open_regular(struct host_files *files)
{
    struct entry entry;
    if (!find_entry(files, true, &entry)) {
        return -1;
    }
    struct stat status;
    int file = -1;
    if (fstatat(entry.directory, entry.name, &status, 0) == 0) {
        errno = EINVAL; /* for anything but a regular file */
        file = S_ISREG(status.st_mode)
                   ? openat(entry.directory, entry.name, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                   : -1;
    }
    finish_entry(files, &entry, file < 0);
    return file;
}

/* Drops the colours of a pager or of grep, and makes a web page's no-break spaces plain. */
static void undo_pasting(struct text *content)
{
    size_t kept = 0;
    for (const char *at = content->bytes; *at; at++) {
        if (at[0] == '\033' && at[1] == '[') {
            const char *end = at + 2 + strspn(at + 2, "0123456789;");
            if (*end == 'm' || *end == 'K') {
                at = end;
                continue;
            }
        }
        if (at[0] == '\xc2' && at[1] == '\xa0') {
            content->bytes[kept++] = ' ';
            at++;
        } else {
            content->bytes[kept++] = *at;
        }
    }
    text_truncate(content, kept);
}

static void convert_to_utf8(struct text *content)
{
    struct span input = {content->bytes, content->length};
    const struct wide_encoding *encoding = wide_encoding_of(input);
    if (!encoding) {
        return;
    }
    size_t room = input.length / encoding->unit_size * UNICODE_LONGEST;
    char *converted = memory_new(room, 1);
    size_t length = wide_to_utf8(encoding, &input, true, converted, room);
    text_truncate(content, 0);
    text_add(content, converted, length);
    free(converted);
}

/* Drops a byte order mark, indents, empty lines and tar's padding, and makes line ends plain. */
static void undo_editors(struct text *content)
{
    bool marked = span_starts((struct span){content->bytes, content->length}, UTF8_BYTE_ORDER_MARK);
    size_t start = marked ? strlen(UTF8_BYTE_ORDER_MARK) : 0;
    size_t kept = 0;
    for (size_t i = start; i < content->length; i++) {
        char byte = content->bytes[i];
        if (byte == '\r') {
            byte = '\n';
        }
        bool line_start = kept == 0 || content->bytes[kept - 1] == '\n';
        bool line_end = byte == '\n';
        while (line_end && kept > 0 && isspace((unsigned char)content->bytes[kept - 1])) {
            kept--;
        }
        if (byte != '\0' && byte != '\x1a' && !(line_start && isblank((unsigned char)byte)) &&
            !(line_end && kept == 0)) {
            content->bytes[kept++] = byte;
        }
    }
    text_truncate(content, kept);
}

static char *finish_content(struct host_files *files)
{
    struct text *content = &files->content;
    text_add(content, "", 0);
    if (files->root) {
        convert_to_utf8(content);
        undo_editors(content);
        undo_pasting(content);
    }
    while (content->length > 0 && isspace((unsigned char)content->bytes[content->length - 1])) {
        text_truncate(content, content->length - 1);
    }
    return files->failure ? NULL : content->bytes;
}

/* `length` is what a call such as read returned. */
static char *set_content(struct host_files *files, const char *bytes, ssize_t length)
{
    text_truncate(&files->content, 0);
    text_add(&files->content, bytes, length < 0 ? 0 : (size_t)length);
    return finish_content(files);
}

/* Closes the file. */
static char *read_whole(struct host_files *files, int file)
{
    gzFile stream = gzdopen(file, "r");
    if (!stream) {
        out_of_memory();
    }
    text_truncate(&files->content, 0);
    char block[32768];
    int length = 0;
    errno = 0;
    while (files->content.length < SIZE_LIMIT &&
           (length = gzread(stream, block, sizeof block)) > 0) {
        text_add(&files->content, block, (size_t)length);
    }
    int problem = Z_OK;
    gzerror(stream, &problem);
    if (problem != Z_OK) {
        files->failure = problem == Z_ERRNO && errno ? errno : EBADMSG;
    } else {
        files->failure = length > 0 ? EFBIG : 0;
    }
    gzclose(stream);
    return finish_content(files);
}

char *host_read(struct host_files *files, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    set_path(files, format, values);
    va_end(values);
    int file = open_regular(files);
    return file < 0 ? NULL : read_whole(files, file);
}

char *host_read_start(struct host_files *files, const char *path)
{
    text_truncate(&files->path, 0);
    text_add_string(&files->path, path);
    int file = open_regular(files);
    if (file < 0) {
        return NULL;
    }
    char block[START_SIZE];
    ssize_t length = read(file, block, sizeof block);
    files->failure = length < 0 ? errno : 0;
    close(file);
    return set_content(files, block, length);
}

char *host_read_open(struct host_files *files, int file)
{
    int copy = lseek(file, 0, SEEK_SET) == 0 ? fcntl(file, F_DUPFD_CLOEXEC, 0) : -1;
    files->failure = copy < 0 ? errno : 0;
    return copy < 0 ? NULL : read_whole(files, copy);
}

const char *host_read_number(struct host_files *files, const char *path)
{
    const char *text = host_read(files, "%s", path);
    if (!text) {
        return NULL;
    }
    const char *digits = text + (*text == '-');
    bool is_number = *digits && strspn(digits, "0123456789") == strlen(digits);
    files->failure = is_number ? 0 : EBADMSG;
    return is_number ? text : NULL;
}

const char *host_read_link(struct host_files *files, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    set_path(files, format, values);
    va_end(values);
    struct entry entry;
    if (!find_entry(files, false, &entry)) {
        return NULL;
    }
    char target[PATH_MAX];
    ssize_t length = readlinkat(entry.directory, entry.name, target, sizeof target);
    finish_entry(files, &entry, length < 0);
    return set_content(files, target, length);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

struct host_names host_list(struct host_files *files, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    set_path(files, format, values);
    va_end(values);
    struct entry entry;
    if (!find_entry(files, true, &entry)) {
        return (struct host_names){0};
    }
    struct dirent **entries = NULL;
    int count = scandirat(entry.directory, entry.name, &entries, is_visible, versionsort);
    finish_entry(files, &entry, count < 0);
    struct host_names list = {0};
    for (int i = 0; i < count; i++) {
        ARRAY_PUSH(list.names, string_copy(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return list;
}

void host_names_release(struct host_names *names)
{
    for (size_t i = 0; i < names->names.count; i++) {
        free(names->names.items[i]);
    }
    free(names->names.items);
    *names = (struct host_names){0};
}

void host_files_release(struct host_files *files)
{
    text_release(&files->content);
    text_release(&files->path);
}

char *host_next_line(char **rest)
{
    return *rest && **rest ? strsep(rest, "\n") : NULL;
}

char *host_field(char *text, const char *name)
{
    size_t length = strlen(name);
    for (char *line; (line = host_next_line(&text));) {
        if (strncmp(line, name, length) != 0) {
            continue;
        }
        char *colon = line + length + strspn(line + length, " \t");
        if (*colon == ':') {
            return colon + 1 + strspn(colon + 1, " \t");
        }
    }
    return NULL;
}

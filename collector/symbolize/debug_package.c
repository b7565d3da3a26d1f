#include "collector/symbolize/debug_package.h"

#include "collector/host/in_root.h"
#include "collector/host/line_reader.h"
#include "model/base/memory.h"
#include "model/base/span.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#define DPKG_LISTS "/var/lib/dpkg/info"

enum {
    TRY_LIMIT = 64,
};

static const char *const SYSTEM_DIRECTORIES[] = {
    "/usr/bin/", "/usr/sbin/", "/usr/lib", "/bin/", "/sbin/", "/lib",
};

/* Debian's packages whose debug symbols do not follow the rule, by how a file's name begins. */
static const struct {
    const char *file;
    const char *package;
} DEBIAN_EXCEPTIONS[] = {
    {"libc.so.", "libc6-dbg"},       {"libm.so.", "libc6-dbg"},   {"ld-linux-", "libc6-dbg"},
    {"libpthread.so.", "libc6-dbg"}, {"python3.", "python3-dbg"}, {"libpython3.", "python3-dbg"},
};

static bool is_system_file(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(SYSTEM_DIRECTORIES); i++) {
        if (span_starts(span_of(path), SYSTEM_DIRECTORIES[i])) {
            return true;
        }
    }
    return false;
}

static bool exists(int root, const char *path)
{
    int handle = in_root_resolve(root, path);
    if (handle >= 0) {
        close(handle);
    }
    return handle >= 0;
}

static bool lists_file(int directory, const char *list, const char *file)
{
    struct line_reader reader = {.descriptor = in_root_open(directory, list), .remaining = 1 << 20};
    if (reader.descriptor < 0) {
        return false;
    }
    bool listed = false;
    for (const char *line; !listed && (line = line_reader_next(&reader));) {
        listed = is_system_file(line) && strcmp(basename(line), file) == 0;
    }
    close(reader.descriptor);
    return listed;
}

/* Searching all of dpkg's lists would cost more than the whole recording, so only the packages
 * whose names begin as the file's does are searched: libssl3 for libssl.so.3. */
static bool find_package(int root, const char *file, struct text *package)
{
    int handle = in_root_resolve(root, DPKG_LISTS);
    int directory = openat(handle, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *lists = directory >= 0 ? fdopendir(directory) : NULL;
    size_t stem = strcspn(file, "-_.0123456789");
    const struct dirent *entry = NULL;
    for (int tried = 0; lists && tried < TRY_LIMIT && (entry = readdir(lists));) {
        struct span name = span_of(entry->d_name);
        if (strncasecmp(name.bytes, file, stem) != 0 || !span_drop_suffix(&name, ".list")) {
            continue;
        }
        tried++;
        if (lists_file(directory, name.bytes, file)) {
            size_t before_architecture = strcspn(name.bytes, ":");
            text_add(package, name.bytes, MIN(name.length, before_architecture));
            break;
        }
    }
    if (lists) {
        closedir(lists);
    }
    if (handle >= 0) {
        close(handle);
    }
    return package->length > 0;
}

static void advise_for_debian(int root, const char *path, struct text *advice)
{
    const char *file = basename(path);
    for (size_t i = 0; i < COUNT_OF(DEBIAN_EXCEPTIONS); i++) {
        if (span_starts(span_of(file), DEBIAN_EXCEPTIONS[i].file)) {
            text_add_format(advice, "install %s", DEBIAN_EXCEPTIONS[i].package);
            return;
        }
    }
    struct text package = {0};
    if (find_package(root, file, &package)) {
        text_add_format(advice, "install %s-dbgsym", text_string(&package));
    } else {
        text_add_string(advice, "install the -dbgsym of the package that `dpkg -S` names for it");
    }
    text_release(&package);
}

void debug_package_advise(int root, const char *path, struct text *advice)
{
    if (!is_system_file(path)) {
        text_add_string(advice, "use a build that is not stripped, or install its debug file");
    } else if (exists(root, DPKG_LISTS)) {
        advise_for_debian(root, path, advice);
    } else if (exists(root, "/etc/dnf")) {
        text_add_string(advice,
                        "run `dnf debuginfo-install` on the package that `rpm -qf` names for it");
    } else {
        text_add_string(advice, "install the debug symbols of its package");
    }
}

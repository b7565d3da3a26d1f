#include "collector/names/package.h"

#include "collector/names/line_reader.h"
#include "collector/names/root.h"
#include "model/memory.h"
#include "model/span.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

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
    int handle = root_resolve(root, path);
    if (handle >= 0) {
        close(handle);
    }
    return handle >= 0;
}

static bool lists_file(int root, const char *package, const char *suffix, const char *file)
{
    char *path = string_format("/var/lib/dpkg/info/%s%s.list", package, suffix);
    struct line_reader reader = {.descriptor = root_open(root, path), .remaining = 1 << 20};
    free(path);
    if (reader.descriptor < 0) {
        return false;
    }
    bool listed = false;
    for (const char *line; !listed && (line = line_reader_next(&reader));) {
        listed = strcmp(basename(line), file) == 0;
    }
    close(reader.descriptor);
    return listed;
}

/* Policy names the package of libssl.so.3 libssl3, and that of libpcre2-8.so.0 libpcre2-8-0. */
static void guess_package(const char *file, struct text *package)
{
    const char *version = strstr(file, ".so.");
    text_add(package, file, version ? (size_t)(version - file) : strlen(file));
    if (version && version > file) {
        text_add_string(package, isdigit((unsigned char)version[-1]) ? "-" : "");
        text_add(package, version + 4, strcspn(version + 4, "."));
    }
}

/* Searching all of dpkg's lists would cost more than the whole recording, so a guess is checked. */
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
    guess_package(file, &package);
    if (lists_file(root, text_string(&package), "", file) ||
        lists_file(root, text_string(&package), ":amd64", file)) {
        text_add_format(advice, "install %s-dbgsym", text_string(&package));
    } else {
        text_add_string(advice, "install the -dbgsym of the package that `dpkg -S` names for it");
    }
    text_release(&package);
}

void package_advise(int root, const char *path, struct text *advice)
{
    if (!is_system_file(path)) {
        text_add_string(advice, "use a build that is not stripped, or install its debug file");
    } else if (exists(root, "/var/lib/dpkg/info")) {
        advise_for_debian(root, path, advice);
    } else if (exists(root, "/etc/dnf")) {
        text_add_string(advice,
                        "run `dnf debuginfo-install` on the package that `rpm -qf` names for it");
    } else {
        text_add_string(advice, "install the debug symbols of its package");
    }
}

#include "harness/plan/bundled_server.h"

#include "model/base/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Only the static build defines these, in carried_servers.S. */
extern const char carried_server[] __attribute__((weak));
extern const char carried_server_end[] __attribute__((weak));
extern const char carried_unoptimised_server[] __attribute__((weak));
extern const char carried_unoptimised_server_end[] __attribute__((weak));

struct variant {
    const char *suffix; /* what follows "server" in its name */
    const char *bytes;
    const char *end;
};

static const struct variant variants[] = {
    {"", carried_server, carried_server_end},
    {"-unoptimised", carried_unoptimised_server, carried_unoptimised_server_end},
};

static const unsigned char source_archive[] = {
#include <server-source.tar.bytes>
};

#define NATIVE_BUILD                                                                               \
    "cd {out_dir} && if [ ! -x server-native ]; then\n"                                            \
    "mkdir -p server-source && cd server-source && tar -xmf ../server-source.tar &&\n"             \
    "cc -std=gnu11 -D_GNU_SOURCE -DFLAMERIG_VERSION='\"" FLAMERIG_VERSION                          \
    "\"' -I. -O3 -march=native -flto -g "                                                          \
    "-fomit-frame-pointer -o ../server-native server/*.c -pthread\nfi"

/* From the directory of the running program: a checkout, then an installation. */
static const char *const places[] = {"build", "../libexec/flamerig"};

/* Frees `path`. Returns its absolute form if a program is there, otherwise NULL. */
static char *resolve_program(char *path)
{
    char *resolved = access(path, X_OK) == 0 ? realpath(path, NULL) : NULL;
    free(path);
    return resolved;
}

static char *find_chosen(const char *chosen, const struct variant *variant, struct error *err)
{
    char *path = resolve_program(string_format("%s%s", chosen, variant->suffix));
    if (!path) {
        error_set(err, "FLAMERIG_SERVER leads to %s%s, which is not a program", chosen,
                  variant->suffix);
        error_remedy(err, "Correct the variable, or unset it.");
    }
    return path;
}

static char *find_near_program(const struct variant *variant, struct error *err)
{
    char *home = realpath("/proc/self/exe", NULL);
    /* In a chroot, that link leads nowhere once a run has mounts of its own. */
    home = home ? home : realpath((const char *)getauxval(AT_EXECFN), NULL);
    if (!home) {
        error_from_errno(err, "cannot find our server, for want of /proc/self/exe");
        error_remedy(err, "Set FLAMERIG_SERVER to its path.");
        return NULL;
    }
    *strrchr(home, '/') = '\0';
    char *path = NULL;
    for (size_t i = 0; i < COUNT_OF(places) && !path; i++) {
        path = resolve_program(string_format("%s/%s/server%s", home, places[i], variant->suffix));
    }
    if (!path) {
        error_set(err, "cannot find server%s in %s/%s or %s/%s", variant->suffix, home, places[0],
                  home, places[1]);
        error_remedy(err, "Run make, or make install. To copy a single file, use make static.\n"
                          "FLAMERIG_SERVER names a server that is elsewhere.");
    }
    free(home);
    return path;
}

/* Renames into place, which neither follows a link nor disturbs a copy that is running. */
static bool write_program(const char *path, const struct variant *variant, struct error *err)
{
    char *temporary = string_format("%s.%d", path, getpid());
    int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755);
    bool is_written = file >= 0;
    for (const char *next = variant->bytes; is_written && next < variant->end;) {
        ssize_t count = write(file, next, (size_t)(variant->end - next));
        is_written = count > 0;
        next += count;
    }
    if (file >= 0 && close(file) != 0) {
        is_written = false;
    }
    is_written = is_written && rename(temporary, path) == 0;
    if (!is_written) {
        error_from_errno(err, "cannot write our server to %s", path);
        unlink(temporary);
    }
    free(temporary);
    return is_written;
}

static char *unpack(const struct variant *variant, const char *directory, struct error *err)
{
    char *path = string_format("%s/server%s", directory ? directory : "DIR", variant->suffix);
    if (!directory) {
        return path;
    }
    if (!write_program(path, variant, err)) {
        free(path);
        return NULL;
    }
    path = resolve_program(path);
    if (!path) {
        error_set(err, "cannot run programs from %s", directory);
        error_remedy(err, "Choose a directory on a file system that is not mounted noexec.");
    }
    return path;
}

const char *bundled_server_build_command(const char *build)
{
    return build && strcmp(build, "native") == 0 ? NATIVE_BUILD : NULL;
}

static char *unpack_source(const char *directory, struct error *err)
{
    const char *bytes = (const char *)source_archive;
    const struct variant source = {"-source.tar", bytes, bytes + sizeof source_archive};
    char *archive = unpack(&source, directory, err);
    char *path = archive ? string_format("%s/server-native", directory ? directory : "DIR") : NULL;
    free(archive);
    return path;
}

char *bundled_server_path(const char *build, const char *directory, struct error *err)
{
    if (bundled_server_build_command(build)) {
        return unpack_source(directory, err);
    }
    const struct variant *variant = &variants[build ? 1 : 0];
    const char *chosen = getenv("FLAMERIG_SERVER");
    if (chosen && *chosen) {
        return find_chosen(chosen, variant, err);
    }
    return variant->bytes ? unpack(variant, directory, err) : find_near_program(variant, err);
}

#include "collector/perf_data/recorded_kernel.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define KERNEL_PATH "[kernel.kallsyms]"
/* In the kernel's half of the address space, and below all code. */
#define NAMELESS_ADDRESS UINT64_C(0xffff800000000008)

void recorded_kernel_map(struct recorded_kernel *kernel, const struct mapped_file *map)
{
    if (strncmp(map->path, KERNEL_PATH, strlen(KERNEL_PATH)) != 0 || kernel->end != 0) {
        return;
    }
    kernel->start = map->start;
    kernel->end = map->end;
    kernel->reference_address = map->offset;
    snprintf(kernel->reference, sizeof kernel->reference, "%s", map->path + strlen(KERNEL_PATH));
    kernel->build_id = build_id_from((struct bytes){map->build_id, map->build_id_size});
}

static struct build_id running_build_id(void)
{
    uint8_t notes[4096];
    FILE *file = fopen("/sys/kernel/notes", "re");
    size_t size = file ? fread(notes, 1, sizeof notes, file) : 0;
    if (file) {
        fclose(file);
    }
    Elf64_Nhdr note;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        size_t name = at + sizeof note;
        size_t value = name + ((size_t)note.n_namesz + 3) / 4 * 4;
        at = value + ((size_t)note.n_descsz + 3) / 4 * 4;
        if (at <= size && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(notes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            return build_id_from((struct bytes){notes + value, note.n_descsz});
        }
    }
    return (struct build_id){0};
}

/* 0 if the file lacks the symbol, or hides its address. */
static uint64_t address_in(const char *path, const char *symbol)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        return 0;
    }
    uint64_t found = 0;
    for (char line[1024]; fgets(line, sizeof line, file);) {
        char *rest;
        uint64_t address = strtoull(line, &rest, 16);
        rest[strcspn(rest, "\n")] = '\0';
        if (strlen(rest) > 3 && strcmp(rest + 3, symbol) == 0) {
            found = address;
            break;
        }
    }
    fclose(file);
    return found;
}

/* Free the result. */
static char *cached_path(const struct build_id *id)
{
    const char *chosen = getenv("PERF_BUILDID_DIR");
    const char *home = getenv("HOME");
    return string_format("%s%s/" KERNEL_PATH "/%s/kallsyms",
                         chosen ? chosen
                         : home ? home
                                : "",
                         chosen ? "" : "/.debug", build_id_text(id).digits);
}

static bool is_running(const struct recorded_kernel *kernel, const struct perf_header *header)
{
    if (kernel->build_id.size > 0) {
        struct build_id running = running_build_id();
        return build_id_equal(&running, &kernel->build_id);
    }
    /* A pipe has no build ids. The same release at the same address has to do. */
    struct utsname host;
    return uname(&host) == 0 && strcmp(host.release, header->kernel_release) == 0 &&
           address_in("/proc/kallsyms", kernel->reference) == kernel->reference_address;
}

struct kallsyms *recorded_kernel_symbols(struct recorded_kernel *kernel,
                                         const struct perf_header *header)
{
    const struct build_id *listed = perf_header_build_id(header, KERNEL_PATH);
    if (listed && kernel->build_id.size == 0) {
        kernel->build_id = *listed;
    }
    if (kernel->reference_address == 0) {
        return kallsyms_new(NULL);
    }
    char *cached = cached_path(&kernel->build_id);
    const char *paths[] = {is_running(kernel, header) ? "/proc/kallsyms" : NULL,
                           kernel->build_id.size > 0 ? cached : NULL};
    const char *best = NULL;
    /* Those of the same boot are better: they also name modules. */
    for (size_t i = 0; i < COUNT_OF(paths) && (!best || kernel->shift != 0); i++) {
        uint64_t address = paths[i] ? address_in(paths[i], kernel->reference) : 0;
        if (address != 0) {
            best = paths[i];
            kernel->shift = address - kernel->reference_address;
        }
    }
    kernel->found = best;
    struct kallsyms *kallsyms = kallsyms_new(best);
    free(cached);
    return kallsyms;
}

uint64_t recorded_kernel_translate(const struct recorded_kernel *kernel, uint64_t address)
{
    if (kernel->shift == 0) {
        return address;
    }
    /* Each boot also puts the modules elsewhere, and each by another amount. */
    return address >= kernel->start && address < kernel->end ? address + kernel->shift
                                                             : NAMELESS_ADDRESS;
}

void recorded_kernel_note(const struct recorded_kernel *kernel, const struct perf_header *header,
                          struct profile *profile)
{
    if (!kernel->found) {
        profile_note(
            profile,
            "Kernel frames have no names: the recording's kernel%s%s is not the running "
            "one, or its addresses are hidden, and perf's cache lacks it. Read the file as "
            "root where it was recorded, or run `perf archive` there and unpack the result "
            "into ~/.debug.",
            header->kernel_release[0] ? " " : "", header->kernel_release);
    } else if (kernel->shift != 0) {
        profile_note(profile, "The kernel's symbols are from another boot than the recording, so "
                              "frames in its modules have no names.");
    }
}

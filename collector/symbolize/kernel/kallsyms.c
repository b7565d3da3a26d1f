#include "collector/symbolize/kernel/kallsyms.h"

#include "collector/host/privilege.h"
#include "collector/symbolize/kernel/kallsyms_bpf.h"
#include "collector/symbolize/kernel/kallsyms_file.h"
#include "collector/symbolize/kernel/kernel_symbol.h"
#include "collector/symbolize/kernel/running_kernel.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RUNNING_KERNEL_SYMBOLS "/proc/kallsyms"

struct loaded_code {
    uint64_t start;
    uint32_t length;
    char *name;
};

struct kallsyms {
    char *path;
    struct build_id_text build_id;
    bool identified;     /* `text_start` and `build_id` have been looked up */
    uint64_t text_start; /* 0 if unknown */
    ARRAY(struct loaded_code) loaded;
    bool tried_bpf;
    struct loader *bpf;
};

struct kallsyms *kallsyms_new(const char *path)
{
    struct kallsyms *kallsyms = memory_new(1, sizeof *kallsyms);
    kallsyms->path = path ? string_copy(path) : NULL;
    return kallsyms;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
    if (!kallsyms) {
        return;
    }
    for (size_t i = 0; i < kallsyms->loaded.count; i++) {
        free(kallsyms->loaded.items[i].name);
    }
    free(kallsyms->loaded.items);
    free(kallsyms->path);
    loader_free(kallsyms->bpf);
    free(kallsyms);
}

void kallsyms_set_build_id(struct kallsyms *kallsyms, const struct build_id *id)
{
    kallsyms->build_id = build_id_text(id);
}

bool kallsyms_check(struct kallsyms *kallsyms, struct error *err)
{
    if (!kallsyms->path) {
        return error_set(err, "the symbols of the recorded kernel are not at hand");
    }
    int descriptor = open(kallsyms->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        error_from_errno(err, "cannot read %s", kallsyms->path);
        return error_remedy(err, "Kernel functions are named from it. It needs /proc mounted, and "
                                 "a kernel built with CONFIG_KALLSYMS.");
    }
    bool shown = kallsyms_file_shows_addresses(descriptor);
    close(descriptor);
    return shown || privilege_explain_hidden_addresses(kallsyms->path, err);
}

void kallsyms_add(struct kallsyms *kallsyms, uint64_t address, uint32_t length, const char *name)
{
    ARRAY_PUSH(kallsyms->loaded, (struct loaded_code){address, length, string_copy(name)});
}

/* The kernel uses the memory of unloaded code again, so the last to be loaded goes first. */
static void name_loaded(const struct kallsyms *kallsyms, const struct naming *namings, size_t count,
                        struct profile *profile, struct frame *frames)
{
    for (size_t n = kallsyms->loaded.count; n-- > 0;) {
        struct loaded_code code = kallsyms->loaded.items[n];
        for (size_t i = naming_first_from(namings, count, code.start);
             i < count && namings[i].address - code.start < code.length; i++) {
            if (!frames[i].name) {
                frames[i] = kernel_symbol_frame(profile, code.name, NULL);
            }
        }
    }
}

static const struct loader *bpf_of(struct kallsyms *kallsyms)
{
    if (!kallsyms->tried_bpf && strcmp(kallsyms->path, RUNNING_KERNEL_SYMBOLS) == 0) {
        kallsyms->tried_bpf = true;
        kallsyms->bpf = kallsyms_bpf_load();
    }
    return kallsyms->bpf;
}

/* BPF would give names whatever kptr_restrict says. To respect that setting, it is used only where
 * the file shows addresses. */
static void name_listed(struct kallsyms *kallsyms, const struct naming *namings, size_t count,
                        struct profile *profile, struct frame *frames)
{
    struct error ignored;
    if (!kallsyms_check(kallsyms, &ignored) ||
        kallsyms_bpf_name(bpf_of(kallsyms), namings, count, profile, frames)) {
        return;
    }
    int descriptor = open(kallsyms->path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        kallsyms_file_name(descriptor, namings, count, profile, frames);
        close(descriptor);
    }
}

static void identify(struct kallsyms *kallsyms)
{
    if (kallsyms->identified) {
        return;
    }
    kallsyms->identified = true;
    kallsyms->text_start = kallsyms_file_address(kallsyms->path, "_stext");
    if (!kallsyms->build_id.digits[0] && strcmp(kallsyms->path, RUNNING_KERNEL_SYMBOLS) == 0) {
        struct build_id running = running_kernel_build_id();
        kallsyms_set_build_id(kallsyms, &running);
    }
}

void kallsyms_prepare(struct kallsyms *kallsyms)
{
    struct error ignored;
    if (kallsyms_check(kallsyms, &ignored)) {
        bpf_of(kallsyms);
        identify(kallsyms);
    }
}

/* For a frame that the kernel's symbols have named. */
static void add_address(struct kallsyms *kallsyms, uint64_t address, struct profile *profile,
                        struct frame *frame)
{
    if (!kernel_symbol_is_in_image(profile, frame)) {
        return;
    }
    identify(kallsyms);
    if (kallsyms->text_start != 0 && address >= kallsyms->text_start) {
        frame->address = address - kallsyms->text_start;
        frame->build_id = profile_intern_string(profile, kallsyms->build_id.digits);
    }
}

void kallsyms_name(struct kallsyms *kallsyms, struct naming *namings, size_t count,
                   struct profile *profile, struct frame_list *list)
{
    struct frame *frames = memory_new(count, sizeof *frames);
    name_loaded(kallsyms, namings, count, profile, frames);
    bool *loaded = memory_new(count, sizeof *loaded);
    for (size_t i = 0; i < count; i++) {
        loaded[i] = frames[i].name != 0;
    }
    name_listed(kallsyms, namings, count, profile, frames);
    for (size_t i = 0; i < count; i++) {
        namings[i].first_frame = list->frames.count;
        namings[i].frame_count = 1;
        namings[i].unknown = !frames[i].name;
        if (namings[i].unknown) {
            frames[i] = kernel_symbol_frame(profile, NAME_UNKNOWN, NULL);
        } else if (!loaded[i]) {
            add_address(kallsyms, namings[i].address, profile, &frames[i]);
        }
        ARRAY_PUSH(list->frames, profile_frame(profile, frames[i]));
    }
    free(loaded);
    free(frames);
}

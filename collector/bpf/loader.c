#include "collector/bpf/loader.h"

#include "model/base/memory.h"
#include "model/base/span.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

struct attached {
    const struct bpf_program *program;
    struct bpf_link *link;
};

struct loader {
    struct bpf_object *object;
    ARRAY(struct attached) links;
};

static bool explain(int number, const char *doing, struct error *err)
{
    if (number == EPERM) {
        error_set(err, "this process may not load BPF programs");
        return error_remedy(err, "Run as root, or with CAP_BPF and CAP_PERFMON.");
    }
    errno = number;
    error_from_errno(err, "the kernel refused to %s", doing);
    return error_remedy(err, "It takes a kernel with CONFIG_BPF_EVENTS and CONFIG_DEBUG_INFO_BTF. "
                             "FLAMERIG_BPF_LOG=1 shows the reason.");
}

struct loader *loader_open(const uint8_t *object, size_t size, struct error *err)
{
    if (size <= 1) {
        error_set(err, "this program was built without clang");
        error_remedy(err, "Install clang, and run make again.");
        return NULL;
    }
    /* A filter may end the process that calls bpf, and the recording with it. */
    if (prctl(PR_GET_SECCOMP) > 0) {
        error_set(err, "this process runs under a seccomp filter");
        error_remedy(err, "Run it on the host, or in a container without one.");
        return NULL;
    }
    if (!getenv("FLAMERIG_BPF_LOG")) {
        libbpf_set_print(NULL);
    }
    struct bpf_object_open_opts options = {.sz = sizeof options, .object_name = "flamerig"};
    struct bpf_object *opened = bpf_object__open_mem(object, size - 1, &options);
    long failure = libbpf_get_error(opened);
    if (failure) {
        errno = (int)-failure;
        error_from_errno(err, "libbpf cannot read our programs");
        return NULL;
    }
    struct loader *loader = memory_new(1, sizeof *loader);
    loader->object = opened;
    return loader;
}

void loader_free(struct loader *loader)
{
    if (loader) {
        loader_detach_all(loader);
        bpf_object__close(loader->object);
        free(loader->links.items);
        free(loader);
    }
}

struct bpf_object *loader_object(const struct loader *loader)
{
    return loader->object;
}

/* libbpf puts the start of the object's name before that of a section. */
static struct bpf_map *find_map(const struct loader *loader, const char *name)
{
    struct bpf_map *map = NULL;
    bpf_object__for_each_map(map, loader->object)
    {
        const char *own = bpf_map__name(map);
        if (name[0] == '.' ? span_ends(span_of(own), name) : strcmp(own, name) == 0) {
            break;
        }
    }
    return map;
}

bool loader_set_constants(struct loader *loader, const void *value, size_t size, struct error *err)
{
    struct bpf_map *map = find_map(loader, ".rodata");
    return (map && bpf_map__set_initial_value(map, value, size) == 0) ||
           error_set(err, "our programs' constants do not take %zu bytes", size);
}

static struct bpf_program *find_program(const struct loader *loader, const char *name)
{
    return bpf_object__find_program_by_name(loader->object, name);
}

void loader_leave_out(struct loader *loader, const char *program)
{
    bpf_program__set_autoload(find_program(loader, program), false);
}

bool loader_load(struct loader *loader, struct error *err)
{
    int failure = bpf_object__load(loader->object);
    return failure == 0 || explain(-failure, "load our programs", err);
}

bool loader_attach(struct loader *loader, const char *program, struct error *err)
{
    struct bpf_link *link = bpf_program__attach(find_program(loader, program));
    long failure = libbpf_get_error(link);
    if (failure) {
        return explain((int)-failure, "attach our programs", err);
    }
    ARRAY_PUSH(loader->links, (struct attached){find_program(loader, program), link});
    return true;
}

void loader_detach(struct loader *loader, const char *program)
{
    for (size_t i = 0; i < loader->links.count; i++) {
        if (loader->links.items[i].program == find_program(loader, program)) {
            bpf_link__destroy(loader->links.items[i].link);
            loader->links.items[i] = (struct attached){0};
        }
    }
}

void loader_detach_all(struct loader *loader)
{
    while (loader->links.count > 0) {
        bpf_link__destroy(loader->links.items[--loader->links.count].link);
    }
}

int loader_program(const struct loader *loader, const char *name)
{
    return bpf_program__fd(find_program(loader, name));
}

int loader_map(const struct loader *loader, const char *name)
{
    return bpf_map__fd(find_map(loader, name));
}

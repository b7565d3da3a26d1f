#include "collector/runtime/python/kernel_reader.h"

#include "collector/bpf/loader.h"
#include "model/base/memory.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdlib.h>
#include <unistd.h>

static const uint8_t OBJECT[] = {
#include "bpf/python.bytes"
    0};

enum {
    /* A tenth of a second of stacks that are 1,000 frames deep. */
    RING_FOR_A_CPU = 2 << 20,
    LARGEST_RING = 32 << 20,
};

struct kernel_reader {
    struct loader *loader;
    struct ring_buffer *ring;
    python_record_sink *sink;
    void *context;
};

static int take_record(void *context, void *record, size_t size)
{
    const struct kernel_reader *reader = context;
    reader->sink(reader->context, record, size);
    return 0;
}

static void size_maps(struct bpf_object *object)
{
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    uint32_t ring_size = RING_FOR_A_CPU;
    while (ring_size < LARGEST_RING && ring_size < online * RING_FOR_A_CPU) {
        ring_size *= 2;
    }
    bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "records"), ring_size);
    bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "walks"),
                             (uint32_t)libbpf_num_possible_cpus());
}

static bool load(struct kernel_reader *reader, bool traces, struct error *err)
{
    struct bpf_program *program = NULL;
    bpf_object__for_each_program(program, loader_object(reader->loader))
    {
        bpf_program__set_autoload(program,
                                  traces || bpf_program__type(program) == BPF_PROG_TYPE_PERF_EVENT);
    }
    size_maps(loader_object(reader->loader));
    if (!loader_load(reader->loader, err)) {
        return false;
    }
    reader->ring =
        ring_buffer__new(loader_map(reader->loader, "records"), take_record, reader, NULL);
    return reader->ring || error_from_errno(err, "its ring cannot be mapped");
}

struct kernel_reader *kernel_reader_new(bool traces, python_record_sink *sink, void *context,
                                        struct error *err)
{
    struct kernel_reader *reader = memory_new(1, sizeof *reader);
    *reader = (struct kernel_reader){
        .loader = loader_open(OBJECT, sizeof OBJECT, err), .sink = sink, .context = context};
    if (!reader->loader || !load(reader, traces, err)) {
        kernel_reader_free(reader);
        return NULL;
    }
    return reader;
}

void kernel_reader_free(struct kernel_reader *reader)
{
    if (reader) {
        ring_buffer__free(reader->ring);
        loader_free(reader->loader);
        free(reader);
    }
}

int kernel_reader_program(const struct kernel_reader *reader, enum bpf_prog_type type)
{
    struct bpf_program *program = NULL;
    bpf_object__for_each_program(program, loader_object(reader->loader))
    {
        if (bpf_program__type(program) == type && bpf_program__autoload(program)) {
            return bpf_program__fd(program);
        }
    }
    return 0;
}

void kernel_reader_follow(const struct kernel_reader *reader, int program_array,
                          enum bpf_prog_type type)
{
    uint32_t slot = 0;
    int program = kernel_reader_program(reader, type);
    bpf_map_update_elem(program_array, &slot, &program, BPF_ANY);
}

void kernel_reader_watch(struct kernel_reader *reader, struct python_key key,
                         const struct python_process *process)
{
    bpf_map_update_elem(loader_map(reader->loader, "processes"), &key, process, BPF_ANY);
}

void kernel_reader_collect(struct kernel_reader *reader)
{
    ring_buffer__consume(reader->ring);
}

#include "collector/waits/wait_probe.h"

#include "collector/bpf/loader.h"
#include "collector/waits/wait_pace.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const uint8_t OBJECT[] = {
#include "bpf/waits.bytes"
    0};

struct wait_probe {
    struct wait_probe_options options;
    struct loader *loader;
    bool by_kprobe;
    bool economises;
    struct waits_control *control;
    struct bpf_link *finish;  /* the kprobe, if there is one */
    struct bpf_link *enroler; /* these two run over all threads when they are read */
    struct bpf_link *lister;
};

static bool describe_target(const struct wait_probe_options *options,
                            struct waits_settings *settings, struct error *err)
{
    const struct target *target = options->target;
    const struct cpu_list *sampled = &options->cpu_rings->sampled;
    struct stat file;
    if (stat("/proc/self/ns/pid", &file) != 0) {
        return error_from_errno(err, "cannot tell our pid namespace from /proc");
    }
    settings->pid_namespace = (uint32_t)file.st_ino;
    settings->scope = target_is_processes(target) ? SCOPE_PROCESSES : SCOPE_EVERYTHING;
    if (target->kind == TARGET_CGROUP) {
        if (fstat(target->cgroup, &file) != 0) {
            return error_from_errno(err, "cannot look at %s", target->cgroup_directory);
        }
        settings->scope = SCOPE_CGROUP;
        settings->cgroup = file.st_ino;
    }
    settings->some_cpus = sampled->cpus.count < options->cpu_rings->count;
    for (size_t i = 0; i < sampled->cpus.count; i++) {
        int cpu = sampled->cpus.items[i] % WAITS_CPU_LIMIT;
        settings->cpus[cpu / 8] |= (uint8_t)(1 << cpu % 8);
    }
    memcpy(settings->interrupt_entries, options->code->interrupt_entries,
           sizeof settings->interrupt_entries);
    return true;
}

static bool attach_resume(struct wait_probe *probe, struct error *err)
{
    if (!probe->by_kprobe) {
        return loader_attach(probe->loader, "flamerig_resume", err);
    }
    struct bpf_object *object = loader_object(probe->loader);
    struct bpf_link *link =
        bpf_program__attach_kprobe(bpf_object__find_program_by_name(object, "flamerig_finish"),
                                   false, probe->options.code->finish_switch);
    if (libbpf_get_error(link)) {
        error_set(err, "the kernel has neither the tracepoint sched_exit_tp, nor a kprobe to "
                       "spare on finish_task_switch");
        return error_remedy(err, "It takes Linux 6.16, or CONFIG_KPROBE_EVENTS.");
    }
    probe->finish = link;
    return true;
}

static bool attach_iterator(const struct wait_probe *probe, const char *name,
                            struct bpf_link **kept, struct error *err)
{
    struct bpf_link *link = bpf_program__attach_iter(
        bpf_object__find_program_by_name(loader_object(probe->loader), name), NULL);
    if (libbpf_get_error(link)) {
        return error_from_errno(err, "the kernel refused to list threads");
    }
    *kept = link;
    return true;
}

static bool map_control(struct wait_probe *probe, struct error *err)
{
    void *memory = mmap(NULL, sizeof *probe->control, PROT_READ | PROT_WRITE, MAP_SHARED,
                        loader_map(probe->loader, ".bss"), 0);
    if (memory == MAP_FAILED) {
        return error_from_errno(err, "cannot map our programs' variables");
    }
    probe->control = memory;
    probe->control->long_ns = SHORTEST_LONG_WAIT_NS;
    return true;
}

static bool load(struct wait_probe *probe, struct error *err)
{
    const struct wait_probe_options *options = &probe->options;
    const struct {
        const char *name;
        bool wanted;
    } programs[] = {
        {"flamerig_switch", true},
        {"flamerig_fork", true},
        {"flamerig_exec", target_is_processes(options->target)},
        {"flamerig_wakeup", options->wall || options->wakers},
        {"flamerig_waking", options->wakers},
        {"flamerig_exit", options->wall},
    };
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        if (!programs[i].wanted) {
            loader_leave_out(probe->loader, programs[i].name);
        }
    }
    probe->by_kprobe = !options->code->has_exit_tracepoint;
    loader_leave_out(probe->loader, probe->by_kprobe ? "flamerig_resume" : "flamerig_finish");
    struct waits_settings settings = {0};
    bool good = describe_target(options, &settings, err) &&
                loader_set_constants(probe->loader, &settings, sizeof settings, err) &&
                loader_load(probe->loader, err) && map_control(probe, err) &&
                attach_resume(probe, err) &&
                attach_iterator(probe, "flamerig_enrol", &probe->enroler, err) &&
                attach_iterator(probe, "flamerig_list", &probe->lister, err);
    for (size_t i = 0; good && i < COUNT_OF(programs); i++) {
        good = !programs[i].wanted || loader_attach(probe->loader, programs[i].name, err);
    }
    return good;
}

struct wait_probe *wait_probe_new(const struct wait_probe_options *options, struct error *err)
{
    struct wait_probe *probe = memory_new(1, sizeof *probe);
    probe->options = *options;
    probe->loader = loader_open(OBJECT, sizeof OBJECT, err);
    if (!probe->loader || !load(probe, err)) {
        wait_probe_free(probe);
        return NULL;
    }
    return probe;
}

void wait_probe_economise(struct wait_probe *probe)
{
    const struct cpu_rings *cpu_rings = probe->options.cpu_rings;
    if (probe->economises) {
        return;
    }
    probe->economises = true;
    for (size_t i = 0; i < cpu_rings->count; i++) {
        struct bpf_test_run_opts run = {.sz = sizeof run,
                                        .flags = BPF_F_TEST_RUN_ON_CPU,
                                        .cpu = (uint32_t)cpu_rings->list[i].cpu};
        if (bpf_prog_test_run_opts(loader_program(probe->loader, "flamerig_first"), &run) != 0) {
            return;
        }
    }
    loader_detach(probe->loader, "flamerig_switch");
}

void wait_probe_stop(struct wait_probe *probe)
{
    if (probe->loader) {
        loader_detach_all(probe->loader);
    }
    bpf_link__destroy(probe->finish);
    probe->finish = NULL;
}

void wait_probe_free(struct wait_probe *probe)
{
    if (!probe) {
        return;
    }
    wait_probe_stop(probe);
    bpf_link__destroy(probe->enroler);
    bpf_link__destroy(probe->lister);
    if (probe->control) {
        munmap(probe->control, sizeof *probe->control);
    }
    loader_free(probe->loader);
    free(probe);
}

/* The map keeps the event open, and closes the one that it replaces. */
static bool open_output(const struct wait_probe *probe, const struct perf_event_attr *attr,
                        const struct cpu_ring *cpu_ring)
{
    int event = perf_open(attr, EVERY_THREAD, cpu_ring->cpu, NO_GROUP, 0);
    if (event < 0) {
        return errno == ENODEV; /* the CPU has gone offline */
    }
    bool opened =
        ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, cpu_ring->owner) == 0 &&
        bpf_map_update_elem(loader_map(probe->loader, "outputs"), &cpu_ring->cpu, &event, 0) == 0;
    int number = errno;
    close(event);
    errno = number;
    return opened;
}

bool wait_probe_open_outputs(struct wait_probe *probe, const struct perf_event_attr *layout,
                             uint32_t stack_copy)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_BPF_OUTPUT,
        .sample_period = 1,
        .sample_type = layout->sample_type,
        .sample_regs_user = layout->sample_regs_user,
        .sample_stack_user = stack_copy,
        .exclude_callchain_kernel = layout->exclude_callchain_kernel,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = layout->clockid,
    };
    const struct cpu_rings *cpu_rings = probe->options.cpu_rings;
    for (size_t i = 0; i < cpu_rings->count; i++) {
        if (!open_output(probe, &attr, &cpu_rings->list[i])) {
            return false;
        }
    }
    return true;
}

/* Runs a program over every thread, and collects what it writes. */
static bool iterate(const struct bpf_link *link, struct thread_reports *reports)
{
    int reader = bpf_iter_create(bpf_link__fd(link));
    size_t size = 0;
    ssize_t length = reader < 0 ? -1 : 1;
    /* The kernel says EAGAIN after a million threads of which none was written. */
    while (length > 0 || (length < 0 && reader >= 0 && (errno == EAGAIN || errno == EINTR))) {
        ARRAY_RESERVE(reports->list, size / sizeof(struct thread_report) + 64);
        length = read(reader, (char *)reports->list.items + size,
                      reports->list.capacity * sizeof(struct thread_report) - size);
        size += length > 0 ? (size_t)length : 0;
    }
    reports->list.count = size / sizeof(struct thread_report);
    if (reader >= 0) {
        close(reader);
    }
    return length == 0;
}

bool wait_probe_enrol(struct wait_probe *probe, struct error *err)
{
    const struct target *target = probe->options.target;
    const struct id_list *pids = &target->pids;
    int processes = loader_map(probe->loader, "processes");
    uint32_t present = 1;
    bool good = true;
    for (size_t i = 0; good && i < pids->ids.count; i++) {
        good = bpf_map_update_elem(processes, &pids->ids.items[i], &present, BPF_ANY) == 0;
    }
    wait_probe_control(probe)->enrolling = true;
    /* A command stays on the list. Until we wait for it, no other process can get its pid. */
    if (good && target->kind != TARGET_COMMAND) {
        struct thread_reports none = {0};
        good = iterate(probe->enroler, &none);
        free(none.list.items);
        wait_probe_control(probe)->enrolling = false;
        for (size_t i = 0; good && i < pids->ids.count; i++) {
            bpf_map_delete_elem(processes, &pids->ids.items[i]);
        }
    }
    return good || error_from_errno(err, "cannot tell BPF which threads to follow");
}

volatile struct waits_control *wait_probe_control(const struct wait_probe *probe)
{
    return probe->control;
}

void wait_probe_list_threads(const struct wait_probe *probe, struct thread_reports *reports)
{
    iterate(probe->lister, reports);
}

struct wait_probe_hook wait_probe_after_wait(const struct wait_probe *probe)
{
    return (struct wait_probe_hook){loader_map(probe->loader, "after_wait"),
                                    probe->by_kprobe ? BPF_PROG_TYPE_KPROBE
                                                     : BPF_PROG_TYPE_RAW_TRACEPOINT};
}

struct wait_probe_hook wait_probe_after_waking(const struct wait_probe *probe)
{
    return (struct wait_probe_hook){loader_map(probe->loader, "after_waking"),
                                    BPF_PROG_TYPE_RAW_TRACEPOINT};
}

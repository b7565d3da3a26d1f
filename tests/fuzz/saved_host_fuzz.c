/* The input is the content of every file of a saved host at once. */
#include "analyzer/doctor/doctor.h"
#include "analyzer/doctor/output.h"
#include "collector/doctor/inspect.h"
#include "collector/host/counters.h"

#include <assert.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const paths[] = {
    "boot/config",
    "proc/1/comm",
    "proc/1/status",
    "proc/cmdline",
    "proc/cpuinfo",
    "proc/interrupts",
    "proc/irq/63/smp_affinity",
    "proc/irq/65/smp_affinity_list",
    "proc/modules",
    "proc/net/ip_tables_names",
    "proc/net/packet",
    "proc/net/softnet_stat",
    "proc/softirqs",
    "proc/stat",
    "proc/sys/kernel/perf_event_paranoid",
    "proc/sys/net/core/busy_poll",
    "proc/sys/net/core/default_qdisc",
    "proc/version",
    "sys/class/net/eth0/queues/tx-0/xps_cpus",
    "sys/devices/system/clocksource/clocksource0/current_clocksource",
    "sys/devices/system/cpu/online",
    "sys/devices/system/cpu/vulnerabilities/spectre_v2",
};

static char root[] = "/tmp/saved-host-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status;
    (void)kind;
    (void)position;
    return remove(path);
}

static void remove_copy(void)
{
    nftw(root, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

static void make_copy(void)
{
    bool made = mkdtemp(root) && atexit(remove_copy) == 0;
    for (size_t i = 0; made && i < COUNT_OF(paths); i++) {
        char *path = string_format("%s/%s", root, paths[i]);
        for (char *slash = path + sizeof root; (slash = strchr(slash, '/')); *slash++ = '/') {
            *slash = '\0';
            mkdir(path, S_IRWXU);
        }
        made = symlink("/content", path) == 0;
        free(path);
    }
    assert(made);
}

static void judge(FILE *sink)
{
    struct error err;
    struct inspection_request request = {.root = root, .pids = (int[]){1}, .pid_count = 1};
    struct inspection_result inspection = {0};
    bool inspected = inspect_host(&inspection, &request, &err);
    assert(inspected);
    struct check_list list = {0};
    doctor_check_host(&list, &inspection.facts, SUBJECT_HOST | SUBJECT_CLOCK | SUBJECT_PROCESS);
    for (size_t i = 0; i < list.checks.count; i++) {
        assert(*list.checks.items[i].found);
    }
    doctor_report_write(&(struct doctor_report){.checks = &list},
                        (struct page){.format = FORMAT_TEXT, .width = 80}, sink);
    check_list_release(&list);
    inspection_result_release(&inspection);
}

static void count(void)
{
    struct host_files files = {.root = root};
    struct host_counters *counters = memory_new(1, sizeof *counters);
    counters->network_file = -1;
    host_counters_parse(counters, &files);
    device_list_parse(&counters->network, host_read(&files, "content"));
    host_counters_free(counters);

    const char *content = host_read(&files, "content");
    struct facts facts = {0};
    facts_set(&facts, FACT_CPU_TIMELINE, content ? content : "");
    struct cpu_timeline timeline = cpu_timeline_load(&facts);
    for (size_t i = 1; i < timeline.intervals.count; i++) {
        assert(timeline.intervals.items[i].end_ms > timeline.intervals.items[i - 1].end_ms);
    }
    cpu_timeline_release(&timeline);
    facts_release(&facts);
    host_files_release(&files);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (strstr(root, "XXXXXX")) {
        make_copy();
    }
    char *path = string_format("%s/content", root);
    FILE *content = fopen(path, "w");
    FILE *sink = fopen("/dev/null", "w");
    assert(content && sink);
    fwrite(data, 1, size, content);
    fclose(content);
    judge(sink);
    count();
    fclose(sink);
    free(path);
    return 0;
}

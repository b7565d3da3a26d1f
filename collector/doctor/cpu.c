/* Finds what slows the CPUs themselves: mitigations, the frequency governor and stolen time. */
#include "collector/doctor/inspectors.h"
#include "collector/host/identity.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define CPU_DIRECTORY "sys/devices/system/cpu"

/* States that begin "Mitigation" and cost a process nothing, or that no boot option ends. */
static const char *const free_mitigations[] = {
    "Mitigation: PTE Inversion*", "Mitigation: __user pointer sanitization",
    "Mitigation: TSX disabled",   "Mitigation: SMT disabled",
    "Mitigation: Microcode*",     "Mitigation: Speculative Store Bypass disabled via prctl",
    "Mitigation: CSV2",           "Mitigation: CSV2, but not BHB",
};

static bool is_costly_mitigation(const char *state)
{
    for (size_t i = 0; i < COUNT_OF(free_mitigations); i++) {
        if (fnmatch(free_mitigations[i], state, 0) == 0) {
            return false;
        }
    }
    return fnmatch("Mitigation*", state, 0) == 0;
}

static bool is_known_state(const char *state)
{
    return state && fnmatch("@(Not affected|Vulnerable|Mitigation)*", state, FNM_EXTMATCH) == 0;
}

static void inspect_mitigations(struct inspection *inspection)
{
    struct listing active = {0};
    for (size_t i = 0; i < inspection->identity.count; i++) {
        const struct fact *fact = &inspection->identity.items[i];
        const char *name = fact_name_under(fact, FACT_MITIGATION);
        if (name && is_costly_mitigation(fact->value)) {
            const char *method = fact->value + strlen("Mitigation");
            method += strspn(method, ":; ");
            /* Arm's CSV2 is a property of the processor. What follows it is the kernel's work. */
            method += fnmatch("CSV2, *", method, 0) == 0 ? strlen("CSV2, ") : 0;
            listing_add(&active, "%s (%.*s)", name, (int)strcspn(method, ";,:"), method);
        }
    }
    /* Report no mitigations only if these two files can be read: every kernel with the directory
     * has them, so a copy without them is partial. With mitigations=off, the first is enough. */
    static const char *const oldest[] = {"spectre_v2", "meltdown"};
    const char *options = doctor_fact_text(inspection->facts, DOCTOR_BOOT_OPTIONS);
    size_t needed = options && strstr(options, "mitigations=off") ? 1 : COUNT_OF(oldest);
    for (size_t i = 0; i < needed && active.count == 0; i++) {
        if (!is_known_state(
                host_read(&inspection->files, VULNERABILITY_DIRECTORY "/%s", oldest[i]))) {
            inspection_explain_failed_read(inspection, CHECK_MITIGATIONS);
            return;
        }
    }
    listing_finish(&active, inspection, DOCTOR_MITIGATIONS_ACTIVE);
}

static void collect_governors(struct inspection *inspection, const char *directory,
                              const char *pattern, const char *file, struct string_set *governors)
{
    struct host_names entries = host_list(&inspection->files, "%s", directory);
    for (size_t i = 0; i < entries.names.count; i++) {
        const char *entry = entries.names.items[i];
        const char *governor =
            fnmatch(pattern, entry, 0) == 0
                ? host_read(&inspection->files, "%s/%s/%s", directory, entry, file)
                : NULL;
        if (governor && *governor) {
            string_set_add(governors, governor, strlen(governor));
        }
    }
    host_names_release(&entries);
}

/* A CPU's cpufreq is a link to its policy, and a copy may have kept either. */
static void inspect_governors(struct inspection *inspection)
{
    struct string_set governors = {0};
    collect_governors(inspection, CPU_DIRECTORY "/cpufreq", "policy[0-9]*", "scaling_governor",
                      &governors);
    collect_governors(inspection, CPU_DIRECTORY, "cpu[0-9]*", "cpufreq/scaling_governor",
                      &governors);
    struct listing listing = {0};
    for (size_t i = 0; i < governors.strings.count; i++) {
        listing_add(&listing, "%s", governors.strings.items[i].bytes);
    }
    if (listing.count == 1) {
        doctor_fact_set(inspection->facts, DOCTOR_CPU_GOVERNOR, governors.strings.items[0].bytes);
    }
    if (listing.count > 0) {
        listing_finish(&listing, inspection, DOCTOR_CPU_GOVERNORS);
    }
    string_set_release(&governors);
}

static void inspect_steal(struct inspection *inspection)
{
    char *text = host_read(&inspection->files, "proc/stat");
    char *line = NULL;
    while ((line = host_next_line(&text)) && fnmatch("cpu[ \t]*", line, 0) != 0) {
    }
    double busy = 0;
    double time = 0;
    char *cursor = line ? line + strlen("cpu") : NULL;
    for (int column = 0; column < COUNTER_TIMES && cursor; column++) {
        char *start = cursor;
        time = (double)strtoull(start, &cursor, 10);
        busy += column == COUNTER_IDLE || column == COUNTER_IOWAIT ? 0 : time;
        cursor = cursor == start ? NULL : cursor;
    }
    if (cursor && busy > 0) {
        _Static_assert(COUNTER_STEAL == COUNTER_TIMES - 1, "steal was read last");
        doctor_fact_format(inspection->facts, DOCTOR_STEAL_PERCENT, "%.1f", 100 * time / busy);
    } else {
        inspection_explain_failed_read(inspection, CHECK_STEAL);
    }
}

void inspect_cpu(struct inspection *inspection)
{
    inspect_mitigations(inspection);
    inspect_governors(inspection);
    inspect_steal(inspection);
}

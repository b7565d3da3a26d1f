#include "collector/host/online_cpus.h"

#include "model/base/text.h"

#include <stdio.h>
#include <unistd.h>

bool online_cpus_read(struct cpu_list *cpus, struct error *err)
{
    char line[4096] = "";
    FILE *file = fopen("/sys/devices/system/cpu/online", "re");
    if (!file || !fgets(line, sizeof line, file)) {
        snprintf(line, sizeof line, "0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
    }
    if (file) {
        fclose(file);
    }
    return cpu_list_parse(cpus, line, err);
}

bool online_cpus_check(const struct cpu_list *wanted, const struct cpu_list *online,
                       struct error *err)
{
    for (size_t i = 0; i < wanted->cpus.count; i++) {
        if (!cpu_list_has(online, wanted->cpus.items[i])) {
            struct text list = {0};
            cpu_list_format(online, &list);
            error_set(err, "CPU %d is not online", wanted->cpus.items[i]);
            error_remedy(err, "Choose among CPUs %s.", text_string(&list));
            text_release(&list);
            return false;
        }
    }
    return true;
}

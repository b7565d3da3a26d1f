#include "cli/pid_list.h"

#include <stdlib.h>
#include <string.h>

bool pid_list_add(struct id_list *pids, const char *typed, struct error *err)
{
    for (const char *word = typed; *(word += strspn(word, PID_SEPARATORS));) {
        int length = (int)strcspn(word, PID_SEPARATORS);
        char *end = NULL;
        long pid = strtol(word, &end, 10);
        if (end != word + length || pid <= 0 || pid > INT32_MAX) {
            error_set(err, "\"%.*s\" is not a pid", length, word);
            return error_remedy(err, "To find a process by name: --pid $(pgrep NAME)");
        }
        if (!id_list_has(pids, (pid_t)pid)) {
            ARRAY_PUSH(pids->ids, (pid_t)pid);
        }
        word = end;
    }
    return true;
}

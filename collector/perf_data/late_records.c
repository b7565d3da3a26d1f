#include "collector/perf_data/late_records.h"

#include <stdlib.h>
#include <string.h>

void late_records_release(struct late_records *late)
{
    for (size_t i = 0; i < late->held.count; i++) {
        free(late->held.items[i].header);
    }
    free(late->held.items);
    pair_set_release(&late->executed);
}

void late_records_observe(struct late_records *late, const struct perf_event_header *header,
                          const struct perf_record *record, uint32_t event, bool too_late)
{
    if (record->kind == RECORD_NAME && record->name.exec) {
        pair_set_add(&late->executed, (uint32_t)record->pid, 0);
    }
    /* The records that perf makes up have no time. */
    bool describes =
        record->time == 0 && (record->kind == RECORD_MAP || record->kind == RECORD_NAME);
    uint32_t ignored = 0;
    if (too_late && describes &&
        !pair_set_find(&late->executed, (uint32_t)record->pid, 0, &ignored)) {
        void *copy = memcpy(memory_resize(NULL, header->size, 1), header, header->size);
        ARRAY_PUSH(late->held, (struct held_record){.event = event, .header = copy});
    }
}

void late_records_replay(const struct late_records *late, struct rounds *rounds)
{
    for (size_t i = 0; i < late->held.count; i++) {
        rounds_add(rounds, late->held.items[i].header, 0, late->held.items[i].event);
    }
}

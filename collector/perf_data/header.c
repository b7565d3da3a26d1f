#include "collector/perf_data/header.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECORD_ATTRIBUTES = 64,
    RECORD_BUILD_ID = 67,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    UPDATE_NAME = 2,
    BUILD_ID_HAS_SIZE = 1 << 15,
    BUILD_ID_ROOM = 20,
    EVENT_LIMIT = 8192,
};

void perf_header_release(struct perf_header *header)
{
    free(header->events.items);
    pair_set_release(&header->ids);
    free(header->event_of_id.items);
    string_set_release(&header->paths);
    free(header->build_ids.items);
}

/* Takes `size` bytes from the front. If there are fewer, both the result and `rest` are empty. */
static struct bytes take(struct bytes *rest, uint64_t size)
{
    if (!rest->start || size > rest->size) {
        *rest = (struct bytes){0};
        return *rest;
    }
    struct bytes taken = {rest->start, size};
    *rest = (struct bytes){rest->start + size, rest->size - size};
    return taken;
}

static uint64_t take_number(struct bytes *rest, size_t size)
{
    uint64_t number = 0;
    struct bytes taken = take(rest, size);
    if (taken.start) {
        memcpy(&number, taken.start, size);
    }
    return number;
}

static void copy_text(char text[HEADER_TEXT_SIZE], struct bytes bytes)
{
    if (bytes.start) {
        int size = bytes.size < HEADER_TEXT_SIZE ? (int)bytes.size : HEADER_TEXT_SIZE - 1;
        snprintf(text, HEADER_TEXT_SIZE, "%.*s",
                 (int)strnlen((const char *)bytes.start, (size_t)size), (const char *)bytes.start);
    }
}

static struct bytes take_text(struct bytes *rest)
{
    return take(rest, take_number(rest, 4));
}

/* For recordings that do not name their events. */
static void name_by_number(struct recorded_event *event)
{
    static const struct {
        uint32_t type;
        uint32_t config;
        const char *name;
    } names[] = {
        {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "cycles"},
        {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, "instructions"},
        {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, "cpu-clock"},
        {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, "task-clock"},
        {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, "page-faults"},
        {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, "dummy"},
    };
    const struct perf_event_attr *attributes = &event->attributes;
    snprintf(event->name, sizeof event->name, "event-%u-%llx", attributes->type,
             attributes->config);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        /* On a hybrid CPU, the upper half tells the PMU. */
        if (names[i].type == attributes->type && names[i].config == (uint32_t)attributes->config) {
            snprintf(event->name, sizeof event->name, "%s", names[i].name);
        }
    }
}

bool perf_header_add_event(struct perf_header *header, struct bytes attributes, struct bytes ids,
                           struct error *err)
{
    if (attributes.size < PERF_ATTR_SIZE_VER0) {
        return error_set(err, "the description of an event is damaged");
    }
    if (header->events.count == EVENT_LIMIT) {
        return error_set(err, "the recording has more than %d events", EVENT_LIMIT);
    }
    struct recorded_event event = {0};
    size_t size =
        attributes.size < sizeof event.attributes ? attributes.size : sizeof event.attributes;
    memcpy(&event.attributes, attributes.start, size);
    name_by_number(&event);
    while (ids.size >= sizeof(uint64_t)) {
        if (pair_set_add(&header->ids, take_number(&ids, 8), 0) == header->event_of_id.count) {
            ARRAY_PUSH(header->event_of_id, (uint32_t)header->events.count);
        }
    }
    ARRAY_PUSH(header->events, event);
    return true;
}

static struct recorded_event *event_of_id(const struct perf_header *header, uint64_t id)
{
    uint32_t number;
    if (!pair_set_find(&header->ids, id, 0, &number)) {
        return NULL;
    }
    return &header->events.items[header->event_of_id.items[number]];
}

static void take_build_id(struct perf_header *header, struct bytes *rest)
{
    take(rest, 4);
    uint64_t misc = take_number(rest, 2);
    struct bytes entry = take(rest, take_number(rest, 2) - sizeof(struct perf_event_header));
    take(&entry, sizeof(pid_t));
    struct bytes id = take(&entry, BUILD_ID_ROOM);
    uint64_t size = take_number(&entry, 4) & 0xff;
    uint64_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (!entry.start) {
        *rest = entry;
        return;
    }
    if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER) {
        return;
    }
    if (misc & BUILD_ID_HAS_SIZE && size < BUILD_ID_ROOM) {
        id.size = size;
    }
    const char *path = (const char *)entry.start;
    uint32_t number = string_set_add(&header->paths, path, strnlen(path, entry.size));
    while (header->build_ids.count <= number) {
        ARRAY_PUSH(header->build_ids, (struct build_id){0});
    }
    header->build_ids.items[number] = build_id_from(id);
}

static void take_event_names(struct perf_header *header, struct bytes *rest)
{
    uint64_t count = take_number(rest, 4);
    uint64_t attributes_size = take_number(rest, 4);
    for (size_t i = 0; i < count && i < header->events.count; i++) {
        take(rest, attributes_size);
        uint64_t id_count = take_number(rest, 4);
        copy_text(header->events.items[i].name, take_text(rest));
        take(rest, id_count * 8);
    }
}

bool perf_header_add_feature(struct perf_header *header, uint64_t feature, struct bytes contents,
                             struct error *err)
{
    /* perf leaves a part empty where it has nothing to say, as of the model of some CPUs. */
    if (contents.start && contents.size == 0) {
        return true;
    }
    switch (feature) {
    case FEATURE_BUILD_IDS:
        while (contents.size > 0) {
            take_build_id(header, &contents);
        }
        break;
    case FEATURE_KERNEL_RELEASE:
        copy_text(header->kernel_release, take_text(&contents));
        break;
    case FEATURE_ARCHITECTURE:
        copy_text(header->architecture, take_text(&contents));
        break;
    case FEATURE_CPU_MODEL:
        copy_text(header->cpu_model, take_text(&contents));
        break;
    case FEATURE_EVENT_NAMES:
        take_event_names(header, &contents);
        break;
    default:
        break;
    }
    return contents.start || error_set(err, "part %u of the header is damaged", (unsigned)feature);
}

static bool add_piped_event(struct perf_header *header, struct bytes body, struct error *err)
{
    struct bytes start = body;
    take(&start, offsetof(struct perf_event_attr, size));
    struct bytes attributes = take(&body, take_number(&start, 4));
    return perf_header_add_event(header, attributes, body, err);
}

bool perf_header_add_record(struct perf_header *header, const struct perf_event_header *record,
                            struct error *err)
{
    struct bytes body = {(const uint8_t *)(record + 1), record->size - sizeof *record};
    if (record->type == RECORD_ATTRIBUTES) {
        return add_piped_event(header, body, err);
    }
    if (record->type == RECORD_BUILD_ID) {
        struct bytes whole = {(const uint8_t *)record, record->size};
        return perf_header_add_feature(header, FEATURE_BUILD_IDS, whole, err);
    }
    uint64_t kind = take_number(&body, 8);
    if (record->type == RECORD_FEATURE) {
        return perf_header_add_feature(header, kind, body, err);
    }
    if (record->type == RECORD_EVENT_UPDATE && kind == UPDATE_NAME) {
        struct recorded_event *event = event_of_id(header, take_number(&body, 8));
        if (event) {
            copy_text(event->name, body);
        }
    }
    return true;
}

/* The record's event id, or 0 if it has none. perf puts it at the same offset for every event. */
static uint64_t id_of(uint64_t type, const struct perf_event_header *record)
{
    const uint64_t *words = (const uint64_t *)(record + 1);
    size_t count = (record->size - sizeof *record) / sizeof *words;
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    uint64_t passed = is_sample
                          ? PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR
                          : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    size_t position =
        type & PERF_SAMPLE_IDENTIFIER ? 0 : (size_t)__builtin_popcountll(type & passed);
    if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) || position >= count) {
        return 0;
    }
    return words[is_sample ? position : count - 1 - position];
}

struct recorded_event *perf_header_event_of(const struct perf_header *header,
                                            const struct perf_event_header *record)
{
    struct recorded_event *first = header->events.count > 0 ? header->events.items : NULL;
    if (header->events.count <= 1) {
        return first;
    }
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    uint64_t id = is_sample || first->attributes.sample_id_all
                      ? id_of(first->attributes.sample_type, record)
                      : 0;
    struct recorded_event *event = event_of_id(header, id);
    /* The records with which perf describes what was running already have no id. */
    return event || (is_sample && id != 0) ? event : first;
}

const struct build_id *perf_header_build_id(const struct perf_header *header, const char *path)
{
    uint32_t number;
    if (!string_set_find(&header->paths, path, strlen(path), &number) ||
        number >= header->build_ids.count || header->build_ids.items[number].size == 0) {
        return NULL;
    }
    return &header->build_ids.items[number];
}

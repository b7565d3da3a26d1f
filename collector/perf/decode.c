#include "collector/perf/decode.h"

#include "collector/perf/newer_abi.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

struct cursor {
    const uint8_t *next;
    const uint8_t *end;
    bool overrun;
};

static const void *take(struct cursor *cursor, uint64_t count, size_t size)
{
    if (count > UINT16_MAX || count * size > (size_t)(cursor->end - cursor->next)) {
        cursor->overrun = true;
        cursor->next = cursor->end;
        return NULL;
    }
    const void *taken = cursor->next;
    cursor->next += count * size;
    return taken;
}

static uint64_t take_64(struct cursor *cursor)
{
    uint64_t value = 0;
    const void *bytes = take(cursor, 1, sizeof value);
    if (bytes) {
        memcpy(&value, bytes, sizeof value);
    }
    return value;
}

static uint32_t take_32(struct cursor *cursor)
{
    uint32_t value = 0;
    const void *bytes = take(cursor, 1, sizeof value);
    if (bytes) {
        memcpy(&value, bytes, sizeof value);
    }
    return value;
}

static uint64_t take_if(struct cursor *cursor, uint64_t present, uint64_t otherwise)
{
    return present ? take_64(cursor) : otherwise;
}

static const char *take_string(struct cursor *cursor)
{
    if (!memchr(cursor->next, '\0', (size_t)(cursor->end - cursor->next))) {
        cursor->overrun = true;
        return "";
    }
    return (const char *)cursor->next;
}

static void take_thread(struct cursor *cursor, struct perf_record *record)
{
    record->pid = (pid_t)take_32(cursor);
    record->tid = (pid_t)take_32(cursor);
}

static void take_source(struct cursor *cursor, uint64_t type, struct perf_record *record)
{
    record->id = take_if(cursor, type & PERF_SAMPLE_ID, record->id);
    take_if(cursor, type & PERF_SAMPLE_STREAM_ID, 0);
    if (type & PERF_SAMPLE_CPU) {
        record->cpu = (int32_t)take_32(cursor);
        take_32(cursor);
    }
}

static size_t count_bits(uint64_t bits)
{
    return (size_t)__builtin_popcountll(bits);
}

static void skip_counter_values(struct cursor *cursor, uint64_t format)
{
    uint64_t counters = take_if(cursor, format & PERF_FORMAT_GROUP, 1);
    uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    take(cursor, count_bits(format & times), 8);
    take(cursor, counters, 8 * (1 + count_bits(format & (PERF_FORMAT_ID | FORMAT_LOST))));
}

static void take_raw_and_branches(struct cursor *cursor, const struct perf_event_attr *event,
                                  struct sample *sample)
{
    if (event->sample_type & PERF_SAMPLE_RAW) {
        /* The kernel pads this, with its length, to eight bytes. */
        sample->raw_size = take_32(cursor);
        sample->raw = take(cursor, sample->raw_size, 1);
        cursor->overrun |= (uintptr_t)cursor->next % 8 != 0;
    }
    if (event->sample_type & PERF_SAMPLE_BRANCH_STACK) {
        uint64_t branches = take_64(cursor);
        take_if(cursor, event->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX, 0);
        take(cursor, branches, event->branch_sample_type & BRANCH_COUNTERS ? 32 : 24);
    }
}

static void take_user_state(struct cursor *cursor, const struct perf_event_attr *event,
                            struct sample *sample)
{
    uint64_t both = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    sample->asked_for_stack = (event->sample_type & both) == both;
    sample->register_abi = take_if(cursor, event->sample_type & PERF_SAMPLE_REGS_USER, 0);
    if (sample->register_abi != PERF_SAMPLE_REGS_ABI_NONE) {
        sample->register_mask = event->sample_regs_user;
        sample->registers = take(cursor, count_bits(event->sample_regs_user), 8);
    }
    sample->stack_room = take_if(cursor, event->sample_type & PERF_SAMPLE_STACK_USER, 0);
    if (sample->stack_room > 0) {
        sample->stack = take(cursor, sample->stack_room, 1);
        sample->stack_size = take_64(cursor);
        cursor->overrun |= sample->stack_size > sample->stack_room;
    }
}

void decode_apply_event(struct sample *sample, const struct perf_event_attr *event)
{
    sample->skidded = sample->in_kernel && event->exclude_kernel;
    sample->precise = event->precise_ip > 0;
}

static void take_sample(struct cursor *cursor, const struct perf_event_attr *event, uint16_t misc,
                        struct perf_record *record)
{
    uint64_t type = event->sample_type;
    struct sample *sample = &record->sample;
    unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    record->kind = RECORD_SAMPLE;
    sample->in_kernel = mode == PERF_RECORD_MISC_KERNEL;
    sample->in_guest = mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
    decode_apply_event(sample, event);

    record->id = take_if(cursor, type & PERF_SAMPLE_IDENTIFIER, 0);
    sample->address = take_if(cursor, type & PERF_SAMPLE_IP, 0);
    if (type & PERF_SAMPLE_TID) {
        take_thread(cursor, record);
    }
    record->time = take_if(cursor, type & PERF_SAMPLE_TIME, 0);
    take_if(cursor, type & PERF_SAMPLE_ADDR, 0);
    take_source(cursor, type, record);
    uint64_t fixed_period = event->freq ? 1 : event->sample_period;
    sample->period = take_if(cursor, type & PERF_SAMPLE_PERIOD, fixed_period);
    if (type & PERF_SAMPLE_READ) {
        skip_counter_values(cursor, event->read_format);
    }
    if (type & PERF_SAMPLE_CALLCHAIN) {
        sample->chain_length = take_64(cursor);
        sample->chain = take(cursor, sample->chain_length, 8);
    }
    take_raw_and_branches(cursor, event, sample);
    take_user_state(cursor, event, sample);
}

/* Every record but a sample ends with these fields. Shortens the cursor by them. */
static void take_trailer(struct cursor *body, uint64_t type, struct perf_record *record)
{
    uint64_t fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                      PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    size_t size = 8 * count_bits(type & fields);
    if (size > (size_t)(body->end - body->next)) {
        body->overrun = true;
        return;
    }
    struct cursor trailer = {.next = body->end - size, .end = body->end};
    body->end -= size;
    if (type & PERF_SAMPLE_TID) {
        take_thread(&trailer, record);
    }
    record->time = take_if(&trailer, type & PERF_SAMPLE_TIME, 0);
    take_source(&trailer, type, record);
    record->id = take_if(&trailer, type & PERF_SAMPLE_IDENTIFIER, record->id);
}

static void take_file_identity(struct cursor *cursor, uint16_t misc, struct mapped_file *map)
{
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        map->build_id_size = take_32(cursor) & 0xff;
        map->build_id = take(cursor, 20, 1);
        cursor->overrun |= map->build_id_size > 20;
        return;
    }
    uint32_t major_number = take_32(cursor);
    map->device = makedev(major_number, take_32(cursor));
    map->inode = take_64(cursor);
    map->generation = take_64(cursor);
}

static void take_map(struct cursor *cursor, const struct perf_event_header *header,
                     struct perf_record *record)
{
    struct mapped_file *map = &record->map;
    bool executable = !(header->misc & PERF_RECORD_MISC_MMAP_DATA);
    take_thread(cursor, record);
    *map =
        (struct mapped_file){.pid = record->pid, .start = take_64(cursor), .time_ns = record->time};
    map->end = map->start + take_64(cursor);
    map->offset = take_64(cursor);
    if (header->type == PERF_RECORD_MMAP2) {
        take_file_identity(cursor, header->misc, map);
        executable = take_32(cursor) & PROT_EXEC;
        take_32(cursor);
    }
    map->path = take_string(cursor);
    if (executable && (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER) {
        record->kind = RECORD_MAP;
    }
}

static void take_task(struct cursor *cursor, enum record_kind kind, struct perf_record *record)
{
    record->kind = kind;
    record->pid = (pid_t)take_32(cursor);
    record->parent.pid = (pid_t)take_32(cursor);
    record->tid = (pid_t)take_32(cursor);
    record->parent.tid = (pid_t)take_32(cursor);
}

static void take_kernel_symbol(struct cursor *cursor, struct perf_record *record)
{
    record->kernel_symbol.address = take_64(cursor);
    record->kernel_symbol.length = take_32(cursor);
    uint32_t flags = take_32(cursor) >> 16;
    record->kernel_symbol.name = take_string(cursor);
    if (!(flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)) {
        record->kind = RECORD_KERNEL_SYMBOL;
    }
}

static void take_side_record(struct cursor *cursor, const struct perf_event_header *header,
                             struct perf_record *record)
{
    switch (header->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        take_map(cursor, header, record);
        break;
    case PERF_RECORD_COMM:
        record->kind = RECORD_NAME;
        take_thread(cursor, record);
        record->name.name = take_string(cursor);
        record->name.exec = header->misc & PERF_RECORD_MISC_COMM_EXEC;
        break;
    case PERF_RECORD_FORK:
        take_task(cursor, RECORD_FORK, record);
        break;
    case PERF_RECORD_EXIT:
        take_task(cursor, RECORD_EXIT, record);
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        record->kind = RECORD_LOST;
        record->id = take_if(cursor, header->type == PERF_RECORD_LOST, record->id);
        record->lost = take_64(cursor);
        break;
    case PERF_RECORD_THROTTLE:
        record->kind = RECORD_THROTTLE;
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        record->kind = RECORD_SWITCH;
        record->switched.out = header->misc & PERF_RECORD_MISC_SWITCH_OUT;
        record->switched.preempted = header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
        break;
    case PERF_RECORD_KSYMBOL:
        take_kernel_symbol(cursor, record);
        break;
    default:
        break;
    }
}

bool decode_record(const struct perf_event_attr *event, const struct perf_event_header *header,
                   struct perf_record *record)
{
    *record = (struct perf_record){.cpu = -1};
    if (header->size < sizeof *header) {
        return false;
    }
    struct cursor cursor = {(const uint8_t *)(header + 1), (const uint8_t *)header + header->size,
                            false};
    if (header->type == PERF_RECORD_SAMPLE) {
        take_sample(&cursor, event, header->misc, record);
    } else if (header->type < PERF_RECORD_MAX) {
        if (event->sample_id_all) {
            take_trailer(&cursor, event->sample_type, record);
        }
        take_side_record(&cursor, header, record);
    }
    return !cursor.overrun;
}

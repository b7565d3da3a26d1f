#include "collector/stacks/tally_names.h"

#include <stdlib.h>

/* Each distinct (kind, address) in the stacks that rows use, and the profile's frames for it. */
struct address_names {
    ARRAY(struct pair) sorted;
    struct naming *namings; /* one for each */
    struct frame_list frames;
};

static int compare_pairs(const void *left, const void *right)
{
    const struct pair *one = left;
    const struct pair *other = right;
    if (one->first != other->first) {
        return one->first < other->first ? -1 : 1;
    }
    return (one->second > other->second) - (one->second < other->second);
}

static struct raw_frame leaf_of(const struct tally *tally, uint32_t stack)
{
    return raw_stacks_leaf(&tally->stacks, (struct raw_stack){stack});
}

static bool *find_used_stacks(const struct tally *tally)
{
    bool *used = memory_new((size_t)raw_stacks_count(&tally->stacks) + 1, sizeof *used);
    for (size_t i = 0; i < tally->rows.table.count; i++) {
        used[raw_rows_stack(&tally->rows, i).number] = true;
    }
    for (size_t i = 0; i < tally->log.entries.count; i++) {
        uint32_t waker = tally->log.entries.items[i].waker;
        used[waker ? time_log_waker(&tally->log, waker).stack : 0] = true;
    }
    for (uint32_t stack = raw_stacks_count(&tally->stacks); stack > 0; stack--) {
        used[leaf_of(tally, stack).callers.number] |= used[stack];
    }
    return used;
}

static void collect_addresses(const struct tally *tally, const bool *used,
                              struct address_names *addresses)
{
    struct pair_set distinct = {0};
    for (uint32_t stack = 1; stack <= raw_stacks_count(&tally->stacks); stack++) {
        if (used[stack]) {
            pair_set_add(&distinct, leaf_of(tally, stack).kind, leaf_of(tally, stack).address);
        }
    }
    ARRAY_RESERVE(addresses->sorted, distinct.pairs.count);
    for (size_t i = 0; i < distinct.pairs.count; i++) {
        ARRAY_PUSH(addresses->sorted, distinct.pairs.items[i]);
    }
    pair_set_release(&distinct);
    qsort(addresses->sorted.items, addresses->sorted.count, sizeof(struct pair), compare_pairs);
    addresses->namings = memory_new(addresses->sorted.count, sizeof *addresses->namings);
    for (size_t i = 0; i < addresses->sorted.count; i++) {
        addresses->namings[i].address = addresses->sorted.items[i].second;
        addresses->namings[i].interpreter = addresses->sorted.items[i].first & RAW_INTERPRETER;
    }
}

static void name_without_code(const struct tally *tally,
                              const struct runtime_frames *runtime_frames, uint32_t kind,
                              struct naming *naming, struct profile *profile,
                              struct frame_list *list)
{
    uint32_t frame = 0;
    if (kind == RAW_UNMAPPED) {
        frame = profile_named_frame(profile, NAME_UNKNOWN, FRAME_USER);
        naming->unknown = true;
    } else if (kind == RAW_RUNTIME) {
        frame = runtime_frames_name(runtime_frames, (uint32_t)naming->address, profile);
    } else {
        frame =
            profile_named_frame(profile, tally->stacks.labels.strings.items[naming->address].bytes,
                                kind == RAW_COMMAND ? FRAME_COMMAND : FRAME_MARKER);
    }
    naming->first_frame = list->frames.count;
    naming->frame_count = 1;
    ARRAY_PUSH(list->frames, frame);
}

static void name_addresses(const struct tally *tally, struct address_names *addresses,
                           struct symbolizer *symbolizer, struct kallsyms *kallsyms,
                           const struct runtime_frames *runtime_frames, struct profile *profile)
{
    for (size_t first = 0, past = 0; first < addresses->sorted.count; first = past) {
        uint32_t kind = (uint32_t)addresses->sorted.items[first].first;
        while (past < addresses->sorted.count && addresses->sorted.items[past].first == kind) {
            past++;
        }
        struct naming *namings = addresses->namings + first;
        if (kind == RAW_KERNEL) {
            kallsyms_name(kallsyms, namings, past - first, profile, &addresses->frames);
        } else if (kind < RAW_COMMAND || kind & RAW_INTERPRETER) {
            symbolizer_name(symbolizer, kind & ~RAW_INTERPRETER, namings, past - first, profile,
                            &addresses->frames);
        } else {
            for (size_t i = 0; i < past - first; i++) {
                name_without_code(tally, runtime_frames, kind, &namings[i], profile,
                                  &addresses->frames);
            }
        }
    }
}

struct named_stack {
    uint32_t stack;
    /* Where a runtime's frame stands: on an interpreter's function itself, since what is inlined
     * there is work for that frame, and not its caller. */
    uint32_t for_runtime;
    bool unknown;
};

static struct named_stack *name_stacks(const struct tally *tally, const bool *used,
                                       const struct address_names *addresses,
                                       struct profile *profile)
{
    struct named_stack *named =
        memory_new((size_t)raw_stacks_count(&tally->stacks) + 1, sizeof *named);
    for (uint32_t stack = 1; stack <= raw_stacks_count(&tally->stacks); stack++) {
        if (!used[stack]) {
            continue;
        }
        struct pair key = {leaf_of(tally, stack).kind, leaf_of(tally, stack).address};
        const struct pair *found = bsearch(&key, addresses->sorted.items, addresses->sorted.count,
                                           sizeof key, compare_pairs);
        const struct naming *naming = &addresses->namings[found - addresses->sorted.items];
        struct named_stack result = named[leaf_of(tally, stack).callers.number];
        result.stack = key.first == RAW_RUNTIME ? result.for_runtime : result.stack;
        for (size_t i = 0; i < naming->frame_count; i++) {
            uint32_t frame = addresses->frames.frames.items[naming->first_frame + i];
            result.stack = profile_stack(profile, result.stack, frame);
            result.for_runtime = i == 0 || !naming->interpreter ? result.stack : result.for_runtime;
        }
        result.unknown |= naming->unknown;
        named[stack] = result;
    }
    return named;
}

static uint64_t divided(uint64_t weight, uint64_t divisor)
{
    return (weight + divisor / 2) / divisor;
}

static void name_rows(const struct row_table *rows, const struct named_stack *named,
                      uint64_t divisor, struct profile *profile)
{
    for (size_t i = 0; i < rows->count; i++) {
        struct row row = rows->items[i];
        row.flags |= named[row.stack].unknown ? ROW_UNKNOWN : 0;
        row.stack = named[row.stack].stack;
        for (size_t event = 0; event < EVENT_LIMIT; event++) {
            struct value value = row_table_value(rows, i, event);
            value.weight = divided(value.weight, divisor);
            struct error overflow;
            if (!value_is_zero(value) &&
                !row_table_add(&profile->rows, row, event, value, &overflow)) {
                profile->quality.lost += value.samples;
            }
        }
    }
}

static void name_log(const struct time_log *raw, const struct named_stack *named, uint64_t divisor,
                     struct profile *profile)
{
    struct time_log *log = &profile->log;
    for (size_t event = 0; event < EVENT_LIMIT; event++) {
        log->thresholds[event] = (raw->thresholds[event] + divisor - 1) / divisor;
    }
    ARRAY_RESERVE(log->entries, raw->entries.count);
    for (size_t i = 0; i < raw->entries.count; i++) {
        struct log_entry entry = raw->entries.items[i];
        entry.flags |= named[entry.stack].unknown ? ROW_UNKNOWN : 0;
        entry.stack = named[entry.stack].stack;
        /* Its length was rounded already. Most waits weigh just that, which is cheap to store. */
        bool weighs_its_length = entry.marks & ENTRY_WAIT &&
                                 entry.weight + WAIT_TICK_NS > entry.duration_ns &&
                                 entry.weight < entry.duration_ns + WAIT_TICK_NS;
        entry.weight = divided(weighs_its_length ? entry.duration_ns : entry.weight, divisor);
        if (entry.waker) {
            struct waker waker = time_log_waker(raw, entry.waker);
            waker.stack = named[waker.stack].stack;
            entry.waker = time_log_add_waker(log, waker);
        }
        ARRAY_PUSH(log->entries, entry);
    }
    time_log_sort(log);
}

struct profile *tally_name(const struct tally *tally, struct symbolizer *symbolizer,
                           struct kallsyms *kallsyms, const struct runtime_frames *runtime_frames,
                           uint64_t divisor)
{
    struct profile *profile = profile_new();
    profile->rows.slice_ns = tally->rows.table.slice_ns;
    profile->quality.lost = tally->lost;
    profile->quality.throttled = tally->throttled;

    struct address_names addresses = {0};
    bool *used = find_used_stacks(tally);
    collect_addresses(tally, used, &addresses);
    name_addresses(tally, &addresses, symbolizer, kallsyms, runtime_frames, profile);
    struct named_stack *named = name_stacks(tally, used, &addresses, profile);
    name_rows(&tally->rows.table, named, divisor, profile);
    name_log(&tally->log, named, divisor, profile);
    free(named);
    free(used);
    free(addresses.sorted.items);
    free(addresses.namings);
    free(addresses.frames.frames.items);
    return profile;
}

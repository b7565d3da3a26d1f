#include "collector/stacks/tally.h"

#include <stdlib.h>
#include <string.h>

void tally_construct(struct tally *tally)
{
    *tally = (struct tally){0};
}

void tally_destruct(struct tally *tally)
{
    pair_set_release(&tally->steps);
    string_set_release(&tally->names);
    row_table_release(&tally->rows);
}

uint32_t tally_step(struct tally *tally, uint32_t parent, uint32_t kind, uint64_t address)
{
    return pair_set_add(&tally->steps, (uint64_t)parent << 32 | kind, address) + 1;
}

static uint32_t parent_of(const struct tally *tally, uint32_t stack)
{
    return (uint32_t)(tally->steps.pairs.items[stack - 1].first >> 32);
}

static uint32_t kind_of(const struct tally *tally, uint32_t stack)
{
    return (uint32_t)tally->steps.pairs.items[stack - 1].first;
}

static uint64_t address_of(const struct tally *tally, uint32_t stack)
{
    return tally->steps.pairs.items[stack - 1].second;
}

static bool is_named(uint32_t kind)
{
    return kind == STEP_COMMAND || kind == STEP_MARKER;
}

uint32_t tally_named_step(struct tally *tally, uint32_t parent, enum step_kind kind,
                          const char *name)
{
    return tally_step(tally, parent, kind, string_set_add(&tally->names, name, strlen(name)));
}

uint32_t tally_user_steps(struct tally *tally, uint32_t parent, const struct code_address *frames,
                          size_t count)
{
    uint32_t stack = parent;
    for (size_t i = count; i-- > 0;) {
        if (frames[i].module) {
            stack = tally_step(tally, stack, module_id(frames[i].module), frames[i].address);
        } else {
            stack = tally_step(tally, stack, STEP_UNMAPPED, 0);
        }
    }
    return stack;
}

uint32_t tally_copy_stack(struct tally *tally, const struct tally *source, uint32_t stack)
{
    ARRAY(uint32_t) path = {0};
    for (; stack != STACK_EMPTY; stack = parent_of(source, stack)) {
        ARRAY_PUSH(path, stack);
    }
    for (size_t i = path.count; i-- > 0;) {
        uint32_t kind = kind_of(source, path.items[i]);
        uint64_t address = address_of(source, path.items[i]);
        if (is_named(kind)) {
            const char *name = source->names.strings.items[address].bytes;
            address = string_set_add(&tally->names, name, strlen(name));
        }
        stack = tally_step(tally, stack, kind, address);
    }
    free(path.items);
    return stack;
}

/* Only a damaged file has periods that overflow. Returns how many samples were lost to that. */
static uint64_t add_row(struct row_table *rows, struct row row, struct value value)
{
    struct error overflow;
    return row_table_add(rows, row, 0, value, &overflow) ? 0 : value.samples;
}

void tally_count(struct tally *tally, struct row row, struct value value, uint64_t time)
{
    if (time != 0) {
        row.slice =
            row_table_slice(&tally->rows, time > tally->start_ns ? time - tally->start_ns : 0);
    }
    tally->lost += add_row(&tally->rows, row, value);
}

void tally_decide(struct tally *tally, const struct undecided *sample, bool whole)
{
    struct row row = sample->row;
    if (!whole) {
        row.stack = sample->cut_stack;
        row.flags = ROW_INCOMPLETE;
    }
    tally_count(tally, row, sample->value, sample->time);
}

/* The distinct (kind, address) of the stacks that rows use, and their frames. */
struct places {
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

static bool *find_used_stacks(const struct tally *tally)
{
    bool *used = memory_new(tally->steps.pairs.count + 1, sizeof *used);
    for (size_t i = 0; i < tally->rows.count; i++) {
        used[tally->rows.items[i].stack] = true;
    }
    for (uint32_t stack = (uint32_t)tally->steps.pairs.count; stack > 0; stack--) {
        used[parent_of(tally, stack)] |= used[stack];
    }
    return used;
}

static void collect_places(const struct tally *tally, const bool *used, struct places *places)
{
    struct pair_set distinct = {0};
    for (uint32_t stack = 1; stack <= tally->steps.pairs.count; stack++) {
        if (used[stack]) {
            pair_set_add(&distinct, kind_of(tally, stack), address_of(tally, stack));
        }
    }
    ARRAY_RESERVE(places->sorted, distinct.pairs.count);
    for (size_t i = 0; i < distinct.pairs.count; i++) {
        ARRAY_PUSH(places->sorted, distinct.pairs.items[i]);
    }
    pair_set_release(&distinct);
    qsort(places->sorted.items, places->sorted.count, sizeof(struct pair), compare_pairs);
    places->namings = memory_new(places->sorted.count, sizeof *places->namings);
    for (size_t i = 0; i < places->sorted.count; i++) {
        places->namings[i].address = places->sorted.items[i].second;
    }
}

static void name_without_code(const struct tally *tally, uint32_t kind, struct naming *naming,
                              struct profile *profile, struct frame_list *list)
{
    uint32_t frame = 0;
    if (kind == STEP_UNMAPPED) {
        frame = profile_named_frame(profile, NAME_UNKNOWN, FRAME_USER);
        naming->unknown = true;
    } else {
        frame = profile_named_frame(profile, tally->names.strings.items[naming->address].bytes,
                                    kind == STEP_COMMAND ? FRAME_COMMAND : FRAME_MARKER);
    }
    naming->first_frame = list->frames.count;
    naming->frame_count = 1;
    ARRAY_PUSH(list->frames, frame);
}

static void name_places(const struct tally *tally, struct places *places,
                        struct symbolizer *symbolizer, struct kallsyms *kallsyms,
                        struct profile *profile)
{
    for (size_t first = 0, past = 0; first < places->sorted.count; first = past) {
        uint32_t kind = (uint32_t)places->sorted.items[first].first;
        while (past < places->sorted.count && places->sorted.items[past].first == kind) {
            past++;
        }
        struct naming *namings = places->namings + first;
        if (kind == STEP_KERNEL) {
            kallsyms_name(kallsyms, namings, past - first, profile, &places->frames);
        } else if (kind < STEP_COMMAND) {
            symbolizer_name(symbolizer, kind, namings, past - first, profile, &places->frames);
        } else {
            for (size_t i = 0; i < past - first; i++) {
                name_without_code(tally, kind, &namings[i], profile, &places->frames);
            }
        }
    }
}

struct named_stack {
    uint32_t stack;
    bool unknown;
};

static struct named_stack *name_stacks(const struct tally *tally, const bool *used,
                                       const struct places *places, struct profile *profile)
{
    struct named_stack *named = memory_new(tally->steps.pairs.count + 1, sizeof *named);
    for (uint32_t stack = 1; stack <= tally->steps.pairs.count; stack++) {
        if (!used[stack]) {
            continue;
        }
        struct pair key = {kind_of(tally, stack), address_of(tally, stack)};
        const struct pair *place =
            bsearch(&key, places->sorted.items, places->sorted.count, sizeof key, compare_pairs);
        const struct naming *naming = &places->namings[place - places->sorted.items];
        struct named_stack result = named[parent_of(tally, stack)];
        for (size_t i = 0; i < naming->frame_count; i++) {
            uint32_t frame = places->frames.frames.items[naming->first_frame + i];
            result.stack = profile_stack(profile, result.stack, frame);
        }
        result.unknown |= naming->unknown;
        named[stack] = result;
    }
    return named;
}

struct profile *tally_name(const struct tally *tally, struct symbolizer *symbolizer,
                           struct kallsyms *kallsyms, uint64_t divisor)
{
    struct profile *profile = profile_new();
    profile->rows.slice_ns = tally->rows.slice_ns;
    profile->quality.lost = tally->lost;
    profile->quality.throttled = tally->throttled;

    struct places places = {0};
    bool *used = find_used_stacks(tally);
    collect_places(tally, used, &places);
    name_places(tally, &places, symbolizer, kallsyms, profile);
    struct named_stack *named = name_stacks(tally, used, &places, profile);
    for (size_t i = 0; i < tally->rows.count; i++) {
        struct row row = tally->rows.items[i];
        row.flags |= named[row.stack].unknown ? ROW_UNKNOWN : 0;
        row.stack = named[row.stack].stack;
        struct value value = row_table_value(&tally->rows, i, 0);
        value.weight = (value.weight + divisor / 2) / divisor;
        profile->quality.lost += add_row(&profile->rows, row, value);
    }
    free(named);
    free(used);
    free(places.sorted.items);
    free(places.namings);
    free(places.frames.frames.items);
    return profile;
}

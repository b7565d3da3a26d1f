#include "collector/runtime/v8/sites.h"

#include "collector/runtime/v8/checkpoints.h"
#include "collector/runtime/v8/function.h"
#include "collector/runtime/v8/slow_paths.h"

#include <stdlib.h>

enum {
    SITE_LIMIT = 1 << 16,
    FRAME_LIMIT = 1 << 20,
    DEEPEST_INLINING = 64,
    INLINING_SIZE = 16, /* the position of the call, and then the number of a literal */
    INLINED_COUNT_INDEX = 1,
    KEY_ADDRESS = -3, /* in place of an offset in bytecode */
};

/* The result is good until the next call. */
static struct v8_site *site_at(struct v8_sites *sites, uint64_t address, int64_t offset,
                               uint64_t identity)
{
    uint32_t id = pair_set_add(&sites->keys, address, (uint64_t)offset);
    if (id == sites->sites.count) {
        ARRAY_PUSH(sites->sites, (struct v8_site){0});
    }
    struct v8_site *site = &sites->sites.items[id];
    if (site->identity != identity) {
        *site = (struct v8_site){.identity = identity};
    }
    return site;
}

static struct bytes bytes_in(const struct v8_bytes *copy)
{
    return (struct bytes){copy->bytes.items, copy->bytes.count};
}

/* A report groups frames by name, so a function without one is told apart by where it starts. */
static void name_anonymous(struct text *name, const struct v8_script *script, int32_t start)
{
    const char *file = text_string(&script->file);
    const char *slash = strrchr(file, '/');
    bool is_nodes_own = span_starts(span_of(file), "node:");
    text_truncate(name, 0);
    text_add_format(name, "<anonymous %s:%u>",
                    slash && !is_nodes_own ? slash + 1
                    : *file                ? file
                                           : "eval",
                    v8_script_line(script, start));
}

static bool add_frame(struct v8_sites *sites, uint64_t function, int32_t character, bool inlined)
{
    const struct v8_heap *heap = sites->heap;
    int32_t start = 0;
    const struct v8_script *script =
        v8_scripts_find(&sites->scripts, heap, v8_function_script(heap, function));
    if (!script || !v8_function_describe(heap, function, &sites->name, &start)) {
        return false;
    }
    if (*text_string(&sites->name) == '\0') {
        name_anonymous(&sites->name, script, start);
    }
    struct runtime_frame frame = {
        .function = span_of(text_string(&sites->name)),
        .file = span_of(text_string(&script->file)),
        .line = v8_script_line(script, character == V8_AT_ENTRY ? start : character),
        .kind = FRAME_JAVASCRIPT,
        .inlined = inlined,
    };
    ARRAY_PUSH(sites->frames, runtime_frames_add(sites->names, frame));
    return true;
}

static bool add_bytecode_frame(struct v8_sites *sites, uint64_t function, uint64_t bytecode,
                               int64_t offset, bool inlined)
{
    const struct v8_layout *layout = &sites->heap->layout;
    uint64_t table = v8_field(sites->heap, bytecode, layout->version.bytecode_positions);
    int32_t character = V8_NOWHERE;
    if (offset != V8_UNKNOWN_OFFSET && v8_read_bytes(sites->heap, table, &sites->table)) {
        character = v8_position_find(layout, bytes_in(&sites->table), offset).character;
    }
    return add_frame(sites, function, character, inlined);
}

/* For optimised code whose position table is empty. */
static bool add_unlisted_frames(struct v8_sites *sites, struct v8_code code, uint64_t address,
                                bool at_call)
{
    const struct v8_heap *heap = sites->heap;
    struct v8_checkpoint checkpoint = {0};
    uint64_t data = v8_field(heap, code.object, heap->layout.version.code_data);
    if (heap->layout.version.major == V8_CHECKPOINT_VERSION
            ? !v8_checkpoint_find(heap, sites->decode, code, address + at_call, at_call,
                                  &checkpoint)
            : v8_element(heap, data, INLINED_COUNT_INDEX) != 0) {
        return false;
    }
    for (size_t i = checkpoint.count; i-- > 0;) {
        uint64_t function = v8_as(heap, checkpoint.frames[i].function, heap->layout.function_type);
        int64_t offset = checkpoint.frames[i].bytecode_offset;
        if (!add_bytecode_frame(sites, function, v8_function_bytecode(heap, function), offset,
                                i > 0)) {
            return false;
        }
    }
    return checkpoint.count > 0 ||
           add_frame(sites, v8_optimised_function(heap, code), V8_NOWHERE, false);
}

static bool add_optimised_frames(struct v8_sites *sites, struct v8_code code, uint64_t address,
                                 bool at_call)
{
    const struct v8_heap *heap = sites->heap;
    const struct v8_version *version = &heap->layout.version;
    uint64_t outermost = v8_optimised_function(heap, code);
    uint64_t data = v8_field(heap, code.object, version->code_data);
    if (!v8_read_bytes(heap, v8_field(heap, code.object, version->code_positions), &sites->table)) {
        return false;
    }
    if (sites->table.bytes.count == 0) {
        return add_unlisted_frames(sites, code, address, at_call);
    }
    struct v8_position position =
        v8_position_in_code(heap, sites->decode, code, bytes_in(&sites->table), address);
    if (position.inlining != V8_NOWHERE) {
        v8_read_bytes(heap, v8_element(heap, data, version->inlinings_index), &sites->other_table);
    }
    for (int depth = 0; position.inlining != V8_NOWHERE; depth++) {
        struct bytes call =
            bytes_from(bytes_in(&sites->other_table), (uint64_t)position.inlining * INLINING_SIZE);
        int32_t literal = (int32_t)bytes_u32(call, V8_WORD);
        uint64_t literals = v8_element(heap, data, version->literals_index);
        uint64_t function = literal < 0 ? outermost : v8_element(heap, literals, literal);
        if (depth == DEEPEST_INLINING || call.size < INLINING_SIZE ||
            !add_frame(sites, v8_as(heap, function, heap->layout.function_type), position.character,
                       true)) {
            return false;
        }
        position = v8_position_of(bytes_u64(call, 0));
    }
    return add_frame(sites, outermost, position.character, false);
}

/* Gives the site the frames that were added from `first` on, or drops them. */
static void keep_frames(struct v8_sites *sites, struct v8_site *site, size_t first, bool complete)
{
    sites->frames.count = complete ? sites->frames.count : first;
    site->first_frame = (uint32_t)first;
    site->frame_count = (uint32_t)(sites->frames.count - first);
}

static struct v8_frames frames_of(const struct v8_sites *sites, const struct v8_site *site)
{
    return site->frame_count == 0
               ? (struct v8_frames){0}
               : (struct v8_frames){sites->frames.items + site->first_frame, site->frame_count};
}

struct v8_frames v8_sites_name_bytecode(struct v8_sites *sites, struct v8_hints hints,
                                        int64_t offset)
{
    struct v8_occupant occupant = v8_occupant_of_bytecode(&sites->occupants, sites->heap, hints);
    if (!occupant.is_trusted) {
        return (struct v8_frames){0};
    }
    struct v8_site *site = site_at(sites, hints.bytecode, offset, occupant.identity);
    if (site->frame_count == 0 && occupant.is_present) {
        size_t first = sites->frames.count;
        keep_frames(sites, site, first,
                    add_bytecode_frame(sites, occupant.function, hints.bytecode, offset, false));
    }
    return frames_of(sites, site);
}

static void find_baseline_offset(struct v8_sites *sites, struct v8_site *site, struct v8_code code,
                                 uint64_t address)
{
    const struct v8_heap *heap = sites->heap;
    uint64_t bytecode = v8_baseline_source(heap, code.object);
    uint64_t table = v8_field(heap, code.object, heap->layout.version.code_positions);
    if (bytecode == site->bytecode) {
        return;
    }
    site->bytecode = bytecode;
    if (!v8_read_bytes(heap, table, &sites->table) ||
        !v8_read_bytes(heap, bytecode, &sites->other_table) ||
        !v8_baseline_bytecode(&heap->layout, bytes_in(&sites->table), bytes_in(&sites->other_table),
                              address - code.start, &site->bytecode_offset)) {
        site->bytecode_offset = V8_UNKNOWN_OFFSET;
    }
}

/* The bytecode in its frame names it, since that was copied with the sample. */
static struct v8_frames name_baseline(struct v8_sites *sites, struct v8_occupant occupant,
                                      uint64_t address, struct v8_hints hints)
{
    struct v8_site *site = site_at(sites, address, KEY_ADDRESS, occupant.identity);
    if (occupant.is_present) {
        find_baseline_offset(sites, site, occupant.code, address);
    }
    hints.bytecode = hints.bytecode == 0 && occupant.is_trusted ? site->bytecode : hints.bytecode;
    bool has_offset = occupant.is_trusted && hints.bytecode == site->bytecode;
    return v8_sites_name_bytecode(sites, hints,
                                  has_offset ? site->bytecode_offset : V8_UNKNOWN_OFFSET);
}

struct v8_frames v8_sites_name_code(struct v8_sites *sites, uint64_t address, bool at_call,
                                    struct v8_hints hints)
{
    struct v8_occupant occupant = v8_occupant_of_address(&sites->occupants, sites->heap, address);
    if (occupant.code.kind == V8_CODE_BASELINE) {
        return name_baseline(sites, occupant, address, hints);
    }
    if (!occupant.is_trusted) {
        return (struct v8_frames){0};
    }
    struct v8_site *site = site_at(sites, address, KEY_ADDRESS, occupant.identity);
    if (site->frame_count == 0 && occupant.is_present) {
        size_t first = sites->frames.count;
        keep_frames(sites, site, first,
                    add_optimised_frames(sites, occupant.code, address, at_call));
    }
    return frames_of(sites, site);
}

void v8_sites_trim(struct v8_sites *sites)
{
    if (sites->sites.count > SITE_LIMIT || sites->frames.count > FRAME_LIMIT) {
        pair_set_release(&sites->keys);
        sites->sites.count = 0;
        sites->frames.count = 0;
    }
    if (sites->occupants.occupants.count > SITE_LIMIT) {
        v8_occupants_release(&sites->occupants);
    }
}

void v8_sites_release(struct v8_sites *sites)
{
    v8_occupants_release(&sites->occupants);
    pair_set_release(&sites->keys);
    free(sites->sites.items);
    free(sites->frames.items);
    v8_scripts_release(&sites->scripts);
    free(sites->table.bytes.items);
    free(sites->other_table.bytes.items);
    text_release(&sites->name);
}

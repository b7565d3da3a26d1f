#include "analyzer/read/pprof/locations.h"

#include "analyzer/pprof/stored_form.h"
#include "model/name.h"

#include <stdlib.h>

static const uint64_t LOWEST_KERNEL_ADDRESS = 0xffff800000000000;

enum spelling {
    AS_WRITTEN,
    AS_SYMBOL,
    AS_FILE_NAME,
    SPELLING_COUNT,
};

struct loader {
    const struct pprof_file *file;
    struct profile *profile;
    unsigned version;         /* 0 for another tool's file */
    struct pair_set mappings; /* their ids, numbered as the file has them */
    struct pair_set functions;
    uint32_t (*interned)[SPELLING_COUNT]; /* by the file's string; 0 until needed */
    struct text name;
};

static bool number_id(struct pair_set *ids, uint64_t id, struct error *err)
{
    size_t count = ids->pairs.count;
    return pair_set_add(ids, id, 0) == count || pprof_damaged(err, "an id is used twice");
}

static bool number_tables(struct loader *loader, struct error *err)
{
    const Pprof__Profile *tables = loader->file->tables;
    bool sound = true;
    for (size_t i = 0; sound && i < tables->n_mapping; i++) {
        sound = number_id(&loader->mappings, tables->mapping[i]->id, err);
    }
    for (size_t i = 0; sound && i < tables->n_function; i++) {
        sound = number_id(&loader->functions, tables->function[i]->id, err);
    }
    return sound;
}

static bool intern(struct loader *loader, int64_t index, enum spelling spelling, uint32_t *string,
                   struct error *err)
{
    struct span bytes;
    if (!pprof_file_string(loader->file, index, &bytes, err)) {
        return false;
    }
    uint32_t *interned = &loader->interned[index][spelling];
    if (*interned == 0) {
        if (spelling != AS_WRITTEN) {
            (spelling == AS_SYMBOL ? name_from_symbol : name_from_path)(&loader->name, bytes.bytes,
                                                                        bytes.length);
            bytes = (struct span){loader->name.bytes, loader->name.length};
        }
        *interned = profile_intern(loader->profile, bytes.bytes, bytes.length);
    }
    *string = *interned;
    return true;
}

static bool describe_line(struct loader *loader, const Pprof__Line *line, struct frame *frame,
                          struct error *err)
{
    uint32_t number = 0;
    if (!pair_set_find(&loader->functions, line->function_id, 0, &number)) {
        return line->function_id == 0 || pprof_damaged(err, "it names a function that it lacks");
    }
    const Pprof__Function *function = loader->file->tables->function[number];
    frame->line = line->line > 0 && line->line <= UINT32_MAX ? (uint32_t)line->line : 0;
    int64_t name = function->name ? function->name : function->system_name;
    if ((name != 0 || loader->version) &&
        !intern(loader, name, loader->version ? AS_WRITTEN : AS_SYMBOL, &frame->name, err)) {
        return false;
    }
    return intern(loader, function->filename, AS_WRITTEN, &frame->file, err);
}

static enum frame_kind known_kind(uint64_t number)
{
    return number < FRAME_KINDS ? (enum frame_kind)number : FRAME_USER;
}

/* The location's frame as it is without a symbol. Another tool's address is not kept: it is that
 * of a running process, and only the program's file could turn it into the module's own. */
static bool describe_address(struct loader *loader, const Pprof__Location *location,
                             struct frame *frame, struct error *err)
{
    static const Pprof__Mapping none = PPROF__MAPPING__INIT;
    uint32_t number = 0;
    bool mapped = pair_set_find(&loader->mappings, location->mapping_id, 0, &number);
    const Pprof__Mapping *mapping = mapped ? loader->file->tables->mapping[number] : &none;
    if (!intern(loader, mapping->filename, AS_WRITTEN, &frame->module, err) ||
        !intern(loader, mapping->filename, AS_FILE_NAME, &frame->name, err) ||
        !intern(loader, mapping->build_id, AS_WRITTEN, &frame->build_id, err)) {
        return false;
    }
    if (loader->version == 1) {
        frame->kind = known_kind(location->address & VERSION_1_KIND_MASK);
        frame->inlined = (location->address & VERSION_1_INLINED) != 0;
    } else if (loader->version > 1) {
        frame->kind = known_kind(mapping->file_offset & OFFSET_KIND_MASK);
        frame->inlined = (mapping->file_offset & OFFSET_INLINED) != 0;
        frame->address = location->address;
    } else if (span_starts(span_of(profile_string(loader->profile, frame->module)), "[kernel") ||
               (mapped && location->address >= LOWEST_KERNEL_ADDRESS)) {
        frame->kind = FRAME_KERNEL;
    }
    return true;
}

static bool load_location(struct loader *loader, const Pprof__Location *location,
                          struct pprof_frames *frames, struct error *err)
{
    struct frame unnamed = {.kind = FRAME_USER};
    if (!number_id(&frames->ids, location->id, err) ||
        !describe_address(loader, location, &unnamed, err)) {
        return false;
    }
    if (location->n_line == 0) {
        ARRAY_PUSH(frames->frames, profile_frame(loader->profile, unnamed));
    }
    for (size_t i = location->n_line; i-- > 0;) {
        struct frame frame = unnamed;
        frame.inlined |= i + 1 < location->n_line;
        if (!describe_line(loader, location->line[i], &frame, err)) {
            return false;
        }
        ARRAY_PUSH(frames->frames, profile_frame(loader->profile, frame));
    }
    ARRAY_PUSH(frames->starts, frames->frames.count);
    return true;
}

bool pprof_frames_load(struct pprof_frames *frames, const struct pprof_file *file, unsigned version,
                       struct profile *profile, struct error *err)
{
    struct loader loader = {.file = file, .profile = profile, .version = version};
    loader.interned = memory_new(file->tables->n_string_table, sizeof *loader.interned);
    ARRAY_PUSH(frames->starts, 0);
    bool sound = number_tables(&loader, err);
    for (size_t i = 0; sound && i < file->tables->n_location; i++) {
        sound = load_location(&loader, file->tables->location[i], frames, err) ||
                error_prefix(err, "location %s", grouped(i + 1).digits);
    }
    free(loader.interned);
    text_release(&loader.name);
    pair_set_release(&loader.mappings);
    pair_set_release(&loader.functions);
    return sound;
}

const uint32_t *pprof_frames_of(const struct pprof_frames *frames, uint64_t location, size_t *count)
{
    /* Most writers number their locations from 1. */
    uint32_t number = (uint32_t)(location - 1);
    bool in_order =
        number < frames->ids.pairs.count && frames->ids.pairs.items[number].first == location;
    if (!in_order && !pair_set_find(&frames->ids, location, 0, &number)) {
        return NULL;
    }
    *count = frames->starts.items[number + 1] - frames->starts.items[number];
    return frames->frames.items + frames->starts.items[number];
}

void pprof_frames_release(struct pprof_frames *frames)
{
    pair_set_release(&frames->ids);
    free(frames->starts.items);
    free(frames->frames.items);
}

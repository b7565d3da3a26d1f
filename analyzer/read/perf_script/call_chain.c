#include "analyzer/read/perf_script/call_chain.h"

#include "analyzer/read/input/limits.h"
#include "analyzer/read/perf_script/frame_classify.h"

#include <stdlib.h>

enum {
    /* Addresses are many more than functions, so the cache of parsed lines is bounded. */
    MOST_CACHED_LINE_BYTES = 4 * MEBIBYTE,
    BYTES_FOR_EACH_LINE = 80,
};

/* A frame of the previous sample, and the stack that ends in it. */
struct path_entry {
    uint32_t frame;
    uint32_t stack;
};

struct call_chain {
    struct profile *profile;
    ARRAY(struct chain_frame) frames; /* from the leaf */
    bool needs_neighbours;
    struct frame_classifier classifier;

    /* The same few lines make up most of a file. */
    struct string_set lines;
    ARRAY(struct chain_frame) frame_of_line;
    size_t cached_line_bytes;

    struct caller_cache *cache;
    uint32_t cached_callers; /* the stack of the outer frames, or STACK_EMPTY */
    /* After a cache miss: what to store once the sample's stack is known. */
    struct {
        struct caller_digest digest;
        size_t inner_frames;
        size_t all_frames; /* 0 when there is nothing to store */
    } miss;

    uint32_t last_root;
    /* From the root. The next sample often shares most of it. */
    ARRAY(struct path_entry) last_path;
};

struct call_chain *call_chain_new(struct profile *profile)
{
    struct call_chain *chain = memory_new(1, sizeof *chain);
    chain->profile = chain->classifier.profile = profile;
    chain->cache = caller_cache_new();
    return chain;
}

void call_chain_free(struct call_chain *chain)
{
    if (!chain) {
        return;
    }
    free(chain->frames.items);
    string_set_release(&chain->lines);
    free(chain->frame_of_line.items);
    frame_classifier_release(&chain->classifier);
    free(chain->cache);
    free(chain->last_path.items);
    free(chain);
}

static bool classify_cached(struct call_chain *chain, struct span line, struct chain_frame *entry)
{
    uint32_t known = 0;
    if (!string_set_find(&chain->lines, line.bytes, line.length, &known)) {
        if (!frame_classify_line(&chain->classifier, line, entry)) {
            return false;
        }
        known = string_set_add(&chain->lines, line.bytes, line.length);
        entry->cached_line = known;
        ARRAY_PUSH(chain->frame_of_line, *entry);
        chain->cached_line_bytes += line.length + BYTES_FOR_EACH_LINE;
    }
    *entry = chain->frame_of_line.items[known];
    return true;
}

bool call_chain_add(struct call_chain *chain, struct span line)
{
    /* A leaf may be at any instruction, so its line is not worth caching. */
    struct chain_frame entry;
    if (chain->frames.count == 0 ? !frame_classify_line(&chain->classifier, line, &entry)
                                 : !classify_cached(chain, line, &entry)) {
        return false;
    }
    chain->needs_neighbours |= entry.frame.inlined | entry.may_be_kernel | entry.may_be_module;
    ARRAY_PUSH(chain->frames, entry);
    return true;
}

void call_chain_add_source(struct call_chain *chain, const struct source_line *source)
{
    struct chain_frame *entry = &chain->frames.items[chain->frames.count - 1];
    entry->frame.file = profile_intern(chain->profile, source->file.bytes, source->file.length);
    entry->frame.line = source->line;
    entry->frame.inlined |= source->inlined;
    chain->needs_neighbours |= source->inlined;
    chain_frame_mark_changed(entry);
}

bool call_chain_add_cached(struct call_chain *chain, const struct caller_text *callers,
                           uint32_t command)
{
    bool in_kernel = true;
    for (size_t i = 0; i < chain->frames.count; i++) {
        const struct chain_frame *entry = &chain->frames.items[i];
        in_kernel &= entry->may_be_kernel || entry->frame.kind == FRAME_KERNEL;
    }
    chain->miss.digest = caller_text_digest(callers, (uint64_t)command << 1 | in_kernel);
    chain->cached_callers = caller_cache_find(chain->cache, chain->miss.digest);
    chain->miss.inner_frames = chain->frames.count;
    chain->miss.all_frames = chain->cached_callers ? 0 : chain->frames.count + callers->lines;
    return chain->cached_callers != STACK_EMPTY;
}

size_t call_chain_depth(const struct call_chain *chain)
{
    return chain->frames.count;
}

bool call_chain_saw_modules(const struct call_chain *chain)
{
    return chain->classifier.saw_modules;
}

static uint32_t frame_number(struct call_chain *chain, const struct chain_frame *entry)
{
    if (entry->number != NO_FRAME) {
        return entry->number;
    }
    uint32_t number = profile_frame(chain->profile, entry->frame);
    if (entry->cached_line != NO_FRAME) {
        chain->frame_of_line.items[entry->cached_line].number = number;
    }
    return number;
}

uint32_t call_chain_stack(struct call_chain *chain, uint32_t root)
{
    root = chain->cached_callers ? chain->cached_callers : root;
    if (chain->needs_neighbours) {
        frame_classify_by_neighbours(chain->profile, chain->frames.items, chain->frames.count,
                                     root);
    }
    if (root != chain->last_root) {
        chain->last_root = root;
        chain->last_path.count = 0;
    }
    uint32_t stack = root;
    for (size_t depth = 0; depth < chain->frames.count; depth++) {
        uint32_t frame = frame_number(chain, &chain->frames.items[chain->frames.count - 1 - depth]);
        if (depth == chain->last_path.count || chain->last_path.items[depth].frame != frame) {
            chain->last_path.count = depth;
            ARRAY_PUSH(chain->last_path, {frame, profile_stack(chain->profile, stack, frame)});
        }
        stack = chain->last_path.items[depth].stack;
    }
    if (chain->miss.all_frames > 0 && chain->miss.all_frames == chain->frames.count) {
        size_t callers = chain->frames.count - chain->miss.inner_frames;
        caller_cache_add(chain->cache, chain->miss.digest,
                         chain->last_path.items[callers - 1].stack);
    }
    return stack;
}

void call_chain_clear(struct call_chain *chain)
{
    chain->frames.count = 0;
    chain->needs_neighbours = false;
    chain->cached_callers = STACK_EMPTY;
    chain->miss.all_frames = 0;
    if (chain->cached_line_bytes > MOST_CACHED_LINE_BYTES) {
        string_set_release(&chain->lines);
        chain->frame_of_line.count = 0;
        chain->cached_line_bytes = 0;
    }
}

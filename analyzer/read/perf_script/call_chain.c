#include "analyzer/read/perf_script/call_chain.h"

#include "analyzer/read/input/limits.h"
#include "analyzer/read/perf_script/frame_classify.h"

#include <stdlib.h>

enum {
    /* Addresses are many more than functions, so what is remembered of lines is bounded. */
    REMEMBERED_BYTES = 4 * MEBIBYTE,
    BYTES_FOR_EACH_LINE = 80,
};

struct cached_frame {
    uint32_t frame;
    uint32_t stack;
};

struct call_chain {
    struct profile *profile;
    ARRAY(struct link) links; /* from the leaf */
    bool needs_neighbours;
    struct link_reader reader;

    /* The same few lines make up most of a file. */
    struct string_set lines;
    ARRAY(struct link) link_of_line;
    size_t remembered_bytes;

    struct known_callers *known;
    uint32_t recalled; /* the stack on which the links stand, or STACK_EMPTY */
    struct {
        struct caller_digest digest;
        size_t inner_links;
        size_t all_links; /* 0 when there is nothing to learn */
    } lesson;

    uint32_t last_root;
    ARRAY(struct cached_frame)
    last_path; /* from the root; the next sample often shares most of it */
};

struct call_chain *call_chain_new(struct profile *profile)
{
    struct call_chain *chain = memory_new(1, sizeof *chain);
    chain->profile = chain->reader.profile = profile;
    chain->known = known_callers_new();
    return chain;
}

void call_chain_free(struct call_chain *chain)
{
    if (!chain) {
        return;
    }
    free(chain->links.items);
    string_set_release(&chain->lines);
    free(chain->link_of_line.items);
    link_reader_release(&chain->reader);
    free(chain->known);
    free(chain->last_path.items);
    free(chain);
}

static bool read_remembering(struct call_chain *chain, struct span line, struct link *link)
{
    uint32_t known = 0;
    if (!string_set_find(&chain->lines, line.bytes, line.length, &known)) {
        if (!link_read(&chain->reader, line, link)) {
            return false;
        }
        known = string_set_add(&chain->lines, line.bytes, line.length);
        link->line = known;
        ARRAY_PUSH(chain->link_of_line, *link);
        chain->remembered_bytes += line.length + BYTES_FOR_EACH_LINE;
    }
    *link = chain->link_of_line.items[known];
    return true;
}

bool call_chain_add(struct call_chain *chain, struct span line)
{
    /* A leaf may be at any instruction, so its line is not worth remembering. */
    struct link link;
    if (chain->links.count == 0 ? !link_read(&chain->reader, line, &link)
                                : !read_remembering(chain, line, &link)) {
        return false;
    }
    chain->needs_neighbours |= link.frame.inlined | link.may_be_kernel | link.may_be_module;
    ARRAY_PUSH(chain->links, link);
    return true;
}

void call_chain_add_source(struct call_chain *chain, const struct source_line *source)
{
    struct link *link = &chain->links.items[chain->links.count - 1];
    link->frame.file = profile_intern(chain->profile, source->file.bytes, source->file.length);
    link->frame.line = source->line;
    link->frame.inlined |= source->inlined;
    chain->needs_neighbours |= source->inlined;
    link_mark_changed(link);
}

bool call_chain_recall(struct call_chain *chain, const struct caller_text *callers,
                       uint32_t command)
{
    bool in_kernel = true;
    for (size_t i = 0; i < chain->links.count; i++) {
        const struct link *link = &chain->links.items[i];
        in_kernel &= link->may_be_kernel || link->frame.kind == FRAME_KERNEL;
    }
    chain->lesson.digest = caller_text_digest(callers, (uint64_t)command << 1 | in_kernel);
    chain->recalled = known_callers_find(chain->known, chain->lesson.digest);
    chain->lesson.inner_links = chain->links.count;
    chain->lesson.all_links = chain->recalled ? 0 : chain->links.count + callers->lines;
    return chain->recalled != STACK_EMPTY;
}

size_t call_chain_depth(const struct call_chain *chain)
{
    return chain->links.count;
}

bool call_chain_saw_modules(const struct call_chain *chain)
{
    return chain->reader.saw_modules;
}

static uint32_t frame_number(struct call_chain *chain, const struct link *link)
{
    if (link->number != NO_FRAME) {
        return link->number;
    }
    uint32_t number = profile_frame(chain->profile, link->frame);
    if (link->line != NO_FRAME) {
        chain->link_of_line.items[link->line].number = number;
    }
    return number;
}

uint32_t call_chain_stack(struct call_chain *chain, uint32_t root)
{
    root = chain->recalled ? chain->recalled : root;
    if (chain->needs_neighbours) {
        links_consult_neighbours(chain->profile, chain->links.items, chain->links.count, root);
    }
    if (root != chain->last_root) {
        chain->last_root = root;
        chain->last_path.count = 0;
    }
    uint32_t stack = root;
    for (size_t depth = 0; depth < chain->links.count; depth++) {
        uint32_t frame = frame_number(chain, &chain->links.items[chain->links.count - 1 - depth]);
        if (depth == chain->last_path.count || chain->last_path.items[depth].frame != frame) {
            chain->last_path.count = depth;
            ARRAY_PUSH(chain->last_path, {frame, profile_stack(chain->profile, stack, frame)});
        }
        stack = chain->last_path.items[depth].stack;
    }
    if (chain->lesson.all_links > 0 && chain->lesson.all_links == chain->links.count) {
        size_t callers = chain->links.count - chain->lesson.inner_links;
        known_callers_add(chain->known, chain->lesson.digest,
                          chain->last_path.items[callers - 1].stack);
    }
    return stack;
}

void call_chain_clear(struct call_chain *chain)
{
    chain->links.count = 0;
    chain->needs_neighbours = false;
    chain->recalled = STACK_EMPTY;
    chain->lesson.all_links = 0;
    if (chain->remembered_bytes > REMEMBERED_BYTES) {
        string_set_release(&chain->lines);
        chain->link_of_line.count = 0;
        chain->remembered_bytes = 0;
    }
}

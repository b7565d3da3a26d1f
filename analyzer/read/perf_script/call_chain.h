/* Turns the frame lines of one sample after another into stacks. */
#pragma once

#include "analyzer/read/perf_script/caller_cache.h"
#include "analyzer/read/perf_script/frame_line.h"
#include "model/profile.h"

struct call_chain;

struct call_chain *call_chain_new(struct profile *profile) NEVER_NULL;
void call_chain_free(struct call_chain *chain);

/* Adds the next frame outwards. False if the line is not a frame. */
bool call_chain_add(struct call_chain *chain, struct span line);
/* Sets the file and line of the last frame. */
void call_chain_add_source(struct call_chain *chain, const struct source_line *source);
/* Adds all the remaining frames at once, if a sample of this command has had that text before.
 * None of them may be at the address of the last frame. */
bool call_chain_add_cached(struct call_chain *chain, const struct caller_text *callers,
                           uint32_t command);
size_t call_chain_depth(const struct call_chain *chain);
/* Whether any line so far has named a module. */
bool call_chain_saw_modules(const struct call_chain *chain);

/* The stack of these frames on top of `root`. */
uint32_t call_chain_stack(struct call_chain *chain, uint32_t root);
void call_chain_clear(struct call_chain *chain);

/* Which methods an instruction of compiled code belongs to. The JVM calls each a scope. */
#pragma once

#include "collector/runtime/hotspot/code_cache.h"
#include "collector/runtime/hotspot/methods.h"

/* Numbers of a runtime's frames. */
struct frame_numbers {
    ARRAY(uint32_t) numbers;
};

/* The first point at or above the address, or NULL. */
const struct debug_point *scopes_point_from(const struct blob *blob, uint64_t address);
/* The point at that very address, or NULL. A call's is at its return address. */
const struct debug_point *scopes_point_at(const struct blob *blob, uint64_t address);
/* For code with points only at its safepoints: the first that execution comes to from the address,
 * going round each loop once. NULL if the method returns first. Sets `in_bare_loop` if it came back
 * to the address without passing one. */
const struct debug_point *scopes_point_ahead(struct code_cache *cache, const struct blob *blob,
                                             uint64_t address, bool *in_bare_loop);
/* The last safepoint, or branch to a trap, below the address. NULL if there is none. */
const struct debug_point *scopes_point_behind(struct code_cache *cache, const struct blob *blob,
                                              uint64_t address);
/* Whether the code returns within a few instructions, so that its frame may be gone. */
bool scopes_is_near_return(const struct vm *vm, const struct blob *blob, uint64_t address);

/* Appends the frames of a point, innermost first, or without one the blob's own method. */
bool scopes_add_frames(struct methods *methods, const struct blob *blob,
                       const struct debug_point *point, struct frame_numbers *frames);

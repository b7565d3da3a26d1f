#include "collector/runtime/python/user_walk.h"

#include "collector/bpf/python_walk.h"

static struct user_walk *user_of(struct python_walk *walk)
{
    _Static_assert(offsetof(struct user_walk, walk) == 0, "the walk comes first");
    return (struct user_walk *)walk;
}

static bool walk_read(struct python_walk *walk, uint64_t address, void *bytes, uint64_t size)
{
    return target_read(user_of(walk)->memory, address, bytes, size);
}

static uint64_t *walk_sent_slot(struct python_walk *walk, uint64_t identity)
{
    return &user_of(walk)->sent[identity % USER_WALK_SENT_SLOTS];
}

static bool walk_send(struct python_walk *walk, void *record, uint64_t size)
{
    return user_of(walk)->sink(user_of(walk)->context, record, size);
}

/* Compares the innermost frame's instruction, as the walk read it, with what is there now. */
static bool has_moved_on(struct user_walk *user)
{
    uint64_t address = user->walk.innermost + user->walk.process.layout.frame_instruction;
    uint32_t now = 0;
    target_read_now(user->memory, address, &now, sizeof now);
    return now != target_number(user->memory, address, sizeof now);
}

size_t user_walk_run(struct user_walk *user)
{
    struct python_walk *walk = &user->walk;
    python_walk_begin(walk);
    for (int steps = 1; python_walk_step(walk) && steps < PYTHON_STEP_LIMIT;) {
        steps++;
    }
    walk->failed |= walk->innermost && has_moved_on(user);
    return python_walk_end(walk);
}

size_t user_walk_describe(struct user_walk *user, uint64_t address)
{
    return python_describe(&user->walk, address);
}

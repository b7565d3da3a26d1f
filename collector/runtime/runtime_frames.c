#include "collector/runtime/runtime_frames.h"

/* A frame is the pair (function << 32 | file, line << 32 | inlined << 8 | kind). */
enum {
    INLINED = 1 << 8
};

static const char *const MODULES[FRAME_KINDS] = {
    [FRAME_PYTHON] = "[python]",
    [FRAME_JAVA] = "[java]",
    [FRAME_JAVASCRIPT] = "[javascript]",
};

static uint64_t add_text(struct runtime_frames *frames, struct span text)
{
    const char *bytes = text.bytes ? text.bytes : "";
    return string_set_add(&frames->strings, bytes, strnlen(bytes, text.length));
}

static struct span text_of(const struct runtime_frames *frames, uint32_t number)
{
    struct stored_string stored = frames->strings.strings.items[number];
    return (struct span){stored.bytes, stored.length};
}

uint32_t runtime_frames_add(struct runtime_frames *frames, struct runtime_frame frame)
{
    uint64_t function = add_text(frames, frame.function);
    uint64_t texts = function << 32 | add_text(frames, frame.file);
    uint64_t numbers = (uint64_t)frame.line << 32 | (frame.inlined ? INLINED : 0) | frame.kind;
    return pair_set_add(&frames->frames, texts, numbers) + 1;
}

struct runtime_frame runtime_frames_get(const struct runtime_frames *frames, uint32_t number)
{
    struct pair pair = frames->frames.pairs.items[number - 1];
    return (struct runtime_frame){.function = text_of(frames, (uint32_t)(pair.first >> 32)),
                                  .file = text_of(frames, (uint32_t)pair.first),
                                  .line = (uint32_t)(pair.second >> 32),
                                  .kind = (enum frame_kind)(pair.second % INLINED),
                                  .inlined = (pair.second & INLINED) != 0};
}

uint32_t runtime_frames_name(const struct runtime_frames *frames, uint32_t number,
                             struct profile *profile)
{
    struct runtime_frame named = runtime_frames_get(frames, number);
    struct frame frame = {.line = named.line, .kind = named.kind, .inlined = named.inlined};
    frame.name = profile_intern(profile, named.function.bytes, named.function.length);
    frame.file = profile_intern(profile, named.file.bytes, named.file.length);
    frame.module = MODULES[named.kind] ? profile_intern_string(profile, MODULES[named.kind]) : 0;
    return profile_frame(profile, frame);
}

void runtime_frames_release(struct runtime_frames *frames)
{
    string_set_release(&frames->strings);
    pair_set_release(&frames->frames);
}

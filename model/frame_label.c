#include "model/frame_label.h"

/* async-profiler, bcc and the FlameGraph scripts mark frames so. Kept as the module, the mark
 * leaves the function one name in reports, and still comes back in folded stacks. */
static const struct {
    const char *suffix;
    const char *module;
    bool inlined;
} ANNOTATIONS[] = {
    {"_[j]", "[compiled]", false},    {"_[i]", "[inlined]", true}, {"_[0]", "[interpreted]", false},
    {"_[1]", "[C1 compiled]", false}, {"_[w]", "[waker]", false},
};

static const char *const MARKERS[] = {MARKER_INCOMPLETE, MARKER_PREEMPTED, MARKER_ALREADY_BLOCKED,
                                      MARKER_BLOCKED,    MARKER_RUNNABLE,  MARKER_NOT_DRAWN,
                                      MARKER_GUEST,      MARKER_UNSAMPLED};

static bool is_plain(char byte)
{
    return byte != ';' && byte != '\n' && byte != '\r';
}

void frame_label_add(const struct profile *profile, const struct frame *frame, struct text *label)
{
    struct stored_string name = profile->strings.strings.items[frame->name];
    for (struct span rest = {name.bytes, name.length};; rest = span_after(rest, 1)) {
        struct span plain = span_take(&rest, is_plain);
        text_add(label, plain.bytes, plain.length);
        if (rest.length == 0) {
            break;
        }
        text_add_string(label, *rest.bytes == ';' ? ":" : *rest.bytes == '\n' ? "\\n" : "\\r");
    }
    if (frame->kind == FRAME_KERNEL) {
        text_add_string(label, KERNEL_SUFFIX);
        return;
    }
    const char *module = profile_string(profile, frame->module);
    for (size_t i = 0; *module == '[' && i < COUNT_OF(ANNOTATIONS); i++) {
        if (strcmp(module, ANNOTATIONS[i].module) == 0) {
            text_add_string(label, ANNOTATIONS[i].suffix);
        }
    }
}

static void take_marks(struct profile *profile, struct span *label, struct frame *frame)
{
    if (span_drop_suffix(label, KERNEL_SUFFIX)) {
        frame->kind = FRAME_KERNEL;
        frame->module = profile_intern_string(profile, "[kernel]");
        return;
    }
    for (size_t i = 0; i < COUNT_OF(ANNOTATIONS); i++) {
        if (span_drop_suffix(label, ANNOTATIONS[i].suffix)) {
            frame->module = profile_intern_string(profile, ANNOTATIONS[i].module);
            frame->inlined = ANNOTATIONS[i].inlined;
            return;
        }
    }
    for (size_t i = 0; i < COUNT_OF(MARKERS); i++) {
        if (span_is(*label, MARKERS[i])) {
            frame->kind = FRAME_MARKER;
        }
    }
}

struct frame frame_label_parse(struct profile *profile, struct span label)
{
    struct frame frame = {.kind = FRAME_USER};
    if (span_ends(label, "]")) {
        take_marks(profile, &label, &frame);
    }
    frame.name = profile_intern(profile, label.bytes, label.length);
    return frame;
}

const char *frame_runtime_word(enum frame_kind kind)
{
    static const char *const words[FRAME_KINDS] = {[FRAME_PYTHON] = "python",
                                                   [FRAME_JAVA] = "java",
                                                   [FRAME_JAVASCRIPT] = "javascript",
                                                   [FRAME_INTERPRETER] = "interpreter"};
    return words[kind];
}

/* The input is a byte that picks a version of Python and a native stack, and then the process's
 * memory. Whatever that holds, the native frames stay in their order, and names are UTF-8.
 * `build/tests/unit/python_test fixtures/fuzz/python` writes the seeds. */
#include "model/base/unicode.h"
#include "tests/support/made_python.h"

#include <assert.h>

enum {
    NATIVE_COUNT = 4,
    STACK = 0xa00,
};

static void check_name(struct span name)
{
    assert(name.length > 0);
    for (; name.length > 0; name = span_after(name, utf8_decode(name).length)) {
        assert(utf8_decode(name).code_point != UNICODE_INVALID);
    }
}

static void check(const struct made_python *made, enum placement placement)
{
    size_t natives = 0;
    for (size_t i = 0; i < made->merged.frames.count; i++) {
        struct code_address frame = made->merged.frames.items[i];
        if (frame.named) {
            check_name(runtime_frames_get(&made->frames, frame.named).function);
        } else {
            assert(frame.address == MADE_LOOP + natives++ % 2);
        }
    }
    assert(placement != PLACED || natives == NATIVE_COUNT);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct python_layout layout;
    if (size == 0 || !python_layout_of(&layout, 10 + (data[0] & 7U), data[0] & 8)) {
        return 0;
    }
    /* The newer versions give these themselves. */
    if (!layout.runtime_interpreters) {
        layout.runtime_interpreters = 40;
        layout.interpreter_threads = 72;
        layout.thread_pthread = 136;
        layout.thread_cframe = 56;
        layout.cframe_previous = 8;
        layout.frame_owner = 70;
    }
    struct made_python *made = made_python_new(layout, (struct bytes){data + 1, size - 1});
    struct code_address frames[NATIVE_COUNT];
    for (size_t i = 0; i < NATIVE_COUNT; i++) {
        frames[i] = (struct code_address){.module = &made->module,
                                          .address = MADE_LOOP + i % 2,
                                          .stack_pointer = data[0] & 16 ? 0 : STACK + 0x80 * i};
    }
    struct runtime_sample sample = {
        .whole = !(data[0] & 32), .frames = frames, .frame_count = NATIVE_COUNT};
    for (int turn = 0; turn < 2; turn++) { /* the second has what the first learnt */
        check(made, made_python_sample(made, &sample));
    }
    made_python_free(made);
    return 0;
}

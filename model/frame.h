/* One frame of a stack: a function, and the instruction and line at which it stood. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The numbers are stored in profiles, and repeated as KIND in the viewer's profile.js. A runtime's
 * frames take the next number. A reader takes a number that it does not know as FRAME_USER. */
enum __attribute__((packed)) frame_kind {
    FRAME_USER,
    FRAME_KERNEL,
    FRAME_COMMAND, /* the thread's name, at the root, where the input tells */
    FRAME_MARKER,  /* one of the MARKER_ names */
    FRAME_PYTHON,
    FRAME_JAVA,
    FRAME_JAVASCRIPT,
    FRAME_INTERPRETER, /* user code of a runtime itself, which only runs those frames */
    FRAME_KINDS
};

#define MARKER_INCOMPLETE "[incomplete]" /* follows the command of a cut stack */
#define MARKER_PREEMPTED "[preempted]"   /* off-CPU: ends the stack of a runnable thread */
#define MARKER_ALREADY_BLOCKED "[already blocked]" /* off-CPU: the wait began before sampling */
#define MARKER_BLOCKED "[blocked]"     /* wall time: ends the stack of a sleeping thread */
#define MARKER_RUNNABLE "[runnable]"   /* wall time: it was woken, and has no CPU yet */
#define MARKER_UNSAMPLED "[unsampled]" /* wall time: it ran, and no sample shows where */
#define MARKER_GUEST "[guest]"         /* ends the stack of a thread that runs a virtual machine */
#define NAME_UNKNOWN "[unknown]"       /* an address in no known file */

/* Strings are numbers from profile_intern; 0 is the empty string. Two frames are the same symbol
 * when their names are equal and both or neither are FRAME_KERNEL. */
struct frame {
    uint32_t name;     /* as shown, without "_[k]" */
    uint32_t module;   /* the file's path; "[kernel]" or "[MODULE]" in the kernel */
    uint32_t build_id; /* the module's, in lower-case hexadecimal */
    uint32_t file;
    uint32_t line; /* of the sampled instruction, or of the call; 0 if unknown */
    enum frame_kind kind;
    bool inlined; /* into the frame before it */
    /* Within that instruction, as the module numbers its code, so it is the same wherever the
     * module was loaded. 0 if unknown. */
    uint64_t address;
};

/* A function of Python, Java or JavaScript. */
static inline bool frame_is_of_runtime(const struct frame *frame)
{
    return frame->kind >= FRAME_PYTHON && frame->kind <= FRAME_JAVASCRIPT;
}

/* The other kinds label a stack, and never run. */
static inline bool frame_is_code(const struct frame *frame)
{
    return frame->kind != FRAME_COMMAND && frame->kind != FRAME_MARKER;
}

/* What a reader of CPython's frames is told, and the records that it sends back. There are two
 * readers: python.bpf.c in the kernel, and runtime/python/user_walk.c outside it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PYTHON_ENTRY_LIMIT = 3072, /* of one stack: 3.10 takes two for a frame */
    PYTHON_NAME_LIMIT = 512,   /* these are bytes */
    PYTHON_FILE_LIMIT = 1024,
    PYTHON_LINES_LIMIT = 16384,
    PYTHON_WINDOW_SIZE = 640,
    /* Code is described again in each epoch of 2^33 ns, so what is older may be forgotten. */
    PYTHON_EPOCH_SHIFT = 33,
};

/* How a version ties its frames to the calls of the evaluation loop that run them. */
enum python_linkage {
    PYTHON_CALL_FOR_EACH, /* 3.10: a list of frames, and beside it a list of CFrames */
    PYTHON_CFRAME_RUNS,   /* 3.11: each CFrame points to the innermost frame of its run */
    PYTHON_ENTRY_FRAMES,  /* from 3.12: the list has a frame on the C stack for each call */
};

/* Offsets of fields, by the struct that holds them. Those marked optional are 0 where absent. */
struct python_layout {
    uint16_t linkage;
    uint16_t runtime_interpreters;
    uint16_t interpreter_next, interpreter_threads;
    uint16_t thread_next;
    uint16_t thread_id; /* optional */
    uint16_t thread_pthread, pthread_id;
    uint16_t thread_cframe; /* optional */
    uint16_t current_frame; /* in the CFrame in 3.11 and 3.12, and otherwise in the thread */
    uint16_t cframe_previous;
    uint16_t frame_previous, frame_code, frame_instruction, frame_owner;
    uint16_t frame_copy, code_copies; /* optional: threads run their own copies of the bytecode */
    uint16_t code_name, code_shown_name, code_file, code_lines, code_first_line;
    uint16_t code_version, code_first_traceable, code_instructions; /* optional */
    /* A str has its hash and state in the two words after this, and a bytes its hash and data. */
    uint16_t object_length;
    uint16_t text_ascii, text_compact; /* sizes of a str's two headers */
    uint16_t text_kind_bit;
};

/* Tells address spaces apart without pids: a fork keeps it, and an exec changes it. */
struct python_key {
    uint64_t start_code;
    uint64_t start_stack;
};

struct python_process {
    uint64_t runtime; /* the address of _PyRuntime */
    struct python_layout layout;
};

enum python_record_kind {
    PYTHON_RECORD_STACK,
    PYTHON_RECORD_CODE,
};

enum python_end {
    PYTHON_WHOLE,
    PYTHON_ENTERING, /* whole, but for the innermost call of the loop, which has only begun */
    PYTHON_CUT,      /* the outer frames did not fit */
    PYTHON_TORN,     /* the list was being changed, or could not be read */
};

struct python_entry {
    /* The identity of a frame's code. Or an anchor: an address within the native frame of the
     * evaluation loop that runs the frames before it. */
    uint64_t value;
    int32_t instruction; /* counts code units */
    uint32_t is_anchor;
};

/* Sent up to its last entry. */
struct python_stack {
    uint32_t kind;
    uint32_t cpu;
    uint64_t begin_ns;
    uint64_t end_ns;
    uint64_t stack_pointer; /* 0 if the two times are those of the samples that it stands for */
    uint32_t end;
    uint32_t count;
    struct python_entry entries[PYTHON_ENTRY_LIMIT]; /* innermost first */
};

struct python_text {
    uint32_t size;
    uint32_t unit; /* bytes in a character: 1, 2 or 4 */
};

/* Sent before the first stack that has the code, up to the end of its line table. */
struct python_code {
    uint32_t kind;
    uint32_t epoch;
    uint64_t identity;
    uint64_t address;
    uint64_t parts; /* a hash of where its name, file and line table are */
    int32_t first_line;
    int32_t first_traceable;
    uint32_t unread; /* a part lay in a page that the kernel could not bring in */
    uint32_t lines_size;
    struct python_text name_text, file_text;
    uint8_t name[PYTHON_NAME_LIMIT];
    uint8_t file[PYTHON_FILE_LIMIT];
    uint8_t lines[PYTHON_LINES_LIMIT];
};

/* Where a thread's state was last found. It is checked before it is used. */
struct python_hint {
    uint64_t thread;
    uint64_t short_searches; /* to come, after a long one that found nothing */
};

/* A copy of some of the process's memory. One read costs the same for a field as for all the fields
 * of several objects, and reads are most of what a walk costs the sampled thread. */
struct python_window {
    uint64_t address;
    uint64_t size;
    uint8_t bytes[PYTHON_WINDOW_SIZE + sizeof(uint64_t)];
};

/* All that one walk works on. Its user sets the fields down to `hint`. */
struct python_walk {
    struct python_process process;
    uint64_t salt; /* differs between processes */
    uint32_t tid;  /* in the thread's own pid namespace */
    uint32_t epoch;
    struct python_hint hint;

    uint64_t interpreter, thread; /* where the search for the thread's state goes on */
    uint64_t state;               /* the one that is being walked */
    uint64_t frame, cframe;       /* where the walk of its frames goes on */
    uint64_t innermost;           /* the first frame */
    /* The CFrame that was read last, the one outside it, and that one's innermost frame. */
    uint64_t read_cframe, outer_cframe, outer_frame;
    uint64_t file, file_stamp; /* of the last frame */
    /* In 3.11 and 3.12, the frame that the innermost run must lead to, until it has; its CFrame;
     * and the count of entries before that run. */
    uint64_t caller, callers_cframe;
    uint32_t run_start;
    uint32_t searched, search_limit, described;
    bool several; /* interpreters, so the thread may have a state in each */
    bool walking, entering, failed, done;

    struct python_window of_frames, of_code;
    struct python_stack stack;
    struct python_code code;
};

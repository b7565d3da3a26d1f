/* A frame as `perf script` prints it: "11da main+0x4b (/usr/bin/app)". */
#pragma once

#include "model/base/span.h"

struct frame_line {
    uint64_t address;
    struct span symbol; /* without its offset; empty where perf has no name */
    struct span module; /* empty where it is not printed */
    bool inlined;       /* perf then prints no module, as a rule */
};

/* Fails unless the line starts with an address. The rest is optional. */
bool frame_line_parse(struct frame_line *frame, struct span line);

/* What -F +srcline adds under a frame: "main.c:12", or "libc.so.6[2724a]" for want of one. */
struct source_line {
    struct span file; /* empty if unknown */
    uint32_t line;
    bool inlined;
};

bool source_line_parse(struct source_line *source, struct span line);

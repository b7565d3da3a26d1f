/* A frame as bcc, libbpf-tools and bpftrace print it. Every part but the name is optional:
 *
 *     0x00005583e4a1 parse+0x10 [shop]                     bcc
 *     #2  0x00005583e4a1 parse+0x10 (/srv/shop+0x14a1)     libbpf-tools, with -v
 *     [inlined] next_token@/src/lex.h:9                    bpftrace
 *     parse+16@/src/parse.c:14
 *     5583e4a1 parse+16 (/srv/shop)                        bpftrace's "perf" mode
 */
#pragma once

#include "model/base/span.h"

/* What is not printed is empty, or 0. */
struct traced_frame {
    struct span symbol; /* empty also where the tool found no name */
    struct span module;
    struct span file;
    uint32_t line;
    bool has_offset;
    bool inlined;
    bool in_kernel; /* the line itself shows that */
};

struct traced_frame traced_frame_parse(struct span text);

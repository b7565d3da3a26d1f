/* What names.bpf.c shares with its user. */
#pragma once

#define NAMES_PROGRAM "flamerig_names"

enum {
    NAMES_REPLY_SIZE = 1024 /* a symbol has at most 512 bytes */
};

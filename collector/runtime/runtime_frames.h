/* Frames that a runtime names while sampling, since its code and its objects move. Each distinct
 * frame gets a number, under which it is counted. */
#pragma once

#include "model/base/pair_set.h"
#include "model/base/span.h"
#include "model/profile.h"

struct runtime_frame {
    struct span function; /* qualified with dots, as in Shop.slow_lookup */
    struct span file;     /* may be empty */
    uint32_t line;        /* 0 if unknown */
    enum frame_kind kind;
    bool inlined; /* into its caller */
};

/* All zeros is empty. */
struct runtime_frames {
    struct string_set strings;
    struct pair_set frames;
};

/* Copies the texts, which are UTF-8. The number is never 0, and lasts for the whole recording. */
uint32_t runtime_frames_add(struct runtime_frames *frames, struct runtime_frame frame);
struct runtime_frame runtime_frames_get(const struct runtime_frames *frames, uint32_t number);
/* The same frame in a profile. */
uint32_t runtime_frames_name(const struct runtime_frames *frames, uint32_t number,
                             struct profile *profile);
void runtime_frames_release(struct runtime_frames *frames);

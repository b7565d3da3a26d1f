/* How waits and their wakers are spelled, wherever they are shown. */
#pragma once

#include "model/base/text.h"
#include "model/profile.h"

struct stack_names {
    ARRAY(const char *) names; /* they live as long as the profile; free `names.items` */
};

/* From the root, without the thread's name and the marker of its state. */
struct stack_names stack_names_of(const struct profile *profile, uint32_t stack);
void stack_names_join(struct text *text, const struct profile *profile, uint32_t stack,
                      const char *joint);

/* Its command, or "[interrupt]": the thread that an interrupt happened to find did not wake. */
const char *waker_name(const struct profile *profile, struct waker waker);

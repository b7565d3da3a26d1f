/* The names that one row stands for. */
#pragma once

#include "model/base/memory.h"

/* Names that live as long as their profile. */
struct name_list {
    ARRAY(const char *) names;
};

void name_list_add(struct name_list *list, const struct name_list *more);
/* Sorts the names, and keeps one of each. */
void name_list_tidy(struct name_list *list);

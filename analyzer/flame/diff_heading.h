/* What a differential graph says above its boxes. Each sentence is for the caller to free. */
#pragma once

#include "analyzer/flame/picture.h"

struct change;

/* The functions that vanished, or appeared, with over 1% of their side: the largest first. */
struct one_sided {
    ARRAY(const struct change *) changes; /* free its items when done */
    size_t left_out;
};

struct one_sided diff_heading_list(const struct picture *picture, bool vanished);
/* "Gone: a 12.0%, b 3.1%", or NULL if the list is empty. */
char *diff_heading_list_line(const struct picture *picture, bool vanished);
/* The sides' whole times, or NULL if they are not known. */
char *diff_heading_time_line(const struct picture *picture);
/* Where the noise was taken from. A literal. */
const char *diff_heading_noise_line(const struct picture *picture);
/* Such as "CPU time". A literal. */
const char *diff_heading_time_name(const struct picture *picture);
bool diff_heading_is_per_request(const struct picture *picture);

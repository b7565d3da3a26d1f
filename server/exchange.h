/* One connection's HTTP, from bytes in to bytes out. It knows nothing of sockets or clocks. */
#pragma once

#include "server/buffer.h"
#include "server/date.h"
#include "server/request.h"

enum {
    EXCHANGE_OUTPUT_CAPACITY = 16384
};

/* The caller appends to `input` and empties `output`. */
struct exchange {
    struct buffer input;
    struct buffer output;
    uint64_t body_to_skip;
    bool is_over; /* the last answer is in `output`; further input is dropped */
    char input_storage[REQUEST_HEAD_LIMIT];
    char output_storage[EXCHANGE_OUTPUT_CAPACITY];
};

/* An exchange must not move afterwards. */
void exchange_start(struct exchange *exchange);

/* Answers the whole requests of the input for which the output has room, and returns how many.
 * When that is none and the output is empty, the input has room. */
size_t exchange_answer(struct exchange *exchange, const struct date *date);

/* Whether a part of a request's head or body has come, and the rest has not. */
bool exchange_is_mid_request(const struct exchange *exchange);

/* Ends the exchange, with a 408 if a request has no answer yet. The output must be empty. */
void exchange_time_out(struct exchange *exchange, const struct date *date);

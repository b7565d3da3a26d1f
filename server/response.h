/* The routes, and the bytes that answer a request. */
#pragma once

#include "server/buffer.h"
#include "server/date.h"
#include "server/request.h"

enum {
    RESPONSE_LIMIT = 512
};

/* `output` must have room for RESPONSE_LIMIT bytes. */
void response_write(struct buffer *output, const struct request *request, const struct date *date);

/* Reads the head of an HTTP/1.x request, as RFC 9112 has it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    REQUEST_HEAD_LIMIT = 8192
};

enum status {
    STATUS_OK,
    STATUS_BAD_REQUEST,
    STATUS_NOT_FOUND,
    STATUS_METHOD_NOT_ALLOWED,
    STATUS_REQUEST_TIMEOUT,
    STATUS_URI_TOO_LONG,
    STATUS_HEADERS_TOO_LARGE,
    STATUS_VERSION_NOT_SUPPORTED,
};

enum method {
    METHOD_OTHER,
    METHOD_GET,
    METHOD_HEAD,
};

/* Bytes that belong to someone else. */
struct span {
    const char *bytes;
    size_t length;
};

struct request {
    enum status status; /* STATUS_OK, or why the request is refused */
    enum method method;
    struct span path; /* without scheme, host or query; points into the input */
    bool is_version_1_0;
    bool keeps_alive; /* false too where the start of the next request cannot be known */
    size_t head_length;
    uint64_t body_length;
};

/* Returns false when more input is needed, which is never so with REQUEST_HEAD_LIMIT bytes. */
bool request_parse(struct request *request, struct span input);

bool span_is(struct span span, const char *string);

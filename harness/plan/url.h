/* What the load asks for: the parts of a plan's `url`, and its headers. */
#pragma once

#include "model/base/error.h"

/* A `url` is a path such as "/json", or whole, with or without {address} and {port}. */
struct url {
    char scheme[8];
    char host[256];     /* without brackets; "" where the plan leaves it to us */
    int port;           /* 0 where the plan leaves it to us */
    const char *target; /* the rest, within the parsed string; may be empty */
};

bool url_parse(struct url *url, const char *string);
bool url_check(const char *string, struct error *err);
bool address_check(const char *address, struct error *err);
bool address_is_loopback(const char *address);

/* Whether the text starts with a header's name and a colon. */
bool header_starts(const char *text);

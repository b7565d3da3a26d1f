/* The address that the server answers on, and the sockets that share it. */
#pragma once

#include "server/failure.h"

#include <netinet/in.h>

union address {
    struct sockaddr any;
    struct sockaddr_in version_4;
    struct sockaddr_in6 version_6;
};

/* "127.0.0.1:8080" or "[::1]:8080". */
struct address_text {
    char string[INET6_ADDRSTRLEN + sizeof "[]:65535"];
};

/* `host` is an IPv4 or IPv6 address, or "localhost". */
bool address_parse(union address *address, const char *host, in_port_t port);
struct address_text address_format(const union address *address);

/* SO_REUSEPORT alone would let us share a port with another server, and take half of its load.
 * This makes sure that there is none, and replaces port 0 by a free one. It returns a socket to
 * close once the listeners are open, or -1. */
int listener_reserve(union address *address, struct failure *failure);

/* Returns a non-blocking listening socket, or -1. */
int listener_open(const union address *address, struct failure *failure);

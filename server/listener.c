#include "server/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool address_parse(union address *address, const char *host, in_port_t port)
{
    if (strchr(host, ':')) {
        address->version_6 =
            (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
        return inet_pton(AF_INET6, host, &address->version_6.sin6_addr) == 1;
    }
    address->version_4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
    const char *numeric = strcmp(host, "localhost") == 0 ? "127.0.0.1" : host;
    return inet_pton(AF_INET, numeric, &address->version_4.sin_addr) == 1;
}

struct address_text address_format(const union address *address)
{
    struct address_text text;
    char host[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET6) {
        inet_ntop(AF_INET6, &address->version_6.sin6_addr, host, sizeof host);
        snprintf(text.string, sizeof text.string, "[%s]:%hu", host,
                 ntohs(address->version_6.sin6_port));
    } else {
        inet_ntop(AF_INET, &address->version_4.sin_addr, host, sizeof host);
        snprintf(text.string, sizeof text.string, "%s:%hu", host,
                 ntohs(address->version_4.sin_port));
    }
    return text;
}

static const char *remedy_for(int number)
{
    switch (number) {
    case EADDRINUSE:
        return "Stop what listens there, or choose another --port; 0 picks a free one.";
    case EACCES:
        return "Ports below 1024 need root. Choose another --port.";
    case EADDRNOTAVAIL:
    case EAFNOSUPPORT:
        return "Give --bind an address of this machine.";
    default:
        return NULL;
    }
}

static int give_up(int descriptor, const union address *address, struct failure *failure)
{
    failure_from_errno(failure, remedy_for(errno), "cannot listen on %s",
                       address_format(address).string);
    if (descriptor >= 0) {
        close(descriptor);
    }
    return -1;
}

static int new_socket(const union address *address)
{
    return socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool enable(int descriptor, int level, int option)
{
    const int on = 1;
    return setsockopt(descriptor, level, option, &on, sizeof on) == 0;
}

static bool bind_to(int descriptor, const union address *address)
{
    return enable(descriptor, SOL_SOCKET, SO_REUSEADDR) &&
           bind(descriptor, &address->any, sizeof *address) == 0;
}

int listener_reserve(union address *address, struct failure *failure)
{
    int descriptor = new_socket(address);
    socklen_t length = sizeof *address;
    if (descriptor < 0 || !bind_to(descriptor, address) ||
        getsockname(descriptor, &address->any, &length) != 0) {
        return give_up(descriptor, address, failure);
    }
    return descriptor;
}

int listener_open(const union address *address, struct failure *failure)
{
    /* Connections inherit TCP_NODELAY, and the kernel cuts the backlog to net.core.somaxconn. */
    int descriptor = new_socket(address);
    if (descriptor < 0 || !enable(descriptor, SOL_SOCKET, SO_REUSEPORT) ||
        !enable(descriptor, IPPROTO_TCP, TCP_NODELAY) || !bind_to(descriptor, address) ||
        listen(descriptor, INT_MAX) != 0) {
        return give_up(descriptor, address, failure);
    }
    return descriptor;
}

#include "harness/run/http_probe.h"

#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct timeval TO_CONNECT = {.tv_sec = 1};
static const struct timeval TO_ANSWER = {.tv_sec = 10};

/* Leaves the address that answered in `target`. */
static int connect_to(const struct network *network, const struct recipe *recipe,
                      struct load_target *target)
{
    char port[16];
    snprintf(port, sizeof port, "%d", recipe->port);
    struct addrinfo *found = NULL;
    if (getaddrinfo(recipe->address, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM},
                    &found) != 0) {
        return -1;
    }
    int connection = -1;
    for (const struct addrinfo *next = found; next && connection < 0; next = next->ai_next) {
        connection = network_load_socket(network, next->ai_family);
        if (connection < 0) {
            continue;
        }
        setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &TO_CONNECT, sizeof TO_CONNECT);
        setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &TO_ANSWER, sizeof TO_ANSWER);
        memcpy(&target->address, next->ai_addr, next->ai_addrlen);
        target->address_length = next->ai_addrlen;
        if (connect(connection, next->ai_addr, next->ai_addrlen) != 0) {
            close(connection);
            connection = -1;
        }
    }
    freeaddrinfo(found);
    return connection;
}

bool http_probe_address(const struct network *network, const struct recipe *recipe,
                        struct load_target *target)
{
    int connection = connect_to(network, recipe, target);
    if (connection >= 0) {
        close(connection);
    }
    return connection >= 0;
}

bool http_probe_is_answered(const struct network *network, const struct recipe *recipe)
{
    return http_probe_address(network, recipe, &(struct load_target){0});
}

int http_probe_status(const struct network *network, const struct recipe *recipe)
{
    int connection = recipe->request ? connect_to(network, recipe, &(struct load_target){0}) : -1;
    if (connection < 0) {
        return 0;
    }
    char answer[4096] = {0};
    bool answered = send(connection, recipe->request, strlen(recipe->request), MSG_NOSIGNAL) > 0 &&
                    recv(connection, answer, sizeof answer - 1, 0) > 0 &&
                    strncmp(answer, "HTTP/1.", strlen("HTTP/1.")) == 0;
    close(connection);
    return answered ? (int)strtol(answer + strlen("HTTP/1.1"), NULL, 10) : 0;
}

int http_probe_free_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0) {
        return 0;
    }
    bool found = bind(probe, (struct sockaddr *)&address, length) == 0 &&
                 getsockname(probe, (struct sockaddr *)&address, &length) == 0;
    close(probe);
    return found ? ntohs(address.sin_port) : 0;
}

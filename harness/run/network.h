/* Two network namespaces joined by a veth. They have no names, so they and all their rules vanish
 * with the last process in them. For use in the supervisor, which moves into the server's. */
#pragma once

#include "harness/plan/recipe.h"
#include "harness/run/shell.h"

struct network {
    struct namespaces sides[2];
    struct command_site sites[2]; /* for commands on each side */
    struct command_site own_site; /* the server's namespaces, on the supervisor's CPUs */
};

/* With `network = host` it makes nothing, and the sites are only CPUs. */
bool network_build(struct network *network, const struct ladder *ladder, struct shell *shell,
                   struct error *err);
/* The commands with which network_build sets up one side. `peer` is a path to the load's
 * namespace. Free the result. */
char *network_commands(const struct ladder *ladder, enum side side, const char *peer);

/* In the server's namespace. Refuses a sysctl that the namespace does not have for itself. */
bool network_set_sysctl(const struct setting *setting, struct error *err);
/* Listens to the server's device as a DHCP client does, until the supervisor ends. */
bool network_open_packet_socket(struct error *err);
/* A TCP socket on the load's side, or -1. */
int network_load_socket(const struct network *network, int family);

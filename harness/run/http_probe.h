/* Single connections to the server, from where the load will come. */
#pragma once

#include "harness/load/target.h"
#include "harness/run/network.h"

bool http_probe_is_answered(const struct network *network, const struct recipe *recipe);
/* The same, and sets the target's address to the one that answered. */
bool http_probe_address(const struct network *network, const struct recipe *recipe,
                        struct load_target *target);
/* The status with which the server answers the recipe's request; 0 if that cannot be told. */
int http_probe_status(const struct network *network, const struct recipe *recipe);
/* A port of this host's loopback on which nothing listens, or 0. */
int http_probe_free_port(void);

/* Single connections to the server, from where the load will come. */
#pragma once

#include "harness/run/network.h"

bool knock_is_answered(const struct network *network, const struct recipe *recipe);
/* The status with which the server answers the recipe's request; 0 if that cannot be told. */
int knock_status(const struct network *network, const struct recipe *recipe);
/* A port of this host's loopback on which nothing listens, or 0. */
int knock_free_port(void);

/* The body of a request that carries one profile to a store, in Pyroscope's JSON. */
#pragma once

#include "collector/host/services.h"
#include "model/profile.h"

#include <jansson.h>

/* Whether KEY=VALUE is a label that both stores take. */
bool push_check_label(const char *label, struct error *err);
/* A series for each of `services`, or if that is NULL one series for `service`. The profile's facts
 * give the other labels. Idle time is left out. NULL if nothing else is left. */
json_t *push_request(const struct profile *profile, const char *service,
                     const struct services *services);
/* Rewrites the body as Parca takes it. */
void push_request_for_parca(json_t *body);

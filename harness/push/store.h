/* Posts requests to Pyroscope or Parca, through libcurl. */
#pragma once

#include "model/base/error.h"

#include <jansson.h>

struct store;

enum delivery {
    DELIVERED,
    DELIVERY_FAILED,  /* it may work later */
    DELIVERY_REFUSED, /* the store will never take this request */
};

/* Checks the URL, loads libcurl and reads the credentials of the environment. Sends nothing. */
struct store *store_new(const char *url, struct error *err);
void store_free(struct store *store);
/* `body` is from push_request, and may be changed. No error holds a credential. */
enum delivery store_post(struct store *store, json_t *body, long timeout_ms, struct error *err);
/* So that the programs that we start do not inherit them. */
void store_forget_credentials(void);

/* The keys that a plan may set, and the values that each takes. */
#pragma once

#include "model/base/error.h"

#include <stddef.h>

#define SYSCTL_PREFIX "sysctl."

enum key_kind {
    KEY_NUMBER,
    KEY_SECONDS, /* a number, with or without "s" */
    KEY_CHOICE,
    KEY_CPUS,
    KEY_ADDRESS,
    KEY_DEVICE,
    KEY_URL,
    KEY_TEXT,
    KEY_SYMBOLS,
    KEY_HEADERS,
    KEY_COMMAND,
    KEY_PATTERN,
    KEY_SYSCTL,
    KEY_KNOB,
};

enum key_flag {
    KEY_WHOLE_PLAN = 1, /* only in [experiment] */
    KEY_ADDS = 2,       /* setting it again adds to it */
    KEY_NO_EFFECT = 4,  /* changing it leaves the runs so far valid */
};

struct key {
    const char *name;
    enum key_kind kind;
    unsigned flags;
    const char *fallback; /* or NULL */
    long lowest;
    long highest;
    const char *choices;          /* such as "on|off" */
    const char *windows_fallback; /* in place of `fallback`, under method = windows */
};

/* Every knob shares one row, and so does every sysctl. NULL for an unknown name. */
const struct key *key_find(const char *name);
/* Names the mistake and the nearest key. Returns false. */
bool key_unknown(const char *name, struct error *err);
/* Whether `;` and `#` in its value are part of the value. */
bool key_is_verbatim(const struct key *key);
bool key_check(const char *name, const char *value, struct error *err);
/* The file of the sysctl that has this dotted name. Free it. */
char *sysctl_path(const char *name);

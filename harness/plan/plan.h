/* A plan as it was written: sections of settings, each checked by itself. */
#pragma once

#include "model/base/error.h"
#include "model/base/memory.h"

enum {
    PLAN_VERSION = 1,
    PLAN_SIZE_LIMIT = 1024 * 1024,
    PLAN_STEP_LIMIT = 200,
    PLAN_SETTING_LIMIT = 200, /* in a section */
    STEP_NAME_LIMIT = 200,
};

/* Strings are UTF-8. */
struct setting {
    char *key; /* lower case */
    char *value;
    int line;
};

struct section {
    char *name;
    int line;
    ARRAY(struct setting) settings;
};

struct plan {
    char *path;
    struct section experiment;
    ARRAY(struct section) steps; /* at least one */
};

/* "-" is standard input. */
struct plan *plan_read(const char *path, struct error *err);
struct plan *plan_parse(const char *path, const char *bytes, size_t length, struct error *err);
void plan_free(struct plan *plan);

/* Puts the file and the line before the error's cause. Returns false. */
bool plan_blame(const struct plan *plan, int line, struct error *err);
/* The last setting of the key; NULL if there is none. */
const struct setting *section_setting(const struct section *section, const char *key);

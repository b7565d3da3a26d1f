/* An inspection in progress: the state that the inspectors share, and their ways to set a fact. */
#pragma once

#include "collector/doctor/request.h"
#include "collector/host/files.h"
#include "model/doctor_facts.h"
#include "model/host_facts.h"

struct inspection_process {
    int pid;
    char name[32];
};

struct inspection {
    const struct inspection_request *request;
    struct host_files files;
    struct facts identity; /* from host_identify */
    struct doctor_facts *facts;
    ARRAY(struct inspection_process) processes;
};

/* Names with commas between, of which only the first few are spelled out. All zeros is empty. */
struct listing {
    struct text text;
    size_t count;
};

void listing_add(struct listing *listing, const char *format, ...) PRINTF_LIKE(2);
/* Sets the fact to the listing, which may be empty, and releases the listing. */
void listing_finish(struct listing *listing, struct inspection *inspection, enum doctor_fact fact);

static inline bool inspection_is_live(const struct inspection *inspection)
{
    return !inspection->files.root;
}

/* Records why the last read of `files` failed or made no sense, as the check's obstacle. */
void inspection_explain_failed_read(struct inspection *inspection, enum check_id check);
/* Sets the fact to a value that was just read. If that is NULL or empty, explains the read. */
void inspection_set_or_explain(struct inspection *inspection, enum check_id check,
                               enum doctor_fact fact, const char *value);
bool inspection_fact_is(const struct inspection *inspection, enum doctor_fact fact,
                        const char *value);
/* The pid of a process of that name; 0 if none is seen. */
int inspection_find_process(const struct inspection *inspection, const char *name);

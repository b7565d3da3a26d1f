/* One function's samples, by instruction and by source line. Its caller makes it, adds the
 * disassembly of each of its programs, gathers the lines, and adds the text of each of their files.
 */
#pragma once

#include "analyzer/query/aggregate.h"
#include "analyzer/query/name_list.h"
#include "model/disassembly.h"

/* A sample counts once, where its innermost call of the function stood. */
struct cost {
    struct count self;  /* it ended there, or in code that was inlined there */
    struct count calls; /* it was in a function that was called from there, or in the kernel */
};

/* Strings are never NULL, and live as long as the annotation and its profile. */
struct source_line {
    const char *file; /* "" with line 0 if it is not known */
    uint32_t line;
};

/* Where samples stood: an instruction, or a line of a function that has no machine code. */
struct sampled_site {
    size_t program; /* NO_PROGRAM if its address is not known */
    uint64_t address;
    struct source_line source;
    struct cost cost;
};

#define NO_PROGRAM SIZE_MAX

struct annotated_program {
    const char *path;
    const char *build_id;
    ARRAY(uint64_t) addresses; /* of its sites; ascending and distinct */
    uint64_t built_unix_ns;
};

struct annotated_instruction {
    size_t program;
    uint64_t address;
    const char *text;
    struct source_line source; /* the function's own: for inlined code, that of the call */
    const char *inlined;       /* the calls by which it got here, as in "outer > inner"; or "" */
    const char *call;          /* the first of those, or NULL */
    const char *within;        /* the function whose symbol holds it */
    struct cost cost;
};

struct annotated_line {
    size_t program;
    struct source_line source;
    const char *text; /* "" unless `has_text` */
    bool has_text;
    struct name_list inlined; /* the functions that it calls, and that were inlined */
    struct cost cost;
};

struct annotation {
    const char *name;
    const struct profile *profile;
    struct name_list matched;
    struct cost whole;
    ARRAY(struct sampled_site) sites;
    ARRAY(struct annotated_program) programs;
    ARRAY(struct annotated_instruction) instructions;
    ARRAY(struct annotated_line) lines; /* by file, then by number */
    ARRAY(const char *) notes;
    struct string_set strings;
};

/* Fails if no sample holds the function, or the profile has neither addresses nor lines for it. */
struct annotation *annotation_new(const struct profile *profile, const char *name,
                                  struct error *err);
void annotation_free(struct annotation *annotation);

void annotation_add_disassembly(struct annotation *annotation, size_t program,
                                const struct disassembly *disassembly);
void annotation_note(struct annotation *annotation, const struct error *caveat);
const char *annotation_keep(struct annotation *annotation, const char *string);

void cost_add(struct cost *cost, struct cost more);

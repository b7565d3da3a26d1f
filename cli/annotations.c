#include "cli/annotations.h"

#include "analyzer/annotate/hottest.h"
#include "analyzer/annotate/json.h"
#include "analyzer/annotate/lines.h"
#include "cli/terminal.h"
#include "collector/disassembly/functions.h"

#include <stdlib.h>

static bool add_code(struct annotation *annotation, struct file_search *search, struct error *err)
{
    bool good = true;
    for (size_t i = 0; good && i < annotation->programs.count; i++) {
        const struct annotated_program *program = &annotation->programs.items[i];
        struct disassembly disassembly;
        good = disassemble_functions(&disassembly, search,
                                     (struct wanted_file){program->path, program->build_id},
                                     program->addresses.items, program->addresses.count, err);
        if (good) {
            annotation_add_disassembly(annotation, i, &disassembly);
        }
        disassembly_release(&disassembly);
    }
    return good;
}

static void add_source(struct annotation *annotation, size_t first_line, struct file_search *search)
{
    const struct annotated_line *line = &annotation->lines.items[first_line];
    struct annotated_program program = {.build_id = ""};
    if (line->program != NO_PROGRAM) {
        program = annotation->programs.items[line->program];
    }
    struct text source = {0};
    struct error caveat;
    if (file_search_source(search, (struct wanted_file){line->source.file, program.build_id},
                           program.built_unix_ns, &source, &caveat)) {
        annotation_add_source(annotation, first_line,
                              (struct span){text_string(&source), source.length}, &caveat);
    }
    if (caveat.cause[0]) {
        annotation_note(annotation, &caveat);
    }
    text_release(&source);
}

struct annotation *annotations_make(const struct arguments *arguments,
                                    const struct profile *profile, const char *name,
                                    struct error *err)
{
    ARRAY(const char *) directories = {0};
    for (size_t i = 0; i < arguments->given.count; i++) {
        if (argument_is(&arguments->given.items[i], "source")) {
            ARRAY_PUSH(directories, arguments->given.items[i].value);
        }
    }
    ARRAY_PUSH(directories, NULL);
    struct file_search search = {directories.items,
                                 .recorded_unix_ns = profile->origin.start_unix_ns};
    struct annotation *annotation =
        file_search_check(&search, err) ? annotation_new(profile, name, err) : NULL;
    if (annotation && add_code(annotation, &search, err)) {
        annotation_gather_lines(annotation);
        for (size_t first = 0; first < annotation->lines.count;
             first = annotation_file_end(annotation, first)) {
            if (annotation->lines.items[first].source.line > 0) {
                add_source(annotation, first, &search);
            }
        }
    } else {
        annotation_free(annotation);
        annotation = NULL;
    }
    file_search_release(&search);
    free(directories.items);
    return annotation;
}

json_t *annotations_of_hottest(const struct arguments *arguments, const struct profile *profile)
{
    json_t *all = json_array();
    struct name_list hottest = hottest_to_annotate(profile);
    for (size_t i = 0; i < hottest.names.count; i++) {
        struct error err;
        struct annotation *annotation =
            annotations_make(arguments, profile, hottest.names.items[i], &err);
        if (annotation) {
            json_array_append_new(all, annotation_json(annotation));
        } else {
            error_prefix(&err, "%s is not annotated", hottest.names.items[i]);
            terminal_warn(&err);
        }
        annotation_free(annotation);
    }
    if (hottest.names.count == 0) {
        terminal_say(
            "Nothing is annotated: no hot function has addresses or lines in this profile.");
    }
    free(hottest.names.items);
    return all;
}

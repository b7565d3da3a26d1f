#include "analyzer/annotate/lines.h"

#include "model/base/unicode.h"

#include <stdlib.h>

enum {
    /* Lines further apart are of different definitions, or of a macro that #line placed. */
    WIDEST_GAP = 50,
    LONGEST_LINE = 1000,
};

static int compare_lines(const void *left, const void *right)
{
    const struct source_line *one = &((const struct annotated_line *)left)->source;
    const struct source_line *other = &((const struct annotated_line *)right)->source;
    int by_file = strcmp(one->file, other->file);
    return by_file ? by_file : (one->line > other->line) - (one->line < other->line);
}

/* `mention` has at most one inlined function, which it gives up. */
static void add_mention(struct annotation *annotation, struct annotated_line *mention)
{
    struct annotated_line *last =
        annotation->lines.count ? &annotation->lines.items[annotation->lines.count - 1] : NULL;
    if (last && compare_lines(last, mention) == 0) {
        cost_add(&last->cost, mention->cost);
        name_list_add(&last->inlined, &mention->inlined);
        name_list_tidy(&last->inlined);
        free(mention->inlined.names.items);
        return;
    }
    bool is_near = last && strcmp(last->source.file, mention->source.file) == 0 &&
                   mention->source.line - last->source.line <= WIDEST_GAP;
    for (uint32_t line = is_near ? last->source.line + 1 : mention->source.line;
         line < mention->source.line; line++) {
        ARRAY_PUSH(
            annotation->lines,
            (struct annotated_line){mention->program, {mention->source.file, line}, .text = ""});
    }
    ARRAY_PUSH(annotation->lines, *mention);
}

void annotation_gather_lines(struct annotation *annotation)
{
    ARRAY(struct annotated_line) mentions = {0};
    ARRAY_RESERVE(mentions, annotation->sites.count + annotation->instructions.count);
    for (size_t i = 0; i < annotation->sites.count; i++) {
        const struct sampled_site *site = &annotation->sites.items[i];
        ARRAY_PUSH(mentions,
                   (struct annotated_line){site->program, site->source, "", .cost = site->cost});
    }
    for (size_t i = 0; i < annotation->instructions.count; i++) {
        const struct annotated_instruction *instruction = &annotation->instructions.items[i];
        struct annotated_line mention = {instruction->program, instruction->source, .text = ""};
        if (instruction->source.line == 0) {
            continue;
        }
        if (instruction->call) {
            ARRAY_PUSH(mention.inlined.names, instruction->call);
        }
        ARRAY_PUSH(mentions, mention);
    }
    qsort(mentions.items, mentions.count, sizeof *mentions.items, compare_lines);
    for (size_t i = 0; i < mentions.count; i++) {
        add_mention(annotation, &mentions.items[i]);
    }
    free(mentions.items);
}

size_t annotation_file_end(const struct annotation *annotation, size_t first)
{
    const struct annotated_line *lines = annotation->lines.items;
    size_t end = first;
    while (end < annotation->lines.count &&
           strcmp(lines[end].source.file, lines[first].source.file) == 0) {
        end++;
    }
    return end;
}

static struct span take_line(struct span *source)
{
    const char *end = memchr(source->bytes, '\n', source->length);
    struct span line = span_between(source->bytes, end ? end : span_end(*source));
    *source = span_after(*source, line.length + (end != NULL));
    span_drop_suffix(&line, "\r");
    return line;
}

bool annotation_add_source(struct annotation *annotation, size_t first, struct span source,
                           struct error *err)
{
    size_t end = annotation_file_end(annotation, first);
    struct source_line last = annotation->lines.items[end - 1].source;
    span_drop_prefix(&source, UTF8_BYTE_ORDER_MARK);
    uint32_t count = 0;
    for (struct span rest = source; rest.length > 0; take_line(&rest)) {
        count++;
    }
    if (count < last.line) {
        error_set(err, "%s has changed: it has no line %u, so its text is not shown", last.file,
                  last.line);
        return error_remedy(err, "Name a directory that has the same text with --source DIR.");
    }
    for (uint32_t number = 1; first < end; number++) {
        struct span text = take_line(&source);
        struct annotated_line *line = &annotation->lines.items[first];
        if (line->source.line == number) {
            char *copy = string_format(
                "%.*s", (int)(text.length < LONGEST_LINE ? text.length : LONGEST_LINE), text.bytes);
            line->text = annotation_keep(annotation, copy);
            line->has_text = true;
            free(copy);
            first++;
        }
    }
    return true;
}

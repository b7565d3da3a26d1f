#include "analyzer/annotate/annotation.h"

#include "analyzer/query/near_name.h"
#include "analyzer/query/selection.h"

#include <stdlib.h>
#include <string.h>

void cost_add(struct cost *cost, struct cost more)
{
    count_add(&cost->self, more.self);
    count_add(&cost->calls, more.calls);
}

const char *annotation_keep(struct annotation *annotation, const char *string)
{
    uint32_t number = string_set_add(&annotation->strings, string, strlen(string));
    return annotation->strings.strings.items[number].bytes;
}

void annotation_note(struct annotation *annotation, const struct error *caveat)
{
    char *note =
        string_format("%s.%s%s", caveat->cause, caveat->remedy[0] ? " " : "", caveat->remedy);
    ARRAY_PUSH(annotation->notes, annotation_keep(annotation, note));
    free(note);
}

/* A stack's innermost frame of the function. */
struct standing {
    uint32_t frame;
    bool found;
    bool has_left; /* a frame that was not inlined follows it */
};

/* For each frame of the profile. The caller frees them. */
static struct cost *count_by_frame(const struct profile *profile, const bool *named)
{
    struct standing *standings = memory_new(profile->stacks.count, sizeof *standings);
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        standings[stack] = standings[profile->stacks.items[stack].parent];
        standings[stack].has_left |= !profile_leaf(profile, stack)->inlined;
        if (named[stack]) {
            standings[stack] = (struct standing){profile->stacks.items[stack].frame, .found = true};
        }
    }
    struct cost *costs = memory_new(profile->frames.count, sizeof *costs);
    for (size_t row = 0; row < profile->rows.count; row++) {
        struct standing standing = standings[profile->rows.items[row].stack];
        if (standing.found) {
            struct cost *cost = &costs[standing.frame];
            count_add(standing.has_left ? &cost->calls : &cost->self, count_of_row(profile, row));
        }
    }
    free(standings);
    return costs;
}

static size_t program_of(struct annotation *annotation, const struct frame *frame)
{
    if (frame->address == 0 || frame->kind == FRAME_KERNEL || frame_is_of_runtime(frame)) {
        return NO_PROGRAM;
    }
    struct annotated_program wanted = {.path = profile_string(annotation->profile, frame->module),
                                       .build_id =
                                           profile_string(annotation->profile, frame->build_id)};
    for (size_t i = 0; i < annotation->programs.count; i++) {
        const struct annotated_program *known = &annotation->programs.items[i];
        if (known->path == wanted.path && known->build_id == wanted.build_id) {
            return i;
        }
    }
    ARRAY_PUSH(annotation->programs, wanted);
    return annotation->programs.count - 1;
}

static int compare_sites(const void *left, const void *right)
{
    const struct sampled_site *one = left;
    const struct sampled_site *other = right;
    return (one->address > other->address) - (one->address < other->address);
}

static void add_sites(struct annotation *annotation, const bool *named)
{
    const struct profile *profile = annotation->profile;
    struct cost *costs = count_by_frame(profile, named);
    ARRAY_RESERVE(annotation->sites, 1);
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        if (costs[i].self.weight + costs[i].calls.weight > 0) {
            struct source_line source = {frame->line ? profile_string(profile, frame->file) : "",
                                         frame->line};
            ARRAY_PUSH(annotation->sites, (struct sampled_site){program_of(annotation, frame),
                                                                frame->address, source, costs[i]});
            cost_add(&annotation->whole, costs[i]);
        }
    }
    free(costs);
    qsort(annotation->sites.items, annotation->sites.count, sizeof(struct sampled_site),
          compare_sites);
    for (size_t i = 0; i < annotation->sites.count; i++) {
        const struct sampled_site *site = &annotation->sites.items[i];
        if (site->program == NO_PROGRAM) {
            continue;
        }
        struct annotated_program *program = &annotation->programs.items[site->program];
        size_t count = program->addresses.count;
        if (count == 0 || program->addresses.items[count - 1] != site->address) {
            ARRAY_PUSH(program->addresses, site->address);
        }
    }
}

static bool check_sites(const struct annotation *annotation, const struct selection *selection,
                        struct error *err)
{
    const char *name = annotation->name;
    if (annotation->sites.count == 0) {
        const char *near = near_name(annotation->profile, name);
        error_set(err, "no sample holds %s", name);
        return near ? error_remedy(err, "Did you mean %s?", near)
                    : error_remedy(err, "For the names: profile report --top 0");
    }
    for (size_t i = 0; i < annotation->sites.count; i++) {
        if (annotation->sites.items[i].program != NO_PROGRAM ||
            annotation->sites.items[i].source.line) {
            return true;
        }
    }
    if (selection->kernel) {
        error_set(err, "%s is in the kernel, whose code cannot be annotated", name);
        return error_remedy(err, "See what it calls with: profile report --callees");
    }
    error_set(err, "the profile has no addresses or lines for %s", name);
    return error_remedy(err, "Give a perf.data, or record again into a .svg or .pb.gz: folded "
                             "stacks keep neither, and generated code has neither.");
}

struct annotation *annotation_new(const struct profile *profile, const char *name,
                                  struct error *err)
{
    struct query query = {.text = name};
    if (!query_is_name(query)) {
        error_set(err, "%s is a group, and annotate takes one function", name);
        error_remedy(err, "For its functions: profile report --symbol %s", name);
        return NULL;
    }
    struct selection selection;
    if (!selection_make(&selection, profile, query, err)) {
        return NULL;
    }
    struct annotation *annotation = memory_new(1, sizeof *annotation);
    annotation->profile = profile;
    annotation->name = annotation_keep(annotation, name);
    name_list_add(&annotation->matched, &selection.matched);
    add_sites(annotation, selection.named);
    bool good = check_sites(annotation, &selection, err);
    selection_release(&selection);
    if (!good) {
        annotation_free(annotation);
        return NULL;
    }
    return annotation;
}

void annotation_free(struct annotation *annotation)
{
    if (!annotation) {
        return;
    }
    for (size_t i = 0; i < annotation->programs.count; i++) {
        free(annotation->programs.items[i].addresses.items);
    }
    for (size_t i = 0; i < annotation->lines.count; i++) {
        free(annotation->lines.items[i].inlined.names.items);
    }
    free(annotation->matched.names.items);
    free(annotation->sites.items);
    free(annotation->programs.items);
    free(annotation->instructions.items);
    free(annotation->lines.items);
    free(annotation->notes.items);
    string_set_release(&annotation->strings);
    free(annotation);
}

static bool is_matched(const struct annotation *annotation, const char *name)
{
    for (size_t i = 0; i < annotation->matched.names.count; i++) {
        if (strcmp(annotation->matched.names.items[i], name) == 0) {
            return true;
        }
    }
    return false;
}

/* Says whether the instruction is the function's, or of code that was inlined into it. */
static bool describe(struct annotation *annotation, const struct disassembly *disassembly,
                     const struct decoded_instruction *listed,
                     struct annotated_instruction *instruction)
{
    struct text inlined = {0};
    bool is_ours = false;
    for (size_t i = 0; i < listed->frame_count; i++) {
        const struct frame *frame =
            &disassembly->names->frames
                 .items[disassembly->frames.frames.items[listed->first_frame + i]];
        const char *name = profile_string(disassembly->names, frame->name);
        instruction->within = i == 0 ? annotation_keep(annotation, name) : instruction->within;
        if (is_matched(annotation, name)) {
            is_ours = true;
            text_truncate(&inlined, 0);
            const char *file = frame->line ? profile_string(disassembly->names, frame->file) : "";
            instruction->source =
                (struct source_line){annotation_keep(annotation, file), frame->line};
            instruction->call = NULL;
        } else if (is_ours) {
            instruction->call =
                instruction->call ? instruction->call : annotation_keep(annotation, name);
            text_add_format(&inlined, "%s%s", inlined.length ? " > " : "", name);
        }
    }
    instruction->inlined = annotation_keep(annotation, text_string(&inlined));
    text_release(&inlined);
    return is_ours;
}

/* Adds up the sites within an instruction. Each side takes the line that only the other knows. */
static size_t take_sites(struct annotation *annotation, size_t next, uint64_t end,
                         struct annotated_instruction *instruction)
{
    for (; next < annotation->sites.count && annotation->sites.items[next].address < end; next++) {
        struct sampled_site *site = &annotation->sites.items[next];
        if (site->program == instruction->program && site->address >= instruction->address) {
            cost_add(&instruction->cost, site->cost);
            site->source = instruction->source.line ? instruction->source : site->source;
            instruction->source = site->source;
        }
    }
    return next;
}

void annotation_add_disassembly(struct annotation *annotation, size_t program,
                                const struct disassembly *disassembly)
{
    annotation->programs.items[program].built_unix_ns = disassembly->built_unix_ns;
    size_t next_site = 0;
    for (size_t i = 0; i < disassembly->instructions.count; i++) {
        const struct decoded_instruction *listed = &disassembly->instructions.items[i];
        struct annotated_instruction instruction = {program, listed->address,
                                                    .source = {.file = ""}};
        bool is_ours = describe(annotation, disassembly, listed, &instruction);
        next_site = take_sites(annotation, next_site, listed->address + listed->size, &instruction);
        if (is_ours || instruction.cost.self.weight + instruction.cost.calls.weight > 0) {
            instruction.text = annotation_keep(annotation, listed->text);
            ARRAY_PUSH(annotation->instructions, instruction);
        }
    }
}

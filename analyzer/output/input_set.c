#include "analyzer/output/input_set.h"

#include "analyzer/output/provenance.h"
#include "analyzer/output/trust.h"
#include "analyzer/query/near_name.h"

#include <stdlib.h>
#include <string.h>

static const char *short_name(const struct input_set *inputs, size_t index)
{
    const char *path = inputs->files.items[index];
    if (strcmp(path, "-") == 0) {
        return "standard input";
    }
    const char *rest = path;
    for (const char *slash = strchr(rest, '/'); slash; slash = strchr(rest, '/')) {
        for (size_t i = 0; i < inputs->files.count; i++) {
            if (strncmp(inputs->files.items[i], path, (size_t)(slash + 1 - path)) != 0) {
                return rest;
            }
        }
        rest = slash + 1;
    }
    return rest;
}

void input_set_label_files(struct input_set *inputs)
{
    for (size_t i = inputs->labels.count; i < inputs->files.count; i++) {
        ARRAY_PUSH(inputs->labels, short_name(inputs, i));
    }
}

void input_set_release(struct input_set *inputs)
{
    for (size_t i = 0; i < inputs->profiles.count; i++) {
        profile_free(inputs->profiles.items[i]);
    }
    free(inputs->profiles.items);
    free(inputs->files.items);
    free(inputs->labels.items);
    free(inputs->queries.items);
}

static struct text named_trust_line(const struct input_set *inputs, size_t index)
{
    struct text line = {0};
    if (inputs->profiles.count > 1) {
        text_add_format(&line, "%s: ", inputs->labels.items[index]);
    }
    trust_line(inputs->profiles.items[index], &line);
    return line;
}

static bool all_have_note(const struct input_set *inputs, const char *note)
{
    for (size_t i = 0; i < inputs->profiles.count; i++) {
        if (!profile_has_note(inputs->profiles.items[i], note)) {
            return false;
        }
    }
    return true;
}

/* A note that all of several profiles have is said once, at the end. */
static void tell_trust(const struct input_set *inputs, const struct printout *out,
                       void (*say)(const struct printout *, const char *indent, const char *line))
{
    bool several = inputs->profiles.count > 1;
    for (size_t i = 0; i < inputs->profiles.count; i++) {
        const struct profile *profile = inputs->profiles.items[i];
        struct text line = named_trust_line(inputs, i);
        say(out, "", text_string(&line));
        text_truncate(&line, 0);
        provenance_line(profile, &line);
        if (line.length > 0) {
            say(out, "  ", line.bytes);
        }
        text_release(&line);
        for (size_t j = 0; j < profile->notes.count; j++) {
            if (!several || !all_have_note(inputs, profile->notes.items[j])) {
                say(out, "  ", profile->notes.items[j]);
            }
        }
    }
    for (size_t j = 0; several && j < inputs->profiles.items[0]->notes.count; j++) {
        const char *note = inputs->profiles.items[0]->notes.items[j];
        if (all_have_note(inputs, note)) {
            say(out, "", note);
        }
    }
}

static void say_aside(const struct printout *out, const char *indent, const char *line)
{
    out->say("%s%s", indent, line);
}

static void write_in_markdown(const struct printout *out, const char *indent, const char *line)
{
    (void)indent;
    table_write_line(line, FORMAT_MARKDOWN, out->stream);
}

void input_set_say_trust(const struct input_set *inputs, const struct printout *out)
{
    fflush(out->stream);
    tell_trust(inputs, out, say_aside);
}

void input_set_write_trust(const struct input_set *inputs, const struct printout *out)
{
    if (out->format == FORMAT_MARKDOWN) {
        tell_trust(inputs, out, write_in_markdown);
    }
}

void input_set_explain_absence(const struct input_set *inputs, const char *name,
                               const struct printout *out)
{
    const char *near = NULL;
    bool blind = true;
    for (size_t i = 0; i < inputs->profiles.count; i++) {
        near = near ? near : near_name(inputs->profiles.items[i], name);
        blind &= kernel_blindness(inputs->profiles.items[i]) != NULL;
    }
    if (near) {
        printout_remark(out, "No sample holds %s: did you mean %s?", name, near);
    } else if (blind) {
        printout_remark(out,
                        "No sample holds %s. If it is in the kernel, it cannot be seen without "
                        "kernel stacks.",
                        name);
    }
}

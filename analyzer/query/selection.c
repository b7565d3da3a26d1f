#include "analyzer/query/selection.h"

#include "analyzer/query/groups.h"
#include "analyzer/query/runtime_match.h"
#include "analyzer/query/sampled.h"
#include "model/base/text.h"
#include "model/frame_label.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

static const char *frame_name(const struct profile *profile, size_t frame)
{
    return profile_string(profile, profile->frames.items[frame].name);
}

enum kernel_view kernel_view(const struct profile *profile)
{
    for (size_t i = 0; i < profile->frames.count; i++) {
        if (profile->frames.items[i].kind == FRAME_KERNEL) {
            return KERNEL_MARKED;
        }
    }
    if (profile->quality.kernel != ANSWER_UNKNOWN) {
        return profile->quality.kernel == ANSWER_YES ? KERNEL_MARKED : KERNEL_ABSENT;
    }
    struct name_sieve sieve;
    name_sieve_construct(&sieve);
    for (size_t i = 0; i < profile->frames.count; i++) {
        const char *name = frame_name(profile, i);
        if (name_sieve_passes(&sieve, name) && group_knows_kernel_name(name)) {
            return KERNEL_UNMARKED;
        }
    }
    return KERNEL_ABSENT;
}

size_t name_without_mark(const char *name)
{
    struct span rest = span_of(name);
    bool marked = span_drop_suffix(&rest, KERNEL_SUFFIX) || span_drop_suffix(&rest, KERNEL_TAG);
    return marked && rest.length > 0 ? rest.length : strlen(name);
}

/* Whether folded stacks spell the frame so, as they do "method_[j]". */
static bool has_label(const struct profile *profile, size_t frame, const char *typed)
{
    struct text label = {0};
    frame_label_add(profile, &profile->frames.items[frame], &label);
    bool same = strcmp(text_string(&label), typed) == 0;
    text_release(&label);
    return same;
}

/* Under kernel.kptr_restrict, they are all "[unknown]" or "[kernel.kallsyms]". */
static bool has_only_nameless_kernel_frames(const struct profile *profile)
{
    bool any = false;
    for (size_t i = 0; i < profile->frames.count; i++) {
        if (profile->frames.items[i].kind == FRAME_KERNEL) {
            if (frame_name(profile, i)[0] != '[') {
                return false;
            }
            any = true;
        }
    }
    return any;
}

const char *kernel_blindness(const struct profile *profile)
{
    if (profile->quality.kernel == ANSWER_NO) {
        return "the profile has no kernel stacks";
    }
    if (has_only_nameless_kernel_frames(profile)) {
        return "the profile's kernel frames have no names";
    }
    return kernel_view(profile) == KERNEL_ABSENT ? "the profile shows no kernel stacks" : NULL;
}

/* The next three fill in each frame's role. Each returns why the profile could not show a match
 * even if there were one, or NULL. */

static const char *match_group(const struct profile *profile, const struct group *group,
                               enum group_role *roles)
{
    enum kernel_view view = kernel_view(profile);
    for (size_t i = 0; i < profile->frames.count; i++) {
        bool marked = profile->frames.items[i].kind == FRAME_KERNEL;
        size_t first = profile_first_alike(profile, i);
        if (first < i) {
            roles[i] = roles[first];
        } else if (group->kind != GROUP_FUNCTIONS) {
            enum group_role in_kernel = group->kind == GROUP_KERNEL ? GROUP_ENTERS : GROUP_LEAVES;
            roles[i] = marked ? in_kernel : GROUP_PASSES;
        } else if (marked || view == KERNEL_UNMARKED) {
            roles[i] = group_role(group, frame_name(profile, i));
        }
    }
    if (view == KERNEL_UNMARKED && group->kind != GROUP_FUNCTIONS) {
        return "the input does not mark its kernel frames";
    }
    return group->kind != GROUP_USER ? kernel_blindness(profile) : NULL;
}

static const char *match_name(const struct profile *profile, const char *typed,
                              enum group_role *roles)
{
    size_t length = name_without_mark(typed);
    char *wanted = string_format("%.*s", (int)length, typed);
    const struct group *aliases = wanted[0] == '@' ? NULL : group_find(wanted);
    bool has_suffix = typed[length] != '\0';
    bool annotated = !has_suffix && strstr(typed, "_[");
    enum kernel_view view = kernel_view(profile);
    bool kernel_only =
        has_suffix && (view == KERNEL_MARKED || profile->quality.kernel == ANSWER_NO);
    for (size_t i = 0; i < profile->frames.count; i++) {
        const char *name = frame_name(profile, i);
        if (kernel_only && profile->frames.items[i].kind != FRAME_KERNEL) {
            continue;
        }
        size_t first = profile_first_alike(profile, i);
        if (first < i) {
            roles[i] = roles[first];
        } else if (aliases) {
            roles[i] = group_role(aliases, name);
        } else if (strncmp(name, wanted, length) == 0) {
            bool whole = name[length] == '\0' || name_without_clone(name) == length;
            roles[i] = whole ? GROUP_ENTERS : GROUP_PASSES;
        } else if (annotated && has_label(profile, i, typed)) {
            roles[i] = GROUP_ENTERS;
        }
    }
    if (!has_suffix && !aliases) {
        runtime_match(profile, typed, roles);
    }
    bool of_kernel = has_suffix || group_knows_kernel_name(wanted);
    free(wanted);
    return of_kernel ? kernel_blindness(profile) : NULL;
}

static const char *match_regex(const struct profile *profile, const regex_t *regex,
                               enum group_role *roles)
{
    struct text marked = {0};
    for (size_t i = 0; i < profile->frames.count; i++) {
        size_t first = profile_first_alike(profile, i);
        if (first < i) {
            roles[i] = roles[first];
            continue;
        }
        bool found = regexec(regex, frame_name(profile, i), 0, NULL, 0) == 0;
        if (!found && profile->frames.items[i].kind == FRAME_KERNEL) {
            text_truncate(&marked, 0);
            text_add_format(&marked, "%s" KERNEL_SUFFIX, frame_name(profile, i));
            regmatch_t match;
            /* The suffix may be asked for, but its "k" alone is no match. */
            found = regexec(regex, marked.bytes, 1, &match, 0) == 0 &&
                    (size_t)match.rm_eo == marked.length;
        }
        roles[i] = found ? GROUP_ENTERS : GROUP_PASSES;
    }
    text_release(&marked);
    const char *blind = kernel_blindness(profile);
    for (const struct group *group = groups; blind && group->name; group++) {
        for (const char *const *name = group->names; *name; name++) {
            if (regexec(regex, *name, 0, NULL, 0) == 0) {
                return blind;
            }
        }
    }
    return NULL;
}

static void follow_stacks(struct selection *selection, const struct profile *profile,
                          const enum group_role *roles, bool from_root)
{
    selection->named = memory_new(profile->stacks.count, sizeof *selection->named);
    selection->holds = memory_new(profile->stacks.count, sizeof *selection->holds);
    selection->holds[STACK_EMPTY] = from_root;
    for (size_t i = STACK_EMPTY + 1; i < profile->stacks.count; i++) {
        struct stack stack = profile->stacks.items[i];
        bool enters = roles[stack.frame] == GROUP_ENTERS;
        bool stays = roles[stack.frame] == GROUP_PASSES && selection->holds[stack.parent];
        selection->holds[i] = enters || stays;
        selection->named[i] = enters || (stays && from_root);
    }
}

static void list_matches(struct selection *selection, const struct profile *profile,
                         const enum group_role *roles)
{
    bool *sampled = sampled_symbols(profile);
    bool any_other = false;
    for (size_t i = 0; i < profile->frames.count; i++) {
        if (sampled[i] && roles[i] == GROUP_ENTERS) {
            any_other |= profile->frames.items[i].kind != FRAME_KERNEL;
            ARRAY_PUSH(selection->matched.names, frame_name(profile, i));
        }
    }
    free(sampled);
    selection->kernel = selection->matched.names.count > 0 && !any_other;
    name_list_tidy(&selection->matched);
}

static bool refuse_group(const char *name, struct error *err)
{
    struct text known = {0};
    for (const struct group *group = groups; group->name; group++) {
        if (group->kind != GROUP_ALIASES) {
            text_add_format(&known, "%s%s", known.length ? ", " : "", group->name);
        }
    }
    error_set(err, "there is no group %s", name);
    error_remedy(err, "The groups are %s.", text_string(&known));
    text_release(&known);
    return false;
}

static bool compile(regex_t *regex, const char *text, struct error *err)
{
    int status = regcomp(regex, text, REG_EXTENDED);
    if (status == 0) {
        return true;
    }
    char reason[128];
    regerror(status, regex, reason, sizeof reason);
    error_set(err, "\"%s\" is not a regular expression: %s", text, reason);
    return error_remedy(err, "Use POSIX extended syntax, as grep -E does, or give a whole name to "
                             "--symbol.");
}

bool selection_make(struct selection *selection, const struct profile *profile, struct query query,
                    struct error *err)
{
    *selection = (struct selection){0};
    regex_t regex;
    if (query.is_regex && !compile(&regex, query.text, err)) {
        return false;
    }
    bool as_group = !query.is_regex && query.text[0] == '@';
    const struct group *group = as_group ? group_find(query.text) : NULL;
    enum group_role *roles = memory_new(profile->frames.count, sizeof *roles);
    const char *blind = NULL;
    if (query.is_regex) {
        blind = match_regex(profile, &regex, roles);
        regfree(&regex);
    } else {
        blind = group ? match_group(profile, group, roles) : match_name(profile, query.text, roles);
    }
    follow_stacks(selection, profile, roles, group && group->kind == GROUP_USER && !blind);
    list_matches(selection, profile, roles);
    free(roles);
    if (selection->matched.names.count > 0) {
        return true;
    }
    if (as_group && !group) {
        selection_release(selection);
        return refuse_group(query.text, err);
    }
    selection->unavailable = blind;
    return true;
}

struct selection *selections_make(const struct profile *const *profiles, size_t count,
                                  struct query query, struct error *err)
{
    struct selection *selections = memory_new(count, sizeof *selections);
    bool kernel = false;
    for (size_t i = 0; i < count; i++) {
        if (!selection_make(&selections[i], profiles[i], query, err)) {
            selections_free(selections, count);
            return NULL;
        }
        kernel |= selections[i].kernel;
    }
    for (size_t i = 0; kernel && i < count; i++) {
        if (selections[i].matched.names.count == 0 && !selections[i].unavailable) {
            selections[i].unavailable = kernel_blindness(profiles[i]);
        }
    }
    return selections;
}

void selections_free(struct selection *selections, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        selection_release(&selections[i]);
    }
    free(selections);
}

void selection_release(struct selection *selection)
{
    free(selection->named);
    free(selection->holds);
    free(selection->matched.names.items);
    *selection = (struct selection){0};
}

bool *selection_outside(const struct selection *selection, const struct profile *profile)
{
    bool *outside = memory_new(profile->stacks.count, sizeof *outside);
    for (size_t stack = 0; stack < profile->stacks.count; stack++) {
        outside[stack] = !selection->holds[stack];
    }
    return outside;
}

bool *selection_idle(const struct profile *profile)
{
    struct error err;
    struct selection idle;
    if (event_is_wait(profile_event(profile)) ||
        !selection_make(&idle, profile, (struct query){.text = "@idle"}, &err)) {
        return NULL;
    }
    bool *holds = NULL;
    if (idle.matched.names.count > 0 || profile->origin.whole_cpus > 0) {
        holds = idle.holds;
        idle.holds = NULL;
    }
    selection_release(&idle);
    return holds;
}

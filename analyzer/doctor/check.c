#include "analyzer/doctor/check.h"

#include "analyzer/doctor/template.h"

#include <stdlib.h>

/* Any of the lines may be left out, so each may bring its own newline. */
static char *fill_lines(const char *template, const struct doctor_facts *facts)
{
    char *lines = template_fill(template, facts);
    if (span_ends(span_of(lines), "\n")) {
        lines[strlen(lines) - 1] = '\0';
    }
    return lines;
}

void check_set_remedy(struct check *check, const struct remedy *remedy,
                      const struct doctor_facts *facts)
{
    static const struct remedy none;
    remedy = remedy ? remedy : &none;
    check->cost = template_fill(remedy->cost, facts);
    check->remedy = template_fill(remedy->action, facts);
    check->command = template_fill(remedy->command, facts);
    check->undo = fill_lines(remedy->undo, facts);
    check->risk = template_fill(remedy->risk, facts);
    check->source = remedy->source ? remedy->source : "";
}

void check_list_release(struct check_list *list)
{
    for (size_t i = 0; i < list->checks.count; i++) {
        struct check *check = &list->checks.items[i];
        free(check->found);
        free(check->cost);
        free(check->remedy);
        free(check->command);
        free(check->undo);
        free(check->risk);
        free(check->needs_root);
    }
    free(list->checks.items);
    *list = (struct check_list){0};
}

const char *check_status_name(enum check_status status)
{
    static const char *const names[] = {
        [CHECK_OK] = "ok", [CHECK_WARN] = "warn", [CHECK_UNKNOWN] = "unknown"};
    return names[status];
}

bool check_list_needs_root(const struct check_list *list, struct text *text)
{
    for (size_t i = 0; i < list->checks.count; i++) {
        const char *to_see = list->checks.items[i].needs_root;
        if (*to_see && !strstr(text_string(text), to_see)) {
            text_add_format(text, "%s%s", text->length > 0 ? "; " : "", to_see);
        }
    }
    return text->length > 0;
}

const struct check *check_list_unknown_with_remedy(const struct check_list *list)
{
    for (size_t i = list->checks.count; i-- > 0;) {
        const struct check *check = &list->checks.items[i];
        if (check->status == CHECK_UNKNOWN && *check->remedy) {
            return check;
        }
    }
    return NULL;
}

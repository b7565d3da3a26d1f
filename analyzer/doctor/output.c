#include "analyzer/doctor/output.h"

#include "analyzer/doctor/clock_output.h"
#include "analyzer/output/json.h"
#include "analyzer/output/printable.h"
#include "model/host_facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    STATUS_WIDTH = 9,
    GAP = 2,
    LABEL_INDENT = 2,
    REMEDY_INDENT = 10,
    CODE_INDENT = 4, /* Markdown's */
};

#define BOLD "\033[1m"
#define PLAIN "\033[0m"

static const char *subject_name(enum check_subject subject)
{
    if (subject == SUBJECT_PROFILE) {
        return "profile";
    }
    return subject == SUBJECT_PROCESS ? "process" : "host";
}

/* Commands are never wrapped, so that they can be copied. */
static void write_commands(const char *commands, int indent, FILE *stream)
{
    char *copy = string_copy(commands);
    for (char *rest = copy; rest && *rest;) {
        struct text safe = {0};
        printable_add(&safe, strsep(&rest, "\n"));
        fprintf(stream, "%*s%s\n", indent, "", text_string(&safe));
        text_release(&safe);
    }
    free(copy);
}

static void write_part(const char *label, const char *words, struct page page, FILE *stream)
{
    if (page.format == FORMAT_MARKDOWN) {
        fprintf(stream, "**%s.** ", label);
    } else {
        fprintf(stream, "%*s%-*s", LABEL_INDENT, "", REMEDY_INDENT - LABEL_INDENT, label);
    }
    page_write_words(page, words, REMEDY_INDENT, stream);
}

static bool same_remedy(const struct check *one, const struct check *other)
{
    return one->status == CHECK_WARN && other->status == CHECK_WARN &&
           strcmp(one->cost, other->cost) == 0 && strcmp(one->command, other->command) == 0;
}

/* The ids of the warnings that share this check's remedy. Empty unless the check is the first of
 * them, so that each remedy is written once. */
static struct text remedy_title(const struct check_list *list, const struct check *check)
{
    struct text title = {0};
    for (size_t i = 0; i < list->checks.count; i++) {
        const struct check *other = &list->checks.items[i];
        if (same_remedy(check, other) && other < check) {
            break;
        }
        if (same_remedy(check, other) && !strstr(text_string(&title), check_id_name(other->id))) {
            text_add_format(&title, "%s%s", title.length > 0 ? ", " : "", check_id_name(other->id));
        }
    }
    return title;
}

static void write_remedy(const struct check *check, const char *title, struct page page,
                         FILE *stream)
{
    bool markdown = page.format == FORMAT_MARKDOWN;
    if (markdown) {
        fprintf(stream, "### %s\n\n", title);
    } else {
        fprintf(stream, "\n%s%s%s\n", page.colour ? BOLD : "", title, page.colour ? PLAIN : "");
    }
    write_part("Cost", check->cost, page, stream);
    write_part("Remedy", check->remedy, page, stream);
    write_commands(check->command, markdown ? CODE_INDENT : REMEDY_INDENT + GAP, stream);
    fputs(markdown ? "\n" : "", stream);
    write_part("Risk", check->risk, page, stream);
    if (*check->undo) {
        write_part("Undo", "To go back:", page, stream);
        write_commands(check->undo, markdown ? CODE_INDENT : REMEDY_INDENT + GAP, stream);
        fputs(markdown ? "\n" : "", stream);
    }
}

static void write_remedies(const struct check_list *list, struct page page, FILE *stream)
{
    struct text sources = {0};
    for (size_t i = 0; i < list->checks.count; i++) {
        const struct check *check = &list->checks.items[i];
        struct text title = remedy_title(list, check);
        if (title.length > 0) {
            write_remedy(check, title.bytes, page, stream);
        }
        if (title.length > 0 && !strstr(text_string(&sources), check->source)) {
            text_add_format(&sources, "%s%s", sources.length > 0 ? " " : "", check->source);
        }
        text_release(&title);
    }
    if (sources.length > 0) {
        fputs(page.format == FORMAT_TEXT ? "\n" : "", stream);
        page_write_words(page, sources.bytes, 0, stream);
    }
    text_release(&sources);
}

static bool has_several_subjects(const struct check_list *list)
{
    const struct check *checks = list->checks.items;
    return list->checks.count > 0 &&
           strcmp(subject_name(checks[0].subject),
                  subject_name(checks[list->checks.count - 1].subject)) != 0;
}

static void write_text_findings(const struct check_list *list, struct page page, FILE *stream)
{
    static const char *const colours[] = {
        [CHECK_OK] = "\033[32m", [CHECK_WARN] = "\033[1;33m", [CHECK_UNKNOWN] = "\033[2m"};
    int id_width = 0;
    for (size_t i = 0; i < list->checks.count; i++) {
        id_width = MAX(id_width, (int)strlen(check_id_name(list->checks.items[i].id)) + GAP);
    }
    const char *subject = "";
    for (size_t i = 0; i < list->checks.count; i++) {
        const struct check *check = &list->checks.items[i];
        if (has_several_subjects(list) && strcmp(subject, subject_name(check->subject)) != 0) {
            subject = subject_name(check->subject);
            fprintf(stream, "%s%sThe %s%s\n", i > 0 ? "\n" : "", page.colour ? BOLD : "", subject,
                    page.colour ? PLAIN : "");
        }
        fprintf(stream, "%s%-*s%s%-*s", page.colour ? colours[check->status] : "", STATUS_WIDTH,
                check_status_name(check->status), page.colour ? PLAIN : "", id_width,
                check_id_name(check->id));
        page_write_words(page, check->found, STATUS_WIDTH + id_width, stream);
    }
}

static void write_markdown_findings(const struct check_list *list, FILE *stream)
{
    struct table table = {0};
    table_column(&table, ALIGN_LEFT, "Status");
    table_column(&table, ALIGN_LEFT, "Check");
    table_column(&table, ALIGN_LEFT, "Found");
    if (has_several_subjects(list)) {
        table_column(&table, ALIGN_LEFT, "In");
    }
    for (size_t i = 0; i < list->checks.count; i++) {
        const struct check *check = &list->checks.items[i];
        table_cell(&table, "%s", check_status_name(check->status));
        table_cell(&table, "%s", check_id_name(check->id));
        table_cell(&table, "%s", check->found);
        if (has_several_subjects(list)) {
            table_cell(&table, "the %s", subject_name(check->subject));
        }
    }
    table_write(&table, FORMAT_MARKDOWN, stream);
    table_release(&table);
    fputc('\n', stream);
}

/* Joins the commands with "; ". An indented line continues the command before it. */
static void add_command_cell(struct table *table, const char *lines)
{
    struct text line = {0};
    for (; *lines; lines++) {
        if (*lines != '\n') {
            text_add_char(&line, *lines);
        } else if (lines[1] != ' ') {
            text_add_string(&line, "; ");
        }
    }
    table_cell(table, "%s", text_string(&line));
    text_release(&line);
}

static void write_csv(const struct check_list *list, FILE *stream)
{
    static const char *const headings[] = {"id",      "status", "found",   "cost", "remedy",
                                           "command", "risk",   "subject", "share"};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        table_column(&table, ALIGN_LEFT, "%s", headings[i]);
    }
    for (size_t i = 0; i < list->checks.count; i++) {
        const struct check *check = &list->checks.items[i];
        table_cell(&table, "%s", check_id_name(check->id));
        table_cell(&table, "%s", check_status_name(check->status));
        table_cell(&table, "%s", check->found);
        table_cell(&table, "%s", check->cost);
        table_cell(&table, "%s", check->remedy);
        add_command_cell(&table, check->command);
        table_cell(&table, "%s", check->risk);
        table_cell(&table, "%s", subject_name(check->subject));
        if (check->group && !isnan(check->share)) {
            table_cell(&table, "%.2f", check->share);
        } else {
            table_cell(&table, "%s", "");
        }
    }
    table_write(&table, FORMAT_CSV, stream);
    table_release(&table);
}

static void checks_write(const struct check_list *list, struct page page, FILE *stream)
{
    if (page.format == FORMAT_CSV) {
        write_csv(list, stream);
        return;
    }
    if (page.format == FORMAT_MARKDOWN) {
        write_markdown_findings(list, stream);
    } else {
        write_text_findings(list, page, stream);
    }
    write_remedies(list, page, stream);
}

/* The parts of the remedy as one text, for the key "advice". Free it. */
static char *join_advice(const struct check *check)
{
    const char *parts[][2] = {
        {"Cost: ", check->cost},  {"Remedy: ", check->remedy},
        {"", check->command},     {"Risk: ", check->risk},
        {"Undo:\n", check->undo}, {"As root, doctor would also see ", check->needs_root}};
    struct text advice = {0};
    text_add(&advice, "", 0);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (*parts[i][1]) {
            text_add_format(&advice, "%s%s%s", advice.length > 0 ? "\n" : "", parts[i][0],
                            parts[i][1]);
        }
    }
    return advice.bytes;
}

static json_t *check_json(const struct check *check)
{
    char *advice = join_advice(check);
    const char *texts[][2] = {
        {"id", check_id_name(check->id)},
        {"status", check_status_name(check->status)},
        {"found", check->found},
        {"advice", advice},
        {"subject", subject_name(check->subject)},
        {"cost", check->cost},
        {"remedy", check->remedy},
        {"command", check->command},
        {"risk", check->risk},
        {"undo", check->undo},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        json_object_set_new(object, texts[i][0], json_of_bytes(texts[i][1]));
    }
    free(advice);
    if (check->group) {
        json_object_set_new(object, "symbol", json_of_bytes(check->group));
        json_object_set_new(object, "samples",
                            isnan(check->share) ? json_null() : json_of_count(check->samples));
        json_object_set_new(object, "share", json_of_real(check->share));
        json_object_set_new(object, "low", json_of_real(check->low));
        json_object_set_new(object, "high", json_of_real(check->high));
    }
    return object;
}

static json_t *checks_json(const struct check_list *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->checks.count; i++) {
        json_array_append_new(array, check_json(&list->checks.items[i]));
    }
    return array;
}

/* The clock checks carry the risk of tsc even when they are ok. A warning has printed it already.
 */
static void write_tsc_caution(const struct check_list *list, struct page page, FILE *stream)
{
    const char *caution = "";
    for (size_t i = 0; i < list->checks.count; i++) {
        const struct check *check = &list->checks.items[i];
        if (check->subject == SUBJECT_CLOCK && check->status == CHECK_WARN) {
            return;
        }
        caution = check->status == CHECK_OK && *check->risk ? check->risk : caution;
    }
    if (*caution) {
        fputs(page.format == FORMAT_TEXT ? "\n" : "", stream);
        page_write_words(page, caution, 0, stream);
    }
}

static json_t *facts_json(const struct facts *facts)
{
    json_t *object = json_object();
    for (size_t i = 0; i < facts->count; i++) {
        /* jansson skips a key that is not UTF-8. */
        json_object_set_new(object, facts->items[i].key, json_of_bytes(facts->items[i].value));
    }
    return object;
}

static json_t *report_json(const struct doctor_report *report)
{
    json_t *object = json_pack("{so}", "checks", checks_json(report->checks));
    if (report->recorded_facts) {
        json_object_set_new(object, "facts", facts_json(report->recorded_facts));
    }
    if (report->timings) {
        json_object_set_new(object, "clock", clock_timings_json(report->timings));
    }
    return object;
}

void doctor_report_write(const struct doctor_report *report, struct page page, FILE *stream)
{
    if (page.format == FORMAT_JSON) {
        json_write(report_json(report), stream);
        return;
    }
    if (report->timings) {
        clock_timings_write(report->timings, page.format, stream);
        if (page.format == FORMAT_CSV) {
            return; /* a CSV file holds one table */
        }
        fputc('\n', stream);
    }
    checks_write(report->checks, page, stream);
    if (report->with_tsc_caution && page.format != FORMAT_CSV) {
        write_tsc_caution(report->checks, page, stream);
    }
}

bool doctor_describe_host(const struct facts *facts, struct text *text)
{
    const char *kernel = facts_get(facts, FACT_KERNEL);
    const char *cpu = facts_get(facts, FACT_CPU_MODEL);
    const char *clock = facts_get(facts, FACT_CLOCK_SOURCE);
    if (kernel) {
        text_add_format(text, "Linux %s%s%s%s%s", kernel, cpu ? ", " : "", cpu ? cpu : "",
                        clock ? ", clock source " : "", clock ? clock : "");
    }
    return kernel != NULL;
}

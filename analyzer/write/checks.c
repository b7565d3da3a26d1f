#include "analyzer/write/checks.h"

#include "analyzer/write/printable.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_WIDTH = 100,
    STATUS_WIDTH = 9,
    ID_WIDTH = 21,
    LABEL_INDENT = 2,
    ADVICE_INDENT = 10,
};

static const char *subject_name(enum check_subject subject)
{
    if (subject == SUBJECT_PROFILE) {
        return "profile";
    }
    return subject == SUBJECT_PROCESS ? "process" : "host";
}

/* The cursor is at `indent` already. */
static void write_wrapped(const char *words, int indent, FILE *stream)
{
    struct text safe = {0};
    printable_add(&safe, words);
    int column = indent;
    for (const char *word = text_string(&safe); *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column > indent && column + 1 + length > PAGE_WIDTH) {
            column = fprintf(stream, "\n%*s", indent, "") - 1;
        }
        column += fprintf(stream, "%s%.*s", column > indent ? " " : "", length, word);
        word += length;
    }
    fputc('\n', stream);
    text_release(&safe);
}

/* Never wrapped, so that they can be copied. */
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

static void write_paragraph(const char *label, const char *words, FILE *stream)
{
    fprintf(stream, "%*s%-*s", LABEL_INDENT, "", ADVICE_INDENT - LABEL_INDENT, label);
    write_wrapped(words, ADVICE_INDENT, stream);
}

/* Warnings that follow each other may share a remedy, as may all that a profile cannot show. */
static bool repeats_advice(const struct check_list *list, size_t position)
{
    const struct check *check = &list->checks.items[position];
    return position > 0 && strcmp(check->remedy, check[-1].remedy) == 0;
}

static void write_text(const struct check_list *list, bool colour, FILE *stream)
{
    static const char *const colours[] = {
        [CHECK_OK] = "\033[32m", [CHECK_WARN] = "\033[1;33m", [CHECK_UNKNOWN] = "\033[2m"};
    for (size_t i = 0; i < list->checks.count; i++) {
        const struct check *check = &list->checks.items[i];
        fprintf(stream, "%s%-*s%s%-*s", colour ? colours[check->status] : "", STATUS_WIDTH,
                check_status_name(check->status), colour ? "\033[0m" : "", ID_WIDTH, check->id);
        write_wrapped(check->found, STATUS_WIDTH + ID_WIDTH, stream);
    }
    for (size_t i = 0; i < list->checks.count; i++) {
        const struct check *check = &list->checks.items[i];
        if (check->status != CHECK_WARN || repeats_advice(list, i)) {
            continue;
        }
        fprintf(stream, "\n%s%s%s\n", colour ? "\033[1m" : "", check->id, colour ? "\033[0m" : "");
        write_paragraph("Cost", check->cost, stream);
        write_paragraph("Remedy", check->remedy, stream);
        write_commands(check->command, ADVICE_INDENT + 2, stream);
        write_paragraph("Risk", check->risk, stream);
    }
}

static void write_markdown_paragraph(const char *label, const char *words, FILE *stream)
{
    fprintf(stream, "**%s.** ", label);
    table_write_line(words, FORMAT_MARKDOWN, stream);
}

static void write_markdown(const struct check_list *list, FILE *stream)
{
    struct table table = {0};
    table_column(&table, ALIGN_LEFT, "Status");
    table_column(&table, ALIGN_LEFT, "Check");
    table_column(&table, ALIGN_LEFT, "Found");
    for (size_t i = 0; i < list->checks.count; i++) {
        const struct check *check = &list->checks.items[i];
        table_cell(&table, "%s", check_status_name(check->status));
        table_cell(&table, "%s", check->id);
        table_cell(&table, "%s", check->found);
    }
    table_write(&table, FORMAT_MARKDOWN, stream);
    table_release(&table);
    fputc('\n', stream);
    for (size_t i = 0; i < list->checks.count; i++) {
        const struct check *check = &list->checks.items[i];
        if (check->status != CHECK_WARN || repeats_advice(list, i)) {
            continue;
        }
        fprintf(stream, "### %s\n\n", check->id);
        write_markdown_paragraph("Cost", check->cost, stream);
        write_markdown_paragraph("Remedy", check->remedy, stream);
        write_commands(check->command, 4, stream);
        fputc('\n', stream);
        write_markdown_paragraph("Risk", check->risk, stream);
    }
}

static void add_one_line_cell(struct table *table, const char *lines)
{
    struct text line = {0};
    for (; *lines; lines++) {
        text_add(&line, *lines == '\n' ? "; " : lines, *lines == '\n' ? 2 : 1);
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
        table_cell(&table, "%s", check->id);
        table_cell(&table, "%s", check_status_name(check->status));
        table_cell(&table, "%s", check->found);
        table_cell(&table, "%s", check->cost);
        table_cell(&table, "%s", check->remedy);
        add_one_line_cell(&table, check->command);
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

void checks_write(const struct check_list *list, enum format format, bool colour, FILE *stream)
{
    if (format == FORMAT_CSV) {
        write_csv(list, stream);
    } else if (format == FORMAT_MARKDOWN) {
        write_markdown(list, stream);
    } else {
        write_text(list, colour, stream);
    }
}

static json_t *check_json(const struct check *check)
{
    char *advice = check_advice(check);
    const char *texts[][2] = {
        {"id", check->id},
        {"status", check_status_name(check->status)},
        {"found", check->found},
        {"advice", advice},
        {"subject", subject_name(check->subject)},
        {"cost", check->cost},
        {"remedy", check->remedy},
        {"command", check->command},
        {"risk", check->risk},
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

json_t *checks_json(const struct check_list *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->checks.count; i++) {
        json_array_append_new(array, check_json(&list->checks.items[i]));
    }
    return array;
}

void checks_write_caution(const struct check_list *list, enum format format, FILE *stream)
{
    const char *caution = "";
    for (size_t i = 0; i < list->checks.count; i++) {
        const struct check *check = &list->checks.items[i];
        if (check->subject == SUBJECT_CLOCK && check->status == CHECK_WARN) {
            return;
        }
        caution = check->status == CHECK_OK && *check->risk ? check->risk : caution;
    }
    if (*caution && format == FORMAT_MARKDOWN) {
        table_write_line(caution, format, stream);
    } else if (*caution) {
        fputc('\n', stream);
        write_wrapped(caution, 0, stream);
    }
}

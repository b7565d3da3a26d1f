#include "analyzer/output/row_names.h"

#include <string.h>

enum {
    MATCHES_SHOWN = 3
};

bool matched_adds(const struct name_list *matched, const char *own)
{
    if (matched->names.count != 1) {
        return matched->names.count > 0;
    }
    const char *only = matched->names.items[0];
    size_t length = name_without_mark(own);
    return strlen(only) != length || strncmp(only, own, length) != 0;
}

static void add_names(struct text *text, const struct name_list *matched, size_t most,
                      const char *joint)
{
    size_t count = matched->names.count;
    for (size_t i = 0; i < count && i < most; i++) {
        text_add_format(text, "%s%s", i > 0 ? joint : "", matched->names.items[i]);
    }
    if (count > most) {
        text_add_format(text, " and %s more", grouped(count - most).digits);
    }
}

void table_matched_cell(struct table *table, const struct name_list *matched, const char *own,
                        enum format format)
{
    struct text text = {0};
    if (format == FORMAT_CSV) {
        add_names(&text, matched, SIZE_MAX, ";");
    } else if (matched_adds(matched, own)) {
        add_names(&text, matched, MATCHES_SHOWN, ", ");
    }
    table_cell(table, "%s", text_string(&text));
    text_release(&text);
}

void table_name_cell(struct table *table, const char *name, bool tagged, const char *remark,
                     const struct name_list *matched)
{
    struct text text = {0};
    text_add_string(&text, name);
    text_add_string(&text, tagged && name[name_without_mark(name)] == '\0' ? KERNEL_TAG : "");
    if (remark) {
        text_add_format(&text, "  (%s)", remark);
    }
    if (matched_adds(matched, name)) {
        text_add_string(&text, "  (found ");
        add_names(&text, matched, MATCHES_SHOWN, ", ");
        text_add_char(&text, ')');
    }
    table_cell(table, "%s", text_string(&text));
    text_release(&text);
}

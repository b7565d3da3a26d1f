#include "cli/graph_output.h"

#include "analyzer/flame/diff_graph.h"
#include "analyzer/output/output_file.h"
#include "cli/terminal.h"

#include <string.h>
#include <strings.h>

bool graph_output_check(const char *path, struct error *err)
{
    const char *extension = strrchr(path, '.');
    if (!extension || strcasecmp(extension, ".svg") != 0) {
        error_set(err, "cannot write %s: a differential graph is an .svg file", path);
        return error_remedy(err, "To save the table, redirect standard output.");
    }
    return output_file_check(path, err);
}

bool graph_output_draw(const struct diff *diff, const char *path, struct error *err)
{
    if (!diff_graph_save(diff, path, err)) {
        return false;
    }
    terminal_say("Wrote %s", path);
    return true;
}

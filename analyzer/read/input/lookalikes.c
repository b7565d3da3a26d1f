#include "analyzer/read/input/lookalikes.h"

#include "model/base/memory.h"

#define PERF_REPORT_REMEDY                                                                         \
    "It has no whole stacks. Give the perf.data file, or the output of `perf script`."

enum place {
    AT_START,
    ANYWHERE,
    /* These are text whose lines can pass for stacks. */
    MISLEADING,
    DTRACE_FRAME,
};

/* A file is one if it has the mark, and the second too where there is one. */
static const struct lookalike {
    const char *marks[2];
    enum place place;
    const char *what;
    const char *remedy;
} LOOKALIKES[] = {
    {{"\177ELF"}, AT_START, "a program", "To profile it: profile -- PROGRAM"},
    {{"\x28\xb5\x2f\xfd"},
     AT_START,
     "compressed with zstd",
     "Unpack it: zstdcat FILE | profile ..."},
    {{"\3757zXZ"}, AT_START, "compressed with xz", "Unpack it: xzcat FILE | profile ..."},
    {{"BZh"}, AT_START, "compressed with bzip2", "Unpack it: bzcat FILE | profile ..."},
    {{"PK\3\4"}, AT_START, "a zip archive", "Unpack it, and give the profile that it holds."},
    {{"\x89PNG"}, AT_START, "a PNG picture", "Give the SVG that it was made from."},
    {{"FLR"}, AT_START, "a JFR recording", "Convert it: jfrconv -o collapsed FILE.jfr FILE.folded"},
    {{"Nettrace"},
     AT_START,
     "a .NET trace",
     "Convert it: dotnet-trace convert FILE --format speedscope"},
    {{"gmon"},
     AT_START,
     "a gprof profile",
     "It has no whole stacks. Record some with: profile -- COMMAND"},
    {{"v8-version,"},
     AT_START,
     "the log of node --prof",
     "Use node --cpu-prof, or: profile -- node SCRIPT"},
    {{"goroutine profile: total"},
     AT_START,
     "the text form of a Go profile",
     "Fetch it without ?debug=1, to get pprof."},
    {{"\n\fservice.name\x12"}, ANYWHERE, "an OTLP profile", OTLP_REMEDY},
    {{"<html"},
     ANYWHERE,
     "a web page",
     "Save the SVG itself, or have the profiler write folded (collapsed) stacks."},
    {{"Performance counter stats"},
     ANYWHERE,
     "the text of `perf stat`",
     "It has no stacks. Record some with: profile -- COMMAND"},
    {{"# Overhead  "}, MISLEADING, "the text of `perf report`", PERF_REPORT_REMEDY},
    {{"# Children  "}, MISLEADING, "the text of `perf report`", PERF_REPORT_REMEDY},
    {{"events: ", "\nfn="}, MISLEADING, "a callgrind profile", SPEEDSCOPE_REMEDY},
    {{"`"}, DTRACE_FRAME, "DTrace's output", "Convert it: stackcollapse.pl FILE > FILE.folded"},
    {{"<trace-query-result"},
     MISLEADING,
     "an export of xctrace",
     "Convert it: inferno-collapse-xctrace FILE > FILE.folded"},
    {{"<trace-toc"},
     MISLEADING,
     "xctrace's table of contents",
     "Export the time-profile table, and convert that with inferno-collapse-xctrace."},
    {{"Analysis of sampling ", "Call graph:"},
     MISLEADING,
     "the output of macOS's sample",
     "Convert it: stackcollapse-sample.awk FILE > FILE.folded"},
};

static bool is_in_word(char byte)
{
    return (unsigned char)byte > ' ';
}

/* An indented word that is the whole of its line, as in "libc.so.1`read+0xa". */
static bool has_dtrace_frame(struct span head)
{
    const char *mark = span_find(head, "`");
    if (!mark) {
        return false;
    }
    struct span before = span_between(head.bytes, mark);
    struct span after = span_between(mark, span_end(head));
    bool has_module = span_take_last(&before, is_in_word).length > 0;
    bool is_indented = span_take_last(&before, is_blank).length > 0 &&
                       (before.length == 0 || span_ends(before, "\n"));
    span_take(&after, is_in_word);
    return has_module && is_indented && (span_starts(after, "\n") || span_starts(after, "\r"));
}

static bool matches(const struct lookalike *lookalike, struct span head)
{
    if (lookalike->place == DTRACE_FRAME) {
        return has_dtrace_frame(head);
    }
    if (lookalike->place == AT_START) {
        return span_starts(head, lookalike->marks[0]);
    }
    return span_find(head, lookalike->marks[0]) &&
           (!lookalike->marks[1] || span_find(head, lookalike->marks[1]));
}

bool lookalike_misleads(struct span head)
{
    for (size_t i = 0; i < COUNT_OF(LOOKALIKES); i++) {
        if (LOOKALIKES[i].place >= MISLEADING && matches(&LOOKALIKES[i], head)) {
            return true;
        }
    }
    return false;
}

bool lookalike_explain(struct span head, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(LOOKALIKES); i++) {
        if (matches(&LOOKALIKES[i], head)) {
            error_set(err, "it is %s, which is not a format that we read", LOOKALIKES[i].what);
            error_remedy(err, "%s", LOOKALIKES[i].remedy);
            return true;
        }
    }
    return false;
}

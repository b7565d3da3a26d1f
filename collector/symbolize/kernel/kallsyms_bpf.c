#include "collector/symbolize/kernel/kallsyms_bpf.h"

#include "collector/bpf/names.h"
#include "collector/symbolize/kernel/kernel_symbol.h"
#include "model/base/span.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <string.h>

static const uint8_t OBJECT[] = {
#include "bpf/names.bytes"
    0};

/* Descriptors. */
struct query {
    int program;
    int reply;
};

/* A reply, parsed from "name+0x1c/0x80 [module]". */
struct reply {
    char name[NAMES_REPLY_SIZE]; /* empty for an address in no symbol */
    const char *module;
    uint64_t start;
    uint64_t end;
};

static bool ask(const struct query *query, uint64_t address, struct reply *reply)
{
    struct bpf_test_run_opts run = {
        .sz = sizeof run, .ctx_in = &address, .ctx_size_in = sizeof address};
    uint32_t key = 0;
    if (bpf_prog_test_run_opts(query->program, &run) != 0 || (int32_t)run.retval <= 0 ||
        bpf_map_lookup_elem(query->reply, &key, reply->name) != 0) {
        return false;
    }
    char *plus = strchr(reply->name, '+');
    char *rest = plus;
    reply->start = address - (plus ? strtoull(plus + 1, &rest, 16) : 0);
    reply->end = reply->start + (plus && *rest == '/' ? strtoull(rest + 1, &rest, 16) : 0);
    reply->module = plus ? strchr(rest, '[') : NULL;
    *(plus ? plus : reply->name) = '\0';
    /* Our own program may now occupy the memory of one that ran during the recording. */
    if (span_ends(span_of(reply->name), "_" NAMES_PROGRAM)) {
        reply->name[0] = '\0';
    }
    return true;
}

static bool ask_for_function(const struct query *query, uint64_t address, struct reply *reply)
{
    bool answered = ask(query, address, reply);
    while (answered && kernel_symbol_is_padding(reply->name)) {
        answered = ask(query, reply->start - 1, reply);
    }
    return answered;
}

struct loader *kallsyms_bpf_load(void)
{
    struct error ignored;
    struct loader *loader = loader_open(OBJECT, sizeof OBJECT, &ignored);
    if (loader && !loader_load(loader, &ignored)) {
        loader_free(loader);
        return NULL;
    }
    return loader;
}

bool kallsyms_bpf_name(const struct loader *loader, const struct naming *namings, size_t count,
                       struct profile *profile, struct frame *frames)
{
    if (!loader) {
        return false;
    }
    struct query query = {loader_program(loader, NAMES_PROGRAM), loader_map(loader, ".bss")};
    bool working = true;
    bool complete = true;
    struct reply reply = {0};
    struct frame frame = {0};
    for (size_t i = 0; working && i < count; i++) {
        if (frames[i].name) {
            continue;
        }
        if (namings[i].address >= reply.end) {
            working = ask_for_function(&query, namings[i].address, &reply);
            bool has_better = kernel_symbol_is_weak_alias(reply.name);
            complete &= !has_better;
            frame = working && reply.name[0] && !has_better
                        ? kernel_symbol_frame(profile, reply.name, reply.module)
                        : (struct frame){0};
        }
        frames[i] = frame;
    }
    return working && complete;
}

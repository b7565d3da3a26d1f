/* A BPF program, attached to nothing, formats one address with "%pS" each time that it is run. */
#include "collector/symbolize/kernel/kallsyms_bpf.h"

#include "collector/symbolize/kernel/kernel_symbol.h"
#include "model/base/span.h"

#include <linux/bpf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PROGRAM_NAME "flamerig_names"

enum {
    HELPER_SNPRINTF = 165, /* headers before Linux 5.13 lack its name */
    VALUE_SIZE = 1024,     /* a symbol has at most 512 bytes */
};

/* Descriptors; -1 where one could not be had. */
struct query {
    int format;
    int reply;
    int program;
};

/* A reply, parsed from "name+0x1c/0x80 [module]". */
struct reply {
    char name[VALUE_SIZE]; /* empty for an address in no symbol */
    const char *module;
    uint64_t start;
    uint64_t end;
};

/* The kernel refuses a request with anything in the bytes that it does not use. */
static const union bpf_attr EMPTY_REQUEST;

static int call_bpf(enum bpf_cmd command, union bpf_attr *request)
{
    return (int)syscall(SYS_bpf, command, request, sizeof *request);
}

static int create_map(uint32_t flags)
{
    union bpf_attr request = EMPTY_REQUEST;
    request.map_type = BPF_MAP_TYPE_ARRAY;
    request.key_size = sizeof(uint32_t);
    request.value_size = VALUE_SIZE;
    request.max_entries = 1;
    request.map_flags = flags;
    return call_bpf(BPF_MAP_CREATE, &request);
}

/* Runs a command on the map's only element, or with a NULL `value` on the whole map. */
static bool use_map(enum bpf_cmd command, int map, void *value)
{
    uint32_t key = 0;
    union bpf_attr request = EMPTY_REQUEST;
    request.map_fd = (uint32_t)map;
    request.key = value ? (uintptr_t)&key : 0;
    request.value = (uintptr_t)value;
    return call_bpf(command, &request) == 0;
}

static int load_program(const struct query *query)
{
    const uint8_t load_address = BPF_LD | BPF_DW; /* takes two instructions */
    const struct bpf_insn code[] = {
        /* The first argument goes to the stack, as the list of values to format. */
        {BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_0, BPF_REG_1, 0, 0},
        {BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_0, -8, 0},
        /* bpf_snprintf(reply, VALUE_SIZE, format, list, 8) */
        {load_address, BPF_REG_1, BPF_PSEUDO_MAP_VALUE, 0, query->reply},
        {0},
        {BPF_ALU64 | BPF_MOV, BPF_REG_2, 0, 0, VALUE_SIZE},
        {load_address, BPF_REG_3, BPF_PSEUDO_MAP_VALUE, 0, query->format},
        {0},
        {BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_4, BPF_REG_10, 0, 0},
        {BPF_ALU64 | BPF_ADD, BPF_REG_4, 0, 0, -8},
        {BPF_ALU64 | BPF_MOV, BPF_REG_5, 0, 0, 8},
        {BPF_JMP | BPF_CALL, 0, 0, 0, HELPER_SNPRINTF},
        {BPF_JMP | BPF_EXIT, 0, 0, 0, 0},
    };
    union bpf_attr request = EMPTY_REQUEST;
    request.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
    request.insn_cnt = COUNT_OF(code);
    request.insns = (uintptr_t)code;
    /* The helper is offered only to programs that may be used under the GPL, as this one may. */
    request.license = (uintptr_t) "Dual MIT/GPL";
    memcpy(request.prog_name, PROGRAM_NAME, sizeof PROGRAM_NAME);
    return call_bpf(BPF_PROG_LOAD, &request);
}

static bool open_query(struct query *query)
{
    *query = (struct query){-1, -1, -1};
    /* A filter may end the process that calls bpf, and the recording with it. */
    if (prctl(PR_GET_SECCOMP) > 0) {
        return false;
    }
    char format[VALUE_SIZE] = "%pS";
    query->format = create_map(BPF_F_RDONLY_PROG);
    query->reply = create_map(0);
    if (query->reply >= 0 && use_map(BPF_MAP_UPDATE_ELEM, query->format, format) &&
        use_map(BPF_MAP_FREEZE, query->format, NULL)) {
        query->program = load_program(query);
    }
    return query->program >= 0;
}

static void close_query(const struct query *query)
{
    const int descriptors[] = {query->program, query->reply, query->format};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++) {
        if (descriptors[i] >= 0) {
            close(descriptors[i]);
        }
    }
}

static bool ask(const struct query *query, uint64_t address, struct reply *reply)
{
    union bpf_attr request = EMPTY_REQUEST;
    request.test.prog_fd = (uint32_t)query->program;
    request.test.ctx_in = (uintptr_t)&address;
    request.test.ctx_size_in = sizeof address;
    if (call_bpf(BPF_PROG_TEST_RUN, &request) != 0 || (int32_t)request.test.retval <= 0 ||
        !use_map(BPF_MAP_LOOKUP_ELEM, query->reply, reply->name)) {
        return false;
    }
    char *plus = strchr(reply->name, '+');
    char *rest = plus;
    reply->start = address - (plus ? strtoull(plus + 1, &rest, 16) : 0);
    reply->end = reply->start + (plus && *rest == '/' ? strtoull(rest + 1, &rest, 16) : 0);
    reply->module = plus ? strchr(rest, '[') : NULL;
    *(plus ? plus : reply->name) = '\0';
    /* Our own program may now occupy the memory of one that ran during the recording. */
    if (span_ends(span_of(reply->name), "_" PROGRAM_NAME)) {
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

bool kallsyms_bpf_name(const struct naming *namings, size_t count, struct profile *profile,
                       struct frame *frames)
{
    struct query query;
    bool working = open_query(&query);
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
    close_query(&query);
    return working && complete;
}

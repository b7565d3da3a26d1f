/* Attached to nothing. Each run writes what the kernel calls one address, as in
 * "name+0x1c/0x80 [module]", and returns the length of that. */
#include "collector/bpf/program.h"

#include "collector/bpf/names.h"

char reply[NAMES_REPLY_SIZE];

SEC("raw_tp/none")
int flamerig_names(struct bpf_raw_tracepoint_args *context)
{
    static const char format[] = "%pS";
    __u64 address = context->args[0];
    return (int)bpf_snprintf(reply, sizeof reply, format, &address, sizeof address);
}

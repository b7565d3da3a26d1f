/* The first include of every BPF program, and of nothing else.
 *
 * A program declares just the kernel's fields that it reads, in structs marked KERNEL_TYPE. libbpf
 * finds their offsets when it loads the program, so one object serves every kernel and processor.
 */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define KERNEL_TYPE __attribute__((preserve_access_index))

/* The kernel offers its tracing helpers only to programs that may be used under the GPL. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";

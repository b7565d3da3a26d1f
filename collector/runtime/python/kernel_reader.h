/* Loads bpf/python.bpf.c, which reads Python's frames at the instant of each sample. */
#pragma once

#include "collector/runtime/python/user_walk.h"
#include "model/base/error.h"

#include <linux/bpf.h>

struct kernel_reader;

/* Each program takes milliseconds to load, so `traces` says whether more than the one for ordinary
 * events may be needed. The error's cause can follow "cannot use BPF: ". */
struct kernel_reader *kernel_reader_new(bool traces, python_record_sink *sink, void *context,
                                        struct error *err);
void kernel_reader_free(struct kernel_reader *reader);

/* The program of that type, or 0. */
int kernel_reader_program(const struct kernel_reader *reader, enum bpf_prog_type type);
/* Has another program's tail call through the one slot of that map lead to ours. */
void kernel_reader_follow(const struct kernel_reader *reader, int program_array,
                          enum bpf_prog_type type);
void kernel_reader_watch(struct kernel_reader *reader, struct python_key key,
                         const struct python_process *process);
/* Hands the sink the records so far. */
void kernel_reader_collect(struct kernel_reader *reader);

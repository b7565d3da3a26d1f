/* Loads bpf/python.bpf.c, which reads Python's frames at the instant of each sample. */
#pragma once

#include "collector/runtime/python/user_walk.h"
#include "model/base/error.h"

struct kernel_reader;

/* The error's cause can follow "cannot use BPF: ". */
struct kernel_reader *kernel_reader_new(python_record_sink *sink, void *context, struct error *err);
void kernel_reader_free(struct kernel_reader *reader);

/* The program to give to each sampling event. */
int kernel_reader_program(const struct kernel_reader *reader);
void kernel_reader_watch(struct kernel_reader *reader, struct python_key key,
                         const struct python_process *process);
/* Hands the sink the records so far. */
void kernel_reader_collect(struct kernel_reader *reader);

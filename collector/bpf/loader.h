/* Loads the programs of one NAME.bpf.c into the kernel. Its user holds the object file:
 *
 *     static const uint8_t OBJECT[] = {
 *     #include "bpf/NAME.bytes"
 *         0};
 *
 * and passes it with its size. The order is open, set and leave out, load, attach.
 * Each error's cause can follow "cannot use BPF: ". The caller is expected to fall back. */
#pragma once

#include "model/base/error.h"

#include <stddef.h>
#include <stdint.h>

struct loader;
struct bpf_object;

/* Fails if this build had no clang, or if calling bpf(2) could end the process. Loads nothing. */
struct loader *loader_open(const uint8_t *object, size_t size, struct error *err);
/* Detaches and unloads everything. */
void loader_free(struct loader *loader);
/* For the rest of libbpf's calls. */
struct bpf_object *loader_object(const struct loader *loader);

/* Gives the programs' `const volatile` variable its value, where that is their only constant. The
 * verifier then skips the code that the value rules out. */
bool loader_set_constants(struct loader *loader, const void *value, size_t size, struct error *err);
void loader_leave_out(struct loader *loader, const char *program);
bool loader_load(struct loader *loader, struct error *err);
/* To what the program's section names. */
bool loader_attach(struct loader *loader, const char *program, struct error *err);
void loader_detach(struct loader *loader, const char *program);
void loader_detach_all(struct loader *loader);

/* Descriptors, which the loader owns. The variables that start as zeros are the one element of the
 * map ".bss". */
int loader_program(const struct loader *loader, const char *name);
int loader_map(const struct loader *loader, const char *name);

/* Names the kernel's addresses: its own, its modules' and those of BPF programs. */
#pragma once

#include "collector/elf/image.h"
#include "collector/symbolize/naming.h"

struct kallsyms;

/* `path` is /proc/kallsyms or a copy, or NULL for a kernel whose symbols cannot be had. Reads
 * nothing yet. */
struct kallsyms *kallsyms_new(const char *path);
void kallsyms_free(struct kallsyms *kallsyms);

/* Says which build of the kernel a copy is of. Without it, /proc/kallsyms is the running one's. */
void kallsyms_set_build_id(struct kallsyms *kallsyms, const struct build_id *id);

/* Whether we are shown addresses, judged from the first lines. If not, the error names the setting
 * that hides them, and the remedy. */
bool kallsyms_check(struct kallsyms *kallsyms, struct error *err);

/* Does now what naming would do first, so that child processes need not each do it. */
void kallsyms_prepare(struct kallsyms *kallsyms);

/* Code that was loaded while recording, and may be gone by the time that it is named. */
void kallsyms_add(struct kallsyms *kallsyms, uint64_t address, uint32_t length, const char *name);

/* As symbolizer_name. A frame in the kernel's own image gets the kernel's build id, and for an
 * address its distance from _stext, which is the same at every boot. Other frames get neither:
 * their distance from anything would give away where code was loaded. */
void kallsyms_name(struct kallsyms *kallsyms, struct naming *namings, size_t count,
                   struct profile *profile, struct frame_list *list);

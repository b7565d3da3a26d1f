/* A file that appears whole or not at all.
 *
 * A symbolic link at the path is replaced, not followed. "-", /dev/stdout, /dev/fd/N, a device and
 * a FIFO cannot be renamed, so they are written as they are. */
#pragma once

#include "model/base/error.h"

#include <stdio.h>

struct output_file;

/* Whether a file can be written there. Leaves nothing behind. */
bool output_file_check(const char *path, struct error *err);

struct output_file *output_file_open(const char *path, struct error *err);
/* Write without checking: output_file_commit reports any failure. The stream has no fileno. */
FILE *output_file_stream(struct output_file *file);
/* Gives the file its name, and with `keep_old` keeps an existing one as PATH.old. Under sudo the
 * file belongs to the user who ran it. Frees `file` either way. */
bool output_file_commit(struct output_file *file, bool keep_old, struct error *err);
/* Removes what was written. Accepts NULL. */
void output_file_discard(struct output_file *file);

/* Under sudo, gives a file or directory that we made to the user who ran it. */
void output_file_give_to_user(int descriptor);

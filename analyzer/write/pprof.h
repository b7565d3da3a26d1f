/* The stored form: gzipped pprof, with what pprof has no field for as labels and comments. */
#pragma once

#include "model/base/text.h"
#include "model/profile.h"

/* Appends the bytes. Reading them gives the whole profile back. */
void pprof_write(const struct profile *profile, struct text *bytes);

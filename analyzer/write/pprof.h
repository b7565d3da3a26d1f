/* The stored form: gzipped pprof, with what pprof has no field for as labels and comments. */
#pragma once

#include "model/profile.h"
#include "model/text.h"

/* Appends the bytes. Reading them gives the whole profile back. */
void pprof_write(const struct profile *profile, struct text *bytes);

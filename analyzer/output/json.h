/* JSON values from our strings and numbers, and the one way that JSON is written. Values are new
 * references. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* A string of any bytes: those that are not UTF-8 are spelled "\xNN". NULL gives null. */
json_t *json_of_bytes(const char *string);
/* null for NAN and the infinities. */
json_t *json_of_real(double number);
json_t *json_of_count(uint64_t count);
json_t *json_of_strings(const char *const *strings, size_t count);

/* Writes the value indented, with a newline, and releases it. */
void json_write(json_t *value, FILE *stream);

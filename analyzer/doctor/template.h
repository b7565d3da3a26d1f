/* Fills facts into the texts of rules and remedies. NAME is a fact of model/doctor_facts.h.
 *
 *     {NAME}          the fact's text
 *     {NAME|words}    the same, or the words if the fact is not known
 *     {$NAME|WORD}    the same, with the fact quoted for the shell; "|WORD" is optional
 *     {=NAME}         a setting's value; one that would need quotes counts as not known
 *     {?NAME}         nothing; it only makes the enclosing part depend on the fact
 *     {!NAME}         nothing; the enclosing part is left out if the fact is known
 *     <<...>>         a part that is left out if a fact in it is not known and has no fallback
 *
 * tests/unit/doctor_rules_test.c checks the names and the syntax of every template. */
#pragma once

#include "model/base/memory.h"
#include "model/doctor_facts.h"

/* NULL gives "". Free the result. */
char *template_fill(const char *template, const struct doctor_facts *facts) NEVER_NULL;

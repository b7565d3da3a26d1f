/* A rule's test of one fact. */
#pragma once

#include "model/doctor_facts.h"

/* Only TEST_ALWAYS holds of a fact that is not known. */
enum condition_test {
    TEST_ALWAYS,
    TEST_KNOWN,
    TEST_MATCHES, /* the fact's text matches `pattern`, a shell's extended glob */
    TEST_EQUALS,  /* the fact's number, choice or count of items equals `number` */
    TEST_ABOVE,
};

/* All zeros always holds. */
struct condition {
    enum condition_test test;
    enum doctor_fact fact;
    const char *pattern;
    double number;
};

bool condition_holds(const struct condition *condition, const struct doctor_facts *facts);
bool conditions_hold(const struct condition *conditions, size_t count,
                     const struct doctor_facts *facts);

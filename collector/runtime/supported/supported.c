#include "collector/runtime/supported/supported.h"

#include "collector/runtime/hotspot/hotspot.h"
#include "collector/runtime/python/python.h"
#include "collector/runtime/v8/v8.h"

static const struct runtime RUBY = {.name = "Ruby", .markers = {"ruby_run_node"}};
static const struct runtime PHP = {.name = "PHP", .markers = {"zend_execute"}};
static const struct runtime PERL = {.name = "Perl", .markers = {"perl_run"}};
static const struct runtime PYPY = {.name = "PyPy", .markers = {"pypy_main_startup"}};

const struct runtime *const SUPPORTED_RUNTIMES[] = {
    &PYTHON_RUNTIME, &HOTSPOT_RUNTIME, &V8_RUNTIME, &RUBY, &PHP, &PERL, &PYPY, NULL,
};

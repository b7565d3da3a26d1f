#include "model/name.h"

#include "model/base/memory.h"
#include "model/base/span.h"
#include "model/profile.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdlib.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

enum {
    /* The demangler's use of the stack grows with the symbol. Longer ones stay mangled. */
    LONGEST_MANGLED = 8 * 1024,
    /* Back-references let a short symbol stand for a name of any length. */
    LONGEST_DEMANGLED = 64 * 1024,
    RUST_HASH_DIGITS = 16,
};

static const struct {
    const char *escape;
    char meaning;
} RUST_ESCAPES[] = {
    {"$LT$", '<'}, {"$GT$", '>'}, {"$LP$", '('}, {"$RP$", ')'},
    {"$RF$", '&'}, {"$BP$", '*'}, {"$SP$", '@'}, {"$C$", ','},
};

/* What C++ may write after a parameter list. */
static const char *const QUALIFIERS[] = {" const", " volatile", " &&", " &", " noexcept"};

struct demangling {
    struct text *name;
    jmp_buf too_long;
};

static void add_demangled(const char *piece, size_t length, void *context)
{
    struct demangling *demangling = context;
    if (demangling->name->length + length > LONGEST_DEMANGLED) {
        longjmp(demangling->too_long, 1);
    }
    text_add(demangling->name, piece, length);
}

static bool run_demanglers(struct text *name, const char *mangled)
{
    struct demangling demangling = {.name = name};
    if (setjmp(demangling.too_long) != 0) {
        return false;
    }
    /* Rust goes first: its older symbols are valid C++ ones too. */
    if (rust_demangle_callback(mangled, DMGL_NO_OPTS, add_demangled, &demangling)) {
        return true;
    }
    text_truncate(name, 0);
    return cplus_demangle_v3_callback(mangled, DMGL_NO_RECURSE_LIMIT, add_demangled, &demangling);
}

/* Leaves `name` empty on failure. */
static bool demangle(struct text *name, struct span symbol)
{
    if (symbol.length > LONGEST_MANGLED ||
        !(span_starts(symbol, "_Z") || span_starts(symbol, "_R"))) {
        return false;
    }
    char mangled[LONGEST_MANGLED + 1];
    memcpy(mangled, symbol.bytes, symbol.length);
    mangled[symbol.length] = '\0';
    if (run_demanglers(name, mangled) && name->length > 0) {
        return true;
    }
    text_truncate(name, 0);
    return false;
}

static bool is_symbol_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '.' || byte == '$';
}

/* A single "@" also occurs in the names that JIT compilers make, so more is asked of it. */
size_t name_without_version(const char *symbol, size_t length)
{
    struct span base = {symbol, length};
    struct span version = span_take_last(&base, is_symbol_byte);
    if (version.length == 0 || !isalpha((unsigned char)version.bytes[0])) {
        return length;
    }
    bool versioned = span_drop_suffix(&base, "@@") ||
                     (span_drop_suffix(&base, "@") && isupper((unsigned char)version.bytes[0]));
    return versioned && base.length > 0 ? base.length : length;
}

static bool drop_rust_hash(struct span *symbol)
{
    struct span rest = *symbol;
    const char *promoted = span_find(rest, ".llvm.");
    if (promoted) {
        rest = span_between(rest.bytes, promoted);
    }
    if (span_take_last(&rest, is_hex_digit).length != RUST_HASH_DIGITS ||
        !span_drop_suffix(&rest, "::h") || rest.length == 0) {
        return false;
    }
    *symbol = rest;
    return true;
}

/* Takes "$LT$" or "$u7b$" from the start. */
static bool take_rust_escape(struct span *rest, char *meaning)
{
    for (size_t i = 0; i < COUNT_OF(RUST_ESCAPES); i++) {
        if (span_drop_prefix(rest, RUST_ESCAPES[i].escape)) {
            *meaning = RUST_ESCAPES[i].meaning;
            return true;
        }
    }
    struct span after = *rest;
    if (!span_drop_prefix(&after, "$u") || span_take(&after, is_hex_digit).length != 2 ||
        !span_drop_prefix(&after, "$")) {
        return false;
    }
    *meaning = (char)strtol(rest->bytes + 2, NULL, 16);
    if (!isprint((unsigned char)*meaning)) {
        return false;
    }
    *rest = after;
    return true;
}

/* For a symbol that a C++ demangler has been over, as in the output of older versions of perf. */
static void add_unescaped_rust(struct text *name, struct span rest)
{
    while (rest.length > 0) {
        bool starts_part = name->length == 0 || name->bytes[name->length - 1] == ':';
        char meaning = 0;
        if (starts_part && span_starts(rest, "_$")) {
            rest = span_after(rest, 1);
        }
        if (take_rust_escape(&rest, &meaning)) {
            text_add_char(name, meaning);
        } else if (span_drop_prefix(&rest, "..")) {
            text_add_string(name, "::");
        } else {
            text_add_char(name, rest.bytes[0]);
            rest = span_after(rest, 1);
        }
    }
}

static bool drop_qualifier(struct span *name)
{
    for (size_t i = 0; i < COUNT_OF(QUALIFIERS); i++) {
        if (span_drop_suffix(name, QUALIFIERS[i])) {
            return true;
        }
    }
    return false;
}

/* Other languages end names in parentheses too: "work (app.py:12)", "RegExp:a(b|c)". */
static bool can_take_parameters(struct span function)
{
    if (function.length == 0 || span_starts(function, "RegExp:")) {
        return false;
    }
    struct span before = function;
    if (span_is(span_take_last(&before, is_symbol_byte), "operator")) {
        return false;
    }
    return span_ends(function, "operator/") || !strchr(" .:/", span_end(function)[-1]);
}

static struct span without_parameters(struct span name)
{
    struct span rest = name;
    const char *clone = span_ends(rest, "]") ? span_find(rest, " [clone .") : NULL;
    if (clone) {
        rest = span_between(rest.bytes, clone);
    }
    while (drop_qualifier(&rest)) {
    }
    const char *opening = span_final_parenthesis(rest);
    if (!opening) {
        return name;
    }
    struct span function = span_between(rest.bytes, opening);
    if (can_take_parameters(function)) {
        return function;
    }
    return span_ends(rest, "operator()") ? rest : name;
}

static void replace_semicolons(struct text *name)
{
    for (size_t i = 0; i < name->length; i++) {
        if (name->bytes[i] == ';') {
            name->bytes[i] = ':';
        }
    }
}

void name_from_symbol(struct text *name, const char *symbol, size_t length)
{
    struct span rest = {symbol, length};
    span_drop_suffix(&rest, "@plt");
    rest.length = name_without_version(rest.bytes, rest.length);
    struct span ending = span_between(span_end(rest), symbol + length);

    text_truncate(name, 0);
    if (!demangle(name, rest)) {
        if (drop_rust_hash(&rest) || span_find(rest, "$LT$") || span_find(rest, "$u7b$")) {
            add_unescaped_rust(name, rest);
        } else {
            text_add(name, rest.bytes, rest.length);
        }
    }
    text_truncate(name, without_parameters((struct span){name->bytes, name->length}).length);
    text_add(name, ending.bytes, ending.length);
    replace_semicolons(name);
}

void name_from_path(struct text *name, const char *path, size_t length)
{
    struct span file = {path, length};
    span_drop_suffix(&file, " (deleted)");
    bool bracketed = span_starts(file, "[") && span_ends(file, "]");
    const char *slash = bracketed ? NULL : memrchr(file.bytes, '/', file.length);
    if (slash) {
        file = span_between(slash + 1, span_end(file));
    }

    text_truncate(name, 0);
    if (file.length == 0) {
        text_add_string(name, NAME_UNKNOWN);
    } else {
        text_add_string(name, bracketed ? "" : "[");
        text_add(name, file.bytes, file.length);
        text_add_string(name, bracketed ? "" : "]");
    }
    replace_semicolons(name);
}

/* "_ZGV" also begins the vector variants of C functions, and "_R" the names of some C functions. */
bool name_is_mangled(const char *name)
{
    return (strncmp(name, "_Z", 2) == 0 && strncmp(name, "_ZGV", 4) != 0) ||
           strncmp(name, "_RN", 3) == 0 || strncmp(name, "_RI", 3) == 0;
}

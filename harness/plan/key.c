#include "harness/plan/key.h"

#include "harness/load/command_output.h"
#include "harness/plan/command.h"
#include "harness/plan/knob.h"
#include "harness/plan/url.h"
#include "harness/plan/value.h"
#include "model/cpu_list.h"

#include <ctype.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>

static const struct key keys[] = {
    {"method", KEY_CHOICE, KEY_WHOLE_PLAN | KEY_NO_EFFECT, .choices = "windows|runs"},
    {"duration", KEY_SECONDS, KEY_WHOLE_PLAN, "10", .lowest = 1, .highest = 86400,
     .windows_fallback = "1"},
    {"warmup", KEY_SECONDS, KEY_WHOLE_PLAN, "2", .lowest = 0, .highest = 86400,
     .windows_fallback = "0"},
    {"repeats", KEY_NUMBER, KEY_WHOLE_PLAN | KEY_NO_EFFECT, "5", .lowest = 1, .highest = 1000,
     .windows_fallback = "14"},
    {"title", KEY_TEXT, .flags = KEY_WHOLE_PLAN | KEY_NO_EFFECT},
    {"symbols", KEY_SYMBOLS, KEY_WHOLE_PLAN | KEY_ADDS | KEY_NO_EFFECT,
     .fallback = "ret_from_intr, nf_hook_slow, napi_busy_loop"},
    {"frequency", KEY_NUMBER, KEY_WHOLE_PLAN, "999", .lowest = 1, .highest = 100000},
    {"profile", KEY_CHOICE, KEY_WHOLE_PLAN, "server", .choices = "server|cpus"},
    {"network", KEY_CHOICE, KEY_WHOLE_PLAN, "veth", .choices = "veth|host"},
    {"address", KEY_ADDRESS, .flags = KEY_WHOLE_PLAN},
    {"device", KEY_DEVICE, .flags = KEY_WHOLE_PLAN},
    {"server_cpus", KEY_CPUS, .flags = KEY_WHOLE_PLAN},
    {"load_cpus", KEY_CPUS, .flags = KEY_WHOLE_PLAN},
    {"timeout", KEY_SECONDS, KEY_WHOLE_PLAN | KEY_NO_EFFECT, "30", .lowest = 1, .highest = 86400},
    {"port", KEY_NUMBER, .lowest = 1, .highest = 65535},
    {"url", KEY_URL, .fallback = "/json"},
    {"connections", KEY_NUMBER, .fallback = "256", .lowest = 1, .highest = 1000000},
    {"threads", KEY_NUMBER, .lowest = 1, .highest = 8192},
    {"rate", KEY_NUMBER, .fallback = "0", .lowest = 0, .highest = 1000000000},
    {"headers", KEY_HEADERS, .flags = KEY_ADDS},
    {"load", KEY_COMMAND, .flags = 0},
    {"load_requests", KEY_PATTERN, .flags = 0},
    {"server", KEY_COMMAND, .flags = 0},
    {"server_args", KEY_COMMAND, .flags = KEY_ADDS},
    {"setup", KEY_COMMAND, .flags = KEY_ADDS},
    {"teardown", KEY_COMMAND, .flags = KEY_ADDS},
    {"ready", KEY_COMMAND, .flags = 0},
    {"stop", KEY_COMMAND, .flags = 0},
    {"pid_command", KEY_COMMAND, .flags = 0},
    {"cgroup", KEY_TEXT, .flags = 0},
};

static const struct key sysctl_key = {SYSCTL_PREFIX "NAME", .kind = KEY_SYSCTL};
static const struct key knob_key = {"KNOB", .kind = KEY_KNOB};

/* A network namespace shows these and lets them be written, yet they act on the whole host. */
static const char leaky_sysctls[] = "net.netfilter.nf_hooks_lwtunnel|"
                                    "net.netfilter.nf_conntrack_max|"
                                    "net.netfilter.nf_conntrack_expect_max|"
                                    "net.netfilter.nf_conntrack_buckets";

const struct key *key_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strcmp(name, keys[i].name) == 0) {
            return &keys[i];
        }
    }
    if (strncmp(name, SYSCTL_PREFIX, strlen(SYSCTL_PREFIX)) == 0) {
        return &sysctl_key;
    }
    return knob_exists(name) ? &knob_key : NULL;
}

static void keep_nearer(const char *name, const char *candidate, const char **nearest)
{
    if (!*nearest || edit_distance(name, candidate) < edit_distance(name, *nearest)) {
        *nearest = candidate;
    }
}

bool key_unknown(const char *name, struct error *err)
{
    const char *nearest = NULL;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        keep_nearer(name, keys[i].name, &nearest);
    }
    for (const struct knob *knob = knobs; knob->name; knob++) {
        keep_nearer(name, knob->name, &nearest);
    }
    error_set(err, "unknown key \"%s\"", name);
    if (edit_distance(name, nearest) <= 2) {
        return error_remedy(err, "Did you mean \"%s\"?", nearest);
    }
    if (strncmp(name, "net.", 4) == 0) {
        return error_remedy(err, "Did you mean \"" SYSCTL_PREFIX "%s\"?", name);
    }
    return error_remedy(err, "For the keys: profile experiment --help");
}

bool key_is_verbatim(const struct key *key)
{
    return key->kind == KEY_COMMAND || key->kind == KEY_HEADERS || key->kind == KEY_PATTERN;
}

static bool check_number(const struct key *key, const char *value, struct error *err)
{
    bool seconds = key->kind == KEY_SECONDS;
    if (is_number_with_unit(value, key->lowest, key->highest, seconds ? "s" : "")) {
        return true;
    }
    error_set(err, "%s cannot be \"%s\"", key->name, value);
    return error_remedy(err, "Give a whole number%s from %ld to %ld.", seconds ? " of seconds" : "",
                        key->lowest, key->highest);
}

static bool check_cpus(const char *value, struct error *err)
{
    struct cpu_list list = {0};
    bool valid = cpu_list_parse(&list, value, err);
    cpu_list_release(&list);
    return valid;
}

static bool check_device(const char *name, struct error *err)
{
    if (strlen(name) < IF_NAMESIZE && isalnum((unsigned char)*name) && !strpbrk(name, "/: \t\n")) {
        return true;
    }
    error_set(err, "\"%s\" is not the name of a network device", name);
    return error_remedy(err, "For the names: ip link");
}

static bool check_sysctl(const char *key, struct error *err)
{
    const char *name = key + strlen(SYSCTL_PREFIX);
    if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-.")] || strstr(name, "..")) {
        error_set(err, "\"%s\" is not the name of a sysctl", name);
        return error_remedy(err, "Write it with dots, as in sysctl.net.core.somaxconn.");
    }
    if (strncmp(name, "net.", 4) != 0 || choices_have(leaky_sysctls, name)) {
        error_set(err, "the sysctl %s is not per-namespace, so it would change the whole host",
                  name);
        return error_remedy(err, "Set it by hand, then add a step and run with --resume.");
    }
    return true;
}

static bool check_headers(const char *value, struct error *err)
{
    for (const char *line = value; *line; line += strspn(line, "\n")) {
        if (!header_starts(line)) {
            error_set(err, "\"%.*s\" is not a header", (int)strcspn(line, "\n"), line);
            return error_remedy(err, "Write it as Name: value, without quotes.");
        }
        line += strcspn(line, "\n");
    }
    return true;
}

bool key_check(const char *name, const char *value, struct error *err)
{
    const struct key *key = key_find(name);
    if (!*value && !key_is_verbatim(key) && key->kind != KEY_TEXT && key->kind != KEY_SYMBOLS) {
        error_set(err, "%s has no value", name);
        return error_remedy(err, "Give it one, or remove the line.");
    }
    switch (key->kind) {
    case KEY_NUMBER:
    case KEY_SECONDS:
        return check_number(key, value, err);
    case KEY_CHOICE:
        if (!choices_have(key->choices, value)) {
            error_set(err, "%s cannot be \"%s\"", name, value);
            return error_remedy(err, "It takes %s.", key->choices);
        }
        return true;
    case KEY_CPUS:
        return check_cpus(value, err);
    case KEY_ADDRESS:
        return address_check(value, err);
    case KEY_DEVICE:
        return check_device(value, err);
    case KEY_URL:
        return url_check(value, err);
    case KEY_HEADERS:
        return check_headers(value, err);
    case KEY_COMMAND:
        return command_check(value, err);
    case KEY_PATTERN:
        return !*value || command_output_check_pattern(value, err);
    case KEY_SYSCTL:
        return check_sysctl(name, err);
    case KEY_KNOB:
        return knob_check(name, value, err);
    default:
        return true;
    }
}

char *sysctl_path(const char *name)
{
    char *path = string_format("/proc/sys/%s", name);
    for (char *dot = path; (dot = strchr(dot, '.'));) {
        *dot = '/';
    }
    return path;
}

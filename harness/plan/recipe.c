#include "harness/plan/recipe.h"

#include "harness/plan/bundled_server.h"
#include "harness/plan/command.h"
#include "harness/plan/knob.h"
#include "harness/plan/url.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WRK_LOAD                                                                                   \
    "wrk --threads {threads} --connections {connections} --duration {duration}s --latency "        \
    "--script {script}"

enum {
    USUAL_PORT = 8080
};

struct filling {
    const struct plan_step *step;
    const struct placeholder *values;
};

void recipe_add_mask(struct text *text, const int *cpus, size_t count)
{
    for (int word = cpus[count - 1] / 32; word >= 0; word--) {
        unsigned bits = 0;
        for (size_t i = 0; i < count; i++) {
            bits |= cpus[i] / 32 == word ? 1U << (cpus[i] % 32) : 0;
        }
        text_add_format(text, word == cpus[count - 1] / 32 ? "%x" : ",%08x", bits);
    }
}

static char *fill(const char *command, const struct placeholder *values)
{
    struct text filled = {0};
    if (command) {
        command_fill(&filled, command, values);
    }
    return filled.bytes;
}

char *recipe_knob_command(const struct ladder *ladder, const struct setting *setting,
                          enum side side)
{
    const struct knob *knob = knob_find(setting->key, setting->value);
    if (!knob || ladder->on_host) {
        return NULL;
    }
    struct text masks = {0};
    for (size_t i = 0; i < ladder->server_cpus.cpus.count; i++) {
        text_add_string(&masks, i > 0 ? " " : "");
        recipe_add_mask(&masks, &ladder->server_cpus.cpus.items[i], 1);
    }
    char *command =
        fill(side == SIDE_SERVER ? knob->server_side : knob->load_side,
             (struct placeholder[]){
                 {"value", setting->value}, {"server_masks", text_string(&masks)}, {0}});
    text_release(&masks);
    return command;
}

/* As options of wrk, or as lines of a request. */
static void add_headers(const struct plan_step *step, struct text *text, bool as_options)
{
    for (size_t i = 0; i < step->settings.count; i++) {
        const struct setting *setting = step->settings.items[i];
        const char *line = strcmp(setting->key, "headers") == 0 ? setting->value : "";
        for (; *line; line += strcspn(line, "\n"), line += strspn(line, "\n")) {
            int name = (int)strcspn(line, ":");
            const char *value = line + name + 1 + strspn(line + name + 1, " \t");
            /* wrk silently drops a header that has no space after its colon. */
            char *header =
                string_format("%.*s: %.*s", name, line, (int)strcspn(value, "\n"), value);
            if (as_options) {
                text_add_string(text, " --header ");
                command_add_word(text, header);
            } else {
                text_add_format(text, "%s\r\n", header);
            }
            free(header);
        }
    }
}

static void add_request(struct recipe *recipe, const struct plan_step *step, const char *authority,
                        const char *target)
{
    struct text headers = {0};
    text_add_string(&headers, "\r\n");
    add_headers(step, &headers, false);
    if (!strcasestr(headers.bytes, "\nHost:")) {
        text_add_format(&headers, "Host: %s\r\n", authority);
    }
    recipe->request = string_format("GET %s HTTP/1.1%s\r\n", target, headers.bytes);
    text_release(&headers);
}

static void locate(struct recipe *recipe, const struct ladder *ladder, const struct plan_step *step,
                   int free_port)
{
    struct url url;
    url_parse(&url, step_value(step, "url"));
    const char *address = url.host[0] ? url.host : step_value(step, "address");
    const char *usual = ladder->on_host ? "127.0.0.1" : SERVER_ADDRESS;
    recipe->address = string_copy(address ? address : usual);

    const char *server = step_value(step, "server");
    const char *port = step_value(step, "port");
    bool takes_any = server ? strstr(server, "{port}") != NULL : step_uses_our_server(ladder, step);
    recipe->port =
        free_port && takes_any && address_is_loopback(recipe->address) ? free_port : USUAL_PORT;
    recipe->port = port ? (int)strtol(port, NULL, 10) : recipe->port;
    recipe->port = url.port ? url.port : recipe->port;

    char *authority = string_format(strchr(recipe->address, ':') ? "[%s]:%d" : "%s:%d",
                                    recipe->address, recipe->port);
    const char *target = *url.target ? url.target : "/";
    recipe->url = string_format("%s://%s%s", url.scheme, authority, target);
    const char *load = step_value(step, "load");
    if (strcmp(url.scheme, "http") == 0 && !load) {
        add_request(recipe, step, authority, target);
    }
    free(authority);
}

static void add_knobs(struct recipe *recipe, const struct ladder *ladder,
                      const struct plan_step *step, struct text *switches)
{
    for (const struct knob *knob = knobs; knob->name; knob++) {
        const char *value = step_value(step, knob->name);
        if (!value || knob_find(knob->name, value) != knob) {
            continue;
        }
        struct setting setting = {(char *)knob->name, (char *)value, 0};
        if (knob->switches && !ladder_applies_to_host(ladder, &setting)) {
            text_add_char(switches, ' ');
            command_fill(switches, knob->switches, (struct placeholder[]){{"value", value}, {0}});
        }
        for (enum side side = SIDE_SERVER; side <= SIDE_LOAD; side++) {
            char *command = recipe_knob_command(ladder, &setting, side);
            if (command) {
                ARRAY_PUSH(recipe->knobs[side].commands, command);
            }
        }
    }
}

static void fill_all(struct command_list *list, const struct filling *filling, const char *key,
                     bool latest_first)
{
    size_t count = filling->step->settings.count;
    for (size_t i = 0; i < count; i++) {
        const struct setting *setting =
            filling->step->settings.items[latest_first ? count - 1 - i : i];
        if (strcmp(setting->key, key) == 0) {
            ARRAY_PUSH(list->commands, fill(setting->value, filling->values));
        }
    }
}

static void release_list(struct command_list *list)
{
    for (size_t i = 0; i < list->commands.count; i++) {
        free(list->commands.items[i]);
    }
    free(list->commands.items);
}

/* Arguments may be written over several lines, with or without backslashes. */
static void add_arguments(struct text *command, const struct filling *filling)
{
    struct command_list arguments = {0};
    fill_all(&arguments, filling, "server_args", false);
    for (size_t i = 0; i < arguments.commands.count; i++) {
        text_add_char(command, ' ');
        for (const char *next = arguments.commands.items[i]; *next; next++) {
            bool ends_line = *next == '\n' && command->bytes[command->length - 1] != '\\';
            text_add(command, ends_line ? " " : next, 1);
        }
    }
    release_list(&arguments);
}

static bool add_server(struct recipe *recipe, const struct ladder *ladder,
                       const struct filling *filling, const char *directory, struct error *err)
{
    const struct plan_step *step = filling->step;
    struct text switches = {0};
    struct text command = {0};
    add_knobs(recipe, ladder, step, &switches);
    bool good = true;
    if (step_uses_our_server(ladder, step)) {
        const char *build = step_action(step, ACTION_CHOOSE_BUILD);
        char *path = bundled_server_path(build, directory, err);
        recipe->build = fill(bundled_server_build_command(build), filling->values);
        good = path != NULL;
        text_add_string(&command, "exec ");
        command_add_word(&command, good ? path : "");
        command_fill(&command, " --bind {address} --port {port}", filling->values);
        text_add_string(&command, text_string(&switches));
        free(path);
    } else if (step_value(step, "server")) {
        command_fill(&command, step_value(step, "server"), filling->values);
    }
    if (command.length > 0) {
        add_arguments(&command, filling);
    }
    recipe->server = command.bytes;
    text_release(&switches);
    return good;
}

static char *load_command(const struct filling *filling)
{
    if (step_value(filling->step, "load")) {
        return fill(step_value(filling->step, "load"), filling->values);
    }
    struct text command = {0};
    command_fill(&command, WRK_LOAD, filling->values);
    add_headers(filling->step, &command, true);
    command_fill(&command, " {url}", filling->values);
    return command.bytes;
}

static long thread_count(const struct ladder *ladder, const struct plan_step *step)
{
    long connections = step_number(step, "connections");
    long cpus = (long)ladder->load_cpus.cpus.count;
    if (step_value(step, "threads")) {
        return strtol(step_value(step, "threads"), NULL, 10);
    }
    return cpus < connections ? cpus : connections;
}

static char *plan_directory(const struct plan *plan)
{
    char *copy = string_copy(plan->path);
    char *directory = realpath(dirname(copy), NULL);
    free(copy);
    return directory ? directory : string_copy(".");
}

bool recipe_make(struct recipe *recipe, const struct ladder *ladder, const struct plan_step *step,
                 const struct surroundings *surroundings, struct error *err)
{
    *recipe = (struct recipe){.load_seconds = surroundings->load_seconds,
                              .threads = thread_count(ladder, step)};
    locate(recipe, ladder, step, surroundings->free_port);
    char port[24];
    char threads[24];
    char seconds[24];
    snprintf(port, sizeof port, "%d", recipe->port);
    snprintf(threads, sizeof threads, "%ld", recipe->threads);
    snprintf(seconds, sizeof seconds, "%ld", surroundings->load_seconds);
    char *script = string_format("%s/" SCRIPT_FILE, surroundings->directory);
    char *plan_dir = plan_directory(ladder->plan);
    const struct placeholder values[] = {
        {"address", recipe->address},
        {"port", port},
        {"url", recipe->url},
        {"duration", seconds},
        {"connections", step_value(step, "connections")},
        {"threads", threads},
        {"script", script},
        {"plan_dir", plan_dir},
        {"out_dir", surroundings->directory},
        {"step_dir", surroundings->step_directory},
        {"rate", step_value(step, "rate")},
        {"netns", surroundings->netns},
        {0},
    };
    const struct filling filling = {step, values};
    fill_all(&recipe->setup, &filling, "setup", false);
    fill_all(&recipe->teardown, &filling, "teardown", true);
    recipe->ready = fill(step_value(step, "ready"), values);
    recipe->stop = fill(step_value(step, "stop"), values);
    recipe->pid_command = fill(step_value(step, "pid_command"), values);
    recipe->cgroup = step_value(step, "cgroup") ? string_copy(step_value(step, "cgroup")) : NULL;
    bool has_command = !step_uses_our_load(ladder, step);
    recipe->load = has_command ? load_command(&filling) : NULL;
    bool good = add_server(recipe, ladder, &filling,
                           surroundings->dry ? NULL : surroundings->directory, err);
    snprintf(seconds, sizeof seconds, "%ld", ladder->warmup);
    recipe->warmup = has_command && ladder->warmup > 0 ? load_command(&filling) : NULL;
    free(script);
    free(plan_dir);
    return good;
}

void recipe_release(struct recipe *recipe)
{
    char *strings[] = {recipe->address, recipe->url,  recipe->request,     recipe->server,
                       recipe->ready,   recipe->stop, recipe->pid_command, recipe->cgroup,
                       recipe->warmup,  recipe->load, recipe->build};
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        free(strings[i]);
    }
    release_list(&recipe->knobs[SIDE_SERVER]);
    release_list(&recipe->knobs[SIDE_LOAD]);
    release_list(&recipe->setup);
    release_list(&recipe->teardown);
}

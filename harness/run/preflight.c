#include "harness/run/preflight.h"

#include "harness/host/changes.h"
#include "harness/plan/key.h"
#include "harness/plan/knob.h"
#include "harness/plan/url.h"
#include "harness/run/busy_poll.h"
#include "harness/run/network.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct preflight {
    const struct ladder *ladder;
    const struct journal *journal;
    ARRAY(const struct setting *) settings; /* the knobs, and then the sysctls */
};

struct findings {
    bool has_network;
    char lacks[][256]; /* for each setting; "" if it works */
};

static void collect(struct preflight *preflight, enum key_kind kind)
{
    for (size_t i = 0; i < preflight->ladder->steps.count; i++) {
        const struct plan_step *step = &preflight->ladder->steps.items[i];
        for (size_t j = 0; j < step->settings.count; j++) {
            const struct setting *setting = step->settings.items[j];
            bool is_own = i == 0 || setting->line > step->line;
            if (is_own && key_find(setting->key)->kind == kind) {
                ARRAY_PUSH(preflight->settings, setting);
            }
        }
    }
}

static bool try_command(struct shell *shell, const char *command, const struct command_site *site,
                        struct error *err)
{
    if (!command || shell_run(shell, "a preflight check", command, site, err)) {
        return true;
    }
    struct text output = {0};
    if (shell->jobs.count > 0) {
        job_output(shell->jobs.items[shell->jobs.count - 1], &output);
    }
    const char *words = output.length > 0 ? output.bytes : err->cause;
    char *first_line = string_format("%.*s", (int)strcspn(words, "\n"), words);
    error_set(err, "this machine cannot do it (%s)", first_line);
    free(first_line);
    text_release(&output);
    return false;
}

static bool can_poll(const struct ladder *ladder, struct error *err)
{
    if (!busy_poll_is_supported()) {
        return error_set(err, "epoll's busy-poll parameters need Linux 6.9 or later");
    }
    struct url url;
    url_parse(&url, ladder_value(ladder, "url"));
    const char *address = url.host[0] ? url.host : ladder_value(ladder, "address");
    return !ladder->on_host || (address && !address_is_loopback(address)) ||
           error_set(err, "loopback has no device queue to poll");
}

static bool try_knob(const struct ladder *ladder, const struct setting *setting,
                     const struct network *network, struct shell *shell, struct error *err)
{
    const struct knob *knob = knob_find(setting->key, setting->value);
    bool works = !(knob->needs & NEEDS_BUSY_POLL) || can_poll(ladder, err);
    for (enum side side = SIDE_SERVER; works && side <= SIDE_LOAD; side++) {
        char *command = recipe_knob_command(ladder, setting, side);
        works = try_command(shell, command, &network->sites[side], err);
        free(command);
    }
    if (works && (knob->needs & NEEDS_COMPILER)) {
        return try_command(shell, "command -v cc >/dev/null || ! echo it has no C compiler",
                           &(struct command_site){0}, err);
    }
    if (works && knob->action == ACTION_FILTER_CALLS) {
        return try_command(shell, ":", &(struct command_site){.seccomp = setting->value}, err);
    }
    return works && (knob->action != ACTION_PACKET_SOCKET || network_open_packet_socket(err));
}

static bool try_on_host(const struct preflight *preflight, const struct setting *setting,
                        struct error *err)
{
    if (journal_is_open(preflight->journal)) {
        return journal_apply(preflight->journal, preflight->ladder, setting, err);
    }
    struct host_changes changes = {0};
    bool possible = host_changes_add(&changes, preflight->ladder, setting, err);
    host_changes_release(&changes);
    return possible;
}

static bool work(struct supervisor *supervisor, const void *order, void *report, struct error *err)
{
    const struct preflight *preflight = order;
    const struct ladder *ladder = preflight->ladder;
    struct findings *findings = report;
    struct shell shell = {supervisor, .timeout = 60, .first = &shell};
    struct network network;
    bool good = network_build(&network, ladder, &shell, err);
    findings->has_network = good;
    for (size_t i = 0; good && i < preflight->settings.count; i++) {
        const struct setting *setting = preflight->settings.items[i];
        bool on_host = ladder_applies_to_host(ladder, setting);
        bool is_sysctl = key_find(setting->key)->kind == KEY_SYSCTL;
        bool works = on_host     ? try_on_host(preflight, setting, err)
                     : is_sysctl ? network_set_sysctl(setting, err)
                                 : try_knob(ladder, setting, &network, &shell, err);
        if (!works && !is_sysctl) {
            snprintf(findings->lacks[i], sizeof findings->lacks[i], "%.255s", err->cause);
        }
        good = journal_restore(preflight->journal, err) &&
               (works || !is_sysctl || plan_blame(ladder->plan, setting->line, err)) &&
               shell_pause(&shell, 0, err);
    }
    shell_release(&shell);
    return good;
}

enum preflight_outcome preflight_run(struct ladder *ladder, const struct journal *journal,
                                     const struct watcher *watcher, struct error *err)
{
    struct preflight preflight = {.ladder = ladder, .journal = journal};
    collect(&preflight, KEY_KNOB);
    collect(&preflight, KEY_SYSCTL);
    struct findings *findings = NULL;
    size_t size = sizeof *findings + preflight.settings.count * sizeof findings->lacks[0];
    findings = memory_new(1, size);
    enum preflight_outcome outcome = PREFLIGHT_PASSED;
    bool ran =
        supervisor_run(&(struct supervisor_task){work, &preflight, findings, size}, watcher, err);
    if (!journal_restore(journal, err) || !ran) {
        outcome = findings->has_network ? PREFLIGHT_REFUSED : PREFLIGHT_IMPOSSIBLE;
    }
    for (size_t i = 0; i < preflight.settings.count; i++) {
        if (findings->lacks[i][0]) {
            omissions_add(&ladder->lacking, preflight.settings.items[i], findings->lacks[i]);
        }
    }
    ladder_resolve(ladder);
    free(findings);
    free(preflight.settings.items);
    return outcome;
}

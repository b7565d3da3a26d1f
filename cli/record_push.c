#include "cli/record_push.h"

#include "cli/terminal.h"
#include "harness/push/request.h"
#include "model/host_facts.h"

#include <stdlib.h>

enum {
    MOST_LABELS = 20 /* Pyroscope takes 30, with ours and its own */
};

static char *service_of(const struct record_options *options)
{
    struct thread_status status;
    if (options->command) {
        return string_copy(basename(options->command[0]));
    }
    if (options->name) {
        return string_copy(options->name);
    }
    for (size_t i = 0; i < options->pid_count; i++) {
        if (procfs_status(options->pids[i], &status) && status.name[0]) {
            return string_copy(status.name);
        }
    }
    return NULL;
}

bool record_push_parse(struct record_push *push, struct record_options *options,
                       const struct arguments *arguments, struct error *err)
{
    for (size_t i = 0; i < arguments->given.count; i++) {
        const char *label = arguments->given.items[i].value;
        if (!argument_is(&arguments->given.items[i], "label")) {
            continue;
        }
        if (!push_check_label(label, err)) {
            return false;
        }
        char *key = string_format("%.*s", (int)strcspn(label, "="), label);
        facts_set_under(&push->labels, FACT_LABEL, key, strchr(label, '=') + 1);
        free(key);
    }
    if (push->labels.count > MOST_LABELS) {
        error_set(err, "there are %zu labels, and a store takes only so many", push->labels.count);
        return error_remedy(err, "Give at most %d.", MOST_LABELS);
    }
    push->url = arguments_string(arguments, "push", NULL);
    push->service = push->url ? service_of(options) : NULL;
    options->tells_services = push->url && !push->service;
    return true;
}

bool record_push_start(struct record_push *push, struct error *err)
{
    return !push->url || sender_start(&push->sender, push->url,
                                      (struct sender_voice){terminal_say, terminal_warn}, err);
}

void record_push_add(const struct record_push *push, const struct recording *recording,
                     struct profile *profile)
{
    for (size_t i = 0; i < push->labels.count; i++) {
        facts_set(&profile->facts, push->labels.items[i].key, push->labels.items[i].value);
    }
    json_t *body = push->url ? push_request(profile, push->service,
                                            push->service ? NULL : &recording->services)
                             : NULL;
    struct error err;
    if (body && !sender_add(&push->sender, body, &err)) {
        terminal_warn(&err);
    }
}

void record_push_release(struct record_push *push)
{
    sender_finish(&push->sender);
    facts_release(&push->labels);
    free(push->service);
}

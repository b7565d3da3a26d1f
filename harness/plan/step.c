#include "harness/plan/step.h"

#include "harness/plan/command.h"
#include "harness/plan/key.h"
#include "harness/plan/url.h"

#include <stdlib.h>
#include <string.h>

const char *step_value(const struct plan_step *step, const char *key)
{
    for (size_t i = step->settings.count; i-- > 0;) {
        const struct setting *setting = step->settings.items[i];
        if (strcmp(setting->key, key) == 0) {
            return setting->value;
        }
    }
    return key_find(key)->fallback;
}

long step_number(const struct plan_step *step, const char *key)
{
    return strtol(step_value(step, key), NULL, 10);
}

bool step_needs_tls(const struct plan_step *step)
{
    struct url url;
    return url_parse(&url, step_value(step, "url")) && strcmp(url.scheme, "http") != 0;
}

bool step_has(const struct plan_step *step, const char *key, const char *value)
{
    const char *found = step_value(step, key);
    return found && strcmp(found, value) == 0;
}

bool step_finds_server(const struct plan_step *step)
{
    return step_value(step, "pid_command") || step_value(step, "cgroup");
}

const char *step_action(const struct plan_step *step, enum knob_action action)
{
    for (size_t i = 0; i < step->settings.count; i++) {
        const struct setting *setting = step->settings.items[i];
        const struct knob *knob = knob_find(setting->key, setting->value);
        if (knob && knob->action == action) {
            return setting->value;
        }
    }
    return NULL;
}

void step_release(struct plan_step *step)
{
    free(step->settings.items);
    omissions_release(&step->omitted);
}

void omissions_add(struct omissions *omissions, const struct setting *setting, const char *reason)
{
    ARRAY_PUSH(omissions->list, (struct omission){setting, string_copy(reason)});
}

void omissions_release(struct omissions *omissions)
{
    for (size_t i = 0; i < omissions->list.count; i++) {
        free(omissions->list.items[i].reason);
    }
    free(omissions->list.items);
    *omissions = (struct omissions){0};
}

void omission_describe(const struct omission *omission, struct text *text)
{
    const struct setting *setting = omission->setting;
    const struct knob *knob = knob_find(setting->key, setting->value);
    text_add_format(text, "%s = %s: %s.", setting->key, setting->value, omission->reason);
    if (knob->by_hand) {
        text_add_string(text, BY_HAND);
        command_fill(text, knob->by_hand, (struct placeholder[]){{"value", setting->value}, {0}});
    }
}

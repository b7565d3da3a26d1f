#include "analyzer/flame/json_values.h"

#include "analyzer/flame/markup.h"
#include "model/frame_label.h"

json_t *key_json(const char *name, bool kernel)
{
    struct text key = {0};
    markup_clean(&key, name);
    text_add_string(&key, kernel ? KERNEL_SUFFIX : "");
    json_t *json = json_string(text_string(&key));
    text_release(&key);
    return json;
}

json_t *text_json(const char *text)
{
    return key_json(text, false);
}

json_t *ramp_json(const struct ramp *ramp)
{
    return json_pack("{si si}", "from", (int)ramp->from, "to", (int)ramp->to);
}

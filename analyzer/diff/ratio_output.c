#include "analyzer/diff/ratio_output.h"

#include "analyzer/output/json.h"

#include <math.h>

struct number_text change_text(double percent, int decimals)
{
    struct number_text text;
    if (isfinite(percent)) {
        snprintf(text.digits, sizeof text.digits, "%+.*f%%", decimals, percent);
    } else {
        snprintf(text.digits, sizeof text.digits, "%s", isnan(percent) ? "n/a" : "new");
    }
    return text;
}

int ratio_decimals(const struct ratio_estimate *ratio)
{
    return ratio->interval.high - ratio->interval.low < 1 ? 2 : 1;
}

void ratio_add_interval(const struct ratio_estimate *ratio, struct text *text)
{
    if (isnan(ratio->interval.low)) {
        text_add_string(text, "n/a");
        return;
    }
    text_add_format(text, "%s to %s",
                    change_text(ratio->interval.low, ratio_decimals(ratio)).digits,
                    change_text(ratio->interval.high, ratio_decimals(ratio)).digits);
}

json_t *ratio_json(const struct ratio_estimate *ratio)
{
    if (isnan(ratio->change)) {
        return json_null();
    }
    return json_pack("{so so so so so sb}", "before", json_of_real(ratio->before), "after",
                     json_of_real(ratio->after), "change", json_of_real(ratio->change), "low",
                     json_of_real(ratio->interval.low), "high", json_of_real(ratio->interval.high),
                     "significant", ratio->significant);
}

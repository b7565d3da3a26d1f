#include "analyzer/output/percent.h"

#include <math.h>
#include <stdio.h>

struct number_text percent_text(double percent)
{
    if (isnan(percent)) {
        return (struct number_text){"n/a"};
    }
    if (percent > 0 && percent < 0.05) {
        return (struct number_text){"<0.1%"};
    }
    if (percent >= 99.95 && percent < 100) {
        return (struct number_text){">99.9%"};
    }
    struct number_text result;
    snprintf(result.digits, sizeof result.digits, "%.1f%%", percent);
    return result;
}

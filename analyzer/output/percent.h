/* The one spelling of a percentage. */
#pragma once

#include "model/base/text.h"

/* "12.3%", or "n/a" for NAN. Only none is "0.0%" and only all is "100.0%": what would round to
 * either is "<0.1%" or ">99.9%". The result lives to the end of the statement. */
struct number_text percent_text(double percent);

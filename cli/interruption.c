#include "cli/interruption.h"

#include "model/base/memory.h"

#include <signal.h>

static volatile sig_atomic_t interrupted;

static void note_interruption(int number)
{
    (void)number;
    interrupted = 1;
}

void interruption_catch_unless_ignored(void)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (signal(numbers[i], note_interruption) == SIG_IGN) {
            signal(numbers[i], SIG_IGN);
        }
    }
}

void interruption_catch(void)
{
    interruption_catch_unless_ignored();
    signal(SIGINT, note_interruption);
    signal(SIGTERM, note_interruption);
}

bool interruption_has_come(void)
{
    return interrupted;
}

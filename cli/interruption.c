#include "cli/interruption.h"

#include "model/memory.h"

#include <signal.h>

static volatile sig_atomic_t interrupted;

static void note_interruption(int number)
{
    (void)number;
    interrupted = 1;
}

void interruption_catch(void)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        /* Under nohup, a hang-up is not meant for us. */
        if (signal(numbers[i], note_interruption) == SIG_IGN && numbers[i] == SIGHUP) {
            signal(SIGHUP, SIG_IGN);
        }
    }
}

bool interruption_has_come(void)
{
    return interrupted;
}

#include "harness/host/file_lock.h"

#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    LOCK_TRIES = 50,
    LOCK_RETRY_MICROSECONDS = 100000,
};

/* The supervisor of a run that was just killed may still be cleaning up. */
bool file_lock_await(int file)
{
    for (int tries = 0; flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;) {
        if (++tries == LOCK_TRIES) {
            return false;
        }
        usleep(LOCK_RETRY_MICROSECONDS);
    }
    return true;
}

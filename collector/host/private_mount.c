#include "collector/host/private_mount.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/mount.h>

/* Any directory that is sure to exist would do. */
#define MOUNT_POINT "/proc"

struct mount_job {
    const char *type;
    int directory;
    int failure;
};

/* One thread can unshare the mount namespace, and still share the process's descriptors. */
static void *mount_in_thread(void *argument)
{
    struct mount_job *job = argument;
    bool mounted = unshare(CLONE_NEWNS) == 0 &&
                   mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
                   mount(job->type, MOUNT_POINT, job->type, MS_NOSUID | MS_NOEXEC, NULL) == 0;
    job->directory = mounted ? open(MOUNT_POINT, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    job->failure = errno;
    return NULL;
}

int private_mount(const char *type)
{
    struct mount_job job = {.type = type, .directory = -1};
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, mount_in_thread, &job);
    if (!failure) {
        pthread_join(thread, NULL);
    }
    errno = failure ? failure : job.failure;
    return job.directory;
}

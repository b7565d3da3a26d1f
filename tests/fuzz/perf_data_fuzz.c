/* Any bytes give either a profile with samples or an error with a cause. */
#include "collector/perf_data/perf_data.h"

#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int descriptor = memfd_create("perf.data", MFD_CLOEXEC);
    ssize_t written = write(descriptor, data, size);
    assert(written == (ssize_t)size);
    struct error err = {0};
    struct profile *profile = perf_data_read(descriptor, NULL, &err);
    assert(profile ? profile_total(profile).samples > 0 : err.cause[0] != '\0');
    profile_free(profile);
    close(descriptor);
    return 0;
}

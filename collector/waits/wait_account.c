#include "collector/waits/wait_account.h"

#include "collector/bpf/waits.h"
#include "collector/host/clock.h"
#include "model/base/text.h"
#include "model/frame.h"

/* What sampling one switch costs the target, from a fast machine to a virtual one. */
static const double SWITCH_SECONDS[] = {2e-6, 10e-6};

void wait_account_describe(const struct wait_account *account, struct profile *profile)
{
    profile->quality.estimated_below_ns = account->estimated_below_ns;
    if (account->lost_ns >= MILLISECOND_NS) {
        profile_note(
            profile,
            "Waits of %.3f s in all were lost, and are missing. A smaller --stack-size, or "
            "--unwind fp, loses fewer.",
            (double)account->lost_ns / 1e9);
    }
    if (account->left_out_threads) {
        profile_note(profile,
                     "Only %s threads are followed at once. The others' waits are missing.",
                     grouped(WAITS_THREAD_LIMIT).digits);
    }
    double seconds = (double)profile->origin.duration_ns / 1e9;
    double switches = (double)account->switches;
    if (switches * SWITCH_SECONDS[1] > 0.02 * seconds && switches * SWITCH_SECONDS[0] >= 0.005) {
        profile_note(profile,
                     "Sampling all of its %s switches probably cost the target %.2f to %.2f s of "
                     "CPU time, which lengthens its waits too.",
                     grouped(account->switches).digits, switches * SWITCH_SECONDS[0],
                     switches * SWITCH_SECONDS[1]);
    }
    if ((double)account->unsampled_ns / 1e3 > 0.02 * (double)profile_total(profile).weight) {
        profile_note(
            profile,
            "%.3f s on a CPU had no sample, and is under %s. It is in switches, in threads "
            "that ran only briefly, or was taken by a hypervisor.",
            (double)account->unsampled_ns / 1e9, MARKER_UNSAMPLED);
    }
}

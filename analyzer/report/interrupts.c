#include "analyzer/report/interrupts.h"

#include "analyzer/query/share.h"

const char other_interrupt_explanation[] = DEVICE_INTERRUPT
    " is zero because packets arrive by another interrupt, which " ALL_INTERRUPTS " counts.";

static bool receives_inside(const struct profile *profile, const struct selection *interrupts)
{
    struct error never;
    struct selection receiving;
    if (!selection_make(&receiving, profile, (struct query){.text = "net_rx_action"}, &never)) {
        return false;
    }
    bool inside = false;
    for (size_t i = 0; i < profile->stacks.count && !inside; i++) {
        inside = receiving.named[i] && interrupts->holds[i];
    }
    selection_release(&receiving);
    return inside;
}

static bool has_samples(const struct profile *profile, const char *name)
{
    struct error never;
    struct share share;
    if (!share_of(&share, profile, name, &never)) {
        return false;
    }
    bool any = share.samples > 0;
    share_release(&share);
    return any;
}

bool packets_arrive_by_other_interrupt(const struct profile *profile)
{
    struct error never;
    struct selection interrupts;
    if (!has_samples(profile, ALL_INTERRUPTS) || has_samples(profile, DEVICE_INTERRUPT) ||
        !selection_make(&interrupts, profile, (struct query){.text = ALL_INTERRUPTS}, &never)) {
        return false;
    }
    bool receives = receives_inside(profile, &interrupts);
    selection_release(&interrupts);
    return receives;
}

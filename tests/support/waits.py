"""What recordings of waits must show, on this kernel and in guests."""

import os
import re
from pathlib import Path

import pytest

from support.product import fold, run_json

WITHOUT_BPF = ("setpriv", "--bounding-set=-bpf,-sys_admin")
STATES = ("[blocked]", "[runnable]", "[preempted]")


def kernel_has_what_waits_need():
    symbols = Path("/proc/kallsyms").read_text() if os.geteuid() == 0 else ""
    can_resume = ("__traceiter_sched_exit_tp" in symbols
                  or Path("/sys/bus/event_source/devices/kprobe").exists())
    unfiltered = re.search(r"Seccomp:\s+0", Path("/proc/self/status").read_text())
    return (can_resume and unfiltered and "bpf_task_pt_regs" in symbols
            and Path("/sys/kernel/btf/vmlinux").exists())


needs_bpf = pytest.mark.skipif(not kernel_has_what_waits_need(),
                               reason="needs root, Linux 5.15 with BTF, and no seccomp filter")
EITHER_WAY = pytest.mark.parametrize("prefix", [pytest.param((), id="bpf", marks=needs_bpf),
                                                pytest.param(WITHOUT_BPF, id="every-switch")])


def microseconds(stacks, *names):
    return sum(count for stack, count in stacks.items() if set(names) <= set(stack))


def waits_in(path, function):
    return [wait for wait in run_json("report", path, "--waits", "--top", 0)["waits"]
            if function in wait["stack"]]


def wakers_in(path, function):
    return [wait["waker"] for wait in waits_in(path, function) if wait["waker"]]


def times_of_players(path, printed):
    """For each thread of rally: its life and CPU time by its own clocks, and its stacks."""
    players = [line.split() for line in printed.splitlines() if line.startswith("player-")]
    assert players
    return [(int(alive), int(running), fold(path, "--thread", tid))
            for _, tid, alive, running in players]


def check_the_holder_is_the_waker(path, stalls):
    """For a recording of the fixture held_lock. The first clerk to resume wakes the second."""
    stalled = [wait for wait in waits_in(path, "post_entry")
               if wait["waker"] and "do_futex" in wait["stack"]]
    by_sweeper = [wait for wait in stalled if wait["waker"]["thread"] == "sweeper"]
    assert {wait["thread"] for wait in stalled} == {"clerk"}
    assert {wait["waker"]["thread"] for wait in stalled} <= {"sweeper", "clerk"}
    assert 1 <= len(by_sweeper) <= stalls
    for wait in by_sweeper:
        callers = [name for name in wait["waker"]["stack"] if name in ("sweep", "hold")]
        assert callers == ["sweep", "hold"] and "try_to_wake_up" in wait["waker"]["stack"][-1]


def check_stuck_threads(stacks, seconds):
    """For the fixture stuck, recorded with BPF."""
    for path in (("stuck", "_start", "main", "read_input"), ("locked-out", "want_lock"),
                 ("scratch", "use_scratch", "with_scratch"), ("deep", "go_deep", "descend")):
        assert microseconds(stacks, *path) == microseconds(stacks, path[0]) >= 1e6 * seconds
    assert microseconds(stacks, "[incomplete]") == 0
    assert {stack.count("descend") for stack in stacks if stack[0] == "deep"} == {41}
    assert any("futex_wait" in name for stack in stacks if "want_lock" in stack for name in stack)

"""Waits on Linux 6.1, where a kprobe sees threads resume, and with targets that are whole machines.
"""

import pytest

from support import product
from support.guests import Guest
from support.waits import (STATES, check_stuck_threads, check_the_holder_is_the_waker,
                           microseconds, times_of_players, waits_in)

START_STUCK = """sleep 1000 | ./stuck >/dev/null 2>&1 & pid=$!
    until [ "$(grep -l sleeping /proc/$pid/task/*/status | wc -l)" = 4 ]; do sleep 0.1; done
    """


@pytest.fixture(scope="module", params=["amd64", "arm64"])
def guest(request):
    with Guest(request.param, "6.1") as booted:
        for name in ("held_lock", "rally", "stuck"):
            booted.compile(product.FIXTURES / f"recording/{name}.c")
        yield booted


def record(guest, arguments, before="", after=""):
    result = guest.run(f"{before}profile -o waits.pb.gz {arguments}\n{after}")
    assert "cannot use BPF" not in result.stderr
    return result.stdout, guest.share / "waits.pb.gz"


@pytest.mark.parametrize("guest", [pytest.param("amd64", marks=pytest.mark.brief), "arm64"],
                         indirect=True)
def test_the_holder_of_a_lock_is_its_waker(guest):
    _, path = record(guest, "--wall --wakers -- ./held_lock 3 spin")
    check_the_holder_is_the_waker(path, 3)
    nap = waits_in(path, "usleep")[0]
    assert nap["waker"]["thread"] == "[interrupt]" and "hrtimer_wakeup" in nap["waker"]["stack"]
    assert nap["stack"][-1] in ("__schedule", "schedule")


def test_a_threads_parts_add_up_to_its_life(guest):
    printed, path = record(guest, "--wall -F 199 -- ./rally 3000")
    for alive, _, stacks in times_of_players(path, printed):
        assert sum(stacks.values()) == pytest.approx(alive, rel=0.05)
        assert 20 < product.share(stacks, lambda stack: stack[-1] in STATES) < 80


def test_threads_that_stay_blocked_show_where(guest):
    _, path = record(guest, "--off-cpu --pid $pid -d 0.2", START_STUCK, "kill $pid")
    check_stuck_threads(product.fold(path), 0.2)


@pytest.mark.parametrize("target", ["--all", "--cgroup /sys/fs/cgroup/outer"])
def test_targets_that_are_no_list_of_processes(guest, target):
    # Until some controller is enabled, new cgroups lack even that of perf events.
    in_cgroup = """grep -q cgroup2 /proc/mounts || mount -t cgroup2 none /sys/fs/cgroup
        echo +pids >/sys/fs/cgroup/cgroup.subtree_control
        mkdir -p /sys/fs/cgroup/outer/inner; echo $pid >/sys/fs/cgroup/outer/inner/cgroup.procs
        """
    _, path = record(guest, f"--wall {target} -d 0.3", START_STUCK + in_cgroup, "kill $pid")
    stacks = product.fold(path)
    assert microseconds(stacks, "locked-out", "want_lock", "[blocked]") >= 300_000
    commands = {stack[0] for stack in stacks}
    assert "swapper" not in commands
    assert ("kthreadd" in commands) == (target == "--all")

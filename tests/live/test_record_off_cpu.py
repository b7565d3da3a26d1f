"""Time off the CPU."""

import os
from pathlib import Path

import pytest

from support.access import needs_root
from support.product import fold, run, share
from support.recording import fixture, summary, wait_asleep
from support.waits import microseconds

pytestmark = needs_root


def test_sleeps_of_70_and_30_are_measured_so():
    result = run("--off-cpu", "--", fixture("waits"), 1)
    long_slept, short_slept = map(int, result.stdout.split()[:2])
    stacks = fold("profile.svg")
    assert microseconds(stacks, "main", "long_nap") == pytest.approx(long_slept, rel=0.1)
    assert microseconds(stacks, "main", "short_nap") == pytest.approx(short_slept, rel=0.1)
    sleeper = {stack: count for stack, count in stacks.items() if "timed_sleep" in stack}
    # 70 on a quiet machine. A busy one adds the same delay to each nap.
    assert share(sleeper, "long_nap") == pytest.approx(
        100 * long_slept / (long_slept + short_slept), abs=3)
    assert share(sleeper, "do_nanosleep_[k]") > 95
    assert summary()["unit"] == "microseconds"
    assert "microseconds" in result.stderr and "microseconds" in Path("profile.svg").read_text()


def test_a_wait_still_open_at_the_end_counts():
    run("--off-cpu", "-d", 1, "--", "sleep", 60)
    assert 500_000 < microseconds(fold("profile.svg"), "do_nanosleep_[k]") < 1_500_000


def test_a_thread_asleep_throughout_shows_where(start):
    target = start(fixture("waits"), 60)
    wait_asleep(target.pid, threads=2)
    run("--off-cpu", "--pid", target.pid, "-d", 0.6)
    stacks = fold("profile.svg")
    assert ["hibernate" in stack for stack in stacks if stack[0] == "hibernator"] == [True]
    assert share(stacks, "hibernator") == pytest.approx(50, abs=10)


def test_being_preempted_is_told_from_waiting(start):
    one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
    start(*one_cpu, fixture("split"), 60)
    run("--off-cpu", "--", *one_cpu, fixture("split"), 0.3)
    working = {stack: count for stack, count in fold("profile.svg").items() if "burn" in stack}
    assert share(working, lambda stack: stack[-1] == "[preempted]") > 99


def test_a_wait_is_divided_among_numbered_profiles():
    run("--off-cpu", "--every", 0.4, "--", "sleep", 1.5)
    parts = [microseconds(fold(part), "do_nanosleep_[k]") for part in Path().glob("profile-*.svg")]
    assert len([part for part in parts if part > 0]) >= 2
    assert 1_450_000 < sum(parts) < 2_200_000

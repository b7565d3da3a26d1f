"""Sampled waits, wall time, threads that stay blocked, and wakers."""

import os
import re
import subprocess
import time
from pathlib import Path

import pytest

from support.access import needs_root
from support.markers import slow_cases
from support.product import fold, run, share
from support.recording import finish, fixture, start_recording, summary, wait_asleep
from support.servers import wait_until
from support.waits import (EITHER_WAY, STATES, WITHOUT_BPF, check_stuck_threads,
                           check_the_holder_is_the_waker, microseconds, needs_bpf,
                           times_of_players, waits_in, wakers_in)

pytestmark = needs_root

OUTPUT = ("-o", "waits.pb.gz")


def record(retry, *arguments, prefix=()):
    return retry(lambda: run(*OUTPUT, *arguments, prefix=prefix),
                 lambda _: summary("waits.pb.gz")["quality"]["lost"] and "waits were lost")


@pytest.fixture
def stuck(start):
    target = start(fixture("stuck"), stdin=subprocess.PIPE)
    wait_asleep(target.pid, threads=4)
    return target


@needs_bpf
def test_short_waits_are_sampled_and_add_up(retry):
    result = record(retry, "--off-cpu", "--", fixture("rally"), 50_000)
    assert summary("waits.pb.gz")["samples"] < 20_000
    assert re.search(r"samples.*estimate", result.stderr)
    for alive, running, stacks in times_of_players("waits.pb.gz", result.stdout):
        # The scheduler may leave stolen time and interrupts out of a thread's CPU time.
        assert 0.7 * (alive - running) < sum(stacks.values()) < 1.1 * (alive - running) + 2000
        assert share(stacks, "[incomplete]") < 1
        assert not any("bpf" in name for stack in stacks for name in stack)


@needs_bpf
def test_a_few_short_waits_are_all_kept():
    result = run(*OUTPUT, "--off-cpu", "--", fixture("rally"), 20)
    assert "estimate" not in result.stderr
    assert summary("waits.pb.gz")["samples"] >= 39


@needs_bpf
@pytest.mark.slow("runs until the pace has settled")
def test_many_threads_do_not_multiply_the_samples(retry):
    record(retry, "--off-cpu", "--", fixture("rally"), 2000, 64)
    profile = summary("waits.pb.gz")
    # Each of 128 threads waits nearly all the time, and would give a sample each millisecond.
    assert profile["samples"] < profile["weight"] / 1000 / 5


@EITHER_WAY
def test_a_threads_parts_add_up_to_its_life(retry, prefix):
    result = record(retry, "--wall", "--stack-size", 1024, "--", fixture("rally"),
                    3000 if prefix else 30_000, prefix=prefix)
    for alive, running, stacks in times_of_players("waits.pb.gz", result.stdout):
        # The fixture cannot time its own creation and exit, and short waits are right to 1 ms.
        assert sum(stacks.values()) == pytest.approx(alive, rel=0.1, abs=3000)
        on_cpu = sum(count for stack, count in stacks.items() if stack[-1] not in STATES)
        assert (0.5 if prefix else 0.9) * running < on_cpu < 0.8 * alive


@EITHER_WAY
@pytest.mark.slow("records long enough for a stall not to matter")
def test_each_thread_that_outlives_a_recording_fills_it(start, retry, prefix):
    target = start(fixture("held_lock"), 1000, "spin")
    wait_for_threads(target.pid, 5)
    record(retry, "--wall", "--pid", target.pid, "-d", 1, prefix=prefix)
    duration = microseconds(fold("waits.pb.gz"), "main")  # it waits throughout
    assert duration >= 1_000_000
    for tid in os.listdir(f"/proc/{target.pid}/task"):
        life = sum(fold("waits.pb.gz", "--thread", tid).values())
        assert life == pytest.approx(duration, rel=0.1)
    sweeper = fold("waits.pb.gz", "--thread", "sweeper")
    assert microseconds(sweeper, "sweep", "[blocked]") > 0
    assert any("burn" in stack and stack[-1] not in STATES for stack in sweeper)


def wait_for_threads(pid, count):
    wait_until(lambda: len(os.listdir(f"/proc/{pid}/task")) == count, "its threads run")


@needs_bpf
@pytest.mark.slow("shares a CPU with a busy process")
def test_waiting_for_a_cpu_is_told_from_sleeping(start):
    one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
    start(*one_cpu, fixture("split"), 60)
    run(*OUTPUT, "--wall", "--", *one_cpu, "chrt", "--batch", 0, fixture("waits"), 0.2)
    naps = {stack: count for stack, count in fold("waits.pb.gz").items() if "timed_sleep" in stack}
    assert microseconds(naps, "[blocked]") >= 99_000
    assert microseconds(naps, "[runnable]") > 0


@needs_bpf
def test_threads_that_stay_blocked_show_where(stuck):
    run(*OUTPUT, "--off-cpu", "--pid", stuck.pid, "-d", 0.1)
    check_stuck_threads(fold("waits.pb.gz"), 0.1)


def test_without_bpf_they_show_what_procfs_tells(stuck):
    said = run(*OUTPUT, "--off-cpu", "--wakers", "--pid", stuck.pid, "-d", 0.1,
               prefix=WITHOUT_BPF).stderr
    assert "costs the target" in said and "wakers are not recorded" in said
    stacks = fold("waits.pb.gz")
    for path in (("stuck", "read_input"), ("locked-out", "want_lock"), ("deep", "descend"),
                 ("scratch", "use_scratch", "with_scratch")):
        assert microseconds(stacks, *path) >= 100_000


@needs_bpf
def test_each_numbered_profile_has_its_part_of_a_blocked_thread(stuck):
    began = time.monotonic()
    run("--wall", "--every", 0.1, "--pid", stuck.pid, "-d", 0.25, *OUTPUT)
    elapsed = time.monotonic() - began
    parts = [microseconds(fold(part), "want_lock", "[blocked]")
             for part in Path().glob("waits-*.pb.gz")]
    assert len(parts) >= 2 and min(parts) > 0
    assert 250_000 <= sum(parts) < 1e6 * elapsed


@needs_bpf
@pytest.mark.parametrize("mode", ["sleep", *slow_cases("the same again", "spin")])
def test_the_holder_of_a_lock_is_its_waker(retry, mode):
    record(retry, "--wall", "--wakers", "--", fixture("held_lock"), 2, mode)
    check_the_holder_is_the_waker("waits.pb.gz", 2)


@needs_bpf
def test_a_timer_wakes_as_an_interrupt_and_shows_nothing_of_what_it_interrupted(start):
    one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
    start(*one_cpu, "dd", "if=/dev/zero", "of=/dev/null", "bs=1M")
    run(*OUTPUT, "--off-cpu", "--wakers", "--", *one_cpu, fixture("waits"), 0.15)
    waker = wakers_in("waits.pb.gz", "timed_sleep")[0]
    assert (waker["thread"], waker["tid"]) == ("[interrupt]", 0)
    assert any("hrtimer_wakeup" in name for name in waker["stack"])
    assert not any("read" in name or "do_syscall" in name for name in waker["stack"])


@needs_bpf
def test_a_waker_outside_the_target_has_only_its_command_and_pid(start, stuck):
    profiler = start_recording(start, *OUTPUT, "--off-cpu", "--wakers", "--pid", stuck.pid)
    writer = start("sh", "-c", "sleep 0.05; echo", stdout=stuck.stdin)
    writer.wait()
    wait_asleep(stuck.pid, threads=4)
    profiler.terminate()
    finish(profiler)
    wakers = wakers_in("waits.pb.gz", "read_input")
    assert [(waker["thread"], waker["tid"], waker["stack"]) for waker in wakers] == [
        ("sh", writer.pid, [])]
    assert {stack[0] for stack in fold("waits.pb.gz")} == {"stuck", "locked-out", "scratch", "deep"}


@needs_bpf
@pytest.mark.slow("one more recording of the same program")
def test_ids_are_those_of_the_profilers_pid_namespace():
    run(*OUTPUT, "--wall", "--wakers", "--", fixture("held_lock"), 1, "sleep",
        prefix=("unshare", "--pid", "--fork", "--mount-proc"))
    joined = next(wait for wait in waits_in("waits.pb.gz", "main") if wait["waker"])
    assert joined["tid"] < joined["waker"]["tid"] < 20


@pytest.mark.parametrize("arguments, remedy", [
    (("--wakers",), "--wall or --off-cpu"),
    (("--wall", "--off-cpu"), "--wall includes"),
    (("--wall", "-e", "cycles"), "Leave out --event"),
])
def test_flags_that_do_not_go_together(arguments, remedy):
    assert remedy in run(*arguments, "--", "true", status=2).stderr

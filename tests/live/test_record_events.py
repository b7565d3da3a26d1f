"""Tracepoints, uprobes, periods, and several events in one recording."""

import csv
import io
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.access import USER, needs_root
from support.made_profiles import line_with, rows
from support.product import FIXTURES, fold, run, run_json, share
from support.recording import (WITH_CYCLES, finish, fixture, samples_were_lost, start_recording,
                               summary)

CALLS = fixture("calls")
SYSCALL = "syscalls:sys_enter_getppid"
WITH_TRACEFS = ("unshare", "--mount", "sh", "-c",
                'mount -t tracefs none /sys/kernel/tracing; exec "$@"', "sh")


def tracefs(*command):
    return subprocess.run([*WITH_TRACEFS, *command], capture_output=True, text=True)


def needs_in_tracefs(name):
    return pytest.mark.skipif(
        os.geteuid() != 0 or tracefs("test", "-e", f"/sys/kernel/tracing/{name}").returncode != 0,
        reason=f"needs root, and {name} in tracefs")


needs_tracepoints = needs_in_tracefs("events/syscalls")
needs_uprobes = needs_in_tracefs("uprobe_events")


def probes_of(pid):
    return tracefs("cat", "/sys/kernel/tracing/uprobe_events").stdout.count(f"flamerig/p{pid}_")


def counts(*options):
    found = rows("profile.svg", "--symbol=thrice", "--symbol=once", *options)
    return found["thrice"]["samples"], found["once"]["samples"]


@pytest.fixture
def record(retry):
    """Records again if the machine stalled for so long that samples were lost."""
    return lambda *arguments, **options: retry(lambda: run(*arguments, **options),
                                               samples_were_lost)


@needs_tracepoints
@pytest.mark.parametrize("prefix", [(), WITH_TRACEFS], ids=["as it is", "mounted"])
def test_a_tracepoint_is_exact(record, prefix):
    result = record("-e", SYSCALL, "--", CALLS, 2000, prefix=prefix)
    assert counts() == (6000, 2000)
    assert f"with every {SYSCALL}" in result.stderr and f"In all: 8,000 {SYSCALL}." in result.stdout
    assert share(fold("profile.svg"), "_start") == 100


@needs_tracepoints
@needs_uprobes
def test_threads_and_children_inherit_tracepoints_and_uprobes(record):
    probe = f"uprobe:{CALLS}:thrice"
    record("-e", SYSCALL, "-e", probe, "--", CALLS, 300, 2, 3)
    assert counts() == (5400, 1800) and counts("--event", probe) == (5400, 0)


@needs_uprobes
@pytest.mark.slow("one of several variants")
def test_a_uprobe_in_a_running_process_counts_that_process_alone(start):
    shutil.copy(CALLS, "my calls")
    ours, other = (start("./my calls", 100, 1, 1, "wait", stdin=subprocess.PIPE,
                         stdout=subprocess.PIPE) for _ in range(2))
    for process in ours, other:
        process.stdout.readline()
    profiler = start_recording(start, "-e", "uprobe:my calls:once", "--pid", ours.pid)
    assert probes_of(profiler.pid) == 1
    for process in other, ours:
        process.communicate(b"\n")
    finish(profiler)
    assert counts() == (0, 100) and probes_of(profiler.pid) == 0


@needs_uprobes
@pytest.mark.slow("defines two probes")
def test_a_killed_recording_leaves_its_probe_only_until_the_next(start):
    waiting = start(CALLS, 1, 1, 1, "wait", stdin=subprocess.PIPE)
    killed = start_recording(start, "-e", f"uprobe:{CALLS}:once", "--pid", waiting.pid)
    killed.kill()
    killed.wait()
    run("-e", f"uprobe:{CALLS}:once", "--", CALLS, 1)
    assert probes_of(killed.pid) == 0


@needs_uprobes
@pytest.mark.slow("compiles C++")
def test_a_uprobe_takes_the_name_that_a_profile_shows(record):
    subprocess.run(["c++", "-O2", "-no-pie", "-o", "shop", FIXTURES / "recording/overloads.cpp"],
                   check=True)
    for command in ("objcopy --only-keep-debug shop shop.debug",
                    "objcopy --strip-all --add-gnu-debuglink=shop.debug shop"):
        subprocess.run(command.split(), check=True)
    record("-e", "uprobe:./shop:shop::add,uprobe:./shop:shop::pair<int, long>",
           "-e", "uprobe:./shop:_ZN4shop3addEi", "--", "./shop")
    assert [event["samples"] for event in summary()["events"]] == [320, 7, 20]


@needs_uprobes
@pytest.mark.slow("one of several variants")
def test_a_uprobe_by_frame_pointers_has_its_caller_once(record):
    subprocess.run(["cc", "-O2", "-fno-omit-frame-pointer", "-pthread", f"-I{FIXTURES.parent}",
                    "-o", "calls", FIXTURES / "recording/calls.c"], check=True)
    record("-e", "uprobe:./calls:once", "--unwind", "fp", "--", "./calls", 50)
    assert {stack[-3:]: count for stack, count in fold("profile.svg").items()} == {
        ("main", "go_round", "once"): 50}


@needs_tracepoints
@pytest.mark.slow("records twice")
def test_a_period_takes_every_nth_and_warns_of_lockstep(record):
    assert "in step with a loop" not in record("-e", SYSCALL, "-c", 101, "--", CALLS, 2020).stderr
    profile = summary()
    assert 80 - os.cpu_count() <= profile["samples"] <= 80
    assert profile["weight"] == 101 * profile["samples"]
    assert "-c 101 seldom" in run("-e", SYSCALL, "-c", 100, "--", CALLS, 500).stderr


@pytest.mark.slow("takes 50,000 samples")
def test_every_page_fault_is_counted_once_though_the_stack_copy_shrinks(record):
    record("-e", "page-faults:u", "-c", 1, "--", fixture("faults"))
    found = rows("profile.svg", "--symbol=seldom", "--symbol=often")
    assert 1000 <= found["seldom"]["samples"] <= 1005
    assert 49000 <= found["often"]["samples"] <= 49005


@needs_tracepoints
def test_each_event_has_a_column_and_a_total(record):
    said = record("-e", SYSCALL, "-e", "cpu-clock", "--", CALLS, 2000).stdout
    assert f"In all: 8,000 {SYSCALL}; " in said and " s of cpu-clock." in said
    table = run("report", "profile.svg", "--symbol", "thrice").stdout
    assert line_with(table, "Symbol") == f"Self {SYSCALL} Count Self cpu-clock Symbol"
    assert line_with(table, "thrice").startswith("0.0% 75.0% 6,000 ")
    by_event = rows("profile.svg")["getppid"]["events"]
    assert [cell["event"] for cell in by_event] == [SYSCALL, "cpu-clock"]
    clock = rows("profile.svg", "--event", "cpu-clock", "--symbol", "getppid")["getppid"]
    assert (by_event[0]["samples"], by_event[1]["samples"]) == (8000, clock["samples"])
    row, = csv.DictReader(io.StringIO(
        run("report", "profile.svg", "--symbol", "getppid", "--format", "csv").stdout))
    assert (int(row["samples"]), int(row["cpu-clock samples"])) == (8000, clock["samples"])


@needs_uprobes
@pytest.mark.slow("defines three probes")
def test_an_event_that_never_comes_has_a_total_of_zero_or_is_an_error_alone():
    never = f"uprobe:{CALLS}:never"
    said = run("-e", never, "-e", f"uprobe:{CALLS}:once", "--", CALLS, 10).stdout
    assert counts() == (0, 10) and f"; 0 {never}" in said
    assert f"caused no {never}" in run("-e", never, "--", CALLS, 10, status=2).stderr


@needs_tracepoints
@pytest.mark.slow("loses samples on purpose")
def test_lost_occurrences_are_told_by_the_kernels_count(start):
    stalled = ("sh", "-c", 'kill -STOP $PPID; "$0" 5000; kill -CONT $PPID; "$0" 5', CALLS)
    said = run("-e", SYSCALL, "-e", "cpu-clock", "--stack-size", 65528, "--", *stalled).stderr
    assert "at most" in line_with(said, "kernel stacks included")
    assert 20020 <= int(said.split("counted about ")[1].split()[0].replace(",", "")) <= 20024


@pytest.mark.unsanitized("ASan must be the first library")
def test_instructions_for_each_cycle():
    """Both are served by the clock here, so the ratio is 1."""
    result = run("-e", "cycles,instructions", "-c", 250007, "--", fixture("split"), 0.3,
                 prefix=WITH_CYCLES)
    assert "IPC" in result.stdout and "instructions for each cycle" in result.stdout
    found = rows("profile.svg", "--symbol=sixty", "--symbol=absent")
    assert found["sixty"]["ipc"] == pytest.approx(1, abs=0.1) and found["absent"]["ipc"] is None
    other_modes = run("-e", "cycles,instructions:k", "-c", 250007, "--", fixture("split"), 0.05,
                      prefix=WITH_CYCLES, status=0 if os.geteuid() == 0 else 2)
    assert "IPC" not in other_modes.stdout


@pytest.mark.unsanitized("ASan must be the first library")
@pytest.mark.slow("needs enough ticks of user time")
def test_cycles_of_user_mode_alone_still_give_cpu_time():
    run("-e", "cycles:u", "--", fixture("split"), 0.4, prefix=WITH_CYCLES)
    before = run_json("diff", "profile.svg", "profile.svg")["before"]
    assert before["cpu_us"] == pytest.approx(1000 * summary()["samples"], rel=0.3)


@needs_root
@pytest.mark.slow("copies 3 GB")
def test_events_in_different_modes_do_not_lend_each_other_their_time():
    copy = ("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=3000")
    said = run("-e", "cpu-clock,cpu-clock:u", "--", "sh", "-c", '"$0" 0.1; "$@"', fixture("split"),
               *copy).stderr
    user = summary()["events"][1]["weight"]
    before = run_json("diff", "profile.svg", "profile.svg", "--event", "cpu-clock:u")["before"]
    assert before["cpu_us"] == pytest.approx(user / 1000, abs=1) and "left out" not in said


def test_an_event_by_its_pmu_and_a_modifier_that_asks_for_nothing():
    assert "at 999 Hz" in run("-e", "software/config=0x0/uP", "--", fixture("split"), 0.1).stderr
    assert summary()["unit"] == "nanoseconds" and summary()["quality"]["kernel"] is False


@pytest.mark.parametrize("arguments, words", [
    (("-e", "cpu-clock,"), "has an empty name"),
    (("-e", "page-faults", "-e", "faults"), "are the same event"),
    (("-e", "page-faults", "-e", "page-faults:u"), "overlap"),
    (("-e", ",".join(["cs"] * 17)), "more than the 16"),
    (("-e", "cpu-clock", "-c", 1), "in nanoseconds, and at least 10000"),
    (("-c", 0), '--period cannot be "0"'),
    (("-c", 5, "-F", 5), "both say how often"),
    (("--off-cpu", "-c", 5), "Leave out --period"),
    (("-e", "cycles:pppp"), "three times at most"),
    (("-e", "sofware/config=0/"), "Did you mean: software"),
    (("-e", "software/config=0"), "not of the form PMU/TERMS/"),
    (("-e", "uprobe:true"), "needs a file and a function"),
    (("-e", "uprobe:./absent:main"), "cannot read ./absent"),
    (("-e", f"uprobe:{__file__}:main"), "is not an ELF file"),
    (("-e", f"uprobe:{CALLS}:thrise"), "Did you mean: thrice"),
    (("-e", f"uprobe:{CALLS}:getppid"), "it is in a library"),
    pytest.param(("-e", "syscalls:sys_enter_getpid2"), "Did you mean: syscalls:sys_enter_getpid",
                 marks=needs_tracepoints),
])
def test_a_mistake_is_named_before_the_command_runs(arguments, words):
    assert words in run(*arguments, "--", "touch", "ran", status=2).stderr
    assert not Path("ran").exists()


@needs_root
def test_a_tracepoint_without_privilege_says_what_it_takes(unprivileged):
    said = run("-e", SYSCALL, "--", "./split", prefix=USER, status=2).stderr
    assert "cannot read tracefs" in said and "Run as root" in said and "unknown" not in said

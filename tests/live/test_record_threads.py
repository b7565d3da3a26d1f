"""Many threads, and threads that start while we attach."""

import os
import resource
import subprocess

import pytest

from support.access import needs_root
from support.product import fold, run, run_json, share
from support.recording import finish, fixture, samples_taken, samples_were_lost, start_recording

alone = pytest.mark.alone("no sample may be lost")


@pytest.fixture
def record_crowd(start, retry):
    """Records fixtures/recording/crowd with no sample lost, and returns what the profiler said."""
    def record(arguments, prefix):
        crowd = start(fixture("crowd"), *arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        crowd.stdout.readline()
        profiler = start_recording(start, "--pid", crowd.pid, "-d", 0, "-e", "cpu-clock",
                                   prefix=prefix)
        crowd.stdin.close()
        return finish(profiler)

    return lambda *arguments, prefix=(): retry(lambda: record(arguments, prefix), samples_were_lost)


def samples_by_thread():
    report = run_json("report", "profile.svg", "--by", "thread", "--top", 100000)
    return [row["samples"] for row in report["profiles"][0]["symbols"]]


@pytest.mark.skipif(resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 2100 * os.cpu_count(),
                    reason="the hard limit on descriptors is too low")
@pytest.mark.slow("2,000 threads work for 4 s")
@alone
def test_2000_threads_under_a_soft_limit_of_1024(record_crowd):
    said = record_crowd(2000, 0.002, prefix=("prlimit", "--nofile=1024:"))
    assert "descriptors" not in said
    assert len(samples_by_thread()) >= 1960
    assert share(fold("profile.svg"), "[incomplete]") < 1


@needs_root
@alone
def test_past_the_hard_limit_whole_cpus_are_sampled_and_filtered(start, record_crowd):
    start(fixture("split"), 60)
    limit = 100 + 2 * os.cpu_count()
    said = record_crowd(200, 0.004, prefix=("prlimit", f"--nofile={limit}"))
    assert "Sampling whole CPUs and keeping these processes" in said
    assert {stack[0] for stack in fold("profile.svg")} == {"crowd"}
    assert len(samples_by_thread()) >= 190


@needs_root
@pytest.mark.unsanitized("the test before covers the same code")
@pytest.mark.slow("starts thousands of threads")
@pytest.mark.alone("samples whole CPUs")
def test_threads_times_cpus_past_16384_are_sampled_by_cpu(start):
    crowd = start(fixture("crowd"), 16384 // os.cpu_count(), 0.0001, stdin=subprocess.PIPE,
                  stdout=subprocess.PIPE)
    crowd.stdout.readline()
    profiler = start_recording(start, "--pid", crowd.pid, "-d", 0)
    assert len(os.listdir(f"/proc/{profiler.pid}/fd")) < 64 + 2 * os.cpu_count()
    crowd.stdin.close()
    finish(profiler)
    assert share(fold("profile.svg"), "member") > 10


@needs_root
@pytest.mark.alone("samples whole CPUs")
@pytest.mark.parametrize("kind", [(), pytest.param(("fork",), marks=pytest.mark.slow("alike"))])
def test_with_privilege_brief_threads_are_sampled_and_no_others(start, kind):
    start(fixture("split"), 60)
    result = run("-e", "cpu-clock", "--", fixture("brief"), 1500, *kind)
    stacks = fold("profile.svg")
    assert {stack[0] for stack in stacks} <= {"brief", "[exited]"}
    brief, lasting = share(stacks, "brief_work"), share(stacks, "lasting_work")
    expected = float(result.stdout.split()[0])
    assert 100 * brief / (brief + lasting) == pytest.approx(expected, abs=7)
    assert "short-lived" not in result.stderr


@pytest.mark.slow("400 threads work for 4 s")
@alone
def test_threads_that_start_during_attachment_count_once_each(record_crowd):
    # Each works for ten samples' time. Two sets of events would give it twenty.
    record_crowd(400, 0.01, 0.0003)
    counts = samples_by_thread()
    assert len(counts) >= 400
    assert sum(count > 16 for count in counts) <= 4


@needs_root
@pytest.mark.unsanitized("ASan must be the first library")
@pytest.mark.slow("attaches to 2,000 threads twice")
@alone
def test_resizing_the_stack_copy_loses_nothing_with_small_rings(start, retry):
    crowd = start(fixture("crowd"), 2000, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    crowd.stdout.readline()
    busy = start(fixture("split"), 600)
    small = ("env", f"LD_PRELOAD={fixture('small_rings')}")
    retry(lambda: run("--pid", busy.pid, crowd.pid, "-d", 1.5, "-e", "cpu-clock", prefix=small),
          samples_were_lost)
    assert share(fold("profile.svg"), "main") > 95


@needs_root
@pytest.mark.slow("2,000 threads work for 5 s")
@alone
def test_2000_runnable_threads_lose_nothing(retry):
    retry(lambda: run("-e", "cpu-clock", "--", fixture("stampede"), 2000, 0.0025),
          samples_were_lost)
    assert samples_taken() > 4750

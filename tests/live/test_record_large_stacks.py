"""The size of the stack copy, and stacks that are larger than any copy."""

import re
import time
from itertools import groupby
from pathlib import Path

import pytest

from support import servers
from support.markers import slow_cases
from support.product import fold, run, share
from support.recording import fixture, samples_were_lost, summary


def names_the_wrong_caller(stack):
    return {"first", "work_of_second"} <= set(stack) or {"second", "work_of_first"} <= set(stack)


@pytest.mark.alone("stitching reads the live stack every few milliseconds")
def test_a_stack_of_300_kib_is_continued_to_main():
    said = run("--", fixture("outer"), 4, 0.7, 0.3).stderr
    stacks = fold("profile.svg")
    assert share(stacks, "main") >= 95
    assert share(stacks, "first") == pytest.approx(70, abs=5)
    assert share(stacks, "second") == pytest.approx(30, abs=5)
    assert share(stacks, names_the_wrong_caller) == 0
    assert {stack.count("descend") for stack in stacks if {"main", "burn"} <= set(stack)} == {76}
    profile = summary()
    assert profile["quality"]["stitched"] > 0.9 * profile["samples"] and "% stitched" in said


@pytest.mark.parametrize("first, second", [
    (0.0095, 0.0005), *slow_cases("more rhythms, at 2 s each", (0.001, 0.001), (0.0007, 0.0003))])
def test_callers_that_change_quickly_are_not_guessed(first, second):
    run("--", fixture("outer"), 1.5, first, second)
    stacks = fold("profile.svg")
    assert share(stacks, "work_of_first") > 40 and share(stacks, "work_of_second") > 2
    assert share(stacks, names_the_wrong_caller) < 1


@pytest.mark.parametrize("sleeps", ["above", *slow_cases("a second place to sleep", "below")])
def test_a_mostly_idle_thread_does_not_get_the_callers_that_it_sleeps_with(sleeps):
    run("-F", 9999, "--", fixture("naps"), 1, sleeps)
    stacks = fold("profile.svg")
    assert share(stacks, "work_of_first") > 0 and share(stacks, "work_of_second") > 0
    assert share(stacks, names_the_wrong_caller) == 0


@pytest.mark.alone("stitching reads the live stack every few milliseconds")
def test_a_mostly_idle_thread_with_a_large_frame_in_main_is_whole():
    run("-F", 9999, "--", fixture("naps"), 1, "main")
    working = {stack: count for stack, count in fold("profile.svg").items() if "burn" in stack}
    assert share(working, lambda stack: stack[1] == "_start") > 80


def test_without_stitching_a_cut_stack_is_marked_and_counted():
    said = run("--no-stitch", "--", fixture("outer"), 0.5).stderr
    stacks = fold("profile.svg")
    cut = sum(count for stack, count in stacks.items() if stack[1] == "[incomplete]")
    quality = summary()["quality"]
    assert (quality["incomplete"], quality["stitched"]) == (cut, 0)
    assert share(stacks, "burn") > 90
    assert all(stack[1] == "[incomplete]" for stack in stacks if "burn" in stack)
    assert "beyond what a sample could copy" in said


def test_a_buffer_that_was_never_touched_does_not_cut_stacks():
    run("--no-stitch", "--", fixture("untouched"), 2)
    assert share(fold("profile.svg"), "main") >= 99


def test_a_stack_pointer_below_the_grown_stack_does_not_lose_the_callers():
    run("--no-stitch", "--", fixture("overhang"), 1)
    assert share(fold("profile.svg"), "approach") >= 90


@pytest.mark.alone("no sample may be lost")
def test_the_copy_shrinks_and_grows_again_with_no_sample_missed_or_doubled(retry):
    retry(lambda: run("--no-stitch", "-F", 5000, "-e", "cpu-clock", "--", fixture("deepens"), 1, 1),
          samples_were_lost)
    stacks = fold("profile.svg")
    assert share(stacks, "deep") == pytest.approx(50, abs=5)
    assert share(stacks, "main") > 80
    assert sum(stacks.values()) == pytest.approx(10000, rel=0.2)


@pytest.mark.unsanitized("LeakSanitizer cannot run under strace")
def test_the_kernel_follows_frame_pointers_again_once_a_stack_outgrows_the_copy():
    with servers.process_group(fixture("deepens"), 2, 0.5) as deepens:
        time.sleep(0.2)
        run("-F", 5000, "-e", "cpu-clock", "--pid", deepens.pid,
            prefix=("strace", "-v", "-o", "calls", "-e", "perf_event_open"))
    left_out = re.findall(r"exclude_callchain_user=(\d)", Path("calls").read_text())
    assert [value for value, _ in groupby(left_out)] == ["0", "1", "0"]


def test_a_chosen_stack_size_is_kept():
    run("--no-stitch", "--stack-size", 16384, "--", fixture("deepens"), 0.2, 0.2)
    stacks = fold("profile.svg")
    assert share(stacks, "[incomplete]") == pytest.approx(share(stacks, "deep"), abs=2)
    assert share(stacks, "deep") > 40

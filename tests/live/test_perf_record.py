"""Files that the real `perf record` wrote."""

import gzip
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.access import PARANOIA, needs_root
from support.measure import cpu_seconds_of
from support.product import fold, run, run_json, share
from support.recording import fixture
from support.servers import wait_until
from support.stack_kinds import STACKS, is_whole, perf

pytestmark = [
    pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed"),
    pytest.mark.skipif(os.geteuid() != 0 and PARANOIA > 2, reason="sampling needs root here"),
]
variant = pytest.mark.slow("the matrix of ways to record, each of which costs perf over a second")

FUNCTIONS = ("main", "sixty", "thirty", "ten")
BY_POINTERS = ("-g", "--", fixture("split-fp"), 0.3)
BY_DWARF = ("--call-graph", "dwarf", "--", fixture("split"), 0.3)
IN_KERNEL = ("--", "dd", "if=/dev/zero", "of=/dev/null", "bs=64k", "count=100000")


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("PERF_BUILDID_DIR", raising=False)


def record(*arguments, events="cpu-clock", cache=False, output="perf.data"):
    roomy_ring = ("-m", "16M") if os.geteuid() == 0 else ()
    return perf("record", "--no-bpf-event", "-e", events, "-F", 999, "-o", output, *roomy_ring,
                *(() if cache else ("--no-buildid-cache",)), *arguments)


def by_perf_script(event="cpu-clock"):
    """For each function, and for "all", how many of the event's samples hold it."""
    counts = Counter()
    text = perf("script", "-i", "perf.data", "--no-inline", "-F", "event,ip,sym").decode()
    for sample in text.strip().split("\n\n"):
        title, *frames = sample.splitlines()
        if title.split()[0].startswith(event):
            counts.update({"all", *(frame.split(None, 1)[1] for frame in frames)})
    return counts


def by_us(*arguments):
    counts = Counter()
    for stack, count in fold("perf.data", *arguments).items():
        counts.update(dict.fromkeys({"all", *(name.removesuffix("_[k]") for name in stack)}, count))
    return counts


def assert_same_shares(ours, theirs, cut_by_perf=0):
    assert ours["all"] == theirs["all"] > 100
    for name in FUNCTIONS:
        assert theirs[name] > 0
        assert 0 <= ours[name] - theirs[name] <= cut_by_perf, name


def test_frame_pointers_give_the_counts_of_perf_script():
    record(*BY_POINTERS)
    assert_same_shares(by_us(), by_perf_script())


def test_stack_copies_give_the_counts_of_perf_script_but_for_the_stacks_that_it_cuts():
    record(*BY_DWARF)
    theirs = by_perf_script()
    assert theirs["main"] > theirs["all"] / 2
    assert_same_shares(by_us(), theirs, cut_by_perf=theirs["all"] - theirs["main"])
    assert share(fold("perf.data"), lambda stack: stack[1] == "_start") > 95


@needs_root
def test_kernel_frames_have_the_counts_of_perf_script():
    record("-g", *IN_KERNEL)
    ours, theirs = by_us(), by_perf_script()
    assert ours["vfs_read"] == theirs["vfs_read"] > 0
    assert run_json("report", "perf.data")["profiles"][0]["quality"]["kernel"] is True


@needs_root
@pytest.mark.parametrize("option", ["--overwrite", "--tail-synthesize"])
@variant
def test_a_flight_recording_has_the_kernels_names(option):
    record("-g", option, *IN_KERNEL)
    ours = by_us()
    assert ours["vfs_read"] > ours["all"] / 4


@needs_root
@variant
def test_a_programs_kernel_frames_alone_are_no_whole_stack():
    record("-g", "--kernel-callchains", *IN_KERNEL)
    reading = {stack: count for stack, count in fold("perf.data").items()
               if "vfs_read_[k]" in stack}
    assert share(reading, lambda stack: not is_whole(stack)) > 90
    assert "the kernel's call chains only" in run("fold", "perf.data").stderr


@needs_root
@pytest.mark.parametrize("stacks", ["fp", "dwarf"])
@variant
def test_without_the_kernels_chain_its_leaf_is_not_put_on_a_user_function(stacks):
    record("--call-graph", stacks, "--user-callchains", *IN_KERNEL)
    assert share(fold("perf.data"), lambda stack: stack[-1].endswith("_[k]")) < 10


@pytest.mark.parametrize("options", [
    ("-z",), ("--buildid-mmap",), ("-s", "-d", "--sample-cpu", "--switch-events", "-k", "mono"),
], ids=" ".join)
@variant
def test_other_ways_to_record_give_the_same(options):
    if options == ("-z",) and b"zstd: [ on" not in perf("version", "--build-options"):
        pytest.skip("this perf cannot compress")
    record(*options, *BY_POINTERS)
    assert_same_shares(by_us(), by_perf_script())


@variant
def test_a_recording_through_a_pipe_gives_the_same():
    Path("perf.data").write_bytes(record(*BY_POINTERS, output="-"))
    assert_same_shares(by_us(), by_perf_script())


def test_gzipped_and_on_standard_input_it_reads_the_same():
    record(*BY_DWARF)
    plain, expected = Path("perf.data").read_bytes(), fold("perf.data")
    Path("packed").write_bytes(gzip.compress(plain, 1))
    assert fold("packed") == expected
    assert fold(input=plain) == expected
    assert fold("-", input=Path("packed").read_bytes()) == expected
    with open("perf.data") as redirected:
        assert fold(stdin=redirected) == expected


@variant
def test_a_process_that_perf_attached_to_has_whole_stacks(start):
    target = start(STACKS / "bfd-pie", "threads", 600)
    wait_until(lambda: cpu_seconds_of([target.pid]) > 0.02, "it works")
    ticks = f"$(cut -d' ' -f14 /proc/{target.pid}/stat)"
    watch = f"end=$(({ticks} + 30)); until [ {ticks} -gt $end ]; do sleep 0.05; done"
    record("--call-graph", "dwarf", "-p", target.pid, "--", "sh", "-c", watch)
    assert share(fold("perf.data"), lambda stack: is_whole(stack) and "thread_main" in stack) > 80


def test_of_several_events_the_first_counts_unless_another_is_chosen():
    record(*BY_POINTERS, events="cpu-clock,page-faults/period=1/")
    assert_same_shares(by_us(), by_perf_script())
    assert "Choose another event with --event: page-faults" in run("fold", "perf.data").stderr
    assert by_us("--event", "page-faults")["all"] == by_perf_script("page-faults")["all"]
    said = run("fold", "perf.data", "--event", "cycles", status=2).stderr
    assert "no event named cycles" in said and "It has: cpu-clock" in said


@variant
def test_a_caller_that_frame_pointers_pass_by_is_noted():
    record("-g", "--", STACKS / "all-pointers", "alloca", 0.2)
    assert "lack the caller of the sampled function" in run("fold", "perf.data").stderr
    assert share(fold("perf.data"), is_whole) > 80


@variant
def test_a_chain_with_a_gap_keeps_its_frames_and_is_marked():
    """The C library's clock_gettime leaves its caller's frame pointer as it is."""
    record("-g", "--", STACKS / "all-pointers", "vdso", 0.2)
    stacks = fold("perf.data")
    with_gap = [stack for stack in stacks if "main" in stack and "run_vdso" not in stack
                and any("clock_gettime" in name for name in stack[:-1])
                and "vdso" in stack[-1] and "has_time" not in stack]
    if not with_gap:
        pytest.skip("this C library keeps frame pointers")
    assert not any(map(is_whole, with_gap))


@variant
def test_a_recording_without_stacks_says_so():
    record("--", fixture("split"), 0.1)
    assert "The recording has no stacks" in run("fold", "perf.data").stderr
    burning = [stack for stack in fold("perf.data") if "burn" in stack]
    assert burning and not any(map(is_whole, burning))


@pytest.mark.parametrize("cache", [True, False])
@variant
def test_a_binary_that_was_rebuilt_is_not_used(cache):
    shutil.copy(fixture("split"), "subject")
    record("--call-graph", "dwarf", "--", "./subject", 0.2, cache=cache)
    before = fold("perf.data")
    os.unlink("subject")
    shutil.copy(STACKS / "bfd-pie", "subject")
    if cache:
        assert fold("perf.data") == before and share(before, "sixty") > 30
    else:
        after = fold("perf.data")
        assert share(after, lambda stack: stack[1:3] == ("[incomplete]", "[subject]")) > 80
        assert "perf archive" in run("fold", "perf.data").stderr


def test_a_file_cut_anywhere_is_refused_with_the_place():
    record(*BY_POINTERS)
    whole = Path("perf.data").read_bytes()
    for size in (12, 100, 300, len(whole) // 3):
        Path("cut.data").write_bytes(whole[:size])
        said = run("fold", "cut.data", status=2).stderr
        assert f"cut.data: the perf.data is truncated at byte {size:,}" in said


@variant
def test_the_directory_of_a_threaded_recording_is_refused_with_the_remedy():
    if b"--threads" not in subprocess.run(["perf", "record", "-h"], capture_output=True).stderr:
        pytest.skip("this perf has no --threads")
    record("--threads", *BY_POINTERS)
    assert "perf script -i DIRECTORY" in run("fold", "perf.data/data", status=2).stderr

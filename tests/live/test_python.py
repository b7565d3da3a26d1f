"""Python's functions among the native frames. Debian's python3 is always tried, and the versions
that scripts/runtimes.sh installs where they are there."""

import math
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import pythons, servers
from support.access import USER, needs_root
from support.markers import slow_cases
from support.product import FIXTURES, fold, run, share
from support.pythons import DEBIAN, LOOP, SHOP, is_python, judge, share_of, start_shop
from support.recording import summary
from support.runtimes import stacks_of

pytestmark = needs_root

OUTPUT = "python.pb.gz"
FAST = ("-F", 4999)
CONTAINER = ("unshare", "--pid", "--fork", "--mount-proc", "--kill-child")


def record(*arguments, prefix=()):
    """Returns the stacks, and what the profiler said."""
    said = run("-o", OUTPUT, *arguments, prefix=prefix).stderr
    return stacks_of(OUTPUT), said


def watch(pid, *options, samples=600, prefix=()):
    """Records for longer and longer, until the machine has given the process enough time."""
    for seconds in (0.2, 0.8, 3, 12):
        stacks, said = record("--pid", pid, "-d", seconds, *options, prefix=prefix)
        if sum(stacks.values()) >= samples:
            break
    return stacks, said


def late_in(said):
    found = re.search(r"([\d,]+) of the samples kept only the native stack", said)
    return int(found[1].replace(",", "")) if found else 0


def assert_right(stacks, kind, at_least=97):
    verdict = judge(stacks, kind)
    assert verdict.right >= at_least and verdict.wrong < 0.5, verdict


def assert_split(stacks):
    """Within 3 points, or four standard errors if that is more."""
    count = sum(samples for stack, samples in stacks.items() if pythons.is_whole(stack))
    for name, wanted in ("slow_lookup", 60), ("render", 30), ("log", 10):
        margin = max(3, 4 * math.sqrt(wanted * (100 - wanted) / count))
        assert share_of(stacks, name) == pytest.approx(wanted, abs=margin)


def test_a_running_program_shows_its_functions_with_their_files_and_lines(start):
    stacks, said = watch(start_shop(start, DEBIAN, "split").pid, *FAST, samples=2000)
    assert_right(stacks, "split", at_least=99)
    assert_split(stacks)
    hottest = stacks.most_common(1)[0][0]
    first = next(at for at, frame in enumerate(hottest) if is_python(frame))
    assert [frame.name for frame in hottest[first - 1:first + 6]] == [
        LOOP, "<module>", "main", "repeat", "split", "Shop.slow_lookup", "spin"]
    lookup = hottest[first + 4]
    assert lookup.file == str(SHOP)
    assert pythons.SOURCE.split("\n")[lookup.line - 1].endswith("# sixty")
    assert "python3-dbg" not in said
    by_own_name, qualified = (run("report", OUTPUT, "--symbol", name).stdout
                              for name in ("slow_lookup", "Shop.slow_lookup"))
    assert re.findall(r"[\d.]+%", by_own_name) == re.findall(r"[\d.]+%", qualified) != []


@pytest.mark.parametrize("kind", ["callbacks", "fresh_code", "threads", *slow_cases(
    "more kinds of frame", "generators", "coroutines", "natives", "wide_names", "forks", "deep",
    "tiny_calls")])
def test_each_kind_of_frame_has_the_callers_that_the_source_implies(start, kind):
    stacks, _ = watch(start_shop(start, DEBIAN, kind).pid, *FAST)
    assert_right(stacks, kind)
    for name in {chain.split()[-2] for chain in pythons.CHAINS[kind]} - {"serve", "main"}:
        assert share_of(stacks, name) > 0, name


@pytest.mark.slow("the matrix of versions")
@pytest.mark.unsanitized("Debian's python3 takes the same paths")
@pytest.mark.parametrize("version", pythons.VERSIONS)
def test_each_version_is_read(start, version):
    python = pythons.python_of(version) or pytest.skip(
        f"Python {version} is not installed: scripts/runtimes.sh does that")
    for kind in ("generators", "tiny_calls", "fresh_code", "wide_names", "threads"):
        process = start_shop(start, python, kind)
        assert_right(watch(process.pid, *FAST, samples=300)[0], kind)
        process.kill()


@pytest.mark.slow("it links a program")
def test_a_shared_libpython_is_read(start):
    embedder = pythons.build_on_libpython(".") or pytest.skip("libpython3 is not installed")
    assert_right(watch(start_shop(start, embedder, "callbacks").pid, *FAST)[0], "callbacks")


def test_native_leaves_python_out(start):
    stacks, _ = watch(start_shop(start, DEBIAN, "split").pid, "--native", samples=20)
    assert not any(is_python(frame) for stack in stacks for frame in stack)
    assert share(fold(OUTPUT), LOOP) > 95


def test_python_that_starts_unannounced_is_found_and_its_late_samples_are_counted():
    Path("launch").write_text(f'#!/bin/sh\n"$1" -S {SHOP} natives 0.6; true\n')
    Path("launch").chmod(0o755)
    Path("interpreter").symlink_to(DEBIAN)
    stacks, said = record(*FAST, "--", "./launch", "./interpreter")
    in_loop = {stack: samples for stack, samples in stacks.items()
               if any(frame.name == LOOP for frame in stack)}
    bare = sum(samples for stack, samples in in_loop.items() if not any(map(is_python, stack)))
    assert late_in(said) == pytest.approx(bare, abs=5)
    assert share_of(stacks, "natives") > 20


@pytest.mark.slow("a second way to record")
def test_a_stack_too_deep_to_read_is_marked_incomplete(start):
    watch(start_shop(start, DEBIAN, "bottomless").pid, samples=50)
    stacks = fold(OUTPUT)
    assert share(stacks, lambda stack: stack[1:3] == ("[incomplete]", "descend")) > 50
    assert all("<module>" in stack or stack[1] == "[incomplete]" or "descend" not in stack
               for stack in stacks)
    assert summary(OUTPUT)["quality"]["incomplete"] > 0


@pytest.mark.slow("a second way to record")
def test_a_process_in_a_container_is_read_from_outside(start):
    container = start_shop(start, DEBIAN, "threads", prefix=CONTAINER)
    pid, = servers.children(container.pid)
    assert_right(watch(pid, *FAST)[0], "threads")


@pytest.mark.slow("a second way to record")
def test_a_profiler_in_a_container_reads_its_neighbour():
    stacks, _ = record(*FAST, "--", DEBIAN, "-S", SHOP, "natives", 0.6, prefix=CONTAINER)
    assert min(share_of(stacks, "checksum"), share_of(stacks, "draw")) > 5


def test_waits_show_the_python_that_waited(start):
    watch(start_shop(start, DEBIAN, "naps").pid, "--off-cpu", samples=40)
    stacks = fold(OUTPUT)
    assert share(stacks, "naps") > 90
    assert share(stacks, "long_nap") > share(stacks, "short_nap") > 5


@pytest.mark.slow("a second way to record")
def test_wall_time_shows_running_threads_and_those_that_never_wake(start):
    watch(start_shop(start, DEBIAN, "threads").pid, "--wall", samples=100)
    stacks = fold(OUTPUT)
    assert share(stacks, lambda stack: "Event.wait" in stack and "in_thread" not in stack) > 85
    assert min(share(stacks, "even"), share(stacks, "odd")) > 1


@pytest.mark.slow("a second way to record")
def test_a_tracepoint_shows_the_python_that_hit_it(start):
    stacks, _ = watch(start_shop(start, DEBIAN, "natives").pid, "-e",
                      "syscalls:sys_enter_getrandom", "-c", 11, samples=50)
    assert_right(stacks, "natives")
    assert share_of(stacks, "draw") == 100


@pytest.mark.parametrize("kind, container", [
    ("natives", ()), *slow_cases("more of the same reader", ("fresh_code", ()),
                                 ("threads", CONTAINER))])
def test_without_privilege_frames_are_right_or_counted_as_late(unprivileged, start, kind,
                                                               container):
    process = start_shop(start, DEBIAN, kind, (*container, *USER), shutil.copy(SHOP, "."))
    pid, = servers.children(process.pid) if container else [process.pid]
    stacks, said = watch(pid, prefix=USER, samples=150)
    verdict = judge(stacks, kind)
    # How many come late depends on the machine's load, and one that is wrong may be by chance.
    assert verdict.right > 20 and sum(verdict.faults.values()) <= 1 + verdict.samples / 200, verdict
    shown = sum(samples for stack, samples in stacks.items() if any(map(is_python, stack)))
    assert shown + late_in(said) == pytest.approx(verdict.samples, abs=3, rel=0.02)
    assert "sampling at 499 Hz" in said and "CAP_BPF" in said


@pytest.mark.slow("a second way to record")
def test_without_privilege_a_counted_event_says_that_it_needs_bpf(unprivileged):
    _, said = record("-e", "page-faults", "-c", 1, "--", DEBIAN, "-S", "-c",
                     "b'1' * 2_000_000", prefix=USER)
    assert re.search(r"\d of the samples came without .* page-faults needs BPF", said)


@pytest.mark.parametrize("flags, named", [
    (["-DVERSION=0x036300f0"], "Python 3.99"),
    *slow_cases("more versions", ([], "a Python older than 3.10"),
                (["-DVERSION=0x030e00b1"], "a pre-release of Python 3.14"),
                (["-DVERSION=0x030e00f0"], "an unusual build of Python 3.14"))])
def test_an_unknown_version_keeps_its_native_stacks_and_gets_a_note(flags, named):
    subprocess.run(["cc", "-O1", "-rdynamic", *flags, "-o", "other",
                    FIXTURES / "runtimes/other_python.c"], check=True)
    _, said = record("--", "./other")
    assert f"{os.getcwd()}/other holds {named}, whose functions cannot be read" in said
    assert share(fold(OUTPUT), "PyEval_EvalCode") > 80


@pytest.mark.slow("a service under load")
def test_the_slow_lookup_of_a_service_comes_first():
    with pythons.loaded_service(DEBIAN) as service:
        stacks, _ = watch(service.pid, *FAST)
    ours = {frame.name for stack in stacks for frame in stack if is_python(frame)}
    ranked = [symbol["name"] for symbol in summary(OUTPUT)["symbols"]]
    assert next(name for name in ranked if name in ours) == "slow_lookup"

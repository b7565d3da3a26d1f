"""pprof in both directions, against Go's own profiler and `go tool pprof`."""

import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import pprof
from support.product import FIXTURES, ROOT, fold, run, run_json

STORED = FIXTURES / "formats/stored"

needs_go = pytest.mark.skipif(not shutil.which("go"), reason="needs Go")


def go(*arguments, **options):
    cache = ROOT / "build/go-cache"
    environment = {**os.environ, "GOCACHE": str(cache), "GOPATH": str(cache / "path"),
                   "CGO_ENABLED": "0"}
    return subprocess.run(["go", *arguments], env=environment, check=True, stdout=subprocess.PIPE,
                          **options).stdout


def top(path, column):
    """{name: (flat, cumulative)} as `go tool pprof` counts them."""
    text = go("tool", "pprof", "-top", "-symbolize=none", "-nodefraction=0", "-unit=B",
              f"-sample_index={column}", path).decode(errors="surrogateescape")
    rows = re.findall(r"^ *(\d+)B? +\S+% +\S+% +(\d+)B? +\S+% +(.*?)(?: \(\S*inline\))?$",
                      text, re.MULTILINE)
    return {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}


def totals(stacks):
    """The same, of fold()'s result."""
    names = {name for stack in stacks for name in stack}
    return {name.removesuffix("_[k]"): (sum(n for stack, n in stacks.items() if stack[-1] == name),
                                        sum(n for stack, n in stacks.items() if name in stack))
            for name in names}


@pytest.fixture(scope="module")
def go_profiles(tmp_path_factory):
    directory = tmp_path_factory.mktemp("go")
    go("run", FIXTURES / "formats/go/profiled.go", cwd=directory)
    return directory


@needs_go
def test_a_cpu_profile_of_go_has_the_counts_that_go_finds(go_profiles):
    stacks = fold(go_profiles / "cpu.pb.gz")
    assert any(stack[:3] == ("runtime.main", "main.main", "main.weave") for stack in stacks)
    assert totals(stacks) == top(go_profiles / "cpu.pb.gz", "samples")


@needs_go
@pytest.mark.parametrize("flags, column", [
    (("--weight", "period"), "inuse_space"),
    ((), "inuse_objects"),
    (("--event", "alloc_space", "--weight", "period"), "alloc_space"),
])
def test_a_heap_profile_of_go_has_the_counts_that_go_finds(go_profiles, flags, column):
    path = go_profiles / "heap.pb.gz"
    assert totals(fold(path, *flags))["main.hoard"] == top(path, column)["main.hoard"]


@needs_go
def test_go_finds_our_counts_lines_and_threads_in_an_export():
    run("export", STORED / "version-1.svg", "-o", "ours.pb.gz")
    assert top("ours.pb.gz", "samples") == totals(fold(STORED / "version-1.svg"))
    assert b"src/weave.c:41" in go("tool", "pprof", "-top", "-lines", "ours.pb.gz")
    assert b"for 15.02ms, 15.00%" in go("tool", "pprof", "-top", "-tagfocus=tid=733", "ours.pb.gz")


@needs_go
def test_our_profile_is_whole_after_go_has_rewritten_it():
    ours = STORED / "version-1.pb.gz"
    rewritten = run("fold", input=go("tool", "pprof", "-proto", ours))
    original = run("fold", ours)
    assert (rewritten.stdout, rewritten.stderr) == (original.stdout, original.stderr)


def test_a_foreign_profile_gets_our_names_with_or_without_gzip():
    message = pprof.profile(
        pprof.sample([30, 20, 10, 7], 3), pprof.sample([7], 0),
        pprof.location(7, 2, 1), pprof.location(10, mapping=1), pprof.location(20),
        pprof.location(30, 3, mapping=2),
        names=[b"main", b"_ZN4loom4Reed4beatEv", b"vfs_read"],
        paths=[b"/lib/libc.so.6", b"[kernel.kallsyms]"])
    for data in message, gzip.compress(message):
        assert fold(input=data) == {
            ("main", "loom::Reed::beat", "[libc.so.6]", "[unknown]", "vfs_read_[k]"): 3}


def test_a_profile_without_counts_says_so_and_goes_by_weight():
    message = pprof.profile(pprof.sample([1], 900), pprof.sample([2], 100), pprof.location(1, 1),
                            pprof.location(2, 2), names=[b"wait", b"work"],
                            types=[(b"wall", b"microseconds")])
    assert "does not count samples" in run("fold", input=message).stderr
    report = run_json("report", "--symbol", "wait", input=message)["profiles"][0]
    assert (report["unit"], report["symbols"][0]["share"]) == ("microseconds", 90)


@pytest.mark.parametrize("parts, cause", [
    ([pprof.sample([1], -5)], "sample 1: a value is negative"),
    ([pprof.sample([1], 1), pprof.sample([9], 1)], "sample 2: .*a location that it lacks"),
    ([pprof.sample([1], 1, 2)], "sample 1: .*do not match the sample types"),
    ([pprof.sample([1], 2**63 - 1)] * 2, "sample 2: the counts overflow"),
    ([pprof.location(1, 1)], "location 2: .*an id is used twice"),
    ([pprof.location(2, 9)], "location 2: .*a function that it lacks"),
    ([], "it holds no samples"),
])
def test_a_faulty_profile_is_refused_with_its_place(parts, cause):
    Path("bad.pb").write_bytes(pprof.profile(pprof.location(1, 1), *parts))
    assert re.match(f"profile: bad.pb: {cause}", run("fold", "bad.pb", status=2).stderr)


def test_a_later_format_version_is_refused_and_a_later_key_is_not():
    def stored(*comments):
        return pprof.profile(pprof.sample([1], 4, 4), pprof.location(1, 1), comments=comments,
                             types=[(b"samples", b"count"), (b"weight", b"count")])

    assert "newer Flamerig" in run("fold", input=stored(b"#flamerig.format=2"), status=2).stderr
    assert fold(input=stored(b"#flamerig.format=1", b"#flamerig.later=x")) == {("main",): 4}


def test_export_refuses_a_name_that_promises_another_format():
    assert "profile flame" in run("export", "-o", "a.svg", input="a 1\n", status=2).stderr
    assert "needs a file" in run("export", input="a 1\n", status=2).stderr
    assert not os.listdir()

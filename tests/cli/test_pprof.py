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
@pytest.mark.parametrize("version", [1, 2])
def test_our_profile_is_whole_after_go_has_rewritten_it(version):
    ours = STORED / f"version-{version}.pb.gz"
    rewritten = run("fold", input=go("tool", "pprof", "-proto", ours))
    original = run("fold", ours)
    assert (rewritten.stdout, rewritten.stderr) == (original.stdout, original.stderr)


@needs_go
def test_go_finds_addresses_build_ids_inlining_and_each_event():
    run("export", STORED / "version-2.svg", "-o", "ours.pb.gz")
    raw = go("tool", "pprof", "-raw", "-symbolize=none", "ours.pb.gz").decode(errors="replace")
    mapping, = re.findall(r"0x11a4 M=(\d+) knot<.> src/weave.c:41.*\n +main src/weave.c:9", raw)
    assert re.search(f"^{mapping}: 0x0/0x0/0x0 /srv/loom 0123abcd", raw, re.MULTILINE)
    assert top("ours.pb.gz", "page-faults")["vfs_read"] == (900, 900)


@needs_go
def test_versions_that_go_has_mixed_are_refused():
    run("export", STORED / "version-1.pb.gz", "-o", "later.pb.gz")
    mixed = go("tool", "pprof", "-proto", STORED / "version-1.pb.gz", "later.pb.gz")
    assert "different format versions" in run("fold", input=mixed, status=2).stderr


def test_each_stored_event_can_be_counted_after_a_merge_and_a_filter():
    sample = STORED / "version-2.pb.gz"
    run("export", sample, sample, "--ignore", "knot", "-o", "two.pb.gz")
    assert "of cpu-clock (--event chooses another: page-faults)" in run("fold", "two.pb.gz").stderr
    assert fold("two.pb.gz", "--event", "page-faults", "--weight", "period") == {
        ("loom", "main", "vfs_read_[k]"): 1800}
    assert sum(fold("two.pb.gz").values()) == 60
    refusal = run("fold", "two.pb.gz", "--event", "cycles", status=2).stderr
    assert "Its events are cpu-clock, page-faults." in refusal


def test_a_merge_says_when_it_drops_an_event():
    result = run("fold", STORED / "version-2.pb.gz", STORED / "version-1.pb.gz")
    assert result.stderr.count("only the counted one was kept") == 1
    assert "200 samples:" in result.stderr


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

    assert "newer Flamerig" in run("fold", input=stored(b"#flamerig.format=3"), status=2).stderr
    assert fold(input=stored(b"#flamerig.format=1", b"#flamerig.later=x")) == {("main",): 4}


def two_measures(*values):
    samples = [pprof.sample([i], *pair) for i, pair in enumerate(values, 1)]
    return pprof.profile(*samples, pprof.location(1, 1), pprof.location(2, 2),
                         names=[b"spin", b"weave"],
                         types=[(b"made", b"bytes"), (b"kept", b"bytes")])


def test_an_empty_default_type_gives_way_to_one_with_values():
    message = two_measures((30, 0), (10, 0))
    result = run("fold", "--weight", "period", input=message)
    assert result.stdout == "spin 30\nweave 10\n"
    assert "kept, has no values, so made counts" in result.stderr
    assert "made, kept" in run("fold", "--event", "kept", input=message, status=2).stderr
    assert fold("--weight", "period", input=two_measures((30, 0), (10, 4))) == {("weave",): 4}


def test_negative_values_are_refused_with_the_event_that_works():
    message = two_measures((30, 5), (10, -5))
    assert "with --event made." in run("fold", input=message, status=2).stderr
    assert fold("--event", "made", "--weight", "period", input=message) == {
        ("spin",): 30, ("weave",): 10}
    assert "--event" not in run("fold", input=two_measures((3, -5), (-1, 5)), status=2).stderr


@pytest.mark.parametrize("event", ["cpu-clock", "page-faults"])
def test_the_losses_of_all_events_are_an_upper_bound_for_each(event):
    assert "at most 3 lost" in run("fold", STORED / "version-2.pb.gz", "--event", event).stderr


@pytest.mark.parametrize("name, warns", [
    ("a.json", True), ("a.TXT", True), ("a.folded.gz", True),
    ("a.pb.gz", False), ("a.pprof", False), ("cpu", False), ("run.2", False)])
def test_export_warns_of_a_name_that_suggests_another_format(name, warns):
    assert ("is gzipped pprof" in run("export", "-o", name, input="a;b 1\n").stderr) == warns
    assert fold(name) == {("a", "b"): 1}


def test_export_refuses_a_name_that_promises_another_format():
    assert "profile flame" in run("export", "-o", "a.svg", input="a 1\n", status=2).stderr
    assert "needs a file" in run("export", input="a 1\n", status=2).stderr
    assert not os.listdir()

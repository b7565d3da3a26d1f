"""Bad input is refused with the file, the place and the cause; past a limit, in little memory."""

import gzip
import os
import random
import re
from pathlib import Path

import pytest

from support import pprof
from support.product import FIXTURES, fold, run, run_json

FORMATS = FIXTURES / "formats"
MEBIBYTE = 1 << 20
DEPTH = 100000
SAMPLE = b"loom 731 90.000100: 1 cycles:\n"
SVG = b'<svg xmlns="http://www.w3.org/2000/svg">'

READING_VERBS = [("fold",), ("flame", "-o", "out.svg"), ("export", "-o", "out.pb.gz"),
                 ("report",), ("diff", FORMATS / "folded/order.in"), ("doctor",)]


def refusal(data, *verb, **options):
    """The cause, of a message that names the file and has a remedy."""
    Path("input").write_bytes(data)
    result = run(*(verb or ["fold"]), "input", status=2, **options)
    cause, remedy = result.stderr.split("\n", 1)
    assert cause.startswith("profile: input: ") and remedy.strip() and not result.stdout
    assert os.listdir() == ["input"]
    return cause.removeprefix("profile: input: ")


def inflating(start, piece, mebibytes):
    """A small gzip file of `start`, and then so much of `piece`."""
    return gzip.compress(start) + gzip.compress(piece * (MEBIBYTE // len(piece))) * mebibytes


def tower(depth):
    boxes = (b'<g><title>f (1 samples, 100%%)</title><rect x="0" y="%d" width="9"/></g>' % y
             for y in range(depth))
    return SVG + b"".join(boxes) + b"</svg>"


@pytest.mark.parametrize("verb", READING_VERBS, ids=lambda verb: verb[0])
def test_every_verb_refuses_an_empty_file(verb):
    assert refusal(b"", *verb).startswith("it is empty")


@pytest.mark.parametrize("data, cause", [
    (gzip.compress(b""), "it is empty"),
    (b"# a comment\n\n", "it has only comments"),
    (b"a;b 0\n", "it holds no samples"),
    (random.Random(1).randbytes(5000), r"byte \d+: it is binary data"),
    (bytes(5000), "byte 0: it is binary data"),
    (b"Dear all,\nthe server was slow at 10\nand later.\n", 'line 1: .*not recognised: "Dear'),
    (b"Error 404 again: no such page\n", "line 1: .*not recognised"),
    (b"loop:\n\tadd r1, r2\n\tdec r3\n", "line 1: .*not recognised"),
    (b"sample:\n" + b" " * 16 + b"50      page-faults      #   68.752 K/sec\n"
     + b" " * 17 + b"0      cpu-migrations   #    0.000 /sec\n", "line 1: .*not recognised"),
    (b"/dev/vda       104857600 20871524  79465664  21% /\n" * 3, "line 1: .*not recognised"),
    (b"   TIMER:       1608       622\n  NET_RX:         40        12\n", "line 1: .*not recog"),
    (b"Header:\n  ABI Version:                       0\nthe end\n", "line 1: .*not recognised"),
    (b"rchar: 6976\nwchar: 0\n", "line 1: .*not recognised"),
    (b'10.0.0.1 - - "GET /" 200 "Agent (X11; Linux)" 512\n' * 3, "line 1: .*not recognised"),
    (b"  bash-1977  [000] d..2. 17284.993652: sched_switch: a=b\n", "line 1: .*not recognised"),
    (pprof.field(1, pprof.field(1, pprof.field(2, b"loom"))), r"byte \d+: it is binary data"),
    (b"\x7fELF\x02\x01\x01" + bytes(99), "it is a program"),
    (b"\x28\xb5\x2f\xfd" + bytes(99), "it is compressed with zstd"),
    (b'{"traceEvents": []}\n', "it is JSON"),
    (b"<!doctype html>\n<html></html>\n", "it is a web page"),
    (gzip.compress(b"a;b 1\n" * 99)[:-8] + bytes(8), r"byte \d+: the gzip data is damaged"),
    ("a;b 1\n".encode("utf-16")[:-1], "the text is truncated"),
    (SVG + b"\n<g></a></svg>", "line 2: the SVG is damaged"),
    (SAMPLE + b"what a long line of nothing at all\n" * 20, "line 2: .*nor are most of the lines"),
], ids=lambda value: value[:20] if isinstance(value, str) else "")
def test_what_is_not_a_profile_is_refused_with_its_cause(data, cause):
    assert re.match(cause, refusal(data))


@pytest.mark.parametrize("name, unpack", [
    ("stored/version-1.svg", bytes), ("stored/version-1.pb.gz", bytes),
    ("stored/version-1.pb.gz", gzip.decompress), ("svg/titles.in", bytes)])
def test_a_truncated_file_never_passes_for_a_whole_one(name, unpack):
    data = unpack((FORMATS / name).read_bytes()).rstrip(b"\n")
    for length in [*range(100, len(data), len(data) // 12), len(data) - 1]:
        assert re.match(r"(line|byte|location|the pprof).*truncated", refusal(data[:length]))


def test_a_damaged_embedded_profile_is_not_replaced_by_the_boxes():
    graph = (FORMATS / "stored/version-1.svg").read_bytes()
    at = graph.index(b"H4sI") + 200
    assert refusal(graph[:at] + graph[at + 4:]).startswith("the embedded profile: byte")


def test_a_file_that_cannot_be_opened_is_named():
    assert "cannot read absent: No such file" in run("fold", "absent", status=2).stderr
    assert "the directory . holds no profiles" in run("fold", ".", status=2).stderr
    assert "standard input: it is empty" in run("fold", status=2).stderr


def test_counts_that_overflow_only_together_are_refused():
    Path("a").write_text(f"a;b {2**62}\n")
    assert "a: the counts overflow" in run("fold", "a", "a", status=2).stderr


PAST_A_LIMIT = {
    "folded depth": (lambda: b"a;" * DEPTH + b"a 1\n", "line 1: a stack is deeper"),
    "perf depth": (lambda: inflating(SAMPLE, b"\t1 f (/a)\n", 999), "line 100001: .*is deeper"),
    "listing depth": (lambda: inflating(b"@[\n", b"    f+1\n", 999), "line 100002: .*is deeper"),
    "pprof depth": (lambda: pprof.profile(pprof.sample([1] * (DEPTH + 1), 1), pprof.location(1, 1)),
                    "sample 1: a stack is deeper"),
    "graph depth": (lambda: tower(DEPTH + 2), "a stack is deeper"),
    "folded name": (lambda: b"a;" + b"n" * (MEBIBYTE + 1) + b" 1\n", "line 1: a name is longer"),
    "perf name": (lambda: SAMPLE + b"\t1 " + b"n" * MEBIBYTE, "line 2: a name is longer"),
    "pprof name": (lambda: pprof.profile(pprof.location(1, 1), names=[b"n" * (MEBIBYTE + 1)]),
                   "location 1: a name is longer"),
    "graph name": (lambda: inflating(SVG + b"<g><title>", b"n", 999), "line 1: a name is longer"),
    "line": (lambda: inflating(b"a;b 1\n" * 99, b"n", 999), "line 100 is longer"),
    "first line": (lambda: inflating(b"", b"n", 999), "line 1 is longer"),
    "inflated text": (lambda: inflating(b"a;b 1\n" * 99, b"#" * 4095 + b"\n", 9999),
                      "it inflates past the limit"),
    "inflated pprof": (lambda: inflating(pprof.profile() + b"\x32" + pprof.varint(1 << 30),
                                         b"\0", 999), r"byte \d+: the pprof data is larger"),
    "inlined frames": (lambda: pprof.profile(
        *(pprof.sample([1, i], 1) + pprof.location(i, i) for i in range(2, 999)),
        pprof.location(1, *[1] * 90000), names=[b"%d" % i for i in range(999)]),
        r"sample \d+: its locations average more than the limit"),
    "gzip layers": (lambda: gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"a 1\n")))),
                    "it is gzipped more often"),
    "XML nesting": (lambda: inflating(SVG, b"<g>", 999), "line 1: elements are nested deeper"),
    "XML tag": (lambda: inflating(SVG + b'<g id="', b"n", 999), "line 1: a tag is longer"),
}


@pytest.mark.unsanitized("ASan needs more address space than the cap")
@pytest.mark.parametrize("limit", PAST_A_LIMIT)
@pytest.mark.slow("a matrix of inputs that inflate to hundreds of MiB")
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_cpu_time(limit):
    make, cause = PAST_A_LIMIT[limit]
    cap = ("prlimit", f"--as={256 * MEBIBYTE}", "--cpu=20")
    assert re.match(cause, refusal(make(), prefix=cap))


def towers(count):
    """Stacks of the greatest depth, that share no frame."""
    return b"".join(b"r%d" % i + b";f" * (DEPTH - 1) + b" 1\n" for i in range(count))


@pytest.mark.unsanitized("ASan needs more address space than the cap")
@pytest.mark.slow("builds 32 million frames")
def test_stacks_are_refused_past_their_total_of_frames():
    cap = ("prlimit", f"--as={1024 * MEBIBYTE}")
    cause = refusal(gzip.compress(towers(1000), 1), prefix=cap)
    assert cause.startswith("line 321: the distinct stacks have more than the limit of 32,000,000")


@pytest.mark.parametrize("flags", [(), ("--no-embed",)])
def test_the_picture_of_many_deep_stacks_is_bounded_and_counts_every_sample(flags):
    run("flame", *flags, "-o", "out.svg", input=towers(10))
    assert Path("out.svg").stat().st_size < 40 * MEBIBYTE
    result = run("fold", "out.svg")
    if flags:
        assert result.stderr.startswith("10 samples") and "lower bounds" in result.stderr
    else:
        assert result.stdout.encode() == towers(10)


def test_an_external_entity_is_not_read():
    graph = b'<!DOCTYPE svg [<!ENTITY a SYSTEM "input">]>' + SVG + b"<title>&a;</title></svg>"
    assert "entity declarations" in refusal(graph)


def test_input_at_the_limits_is_read():
    for text in "a;" * (DEPTH - 1) + "a 1\n", "a;" + "n" * MEBIBYTE + " 1\n":
        run("export", "-o", "out.pb.gz", input=text)
        assert run("fold", "out.pb.gz").stdout == text


def test_a_stack_10000_deep_works_on_every_verb():
    names = tuple(f"f{i}" for i in range(10000))
    frames = "".join(f"\t{i:x} {name} (/loom)\n" for i, name in enumerate(reversed(names)))
    Path("deep.txt").write_text(SAMPLE.decode() + frames)
    for verb in READING_VERBS:
        run(*verb, "deep.txt")
    run("flame", "deep.txt", "--no-embed", "-o", "boxes.svg")
    run("flame", "deep.txt", "--no-embed", "--reverse", "--inverted", "-o", "turned.svg")
    run("diff", "deep.txt", "out.svg", "-o", "diff.svg")
    for path in "deep.txt", "out.svg", "out.pb.gz", "boxes.svg", "turned.svg":
        assert fold(path) == {("loom", *names): 1}
    symbol = run_json("report", "out.svg", "--symbol", "f9999")["profiles"][0]["symbols"][0]
    assert (symbol["samples"], symbol["self"]) == (1, 1)


@pytest.mark.unsanitized("ASan needs more address space than the cap")
def test_memory_follows_distinct_stacks_and_not_the_size_of_input_or_output():
    cap = ("prlimit", f"--as={48 * MEBIBYTE}")
    text = b"".join(SAMPLE + b"\t%x weave+0x%x (/loom)\n\n" % (i, i) for i in range(500000))
    assert fold(input=text, prefix=cap) == {("loom", "weave"): 500000}
    steps = [pprof.sample([1] * depth, 1) for depth in range(1, 1001)]
    message = pprof.profile(*steps, pprof.location(1, 1), names=[b"n" * 110])
    assert len(run("fold", input=message, prefix=cap).stdout) > 48 * MEBIBYTE

"""Each input of fixtures/formats comes out as its neighbour says, however it was saved."""

import gzip
import re
from pathlib import Path

import pytest

from support.product import FIXTURES, fold, run, run_json

FORMATS = FIXTURES / "formats"
INPUTS = sorted(FORMATS.glob("*/*.in"))
PLAIN = [FORMATS / f"{name}.in" for name in (
    "perf-script/inlined", "perf-script/source-lines", "folded/order", "listing/bpftrace",
    "svg/titles", "json/speedscope-sampled")]

SAVINGS = {
    "gzip": gzip.compress,
    "gzip twice": lambda data: gzip.compress(gzip.compress(data)),
    "gzip in two members": lambda data: gzip.compress(data[:50]) + gzip.compress(data[50:]),
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "byte order mark": lambda data: b"\xef\xbb\xbf" + data,
    "UTF-16": lambda data: data.decode().encode("utf-16"),
    "UTF-16, big-endian and unmarked": lambda data: data.decode().encode("utf-16-be"),
    "UTF-32, gzipped": lambda data: gzip.compress(data.decode().encode("utf-32")),
    "no last line break": lambda data: data.rstrip(b"\n"),
    "blank lines around": lambda data: b"\n\n" + data + b"\n\n",
}


def name_of(path):
    return f"{path.parent.name}/{path.stem}"


def wanted(path):
    return path.with_suffix(".want").read_bytes().decode(errors="surrogateescape")


@pytest.mark.parametrize("path", INPUTS, ids=name_of)
def test_an_input_comes_out_as_its_neighbour_says(path):
    is_read = path.with_suffix(".want").exists()
    result = run("fold", path, status=0 if is_read else 2)
    assert result.stdout == (wanted(path) if is_read else "")
    if not is_read:
        assert result.stderr.startswith(f"profile: {path}: ")
    if path.with_suffix(".says").exists():
        assert re.search(path.with_suffix(".says").read_text().strip(), result.stderr)
    else:
        assert result.stderr.count("\n") == 1, "only the trust line"


@pytest.mark.parametrize("path", PLAIN, ids=name_of)
def test_a_file_as_people_save_it_reads_like_a_clean_one(path):
    for saving, save in SAVINGS.items():
        result = run("fold", input=save(path.read_bytes()))
        assert result.stdout == wanted(path), saving
        assert "not understood" not in result.stderr, saving


@pytest.mark.parametrize("path", PLAIN, ids=name_of)
def test_content_decides_the_format_and_not_the_name(path):
    Path("profile.pb.gz").write_bytes(path.read_bytes())
    assert run("fold", "profile.pb.gz").stdout == wanted(path)


def test_samples_are_whole_across_the_ends_of_buffers():
    path = FORMATS / "perf-script/same-callers.in"
    text = path.read_bytes()
    result = run("fold", input=text * 3000 + b"stray text\n")
    assert fold(input=result.stdout) == {stack: 3000 * n for stack, n in fold(path).items()}
    assert f"line {3000 * len(text.splitlines()) + 1}," in result.stderr


@pytest.mark.parametrize("text", [
    "loom;spin 5\nloom;weave 91", "@[\n    weave+1\n]: 91",
    "    weave\n    -      loom (731)\n        91", "loom 731 90.000100: cycles:\n\t1620 wea"])
def test_a_last_line_without_its_newline_is_said_to_be_doubtful(text):
    assert "may have been cut" in run("fold", input=text).stderr
    assert "may have been cut" not in run("fold", input=text + "\n").stderr


def test_a_listing_keeps_its_source_lines_apart_from_its_names():
    path = FORMATS / "listing/bpftrace-source-places.in"
    assert run_json("report", path, "--symbol", "weave")["profiles"][0]["symbols"][0][
        "share"] == 100
    assert "knot.h:9" in run("report", path, "--lines", "knot").stdout


def waits_listed(**microseconds):
    return "".join(f"\n    finish_task_switch.isra.0\n    __schedule\n    --\n    {name}\n"
                   f"    -                loom (731)\n        {time}\n"
                   for name, time in microseconds.items())


def test_the_microseconds_of_offcputime_are_time_and_not_samples():
    text = ("Tracing off-CPU time (us) of PID 731 by user + kernel stack for 4 secs.\n"
            + waits_listed(nap=3_000_000, fetch=1_000_000))
    assert "2 samples, 4,000,000 microseconds off-CPU" in run("report", input=text).stderr
    nap = run_json("report", "--symbol", "nap", input=text)["profiles"][0]["symbols"][0]
    assert nap["share"] == 75 and nap["low"] < 50
    assert sorted(fold(input=text).values()) == [1_000_000, 3_000_000]


@pytest.mark.parametrize("text, doubted", [
    (waits_listed(nap=3001, fetch=1000), True),
    ("loom;nap;schedule;__schedule 3001\nloom;fetch;schedule_[k] 1000\n", True),
    ("loom;nap;schedule;__schedule 3001\nloom;spin 1000\n", False),
    ("loom;schedule;spin 3001\n", False),
])
def test_counts_of_stacks_that_end_in_the_scheduler_are_doubted(text, doubted):
    assert ("may be times off the CPU" in run("report", input=text).stderr) == doubted


def test_event_chooses_among_several():
    path = FORMATS / "perf-script/two-events.in"
    assert fold(path, "--event", "instructions") == {("loom", "main", "spin"): 1}
    assert "It has cycles:u (2 samples), instructions:u (1 sample)" in run(
        "fold", path, "--event", "branches", status=2).stderr


def test_event_chooses_one_kind_of_core():
    assert fold(FORMATS / "perf-script/hybrid-cpu.in", "--event", "cpu_core/cycles/") == {
        ("loom", "main", "spin"): 1}


def test_shares_go_by_period_and_folded_counts_by_samples():
    text = "".join(f"loom 731 90.00010{i}: {period} cycles:\n\t1620 {name} (/loom)\n\n"
                   for i, (name, period) in enumerate([("spin", 10), ("spin", 15), ("weave", 75)]))
    assert fold(input=text) == {("loom", "spin"): 2, ("loom", "weave"): 1}
    assert fold("--weight", "period", input=text) == {("loom", "spin"): 25, ("loom", "weave"): 75}
    for flags, share in ((), 25), (("--weight", "samples"), 200 / 3):
        report = run_json("report", "--symbol", "spin", *flags, input=text)
        assert report["profiles"][0]["symbols"][0]["share"] == pytest.approx(share, abs=0.01)


def test_a_function_is_one_symbol_however_the_jvm_ran_it():
    report = run_json("report", FORMATS / "folded/async-profiler.in",
                      "--symbol", "org/loom/Shed.open")
    assert report["profiles"][0]["symbols"][0]["samples"] == 15


def test_two_columns_are_drawn_as_a_difference_which_is_not_read_back():
    run("flame", FORMATS / "folded/two-columns.in", "-o", "change.svg")
    assert "weave (5 samples, 100.00%; +40.00%)" in Path("change.svg").read_text()
    assert "differential" in run("fold", "change.svg", status=2).stderr


def test_inputs_of_different_formats_are_added():
    result = run("fold", FORMATS / "perf-script/first-lines.in", "-", input="loom;main;weave 4\n")
    assert result.stdout == "loom;main;weave 10\n"
    assert "samples were added, and not their weights" in result.stderr


def test_different_events_are_added_only_on_request():
    inputs = [FORMATS / f"perf-script/{name}.in" for name in ("first-lines", "inlined")]
    assert "cannot add up different events" in run("fold", *inputs, status=2).stderr
    assert sum(fold(*inputs, "--weight", "samples").values()) == 9


def test_focus_and_ignore_choose_whole_samples():
    text = "a;b;c 1\na;b;read_[k] 2\na;d 4\n"
    assert fold("--focus", "^b$", "--ignore", "^read$", input=text) == {("a", "b", "c"): 1}
    assert sum(fold("--focus", r"_\[k\]", "--focus", "^d$", input=text).values()) == 6
    assert "no samples are left" in run("fold", "--focus", "z", input=text, status=2).stderr
    assert "not a regular expression" in run("fold", "--focus", "(", input=text, status=2).stderr

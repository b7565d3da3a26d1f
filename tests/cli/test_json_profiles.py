"""speedscope's JSON, V8's .cpuprofile and the Firefox Profiler's JSON; and refused formats.

test_formats.py has the stacks that each sample in fixtures/formats/json gives.
"""

import json
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.product import FIXTURES, fold, run, run_json, share

SAMPLES = FIXTURES / "formats/json"


def sample(name):
    return json.loads((SAMPLES / f"{name}.in").read_text())


def changed(name, path, value):
    """The sample as text, with the value at a path of keys replaced."""
    document = holder = sample(name)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return json.dumps(document)


@pytest.mark.parametrize("name", ["speedscope-threads", "cpuprofile", "firefox-66"])
def test_indentation_and_the_order_of_keys_change_nothing(name):
    expected = fold(SAMPLES / f"{name}.in")
    for style in ({"separators": (",", ":")}, {"indent": 0}, {"indent": "\t", "sort_keys": True}):
        for lead in ("", "\n", " \r\n"):
            assert fold(input=lead + json.dumps(sample(name), **style)) == expected


def test_measured_times_give_shares_but_not_millions_of_samples():
    text = changed("speedscope-sampled", ["profiles", 0, "weights"], [.1000001, .6, .2, .1])
    assert sum(fold(input=text).values()) == 4
    assert share(fold("--weight", "period", input=text), "knot") == pytest.approx(60, abs=0.01)


def test_profiles_of_different_measures_are_not_added_up():
    text = changed("speedscope-threads", ["profiles", 1, "unit"], "bytes")
    assert {stack[0] for stack in fold(input=text)} == {"warp"}
    assert "bytes" in run("fold", input=text).stderr
    assert fold("--event", "bytes", "--weight", "period", input=text) == {
        ("weft", "main", "knot"): 6}


def test_times_and_threads_can_be_chosen():
    assert fold(SAMPLES / "cpuprofile.in", "--time", "0.003-0.004") == {("(idle)",): 1}
    assert {stack[0] for stack in fold(SAMPLES / "firefox-66.in", "--thread", 43)} == {"weft"}


@pytest.mark.parametrize("linkage", ["-pie", "-no-pie"])
def test_samplys_addresses_are_named_from_the_program_with_that_build_id(linkage):
    subprocess.run(["gcc", "-O2", "-g", linkage, "-Wl,--build-id=0x1234abcd", "-o", "mixer",
                    FIXTURES / "annotate/mixer.c"], check=True)
    symbols = subprocess.run(["nm", "mixer"], capture_output=True, text=True, check=True).stdout
    address = next(int(line.split()[0], 16) for line in symbols.splitlines() if line[-4:] == " mix")
    document = sample("firefox-49")
    base = 0x400000 if linkage == "-no-pie" else 0
    document["threads"][0]["frameTable"]["address"][1] = address - base
    for build_id, name in (("1234abcd", "mix"), ("1234abce", "[mixer]")):
        document["libs"] = [{"path": str(Path("mixer").resolve()), "codeId": build_id}]
        assert fold(input=json.dumps(document))[("loom", "main", name)] == 7


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_nodes_own_profile_has_each_functions_samples():
    Path("spin.js").write_text("function spin() { for (const end = Date.now() + 150; "
                               "Date.now() < end;); }\nspin();\n")
    subprocess.run(["node", "--cpu-prof", "--cpu-prof-name=spin.cpuprofile", "spin.js"], check=True)
    document = json.loads(Path("spin.cpuprofile").read_text())
    names = {node["id"]: node["callFrame"]["functionName"] for node in document["nodes"]}
    expected = Counter(names[node] for node in document["samples"])
    stacks = fold("spin.cpuprofile")
    assert sum(stacks.values()) == len(document["samples"])
    assert sum(n for stack, n in stacks.items() if stack[-1] == "spin") == expected["spin"] > 0


@pytest.mark.parametrize("source", ["perf-script/source-lines.in", "json/speedscope-sampled.in",
                                    "folded/order.in"])
def test_what_we_write_for_speedscope_follows_its_format_and_reads_back(source):
    source = FIXTURES / "formats" / source
    assert "Warning" not in run("export", source, "-o", "out.speedscope.json").stderr
    document = json.loads(Path("out.speedscope.json").read_text())
    assert document["$schema"] == "https://www.speedscope.app/file-format-schema.json"
    [profile] = document["profiles"]
    assert profile["type"] == "sampled" and profile["unit"] in ("none", "nanoseconds")
    assert profile["endValue"] - profile["startValue"] == sum(profile["weights"])
    names = [frame["name"] for frame in document["shared"]["frames"]]
    assert {tuple(names[frame] for frame in stack): weight for stack, weight
            in zip(profile["samples"], profile["weights"])} == fold(source, "--weight", "period")
    assert fold("out.speedscope.json") == fold(source)
    [ours], [theirs] = (run_json("report", path)["profiles"]
                        for path in (source, "out.speedscope.json"))
    assert ours["samples"] == theirs["samples"]


@pytest.mark.parametrize("name, path, value, words", [
    ("speedscope-sampled", ["profiles", 0, "weights"], [1], "4 samples and 1 weights"),
    ("speedscope-sampled", ["profiles", 0, "weights", 1], -1, "a sample weighs -1"),
    ("speedscope-sampled", ["profiles", 0, "samples", 2], [3], "sample 2 has a frame"),
    ("speedscope-sampled", ["profiles", 0, "unit"], "furlongs", "its type or its unit"),
    ("speedscope-threads", ["profiles", 0, "events", 2, "at"], 1, "event 2 is earlier"),
    ("speedscope-threads", ["profiles", 0, "events", 2, "frame"], 0, "nor closes the innermost"),
    ("speedscope-threads", ["profiles", 0, "events", 5, "type"], "O", "never closed"),
    ("cpuprofile", ["samples", 1], 99, "sample 1 is of a node"),
    ("cpuprofile", ["nodes", 0, "children"], [1], "is its own caller"),
    ("cpuprofile", ["nodes", 0, "id"], 1, "no id of its own"),
    ("firefox-49", ["threads", 0, "stackTable", "prefix", 0], 1, "does not come before it"),
    ("firefox-66", ["shared", "funcTable", "name"], [], "that the file does not list"),
    ("firefox-66", ["meta"], {"version": 27}, "Gecko's raw form"),
])
def test_a_file_that_contradicts_itself_is_refused(name, path, value, words):
    assert words in run("fold", input=changed(name, path, value), status=2).stderr


def test_a_truncated_file_is_refused():
    assert "the JSON is truncated" in run("fold", input=json.dumps(sample("cpuprofile"))[:-1],
                                          status=2).stderr


@pytest.mark.parametrize("content, words", [
    ('{\n  "resourceProfiles": []}', "an OTLP profile"),
    ("\n\x1c\n\x1a\n\x18\n\x0cservice.name\x12\x08\n\x06loomer", "an OTLP profile"),
    ('[{"ph": "X", "name": "weave"}]', "a trace in Chrome's format"),
    ("# callgrind format\nevents: Ir\n\nfl=loom.c\nfn=weave\n" + "16 20\n" * 99, "callgrind"),
    ("\n              loom`weave+0x1c\n              loom`main+0x8\n               12\n", "DTrace"),
    ('<?xml version="1.0"?>\n<trace-query-result><node/></trace-query-result>', "xctrace"),
    ("Nettrace\x14\0\0\0", "dotnet-trace convert"),
], ids=lambda value: value[:12].strip())
def test_another_well_known_format_is_refused_by_name_with_a_remedy(content, words):
    message = run("fold", input=content, status=2).stderr
    assert words in message and "not a format that we read" in message and "\n  " in message


def test_folded_stacks_from_dtrace_are_still_read():
    assert fold(input="loom`main;loom`weave 3\n") == {("loom`main", "loom`weave"): 3}

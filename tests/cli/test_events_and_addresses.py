"""Answers count one event and go by function, whatever else a stored profile tells apart."""

import gzip
import json
import math
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import pprof
from support.product import FIXTURES, fold, run, run_json

# Thread 733, and the only stack with unknown and cut frames, have no page faults.
TWO_EVENTS = FIXTURES / "formats/stored/version-2.svg"
FAULTS = ["--event", "page-faults"]


def symbols(*arguments):
    return run_json("report", *arguments)["profiles"][0]["symbols"]


def settings(svg):
    return json.loads(ElementTree.fromstring(svg).find(".//*[@id='settings']").text)


@pytest.mark.parametrize("arguments", [
    ["fold"], ["report", "--top", "0"], ["report", "--by", "thread"], ["report", "--by", "module"],
    ["report", "--match", "."], ["report", "--callees", "loom"], ["diff", TWO_EVENTS],
    ["diff", TWO_EVENTS, "--match", "^\\["],
], ids=lambda arguments: " ".join(map(str, arguments)).replace(str(TWO_EVENTS), "INPUT"))
def test_what_only_another_event_sampled_is_not_shown(arguments):
    unsampled = re.compile(r"\[unknown\]|\[incomplete\]|733")
    assert unsampled.search(run(*arguments, TWO_EVENTS).stdout)
    assert not unsampled.search(run(*arguments, TWO_EVENTS, *FAULTS).stdout)


def test_a_name_that_only_another_event_sampled_is_neither_found_nor_suggested():
    row, = symbols(TWO_EVENTS, *FAULTS, "--symbol", "[unknown]")
    assert (row["samples"], row["matched"], row.get("did_you_mean")) == (0, [], None)
    assert "Did you mean" not in run(
        "report", TWO_EVENTS, *FAULTS, "--callers", "[unknown]", status=2).stderr


def test_a_filter_scales_cpu_time_by_the_clock_whichever_event_is_counted():
    run("export", TWO_EVENTS, *FAULTS, "--focus", "vfs_read", "-o", "part.pb.gz")
    before = run_json("diff", "part.pb.gz", "part.pb.gz", "--event", "cpu-clock")["before"]
    assert before["cpu_us"] == pytest.approx(25025, abs=1)


def test_a_merge_that_drops_an_event_drops_the_rows_that_only_it_had():
    run("export", TWO_EVENTS, *FAULTS, "-o", "faults.pb.gz")
    Path("more.folded").write_text("loom;main 1\n")
    run("export", "faults.pb.gz", "more.folded", "-o", "sum.pb.gz")
    assert b"[unknown]" not in gzip.decompress(Path("sum.pb.gz").read_bytes())
    assert sum(fold("sum.pb.gz").values()) == 13


def spread_over(addresses, name):
    """main calls parse and send, each of which is sampled at so many addresses."""
    parts = [pprof.location(1, 1, mapping=1, address=0x10)]
    for number in range(2, 2 + 2 * addresses):
        parts += [pprof.location(number, 2 + number % 2, mapping=1, address=0x100 + number),
                  pprof.sample([number, 1], 600 // addresses)]
    Path(name).write_bytes(pprof.profile(
        *parts, names=[b"main", b"parse", b"send"], paths=[b"/srv/shop"]))
    return name


@pytest.mark.parametrize("arguments", [
    ["report", "--format", "csv"], ["report", "--format", "csv", "--match", "^p"],
    ["report", "--format", "csv", "--symbol", "send"], ["report", "--callees", "main"],
    ["fold", "--focus", "send"],
], ids=" ".join)
def test_answers_do_not_depend_on_how_many_addresses_a_function_has(arguments):
    few, many = spread_over(1, "few.pb"), spread_over(50, "many.pb")
    assert run(*arguments, many).stdout == run(*arguments, few).stdout


def test_the_noise_limit_of_a_differential_graph_counts_boxes_and_not_addresses():
    def limit(addresses):
        name = spread_over(addresses, "side.pb")
        run("diff", name, name, "-o", "diff.svg")
        return settings(Path("diff.svg").read_bytes())["diff"]["usualLimits"][0]

    boxes, samples = 4, 1200
    expected = math.sqrt(2 * math.log(boxes / 0.05) * 2 / samples)
    assert [limit(1), limit(50)] == pytest.approx([expected, expected])

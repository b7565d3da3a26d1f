"""Reports and diffs of real recordings."""

import pytest
from pytest import approx

from support.access import needs_root
from support.made_profiles import changes, rows
from support.product import FIXTURES, run, run_json
from support.recording import fixture

pytestmark = [needs_root, pytest.mark.alone("a neighbour makes two runs of one program differ")]


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    directory = tmp_path_factory.mktemp("recordings")
    paths = {name: directory / f"{name}.svg" for name in ("first", "second", "slowed")}
    for name, path in paths.items():
        run("-e", "cpu-clock", "-o", path, "--", fixture("slowed"), 6 if name == "slowed" else 1)
    return paths


def test_two_recordings_of_one_program_flag_nothing_above_2_points(recordings):
    # Other programs' interrupts, and the price of a system call, really do differ between runs.
    result = run_json("diff", recordings["first"], recordings["second"], "--fail-above", 2,
                      "--ignore", r"_\[k\]$")
    assert result["before"]["variance"] == "time slices"
    assert not [change for change in result["changes"]
                if change["significant"] and abs(change["delta"]) > 2]


def test_a_planted_slowdown_heads_the_table_and_fails_the_gate(recordings):
    files = recordings["first"], recordings["slowed"]
    name, head = next(iter(changes(*files).items()))
    assert name == "checksum" and head["significant"]
    assert head["cpu_us_after"] / head["cpu_us_before"] == approx(6, rel=0.5)
    assert "checksum grew" in run("diff", *files, "--fail-above", 10, status=1).stderr


def test_lines_are_those_of_the_source(recordings):
    source = (FIXTURES / "recording/slowed.c").read_text().splitlines()
    hottest = [source[int(place.rpartition(":")[2]) - 1].split("(")[0].strip()
               for place in rows(recordings["slowed"], "--lines", "main") if "slowed.c" in place]
    assert set(hottest[:3]) == {"parse", "render", "checksum"}

"""A diff's verdict on CPU time, and --fail-slower. tests/unit has its error rates."""

import csv
import io
import math
import statistics

import pytest
from pytest import approx

from support.made_profiles import Sample, changes, line_with, message, write_folded, write_stored
from support.product import run, run_json

MILLISECOND = 10**6
USUAL = {"parse": 3000, "checksum": 1000}
SPEEDS = (0.98, 0.99, 1, 1.01, 1.02)


def recording(path, milliseconds, speed=1, **settings):
    counts = {name: round(count * speed) for name, count in milliseconds.items()}
    settings.setdefault("seconds", sum(counts.values()) / 1000)
    return write_stored(path, [Sample(("app", "main", name), count * MILLISECOND, count=count)
                               for name, count in counts.items()], **settings)


def sides(after, speeds=SPEEDS, **settings):
    return (*(recording(f"a{n}", USUAL, speed, **settings) for n, speed in enumerate(speeds)),
            "--versus",
            *(recording(f"b{n}", after, speed, **settings) for n, speed in enumerate(speeds)))


EVENLY_SLOWER = {"parse": 3600, "checksum": 1200}


def test_code_that_slows_down_evenly_changes_no_share_and_fails_the_gate_on_time():
    files = sides(EVENLY_SLOWER)
    run("diff", *files, "--fail-above", 0)
    result = run("diff", *files, "--fail-slower", 5, status=1)
    assert "CPU time grew by 20.00%, which is above --fail-slower 5." in result.stderr
    assert "That is significant: the 95% interval is +17.3% to +22.8%." in result.stdout
    assert line_with(result.stdout, "parse").endswith("slower, +20.0% not significant parse")
    run("diff", *files, "--fail-slower", 20)
    run("diff", *files, "--fail-slower", 5, "--fail-above", 50, status=1)


def test_the_interval_is_students_on_the_logarithms():
    cpu = run_json("diff", *sides(EVENLY_SLOWER))["cpu"]
    margin = 2.306004 * statistics.stdev(map(math.log, SPEEDS)) * math.sqrt(2 / 5)
    assert (cpu["before"], cpu["after"], cpu["change"]) == approx((4, 4.8, 20), rel=1e-3)
    assert (cpu["low"], cpu["high"]) == approx(
        (120 * math.exp(-margin) - 100, 120 * math.exp(margin) - 100))
    assert cpu["significant"] is True and cpu["per"] == "run"


def test_noise_and_speed_ups_pass_the_gate():
    assert run("diff", *sides(USUAL), "--fail-slower", 5).stderr.count("--fail-slower") == 0
    run("diff", *sides({"parse": 2000, "checksum": 1000}), "--fail-slower", 0)
    noisy = sides(EVENLY_SLOWER, speeds=(0.5, 1, 2))
    assert "is not ruled out" in run("diff", *noisy, "--fail-slower", 5).stderr
    assert "passes parse (+20.00%)" in run("diff", *noisy, "--fail-slower", 5, "--symbol",
                                           "parse").stderr


def test_only_the_function_that_got_slower_has_more_time():
    files = sides({"parse": 3000, "checksum": 2000})
    found = changes(*files)
    assert found["parse"]["significant"] and found["parse"]["verdict"] == "shrank"
    assert {name: (round(change["cpu_change"]), change["cpu_significant"],
                   change["self_cpu_significant"]) for name, change in found.items()} == {
        "checksum": (100, True, True), "parse": (0, False, False), "main": (25, True, False),
        "app": (25, True, False)}
    assert changes(*files, "--symbol", "checksum")["checksum"] == found["checksum"]
    row = next(csv.DictReader(io.StringIO(run("diff", *files, "--format", "csv").stdout)))
    assert (row["name"], float(row["cpu_change"]), row["cpu_significant"]) == (
        "checksum", 100, "true")


def test_the_gate_on_time_can_watch_chosen_symbols():
    gate = ("diff", *sides({"parse": 3000, "checksum": 1300, "new": 50, "rare": 1}),
            "--fail-slower", 10)
    run(*gate)
    run(*gate, "--symbol", "parse")
    assert "checksum grew (+30.00%)" in run(*gate, "--symbol", "checksum", status=1).stderr
    run(*gate, "--symbol", "new", status=1)
    assert "too few samples" in run(*gate, "--symbol", "rare", status=2).stderr


def test_a_name_that_neither_side_has_stops_one_gate_and_gets_a_warning_from_the_other():
    asked = ("diff", *sides(USUAL), "--symbol", "chcksum")
    assert "watch chcksum: neither side" in run(*asked, "--fail-slower", 5, status=2).stderr
    assert "watches chcksum, which neither side has" in run(*asked, "--fail-above", 5).stderr
    assert "neither side" not in run(*asked).stderr


def test_one_recording_a_side_cannot_tell():
    files = recording("a", USUAL), recording("b", {"parse": 9000, "checksum": 1000})
    result = run_json("diff", *files)
    assert [result["cpu"][key] for key in ("change", "low", "high", "significant")] == [
        approx(150), None, None, False]
    assert not any(change["cpu_significant"] for change in result["changes"])
    assert "one run of each side" in run("diff", *files, "--fail-slower", 5, status=2).stderr


def test_a_recording_that_is_given_twice_is_no_repeat():
    def started(path, second, milliseconds=USUAL):
        with open(recording(path, milliseconds), "ab") as file:
            file.write(message((9, second * 10**9)))
        return path

    after = "--versus", started("b1", 3, EVENLY_SLOWER), started("b2", 4, EVENLY_SLOWER)
    gate = "--fail-slower", 5
    run("diff", started("a1", 1), started("a2", 2), *after, *gate, status=1)
    copied = "diff", "a1", started("copy", 1), *after
    assert "the same recording twice" in run(*copied, *gate, status=2).stderr
    assert run_json(*copied)["cpu"]["significant"] is False


def test_a_single_run_is_judged_by_the_noise_of_the_other_side():
    before = sides(USUAL)[:6]
    run("diff", *before, recording("slow", USUAL, 1.2), "--fail-slower", 1, status=1)
    run("diff", *before, recording("usual", USUAL, 1.03), "--fail-slower", 1)


@pytest.mark.parametrize("make", [
    lambda path: write_folded(path, {"app;main": 500}),
    lambda path: write_stored(path, [Sample(("app", "main"), 9)], "off-cpu", "microseconds",
                              off_cpu=1)])
def test_without_cpu_time_there_is_no_verdict(make):
    files = (make("a"), "a", "--versus", "a", "a")
    result = run_json("diff", *files)
    assert result["cpu"] is None
    assert {(row["cpu_change"], row["cpu_significant"]) for row in result["changes"]} == {
        (None, False)}
    assert "cannot tell" in run("diff", *files, "--fail-slower", 5, status=2).stderr


@pytest.mark.parametrize("settings", [{}, {"knows_lost": 1, "lost": 460}])
def test_time_that_no_sample_saw_is_in_no_function(settings):
    files = (recording("a", {"hot": 400}),
             recording("b", {"hot": 400}, cpu_time_ns=860 * MILLISECOND, **settings))
    result = run_json("diff", *files)
    assert (result["after"]["cpu_us"], result["after"]["unsampled_us"]) == (860_000, 460_000)
    assert changes(*files)["hot"]["cpu_us_after"] == 400_000
    assert "No sample saw 0.0% of the CPU time before, and 53.5% after." in run(
        "diff", *files).stdout


@pytest.mark.parametrize("flags", [("--focus", "hot"), ("--ignore", "cold")])
def test_a_filter_keeps_only_the_time_of_the_samples_that_it_keeps(flags):
    used = {"hot": 400, "cold": 100}
    files = recording("a", used), recording("b", used, cpu_time_ns=860 * MILLISECOND)
    result = run_json("diff", *files, *flags)
    assert (result["after"]["cpu_us"], result["cpu"]["change"]) == (400_000, 0)
    lossy = recording("c", used, cpu_time_ns=860 * MILLISECOND, knows_lost=1, lost=360)
    assert run_json("diff", files[0], lossy, *flags)["cpu"] is None


@pytest.mark.parametrize("used, faster", [(4000, False), (3400, True)])
def test_a_function_whose_time_went_unseen_is_not_faster(used, faster):
    after = [recording(f"c{n}", {"parse": 3000, "checksum": 400}, speed,
                       cpu_time_ns=round(used * speed * MILLISECOND))
             for n, speed in enumerate(SPEEDS)]
    assert changes(*sides(USUAL)[:6], *after)["checksum"]["cpu_significant"] == faster


def test_functions_get_no_verdict_where_most_of_the_time_went_unseen():
    after = [recording(f"c{n}", USUAL, speed / 4, cpu_time_ns=round(3e9 * speed))
             for n, speed in enumerate(SPEEDS)]
    gate = "diff", *sides(USUAL)[:6], *after, "--fail-slower", 5
    run(*gate)
    assert "no sample saw most" in run(*gate, "--symbol=parse", status=2).stderr


def test_lost_samples_do_not_make_a_function_faster():
    after = [recording(f"lossy{n}", USUAL, speed / 2, knows_lost=1, lost=2000,
                       cpu_time_ns=round(4e9 * speed)) for n, speed in enumerate(SPEEDS)]
    files = (*sides(USUAL)[:6], *after)
    assert not any(change["cpu_significant"] for change in changes(*files).values())
    run("diff", *files, "--fail-slower", 5)
    assert "were lost" in run("diff", *files, "--fail-slower", 5, "--symbol=parse", status=2).stderr


def test_it_says_whether_it_compares_jobs_or_seconds():
    assert "one whole job: they last 4.00 s before and 4.80 s after" in run(
        "diff", *sides(EVENLY_SLOWER)).stdout
    assert "Each recording lasts 10.0 s. If -d ended them" in run(
        "diff", *sides(USUAL, seconds=10)).stdout


def test_a_saturated_server_is_judged_by_the_requests_of_each_recording():
    gate = ("diff", *sides(USUAL, speeds=(1, 1, 1), seconds=4), "--fail-slower", 1, "--requests")
    assert "a number for each recording" in run(*gate, "3000,2700", status=2).stderr
    run(*gate, "900,1000,1100,800,900,1000")
    cpu = run_json(*gate, "995,1000,1005,795,800,805", status=1)["cpu"]
    assert (cpu["before"], cpu["change"], cpu["per"]) == (
        approx(0.004, rel=1e-3), approx(25, rel=1e-3), "request")
    assert "--requests cannot be" in run(*gate, "1,2,3", status=2).stderr

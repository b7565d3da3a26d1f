"""--time and --thread, against sums over the made-up entries themselves."""

import random
from collections import Counter
from pathlib import Path

import pytest

from support.made_profiles import Sample, rows, write_folded, write_perf_script
from support.product import FIXTURES, fold, run, run_json
from support.timelines import stalled_shop, write_timeline

ENTRIES = stalled_shop()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return write_timeline(tmp_path_factory.mktemp("shop") / "shop.pb", ENTRIES, 4)


def expected(first=0, past=10**9, holds=lambda entry: True):
    weights = Counter()
    for entry in filter(holds, ENTRIES):
        names = tuple(frame.partition("@")[0] for frame in entry.stack)
        weights[names] += entry.within(first, past)
    return +weights


def seconds(first, past):
    return f"{first / 1e6:.6f}-{past / 1e6:.6f}"


def test_any_time_keeps_exactly_what_lies_within_it(shop):
    chance = random.Random(5)
    for _ in range(8):
        first = chance.randrange(3_900_000)
        past = first + chance.choice([900, 60_000, 1_500_000])
        assert fold(shop, "--time", seconds(first, past)) == expected(first, past)


def test_either_end_may_be_left_out(shop):
    assert fold(shop, "--time", "3.32-") == expected(3_320_000)
    assert fold(shop, "--time=-1.33") == expected(0, 1_330_000)


def test_the_time_of_a_stall_shows_what_every_thread_did(shop):
    threads = rows(shop, "--time", "1.315-1.355", "--by", "thread")
    assert {name: round(row["weight"], -3) for name, row in threads.items()} == dict.fromkeys(
        ["shop (100)", "clerk-0 (101)", "clerk-1 (102)", "clerk-2 (103)", "sweeper (104)",
         "gauge (105)"], 40_000)
    assert threads["sweeper (104)"]["running_share"] == threads["sweeper (104)"]["share"]
    assert threads["clerk-1 (102)"]["blocked_share"] == threads["clerk-1 (102)"]["share"]


@pytest.mark.parametrize("verb, name", [("export", "part.pb.gz"), ("flame", "part.svg")])
def test_a_saved_part_keeps_the_times_of_its_recording(shop, verb, name):
    run(verb, shop, "--time", "1.2-2.5", "-o", name)
    assert fold(name, "--time", "1.3-1.34") == expected(1_300_000, 1_340_000)
    assert "from 1.2 s to 2.500 s" in run("fold", name, "--time", "0-1", status=2).stderr


def test_inputs_follow_each_other_whether_merged_before_or_after(shop):
    run("export", shop, shop, "-o", "both.pb.gz")
    wanted = expected(3_300_000) + expected(0, 1_340_000)
    assert fold(shop, shop, "--time", "3.3-5.34") == wanted
    assert fold("both.pb.gz", "--time", "3.3-5.34") == wanted


def test_a_focus_and_a_time_give_the_same_in_either_order(shop):
    run("export", shop, "--focus", "find_price", "-o", "locks.pb.gz")
    assert fold("locks.pb.gz", "--time", "1.32-3.33") == expected(
        1_320_000, 3_330_000, lambda entry: "find_price" in entry.stack)


def test_a_thinned_log_says_so_and_estimates_only_the_ends():
    thinned = write_timeline("thinned.pb", ENTRIES, 4, threshold=8000)
    assert fold(thinned) == expected()
    assert "every wait of 8 ms or more" in run("report", thinned).stderr
    assert fold(thinned, "--time", "1.25-2.5") == expected(1_250_000, 2_500_000)
    part = run_json("report", thinned, "--time", "1.2-2.55")["profiles"][0]
    assert part["weight"] == pytest.approx(expected(1_200_000, 2_550_000).total(), rel=0.015)
    assert "are estimated" in part["notes"][-1]


def test_without_a_log_the_time_widens_to_slices_and_says_so():
    old = write_timeline("old.pb", ENTRIES, 4, with_log=False)
    assert fold(old, "--time", "1.31-1.36") == expected(1_250_000, 1_375_000)
    assert "widened to 1.25-1.375" in run("fold", old, "--time", "1.31-1.36").stderr


def test_a_merge_with_an_input_that_has_no_log_does_not_pass_for_exact(shop):
    run("export", shop, write_timeline("old.pb", ENTRIES, 4, with_log=False), "-o", "both.pb.gz")
    assert fold("both.pb.gz", "--time", "5.31-5.36") == expected(1_250_000, 1_375_000)


def test_perf_script_text_and_its_stored_form_have_exact_times():
    write_perf_script("in.txt", [Sample(("app", f"step_{at // 10}"), 1000000, at / 1000)
                                 for at in range(300)])
    run("export", "in.txt", "-o", "out.pb.gz")
    for name in "in.txt", "out.pb.gz":
        assert fold(name, "--time", "0.125-0.143") == {
            ("app", "step_12"): 5, ("app", "step_13"): 10, ("app", "step_14"): 3}


@pytest.mark.parametrize("flags, tids", [
    (["sweeper"], {104}), (["102"], {102}), (["clerk-*"], {101, 102, 103}),
    (["gauge", "100"], {100, 105}),
])
def test_a_thread_is_chosen_by_name_id_or_pattern(shop, flags, tids):
    assert fold(shop, *(f"--thread={flag}" for flag in flags), "--time", "1-2") == expected(
        1_000_000, 2_000_000, lambda entry: entry.tid in tids)


@pytest.mark.parametrize("verb", [["report"], ["report", "--waits"], ["flame"], ["fold"],
                                  ["export", "-o", "out.pb.gz"], ["diff", "SHOP"]])
def test_every_verb_that_reads_takes_both(shop, verb):
    said = run(*(shop if word == "SHOP" else word for word in verb), shop, "--time", "1.3-1.4",
               "--thread", "clerk-1").stderr
    assert "--time 1.3-1.4 kept" in said and "--thread 'clerk-1' kept" in said


@pytest.mark.parametrize("flags, words", [
    (["--time", "2"], 'cannot be "2"'), (["--time", "1-x"], 'cannot be "1-x"'),
    (["--time", "nan-2"], "cannot be"), (["--time", "2-1"], "does not end after it starts"),
    (["--time", "7-8"], "runs from 0 s to 4.000 s"), (["--thread", "clerk"], "clerk-0 (101)"),
])
def test_a_choice_that_holds_nothing_names_what_there_is(shop, flags, words):
    assert words in run("report", shop, *flags, status=2).stderr


def test_folded_stacks_have_threads_but_no_times():
    write_folded("in.folded", {"app;main": 3, "other;main": 4})
    assert fold("in.folded", "--thread", "app") == {("app", "main"): 3}
    assert "has none" in run("fold", "in.folded", "--time", "0-1", status=2).stderr


def test_a_graph_with_a_log_is_the_same_when_drawn_again(shop):
    run("flame", shop, "-o", "first.svg")
    run("flame", "first.svg", "-o", "second.svg")
    assert Path("first.svg").read_text() == Path("second.svg").read_text()


def test_the_stored_sample_of_a_log_opens_whole():
    """An earlier build exported it from stalled_shop(), with --time 1.305-1.365."""
    stored = FIXTURES / "formats/stored/version-2-log.pb.gz"
    assert fold(stored, "--time", "1.31-1.362") == expected(1_310_000, 1_362_000)
    wakers = [wait["waker"]["thread"] for wait in run_json("report", stored, "--waits")["waits"]]
    assert sorted(wakers) == ["clerk-0", "clerk-1", "sweeper"]

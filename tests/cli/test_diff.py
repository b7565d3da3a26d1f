"""What a diff shows, what it takes for noise, and its gate. tests/unit has its error rates."""

import math
from pathlib import Path

import pytest
from pytest import approx

from support.made_profiles import (Sample, changes, flagged, line_with, write_folded,
                                   write_perf_script, write_stored)
from support.product import FIXTURES, run, run_json

STUDY = FIXTURES / "reports/interrupts.folded", FIXTURES / "reports/busy-poll.folded"
MILLISECOND = 10**6


def two_way(path, hot, total=10_000):
    return write_folded(path, {"app;main;stage;hot": hot, "app;main;rest": total - hot})


def by_second(path, hot_counts, each=1000, event="cpu-clock"):
    """So many of each second's samples are hot, spread evenly over it."""
    return write_perf_script(path, [
        Sample(("app", "hot" if (tick + 1) * hot // each > tick * hot // each else "rest"),
               MILLISECOND, second + tick / each)
        for second, hot in enumerate(hot_counts) for tick in range(each)], event)


def timed(path, milliseconds, **settings):
    return write_stored(path, [Sample(("app", name), count * MILLISECOND, count=count)
                               for name, count in milliseconds.items()], **settings)


def test_the_table_has_what_grew_appeared_shrank_and_vanished():
    write_folded("a", {"app;up": 100, "app;down": 400, "app;gone": 200, "app;same": 300})
    write_folded("b", {"app;up": 3500, "app;down": 1500, "app;new": 2000, "app;same": 3000})
    result = run_json("diff", "a", "b")
    assert (result["before"]["samples"], result["after"]["samples"]) == (1000, 10_000)
    assert [(change["name"], change["before"], change["after"], change["delta"],
             change["significant"], change["verdict"]) for change in result["changes"]] == [
        ("up", 10, 35, 25, True, "grew"), ("new", 0, 20, 20, True, "appeared"),
        ("down", 40, 15, -25, True, "shrank"), ("gone", 20, 0, -20, True, "vanished"),
        ("same", 30, 30, 0, False, "not significant"),
        ("app", 100, 100, 0, False, "not significant")]
    assert line_with(run("diff", "a", "b").stdout, "gone") == "20.0% 0.0% -20.0 -20.0 vanished gone"


def test_a_parent_changes_with_its_child_which_comes_first():
    write_folded("a", {"app;stage;hot": 1000, "app;stage": 10, "app;rest": 8990})
    write_folded("b", {"app;stage;hot": 2000, "app;stage": 15, "app;rest": 7985})
    found = changes("a", "b")
    assert list(found)[:2] == ["hot", "stage"] and found["stage"]["significant"]
    assert found["stage"]["self_significant"] is False


def test_time_that_moves_into_a_caller_shows_in_its_self():
    write_folded("a", {"app;outer;inlined": 3000, "app;rest": 7000})
    write_folded("b", {"app;outer": 3000, "app;rest": 7000})
    text = run("diff", "a", "b").stdout
    assert line_with(text, "outer") == "30.0% 30.0% 0.0 +30.0 self grew outer"


def test_a_chain_of_callers_does_not_crowd_out_another_change():
    chain = ";".join(f"wrap{depth}" for depth in range(30))
    write_folded("a", {f"app;{chain};hot": 1000, "app;warm": 1000, "app;rest": 8000})
    write_folded("b", {f"app;{chain};hot": 3000, "app;warm": 1500, "app;rest": 5500})
    text = run("diff", "a", "b").stdout
    assert "grew" in line_with(text, "warm") and "--top 0 adds 17." in text


@pytest.mark.parametrize("mark", ["", "_[k]"])
def test_one_function_under_two_kernels_names_is_one_row(mark):
    """The second kernel renames the entry, and clones the handler."""
    write_folded("a", {f"app;__softirqentry_text_start{mark};net_rx_action{mark}": 920,
                       f"app;__softirqentry_text_start{mark}": 360, "app;work": 2720})
    write_folded("b", {"app;handle_softirqs_[k];net_rx_action.isra.0_[k]": 930,
                       "app;handle_softirqs_[k]": 190, "app;work": 2880})
    found = changes("a", "b")
    assert set(found) == {"app", "work", "__do_softirq", "net_rx_action"}
    entry, handler = found["__do_softirq"], found["net_rx_action"]
    assert (entry["before"], entry["after"], entry["significant"]) == (32, 28, True)
    assert entry["matched"] == ["__softirqentry_text_start", "handle_softirqs"]
    assert (handler["before"], handler["after"], handler["significant"]) == (23, 23.25, False)


def test_the_p_value_of_independent_samples_is_fishers():
    ways = [math.comb(300, hits) * math.comb(200, 45 - hits) for hits in range(46)]
    found = changes(two_way("a", 15, 300), two_way("b", 30, 200))
    assert found["hot"]["p_value"] == approx(2 * sum(ways[:16]) / sum(ways))


def test_a_change_is_judged_among_all_the_symbols():
    assert "hot" in flagged(two_way("a", 500), two_way("b", 580))
    for path, hot in ("a", 500), ("b", 580):
        write_folded(path, {"app;hot": hot, "app;rest": 1000 - hot,
                            **{f"app;f{number}": 30 for number in range(300)}})
    assert "hot" not in flagged("a", "b")


def test_without_repeats_or_seconds_it_says_that_independence_was_assumed():
    files = two_way("a", 1000), two_way("b", 1300)
    assert "independence of the samples was assumed" in run("diff", *files).stdout
    assert "independence" in run("diff", *files, "--format", "csv").stderr
    assert run_json("diff", *files)["before"]["variance"] == "independence assumed"


def test_seconds_that_differ_widen_the_noise():
    steady = by_second("a", [300] * 6), by_second("b", [400] * 6)
    assert flagged(*steady) == {"hot", "rest"}
    text = run("diff", *steady).stdout
    assert "Variance is from 6 and 6 time slices." in text and "independence" not in text
    assert not flagged(by_second("c", [0, 900, 0, 0, 900, 0]),
                       by_second("d", [800, 0, 800, 0, 0, 800]))


def test_our_graphs_keep_their_seconds():
    for name, counts in ("a", [0, 900, 0, 0, 900, 0]), ("b", [800, 0, 800, 0, 0, 800]):
        run("flame", by_second(name, counts), "-o", f"{name}.svg")
        Path(f"{name}.folded").write_text(run("fold", name).stdout)
    assert not flagged("a.svg", "b.svg") and not flagged("a.svg", "b.folded")
    assert "hot" in flagged("a.folded", "b.folded")


def repeats(before, after):
    return (*(two_way(f"a{number}", hot) for number, hot in enumerate(before)), "--versus",
            *(two_way(f"b{number}", hot) for number, hot in enumerate(after)))


def test_repeats_that_differ_widen_the_noise():
    steady = repeats([2980, 3000, 3020], [3480, 3500, 3520])
    result = run_json("diff", *steady)
    assert (result["before"]["samples"], result["after"]["variance"]) == (30_000, "repeats")
    assert flagged(*steady) == {"hot", "stage", "rest"}
    assert not flagged(*repeats([2000, 3000, 4000], [2500, 3500, 4500]))


def test_noisy_repeats_get_students_test():
    # t = 5 / sqrt(2 * 100 / 3) with 4 degrees of freedom, whose distribution has a closed form.
    t = 5 / math.sqrt(200 / 3)
    sine = t / math.sqrt(4 + t * t)
    found = changes(*repeats([2000, 3000, 4000], [2500, 3500, 4500]))
    assert found["hot"]["p_value"] == approx(1 - sine * (1.5 - sine**2 / 2), rel=0.01)


def test_each_repeat_counts_alike_however_long():
    found = changes(two_way("a", 10, 100), two_way("b", 3000), "--versus", two_way("c", 500))
    assert found["hot"]["before"] == approx(20)


def test_two_repeats_are_told_to_be_few():
    assert "give three or more" in run("diff", *repeats([300, 310], [400, 410])).stdout
    assert "three" not in run("diff", *repeats([300, 310, 305], [400, 410, 405])).stdout


def test_cpu_time_stands_beside_the_shares():
    files = timed("a", {"hot": 500, "rest": 1500}), timed("b", {"hot": 1500, "rest": 1500})
    text = run("diff", *files).stdout
    assert "CPU time: 2.000 s before, 3.000 s after (+50.0%)." in text
    assert line_with(text, "rest") == "75.0% 50.0% -25.0 -25.0 1500 1500 shrank rest"


def test_requests_tell_a_larger_share_from_slower_code():
    files = (timed("a", {"user": 1200, "filter": 4000, "send": 4800}),
             timed("b", {"user": 2400, "send": 7600}))
    result = run_json("diff", *files, "--requests", "1000000,2e6")
    assert [result[side]["cpu_us_per_request"] for side in ("before", "after")] == approx([10, 5])
    user = changes(*files, "--requests", "1000000,2e6")["user"]
    assert user["cpu_us_per_request_before"] == user["cpu_us_per_request_after"] == approx(1.2)
    text = run("diff", *files, "--requests", "1000000,2e6").stdout
    assert "CPU time for each request: 10.000 µs before, 5.000 µs after (-50.0%)." in text
    assert line_with(text, "user").endswith("1.20 1.20 grew, no slower user")
    assert line_with(text, "filter").endswith("4.00 0.00 vanished filter")


def test_requests_are_those_of_all_a_sides_repeats():
    one = timed("a", {"hot": 1000})
    result = run_json("diff", one, one, "--versus", one, "--requests", "2000,1000")
    assert [result[side]["cpu_us_per_request"] for side in ("before", "after")] == [1000, 1000]


def test_idle_time_is_not_cpu_time_and_focus_keeps_times_true():
    write_stored("a", [Sample(("swapper", "do_idle_[k]"), 3 * 10**9, count=3000),
                       Sample(("app", "hot"), 10**9, count=1000)], whole_cpus=1)
    assert run_json("diff", "a", "a")["before"]["cpu_us"] == approx(10**6)
    for flags in (), ("--focus", "hot"):
        assert changes("a", "a", *flags)["hot"]["cpu_us_before"] == approx(10**6)


def test_cycles_share_out_the_cpu_time():
    timed("a", {"hot": 1, "rest": 3}, event="cycles", unit="cycles", cpu_time_ns=8 * 10**9)
    assert changes("a", "a")["hot"]["cpu_us_after"] == approx(2 * 10**6)


@pytest.mark.parametrize("settings", [{}, {"knows_lost": 1, "lost": 3000}])
def test_the_kernels_count_makes_up_for_time_that_was_not_sampled(settings):
    timed("a", {"hot": 1000}, cpu_time_ns=4 * 10**9, **settings)
    assert run_json("diff", "a", "a")["before"]["cpu_us"] == approx(4 * 10**6)


@pytest.mark.parametrize("settings, reason", [
    ({"event": "cache-misses", "unit": "events", "cpu_time_ns": 10**9}, "does not measure CPU"),
    ({"event": "delay"}, "does not measure CPU"),
    ({"event": "cycles", "unit": "cycles"}, "counts and no times"),
    ({"knows_lost": 1, "lost": 500}, "lost too many samples"),
    ({"kernel": 1}, "another kind of time"),
    ({"event": "off-cpu", "unit": "microseconds", "off_cpu": 1}, "another kind of time"),
])
def test_no_time_is_shown_that_would_be_wrong(settings, reason):
    files = timed("a", {"hot": 1000}), timed("b", {"hot": 1000}, **settings)
    assert "cpu_us_after" not in changes(*files)["hot"]
    assert reason in run("diff", *files, "--requests", "1,1", status=2).stderr


def test_waits_are_time_off_cpu():
    write_stored("a", [Sample(("app", "nap"), 250_000)], "off-cpu", "microseconds", off_cpu=1)
    assert changes("a", "a")["nap"]["off_cpu_us_before"] == 250_000
    assert "Time off-CPU: 0.250 s before" in run("diff", "a", "a").stdout


@pytest.mark.parametrize("settings, words", [
    ({"event": "cycles"}, "differ in event: cpu-clock and cycles"),
    ({"off_cpu": 1}, "one is of time off a CPU"),
    ({"kernel": 1}, "One profile has kernel stacks and another has none"),
    ({"lower_bounds": 1}, "left out its narrow frames"),
    ({"whole_cpus": 2}, "One profile is of whole CPUs"),
])
def test_profiles_of_different_things_get_a_warning(settings, words):
    usual = {"kernel": 2, "title": "app", "frequency": 999}
    files = timed("a", {"hot": 9}, **usual), timed("b", {"hot": 9}, **{**usual, **settings})
    assert words in line_with(run("diff", *files).stderr, "Warning:")
    assert words in run("diff", *files, "--format", "markdown").stdout
    assert words in run_json("diff", "a", "a", "--versus", "a", "b")["warnings"][0]
    assert run_json("diff", "a", "a")["warnings"] == []


def test_counts_that_are_periods_get_a_warning():
    files = two_way("a", 3 * 10**8 + 1, 10**9), two_way("b", 4 * 10**8 + 1, 10**9)
    assert "seem to be periods" in run("diff", *files).stderr


def test_the_kernel_does_not_vanish_where_it_cannot_be_seen():
    write_folded("a", {"app;main": 500, "app;main;vfs_read_[k]": 500})
    write_folded("b", {"app;main": 500})
    change = changes("a", "b")["vfs_read"]
    assert (change["before"], change["after"], change["significant"]) == (50, None, False)
    assert "n/a: a profile has no kernel stacks." in run("diff", "b", "a", "--fail-above", 1).stdout


def test_a_program_saved_under_another_name_has_not_changed():
    files = [write_perf_script(name, [Sample((name, "main"))] * 100) for name in ("old", "new")]
    assert not flagged(*files)


def test_symbols_groups_and_matches_can_be_asked_for():
    found = changes(*STUDY, "--symbol=@netfilter", "--match=^tcp_", "--symbol=ret_from_intr",
                    "--symbol=serialise")
    assert [(name, change["before"], change["after"], change["verdict"])
            for name, change in found.items()] == [
        ("@netfilter", 18, 0, "vanished"), ("^tcp_", approx(58.2), approx(59.5), "not significant"),
        ("ret_from_intr", 25, 6, "shrank"), ("serialise", approx(6.8), 9, "grew")]
    assert "did you mean serialise?" in run("diff", *STUDY, "--symbol", "serialize").stdout


def test_a_symbol_has_the_same_verdict_asked_for_as_among_all():
    files = repeats([2900, 3000, 3100], [3150, 3300, 3350])
    among = changes(*files)
    for name, change in changes(*files, *(f"--symbol={name}" for name in among)).items():
        assert change == among[name]


@pytest.mark.parametrize("before, after, limit, status", [
    (1000, 1300, 2, 1), (1000, 1300, 3, 0), (1000, 1300, 0, 1), (1000, 1030, 0, 0)])
def test_the_gate_needs_a_significant_growth_above_the_limit(before, after, limit, status):
    result = run("diff", two_way("a", before), two_way("b", after), "--fail-above", limit,
                 status=status)
    assert ("hot grew by 3.00 points" in result.stderr) == bool(status)
    assert "hot" in result.stdout


def test_the_gate_passes_noise_however_large_and_sees_what_top_hides():
    run("diff", two_way("a", 2, 10), two_way("b", 6, 10), "--fail-above", 1)
    assert "stage grew" in run("diff", two_way("a", 1000), two_way("b", 2000), "--top", 1,
                               "--fail-above", 1, "--format", "json", status=1).stderr


def test_the_gate_can_watch_chosen_symbols():
    files = two_way("a", 2000), two_way("b", 1000)
    run("diff", *files, "--fail-above", 2, status=1)
    run("diff", *files, "--fail-above", 2, "--symbol", "hot")


def test_the_graph_is_drawn_from_the_repeats_even_when_the_gate_fails():
    run("diff", *repeats([1000] * 3, [2000] * 3), "-o", "d.svg", "--fail-above", 1, status=1)
    graph = Path("d.svg").read_text()
    assert "a0 and 2 more → b0 and 2 more" in graph and "between repeats" in graph


@pytest.mark.parametrize("arguments, words", [
    ([], "needs two profiles"),
    (["a", "a"], "need --versus"),
    (["--versus"], "a profile on each side"),
    (["--versus", "a", "--versus", "a"], "given twice"),
    (["a", "--requests", "100"], "--requests cannot be"),
    (["a", "--requests", "1,000,2,000"], "--requests cannot be"),
    (["a", "--requests", "0,5"], "--requests cannot be"),
    (["a", "--requests", "5,5"], "needs the CPU time"),
    (["a", "--fail-above", "-1"], "--fail-above"),
    (["a", "--fail-above", "nan"], "--fail-above"),
    (["a", "-o", "d.txt"], "is an .svg file"),
    (["a", "-o", "nowhere/d.svg"], "nowhere"),
    (["a", "--symbol", "@nothing"], "there is no group"),
    (["missing"], "missing"),
])
def test_a_mistake_is_named_and_prints_no_table(arguments, words):
    result = run("diff", two_way("a", 5), *arguments, status=2)
    assert words in result.stderr and result.stdout == ""


def test_a_gate_on_what_one_side_cannot_show_is_an_error():
    write_folded("whole.folded", {"app;main": 500, "app;main;nf_hook_slow_[k]": 500})
    write_folded("user.folded", {"app;main": 500})
    asked = ("diff", "whole.folded", "user.folded", "--symbol", "@netfilter")
    assert "n/a" in run(*asked).stdout
    assert "cannot watch @netfilter" in run(*asked, "--fail-above", 1, status=2).stderr

"""The short form of the tuning ladder, with the real server, load and kernel."""

import re

import pytest

from support.experiments import ON_THE_LADDER
from support.product import run_json

pytestmark = ON_THE_LADDER


def shares(ladder, symbol, before, after):
    for name in ("Start", before, after):
        lacking = ladder.steps[name]["omitted"]
        if lacking:
            pytest.skip(lacking[0])
    return [ladder.steps[name]["shares"][symbol] for name in (before, after)]


def test_netfilter_holds_over_a_tenth_and_then_nothing(short_ladder):
    before, after = shares(short_ladder, "nf_hook_slow", "Application, no seccomp", "No netfilter")
    assert before > 10 and after < 0.5


def test_busy_polling_takes_the_place_of_interrupts(short_ladder):
    before, after = shares(short_ladder, "napi_busy_loop", "No netfilter", "Busy polling")
    assert before == 0 and after > 10
    before, after = shares(short_ladder, "@interrupts", "No netfilter", "Busy polling")
    assert after < before


def test_the_packet_socket_and_seccomp_appear_and_go(short_ladder):
    before, after = shares(short_ladder, "packet_rcv", "No netfilter", "The rest")
    assert before > 0 and after == 0
    before, after = shares(short_ladder, "@seccomp", "Start", "Application, no seccomp")
    assert before > 0 and after == 0


def test_each_step_that_ran_has_every_figure(short_ladder):
    ran = [step for step in short_ladder.steps.values() if step["status"] == "ran"]
    assert len(ran) >= 3
    for step in ran:
        assert [run["disqualified"] for run in step["runs"]] == [None] * 3
        assert 0 < step["p50_us"] <= step["p90_us"] <= step["p99_us"] <= step["p99_99_us"] * 1.01
        for key in ("requests_per_second", "cpu_us_per_request"):
            assert 0 < step[f"{key}_low"] <= step[key] <= step[f"{key}_high"]
        for key in ("interrupts", "softirqs", "context_switches"):
            assert step[f"{key}_per_second"] > 0
    assert all(isinstance(step["significant"], bool) for step in ran[1:])


def test_cpu_time_agrees_with_the_profilers_count(short_ladder):
    step = short_ladder.steps["No netfilter"]
    profile = run_json("report", short_ladder.graph("No netfilter"))["profiles"][0]
    sampled_busy = profile["samples"] / 2999 / 2
    measured_busy = step["process_cpu_us_per_request"] * step["requests_per_second"] / 1e6
    assert 0.2 < sampled_busy / measured_busy < 5
    assert step["cpu_us_per_request"] >= 0.9 * step["process_cpu_us_per_request"]


def test_shares_are_those_of_the_linked_graph(short_ladder):
    report = run_json("report", short_ladder.graph("Start"), "--symbol", "@interrupts")
    assert short_ladder.steps["Start"]["shares"]["@interrupts"] == pytest.approx(
        report["profiles"][0]["symbols"][0]["share"])


def test_both_reports_link_each_graph_and_diff(short_ladder):
    ran = [step for step in short_ladder.steps.values() if step["status"] == "ran"]
    files = {step["graph"] for step in ran} | {step["diff"] for step in ran[1:]}
    assert all((short_ladder.directory / name).stat().st_size > 0 for name in files)
    page = (short_ladder.directory / "index.html").read_text()
    report = (short_ladder.directory / "report.md").read_text()
    assert set(re.findall(r'href="(graphs/.*?)"', page)) == files
    assert set(re.findall(r"\]\((graphs/.*?)\)", report)) == files
    assert page.count('<line class="zero"') == 2 * 3 * (len(ran) - 1)
    assert page.count('<li class="softirq">') == len(ran)
    assert all('<a href="../index.html">' in (short_ladder.directory / name).read_text()
               for name in files)
    assert "needs a reboot" in page and "needs a reboot" in report

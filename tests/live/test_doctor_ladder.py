"""`doctor`, on the graphs of the tuning ladder."""

import pytest
from support.doctor import doctor, with_status
from support.experiments import ON_THE_LADDER
from support.product import run_json

pytestmark = ON_THE_LADDER

COSTS = {"netfilter", "seccomp", "packet-sockets"}


def test_the_first_steps_costs_are_named_with_the_shares_of_report(short_ladder):
    graph = short_ladder.graph("Start")
    checks = doctor(graph)
    for name in COSTS:
        report = run_json("report", graph, "--symbol", f"@{name}")["profiles"][0]
        row = report["symbols"][0]
        assert (checks[name]["samples"], checks[name]["share"]) == (row["samples"], row["share"])
    if report["samples"] < 4000:
        pytest.skip(f"a busy host left the server {report['samples']} samples, too few for seccomp")
    assert COSTS <= set(with_status(checks, "warn"))


def test_the_last_step_has_none_of_them(short_ladder):
    assert COSTS <= set(with_status(doctor(short_ladder.graph("The rest")), "ok"))

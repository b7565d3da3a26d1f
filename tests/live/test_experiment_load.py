"""Our own load generator against awkward servers, and loads that are commands."""

import shutil
import sys
from pathlib import Path

import pytest

from support.experiments import PLANS, experiment, needs_networks, pretend
from support.markers import slow_cases
from support.product import FIXTURES, run

AWKWARD = f"""
[experiment]
network = host
method = runs
duration = 1
warmup = 0
repeats = 1
connections = 4
server = exec {sys.executable} {FIXTURES}/experiment/awkward_server.py {{port}}
"""
ANOTHER_SHAPE = "each takes two seconds, and the everyday cases cover the kind"


def load(settings, **options):
    return experiment(f"{AWKWARD}{settings}\n[step A]\n", **options)


@pytest.mark.parametrize("path", ["/chunked", "/closing-unannounced", *slow_cases(
    ANOTHER_SHAPE, "/large", "/interim", "/empty", "/closing", "/without-length")])
def test_every_answer_is_counted_once_whatever_its_framing(path):
    step = load(f"url = {path}\nthreads = 2\nheaders = X-Note: a; b # c").steps["A"]
    assert (step["status"], step["errors"], step["non_2xx"]) == ("ran", 0, 0)
    # Before the measuring come one probe, and a request that opens each connection.
    assert step["requests"] + 1 + 4 == int(Path("answered").read_text().split()[0])
    assert Path("notes").read_text() == "a; b # c"


@pytest.mark.parametrize("settings, reason", [
    ("url = /rare-fault", "non-2xx answers: the server redirects the url with status 304"),
    ("url = /cut", "closed a connection before it had answered"),
    ("url = /nonsense", "not valid HTTP/1.1"),
    *slow_cases("waits for two timeouts",
                ("url = /silent\ntimeout = 1", "not answered within the plan's timeout")),
])
def test_a_bad_answer_disqualifies_the_run_and_is_named(settings, reason):
    assert reason in load(settings, status=2).steps["A"]["reason"]


def test_at_a_fixed_rate_a_stall_delays_every_request_that_fell_due():
    step = load("url = /stall\nrate = 1000\nthreads = 2").steps["A"]
    assert step["requests"] == 1000
    # A closed loop would show the 0.3 s in four requests. Here 300 fall due within it.
    assert step["p90_us"] > 195_000 and step["max_us"] > 295_000
    assert step["p50_us"] <= step["p90_us"] <= step["p99_us"] <= step["p99_99_us"] <= step["max_us"]


@pytest.mark.slow("the server gets two seconds a run to catch up")
def test_a_rate_that_cannot_be_kept_is_not_reported_as_kept():
    done = load("rate = 100000000")
    assert done.steps["A"]["requests_per_second"] < 1e6
    assert "were not the plan's rate" in done.stderr


@pytest.mark.slow("the server falls behind in every window")
def test_a_rate_that_idle_connections_take_in_and_the_server_cannot_keep_is_not_reported_as_kept():
    done = experiment(AWKWARD.replace("runs", "windows").replace("= 4", "= 100")
                      + "url = /slow\nrate = 400\n[step A]\n")
    assert done.steps["A"]["requests_per_second"] < 220
    assert "were not the plan's rate" in done.stderr


def test_load_requests_adds_up_every_count_that_a_load_prints():
    step = pretend(r"""
        repeats = 1
        [step A]
        load = echo 'SET; 1,200 done'; echo 'GET; 34 done'; test -d {step_dir}
        load_requests = ; ([\d,]+) done$
        """).steps["A"]
    assert step["requests"] == 1234 and step["cpu_us_per_request"] is not None


@pytest.mark.parametrize("pattern, words", [
    (r"(\d+) finished", "printed nothing that load_requests matches"),
    (r"sec: (\S+)", 'printed "12.5" where load_requests expects a count'),
    (r"\d+", r'line 10: load_requests cannot be "\d+": it has no group'),
    (r"(\d+", "missing closing parenthesis"),
])
def test_a_pattern_that_gives_no_count_is_an_error(pattern, words):
    steps = f"repeats = 1\n[step A]\nload = echo sec: 12.5\nload_requests = {pattern}\n"
    assert words in pretend(steps, status=2).stderr


@pytest.mark.parametrize("report", [
    "echo 20000 requests in 1.25ms; echo Requests/sec: 16000000",
    "echo 20000 requests in 10s; echo Requests/sec: 2000",
])
def test_figures_that_contradict_the_clock_disqualify_the_run(report):
    done = pretend(f"repeats = 1\n[step A]\nload = sleep 0.2; {report}\n", status=2)
    assert "contradict the clock" in done.steps["A"]["reason"]


def test_a_load_that_is_slow_to_start_keeps_its_own_figures():
    report = "echo 100 requests in 0.5s; echo Requests/sec: 200"
    step = pretend(f"duration = 1\nrepeats = 1\n[step A]\nload = sleep 0.8; {report}\n").steps["A"]
    assert (step["requests"], step["requests_per_second"]) == (100, 200)


def test_a_rate_over_https_needs_a_load_of_its_own():
    plan = "[step A]\nrate = 5\nurl = https://{address}:{port}/\n"
    assert "speaks only http" in run("experiment", "-", "--dry-run", input=plan, status=2).stderr


@needs_networks
@pytest.mark.skipif(not shutil.which("redis-benchmark"), reason="redis is not installed")
@pytest.mark.slow("loads redis for each step")
def test_the_plan_for_redis_counts_its_requests():
    plan = (PLANS / "redis.ini").read_text().replace("100000", "5000")
    steps = experiment(plan + "[experiment]\nrepeats = 1\n").steps
    assert [step["requests"] for step in steps.values()] == [10_000] * 3
    assert steps["Start"]["omitted"] or steps["No netfilter"]["shares"]["nf_hook_slow"] == 0

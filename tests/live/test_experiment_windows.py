"""method = windows, on servers whose cost is known."""

import itertools
import shutil
import sys
from pathlib import Path

import pytest

from support import servers
from support.experiments import PLANS, experiment, needs_networks, pretend, write_plan
from support.product import FIXTURES, PROGRAMS, run

COSTLY = f"PERIOD_MS=10 exec {PROGRAMS}/costly_server {{port}}"
WINDOWS = "[experiment]\nnetwork = host\nmethod = windows\nconnections = 2\n"


def costly(name, *arguments):
    return f"[step {name}]\nserver = {COSTLY} {' '.join(map(str, arguments))}\n"


def test_a_known_cost_is_found_against_the_step_before_and_the_first():
    done = experiment(WINDOWS + "repeats = 3\n" + costly("A", 1000, 0) + costly("B", 1500, 0) +
                      costly("C", 2000, 0))
    first, second, third = done.steps.values()
    assert 1000 < first["cpu_us_per_request"] < 1150
    assert second["cpu_change"] == pytest.approx(48, abs=6) and second["cpu_significant"]
    assert third["cpu_change"] == pytest.approx(32, abs=5) and third["compared_with"] == "B"
    assert third["from_first"]["cpu_change"] == pytest.approx(96, abs=10)
    assert third["from_first"]["compared_with"] == "A"
    assert isinstance(third["p99_change"], float) and isinstance(third["p99_significant"], bool)
    assert all(run["windows"] > 1 for run in first["runs"]) and first["graph"]


def test_a_waiting_server_does_its_background_work_in_its_own_account():
    done = experiment(WINDOWS + "repeats = 1\n" + costly("Quiet", 100, 0, "trace") +
                      costly("Busy", 200, 2000, "trace"))
    trace = Path("trace").read_text()
    turns = [key for key, _ in itertools.groupby(trace.replace("b", ""))]
    assert len(turns) > 6, "the load went back and forth"
    # Unstopped, it would break into nearly every window of the other.
    assert trace.count("1b1") <= len(turns) / 10
    assert done.steps["Busy"]["background_cpu_percent"] > 2
    assert done.steps["Quiet"]["background_cpu_percent"] < 2
    assert 'In "Busy", the server had work to catch up on' in done.stderr


@pytest.mark.slow("two more servers")
def test_workers_that_are_replaced_count_if_they_are_waited_for_and_else_there_is_no_figure():
    server = f"server = exec {sys.executable} {FIXTURES}/experiment/forking_server.py {{port}}"
    done = experiment(f"{WINDOWS}repeats = 1\n[step Waits]\n{server} 20 wait\n"
                      f"[step Ignores]\n{server} 1 ignore\n")
    assert 1500 < done.steps["Waits"]["cpu_us_per_request"] < 3500
    assert done.steps["Ignores"]["cpu_us_per_request"] is None
    assert 'In "Ignores", the server does not wait for its children' in done.stderr


@pytest.mark.slow("runs an experiment twice")
def test_a_step_that_is_added_later_is_compared_within_its_own_starts():
    plan = WINDOWS + "repeats = 2\n" + costly("A", 1000, 0)
    kept = experiment(plan).steps["A"]["runs"]
    done = experiment(plan + costly("B", 2000, 0), "--resume")
    assert done.steps["A"]["runs"] == kept
    assert [run["sitting"] for run in done.steps["A"]["reference_runs"]] == [2, 2]
    assert done.steps["B"]["cpu_change"] == pytest.approx(96, abs=10)
    assert "not interleaved" not in done.stderr


@pytest.mark.parametrize("settings, method", [
    ("", "windows"), ("io = write\nrate = 9", "windows"), ("server = x", "runs"),
    ("setup = x", "runs"), ("load = x", "runs"), ("pid_command = x", "runs"),
    ("url = https://{address}:{port}/", "runs"), ("[experiment]\nmethod = runs", "runs"),
    ("[experiment]\nnetwork = host\nport = 9", "runs"),
    ("server = x\n[experiment]\nmethod = windows", "windows"),
])
def test_windows_are_the_default_only_where_steps_can_share_nothing(settings, method):
    shown = run("experiment", write_plan(f"[step A]\n[step B]\n{settings}\n"), "--dry-run").stdout
    assert ("shuffled windows" in shown) == (method == "windows")


def test_a_directory_keeps_the_method_that_it_began_with():
    pretend("repeats = 1\n[step A]\n")
    done = pretend("repeats = 2\nmethod = windows\n[step A]\n", "--resume")
    assert [run["windows"] for run in done.steps["A"]["runs"]] == [0, 0]
    assert "began with method = runs" in done.stderr


def test_results_from_before_windows_go_on_by_runs_under_wrk():
    shutil.copytree(FIXTURES / "experiment/results-v1", "out")
    plan = write_plan(Path("out/plan.ini").read_text() + "[step Later]\n")
    shown = run("experiment", plan, "-o", "out", "--resume", "--dry-run").stdout
    assert "shuffled windows" not in shown and "wrk --threads" in shown


def test_a_load_that_is_a_command_visits_for_a_second_at_a_time():
    steps = pretend(r"""
        method = windows
        repeats = 1
        duration = 3
        [step A]
        load = echo {duration} >> {step_dir}/visits; echo 7 done
        load_requests = (\d+) done
        [step B]
        """).steps
    assert steps["A"]["requests"] == steps["B"]["requests"] == 21
    assert Path("out/steps/02-b/visits").read_text().split() == ["1", "1", "1", "3"]


def test_a_failing_step_is_named_and_every_other_is_cleaned_up():
    done = experiment(WINDOWS + "teardown = touch {step_dir}/down\n" + costly("A", 1, 0, "trace") +
                      "[step B]\nsetup = false\n", status=2)
    assert 'step "B": setup ended with status 1' in done.stderr
    for log in Path("out/logs").iterdir():
        assert Path("out/steps", log.name.split(".")[0], "down").exists()


def test_a_server_that_is_not_ours_is_never_stopped():
    with servers.ours("--workers", 1) as server:
        plan = f"{WINDOWS}url = {server.url}\npid_command = echo {server.process.pid}\n[step A]\n"
        assert "Use method = runs" in experiment(plan, status=2).stderr
        for pid in server.pids:
            assert "(stopped)" not in Path(f"/proc/{pid}/status").read_text()


@needs_networks
@pytest.mark.skipif(not (servers.NGINX and shutil.which("haproxy")),
                    reason="needs nginx and haproxy")
@pytest.mark.slow("compiles our server, and loads six")
def test_the_plan_of_three_servers_runs_each_stock_and_tuned():
    for name in ("nginx.conf", "haproxy.cfg"):
        shutil.copy(PLANS / name, ".")
    done = experiment((PLANS / "servers.ini").read_text() + "[experiment]\nrepeats = 1\n")
    assert [(step["status"], step["omitted"]) for step in done.steps.values()] == [("ran", [])] * 6
    assert b"-march=" in Path("out/server-native").read_bytes()

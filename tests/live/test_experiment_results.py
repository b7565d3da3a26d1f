"""What an experiment makes of its runs, and --resume. The loads here only print figures."""

import json
import math
import re
import shutil
import statistics
from pathlib import Path

import pytest

from support.experiments import PRETENCE, Experiment, experiment, pretend
from support.product import FIXTURES

TWO_STEPS = """
repeats = 3
[step A]
setup = echo A >> order; echo 1000 > rate
[step B]
setup = echo + >> order; echo 1500 > rate
"""
THIRD_STEP = "[step C]\nsetup = echo C >> order; echo 3000 > rate\n"
SAMPLE = FIXTURES / "experiment/results-v1"


def order():
    names = "".join(Path("order").read_text().split()).replace("A+C", "C").replace("A+", "B")
    Path("order").unlink()
    return names


def with_load(load):
    return PRETENCE.replace("load = ", f"load = {load}\n; ")


def test_rounds_are_interleaved_and_profiled_runs_come_last():
    done = pretend(TWO_STEPS)
    assert order() == "AB" "BA" "AB" "AB"
    assert "[1/8] A, run 1: 1,000 requests/s" in done.stderr and " s left)" in done.stderr
    assert "+50.0%" in done.stdout and done.results["complete"]


def test_figures_follow_from_the_runs():
    before, after = [1000, 1100, 900], [1210, 1290, 1100]
    Path("rates").write_text("1000\n1210\n1290\n1100\n900\n1100\n1\n1\n")
    load = 'echo "Requests/sec: $(head -n 1 rates)"; sed -i 1d rates'
    first, second = experiment(with_load(load) + "repeats = 3\n[step A]\n[step B]\n").steps.values()
    assert [run["requests_per_second"] for run in second["runs"]] == after
    assert (first["requests_per_second"], first["gain"], first["significant"]) == (1000, None, None)
    assert second["gain"] == pytest.approx(21) and second["significant"] is True

    logs = [math.log(late / early) for early, late in zip(before, after)]
    margin = 4.302653 * statistics.stdev(logs) / math.sqrt(3)
    assert second["gain_low"] == pytest.approx(100 * math.expm1(statistics.mean(logs) - margin))
    assert second["gain_detectable"] == pytest.approx(100 * math.expm1(margin))
    assert first["requests_per_second_low"] < 900 and first["requests_per_second_high"] > 1100


def test_errors_are_shown_and_disqualify_their_run():
    load = ("echo 'Requests/sec: 1000'; test -e seen || "
            "echo 'Socket errors: connect 0, read 3, write 0, timeout 1'; touch seen")
    done = experiment(with_load(load) + "repeats = 2\n[step A]\n")
    step = done.steps["A"]
    assert [run["disqualified"] for run in step["runs"]] == ["4 socket errors or timeouts", None]
    assert (step["status"], step["errors"], step["requests_per_second_low"]) == ("ran", 4, None)
    assert "1 of 2 runs is disqualified" in done.stderr


def test_gain_is_over_the_previous_step_that_ran():
    plan = TWO_STEPS.replace("[step B]", "[step Reboot]\nmitigations = off\n[step B]")
    steps = pretend(plan).steps
    skipped = steps["Reboot"]
    assert skipped["status"] == "skipped" and "reboot" in skipped["reason"]
    assert "mitigations=off" in skipped["reason"]
    assert [skipped[key] for key in ("requests_per_second", "gain", "significant", "graph")] == [
        None] * 4
    assert (steps["B"]["gain"], steps["B"]["compared_with"]) == (50, "A")


def test_names_stay_text_in_every_output():
    name = "<script>x</script> | ../é [a](b) &amp;"
    done = pretend(f"repeats = 1\ntitle = <b>\nsymbols = <i>\n[step {name}]\n")
    assert list(done.steps) == [name]
    page = Path("out/index.html").read_text()
    assert "&lt;script&gt;x" in page and not any(tag in page for tag in ("<script", "<b>", "<i>"))
    assert "<script>x</script> | ../é [a](b)" not in Path("out/report.md").read_text()
    assert Path("out/logs/01-script-x-script-a-b-amp.1.log").exists()


def test_resume_adds_a_step_and_keeps_the_runs():
    earlier = pretend(TWO_STEPS).steps
    order()
    done = pretend(TWO_STEPS + THIRD_STEP, "--resume")
    assert re.fullmatch("CCC" "A?B?C", order()), "only a missing profile is tried again"
    assert all(done.steps[name]["runs"] == earlier[name]["runs"] for name in "AB")
    assert done.steps["C"]["gain"] == 100
    assert 'In "C", the runs were not interleaved' in done.stderr


def test_resume_adds_repeats():
    pretend("repeats = 1\n[step A]\n")
    runs = pretend("repeats = 3\n[step A]\n", "--resume").steps["A"]["runs"]
    assert [(run["round"], run["sitting"]) for run in runs] == [(1, 1), (2, 2), (3, 2)]


def test_resume_keeps_the_steps_that_a_plan_no_longer_names():
    pretend("repeats = 1\n[step A]\n")
    assert list(pretend("repeats = 1\n" + THIRD_STEP, "--resume").steps) == ["A", "C"]


def test_a_step_done_by_hand_gets_its_row_and_no_verdict_across_the_reboot():
    plan = "repeats = 2\n[step A]\n[step Reboot]\nmitigations = off\n[step B]\n"
    results = pretend(plan).results
    for step in results["steps"]:
        for run in step["runs"]:
            run["boot_id"] = "an earlier boot"
    Path("out/results.json").write_text(json.dumps(results))
    Path("rate").write_text("1280")
    steps = pretend(plan.replace("= off", "= done"), "--resume").steps
    assert (steps["Reboot"]["status"], steps["Reboot"]["gain"]) == ("ran", 28)
    assert steps["Reboot"]["significant"] is None
    assert (steps["B"]["gain"], steps["B"]["significant"]) == (0, False)
    assert [run["requests_per_second"] for run in steps["B"]["superseded_runs"]] == [1000, 1000]


def test_steps_before_a_change_made_by_hand_are_not_measured_with_it():
    pretend("repeats = 1\n[step A]\n")
    Path("rate").write_text("1280")
    plan = "repeats = 3\n[step A]\n[step Late]\n[step Reboot]\nmitigations = done\n"
    steps = pretend(plan, "--resume").steps
    assert [len(step["runs"]) for step in steps.values()] == [1, 0, 3]
    assert "mitigations = done in a later step" in steps["Late"]["reason"]
    assert steps["Reboot"]["gain"] == 28


def test_runs_that_were_set_aside_outlast_their_step():
    plan = "repeats = 1\n[step Reboot]\nmitigations = done\n"
    pretend(plan)
    pretend(plan.replace("done", "off"), "--resume")
    steps = pretend("repeats = 1\n[step B]\n", "--resume").steps
    assert len(steps["Reboot"]["superseded_runs"]) == 1


def test_no_count_is_worked_out_from_a_rate():
    done = experiment(with_load("sleep 0.1; echo Requests/sec: 1000") + "repeats = 1\n[step A]\n")
    step = done.steps["A"]
    assert step["requests_per_second"] == 1000
    assert step["requests"] is None and step["cpu_us_per_request"] is None
    assert "no count of requests" in done.stderr


def test_symbols_may_be_parted_by_blanks():
    done = pretend("repeats = 1\nsymbols = main @user, operator new, f<a b>\n[step A]\n")
    assert list(done.steps["A"]["shares"]) == ["main", "@user", "operator new", "f<a b>"]


def test_results_are_never_written_over_or_mixed():
    pretend("repeats = 1\n[step A]\nconnections = 4\n")
    saved = Path("out/results.json").read_bytes()
    assert "--resume" in pretend("[step A]\n", status=2).stderr
    changed = pretend("[step A]\nconnections = 8\n", "--resume", status=2).stderr
    assert "line 7: " in changed and "connections was 4 and is 8" in changed
    assert "duration" in pretend("duration = 2\n[step A]\nconnections = 4\n", "--resume",
                                 status=2).stderr
    assert Path("out/results.json").read_bytes() == saved


@pytest.mark.parametrize("name, content, words", [
    ("results.json", '{"version": 1, "steps": [', "cannot read the results"),
    ("results.json", '{"version": 2}', "version 2"),
    ("results.json", "[1, 2]", "not an experiment's"),
    ("index.html", "a home page", "would write over"),
])
def test_files_that_are_not_ours_to_change_are_left_alone(name, content, words):
    Path("out").mkdir()
    Path("out", name).write_text(content)
    assert words in pretend("[step A]\n", "--resume", status=2).stderr
    assert [path.read_text() for path in Path("out").iterdir()] == [content]


def test_a_failed_step_keeps_the_others_and_can_be_mended():
    failed = pretend("repeats = 1\n[step A]\n[step B]\nsetup = echo broken; false\n", status=2)
    assert 'step "B": setup ended with status 1' in failed.stderr and "broken" in failed.stderr
    assert [step["status"] for step in failed.steps.values()] == ["ran", "skipped"]
    assert "setup ended" in failed.steps["B"]["reason"] and not failed.results["complete"]
    mended = pretend("repeats = 1\n[step A]\n[step B]\nsetup = true\n", "--resume")
    assert [len(step["runs"]) for step in mended.steps.values()] == [1, 1]


def test_a_failed_teardown_is_a_warning():
    done = pretend("repeats = 1\n[step A]\nteardown = touch undone\nteardown = false\n")
    assert 'In "A", teardown ended with status 1' in done.stderr and Path("undone").exists()


@pytest.mark.parametrize("setting, words", [
    ("load = echo nothing useful", 'printed no "Requests/sec:"'),
    ("load = absent-load-generator", "not installed"),
    ("load = sleep 600", "did not end in time"),
    ("server = echo bad option {port}; exit 3\nready = false", "ended with status 3"),
    ("server = true {port}\nready = false", "ended at once"),
    ("ready = false", "ready did not succeed within 1 s"),
    ("pid_command = true", "names no running process"),
    ("pid_command = echo $PPID $(cut -d ' ' -f 4 /proc/$PPID/stat)", "names no running process"),
])
def test_a_command_that_fails_is_named(setting, words):
    patience = 1 if "time" in words or "within" in words else 60
    plan = f"duration = 1\ntimeout = {patience}\n[step A]\n{setting}\n"
    assert words in pretend(plan, status=2).stderr


def copy_sample(first_graph, last_graph):
    shutil.copytree(SAMPLE, "out")
    Path("out/graphs").mkdir()
    Path("out/graphs/01-start.svg").write_text(first_graph)
    Path("out/graphs/03-send.svg").write_text(last_graph)


def test_a_misspelt_symbol_does_not_pass_for_one_that_costs_nothing():
    copy_sample("server;parse_header 1\nserver;send_reply 1\n", "server;send_reply2 1\n")
    plan = (SAMPLE / "plan.ini").read_text().replace("main", "parse_heder, send_reply")
    doubts = [line for line in experiment(plan, "--resume").results["warnings"] if "mean" in line]
    assert doubts == ["No sample holds parse_heder: did you mean parse_header?"]


def test_version_1_of_the_results_is_read_whole():
    copy_sample(*["server;main 1\nserver;other 3\n"] * 2)
    stored = Experiment(SAMPLE).results["steps"]
    done = experiment(SAMPLE / "plan.ini", "--resume")
    assert "0 runs to do" in done.stderr
    for step, again in zip(stored, done.results["steps"], strict=True):
        for key in step.keys() - {"shares", "trust", "runs"}:
            is_figure = isinstance(step[key], float)
            assert again[key] == (pytest.approx(step[key], 1e-6) if is_figure else step[key]), key
        for run, read in zip(step["runs"], again["runs"], strict=True):
            assert run.items() <= read.items()
    assert done.steps["Send"]["shares"]["main"] == 25

"""`profile compare` on real commands. tests/unit has the error rates of its verdicts."""

import csv
import errno
import io
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import product
from support.access import PARANOIA, as_user, needs_root
from support.product import run, run_json
from support.recording import fixture
from support.servers import wait_until

STAGES = fixture("stages")
# Where a test is not about samples, refusing them saves the time that naming them takes.
UNSAMPLED = (fixture("deny"), errno.EPERM)
SLOWER = f"{STAGES} 0.02", f"{STAGES} 0.02 0.1"


def by_name(result):
    return {change["name"]: change for change in result["changes"]}


def samples_are_missing(result):
    """A flaw for `retry`: the host stalled the profiler for longer than a ring lasts."""
    lost = sum(result[side]["profile"]["quality"]["lost"] for side in ("before", "after"))
    left_out = result["pairs"] - result["sampled_pairs"]
    return (lost > 10 or left_out > 2) and f"{lost} samples lost, {left_out} pairs left out"


def is_running(pid_file):
    return Path("/proc", Path(pid_file).read_text().strip()).exists()


@needs_root
def test_it_gives_the_times_and_the_function_for_builds_of_two_names(retry):
    for name in "old", "new":
        shutil.copy(STAGES, name)
    result = retry(lambda: run_json("compare", "--repeats", 8, "--fail-slower", 50, "-o", "d.svg",
                                    "./old 0.03 0.02", "./new 0.03 0.15", status=1),
                   samples_are_missing)
    cpu = result["cpu"]
    assert 0.05 <= cpu["before"] < 0.09 and 0.18 <= cpu["after"] < 0.24
    assert cpu["significant"] and cpu["low"] < cpu["change"] < cpu["high"]
    assert result["wall"]["after"] >= 0.18 and result["pairs"] == 8
    assert result["changes"][0]["name"] == "varied" and result["changes"][0]["cpu_significant"]
    assert "is in varied" in result["conclusion"]
    assert "old|new" in by_name(result) and not {"old", "new"} & set(by_name(result))
    assert "varied" in Path("d.svg").read_text()


@needs_root
@pytest.mark.slow("a second recorded comparison")
def test_stripped_builds_of_two_names_are_one_row():
    for name in "old", "a-name-that-the-kernel-cuts":
        subprocess.run(["strip", "--remove-section=.note.gnu.build-id", "-o", name, STAGES],
                       check=True)
    row = by_name(run_json("compare", "--repeats", 2, "./old 0.05",
                           "./a-name-that-the-kernel-cuts 0.05"))["[old|a-name-that-the]"]
    assert row["samples_before"] > 0 and row["samples_after"] > 0


@needs_root
@pytest.mark.slow("two more recorded comparisons")
def test_the_gate_can_watch_a_function():
    gate = "compare", "--repeats", 6, "--together", "--fail-slower", 50, *SLOWER
    assert "time of varied grew" in run(*gate, "--symbol", "varied", status=1).stderr
    assert "neither side has it" in run(*gate, "--symbol", "vareid", status=2).stderr


@pytest.mark.slow("a recorded comparison, from a copy of the profiler")
@pytest.mark.skipif(os.geteuid() != 0 or PARANOIA != 2,
                    reason="needs root, to become another user, and kernel.perf_event_paranoid=2")
def test_without_privilege_both_commands_are_sampled_together(monkeypatch):
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        for program in product.PROFILE, STAGES:
            shutil.copy(program, directory)
        monkeypatch.setattr(product, "PROFILE", Path(directory, "profile"))
        result = run_json("compare", "--repeats", 3, "--together", "./stages 0.05",
                          "./stages 0.05 0.1", cwd=directory,
                          prefix=as_user(60000 + os.getpid() % 5000))
    assert result["cpu"]["change"] > 50 and "varied" in by_name(result)
    assert result["before"]["profile"]["quality"]["kernel"] is False


def test_where_sampling_is_refused_it_gives_the_times_and_the_reason():
    result = run("compare", "--repeats", 6, *SLOWER, prefix=UNSAMPLED)
    assert result.stdout.startswith("The command after takes ")
    assert "more CPU time" in result.stdout and "No functions are shown: cannot" in result.stdout
    drawn = run("compare", "--repeats", 1, "-o", "d.svg", "true", "true", prefix=UNSAMPLED,
                status=2)
    assert "cannot draw d.svg: cannot" in drawn.stderr and not Path("d.svg").exists()


def test_cpu_time_is_that_of_every_descendant_and_not_of_waiting():
    orphan = f"({STAGES} 0.05 &) | cat"
    result = run_json("compare", "--repeats", 2, "sleep 0.1", f"{STAGES} 0.05; {orphan}",
                      prefix=UNSAMPLED)
    assert result["cpu"]["before"] < 0.05 and result["wall"]["before"] >= 0.1
    assert 0.1 <= result["cpu"]["after"] < 0.2


@needs_root
@pytest.mark.slow("a recorded comparison")
def test_children_of_which_the_kernel_keeps_no_account_are_counted_by_their_samples():
    unreaped = f"perl -e '$SIG{{CHLD}} = q(IGNORE); fork or exec @ARGV; wait' {STAGES}"
    result = run_json("compare", "--repeats", 4, "--fail-slower", 50, f"{STAGES} 0.05",
                      f"{unreaped} 0.2", status=1)
    assert 0.15 < result["cpu"]["after"] < 0.3
    assert any("after used more CPU time than the kernel's" in line for line in result["warnings"])


def test_each_side_goes_first_once_in_two_pairs_in_an_order_left_to_chance():
    run("compare", "--repeats", 60, "printf a >>order", "printf b >>order", prefix=UNSAMPLED)
    order = Path("order").read_text()
    assert len(order) == 2 + 120
    assert {order[start:start + 4] for start in range(2, 122, 4)} == {"abba", "baab"}


def test_together_runs_both_at_once_on_one_cpu_and_has_no_wall_time():
    """Each end of a named pipe waits for the other."""
    os.mkfifo("pipe")
    cpus = "grep Cpus_allowed_list /proc/self/status"
    result = run_json("compare", "--together", "--repeats", 2, f"{cpus} >pipe",
                      f"cat pipe >>cpus; {cpus} >>cpus", prefix=UNSAMPLED)
    listed = [line.split()[1] for line in Path("cpus").read_text().splitlines()]
    assert len(listed) == 6 and listed[::2] == listed[1::2] and all(map(str.isdigit, listed))
    assert result["wall"] is None


def test_the_gate_passes_a_speed_up_and_cannot_tell_from_one_pair():
    gate = "compare", "--fail-slower", 0, "--repeats"
    assert "less CPU time" in run(*gate, 6, *reversed(SLOWER), prefix=UNSAMPLED).stdout
    assert "cannot tell" in run(*gate, 1, *SLOWER, prefix=UNSAMPLED, status=2).stderr


def test_the_commands_have_no_input_and_their_output_is_not_ours():
    noisy = "cat >>read; seq 400000; echo NOISE; echo NOISE >&2"
    result = run("compare", "--repeats", 2, "--format", "csv", noisy, noisy, prefix=UNSAMPLED,
                 input="typed")
    assert "NOISE" not in result.stdout + result.stderr and Path("read").read_text() == ""
    assert [row["measure"] for row in csv.DictReader(io.StringIO(result.stdout))] == ["cpu", "wall"]


@pytest.mark.parametrize("command, words", [
    ("seq 400000; echo disk$((1+1))full >&2; exit 3", ["status 3", "400000\n  disk2full"]),
    ("./missing", ["status 127", "not found"]),
    ("kill -ABRT $$", ["signal 6", "It wrote nothing"]),
    (r"printf 'a\033[2Jb'; false", [r"a\x1b[2Jb"]),
])
def test_a_command_that_fails_stops_it_with_its_status_and_last_words(command, words):
    result = run("compare", "--together", "sleep 100", command, prefix=UNSAMPLED, status=2,
                 timeout=60)
    assert result.stdout == "" and "the command after" in result.stderr
    assert all(word in result.stderr for word in words), result.stderr


def test_what_a_command_leaves_running_is_ended_with_a_warning():
    result = run_json("compare", "--repeats", 1, "true", "setsid sleep 100 & echo $! >pid",
                      prefix=UNSAMPLED)
    assert "after left processes running" in result["warnings"][0] and not is_running("pid")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interruption_leaves_nothing_running(start, number):
    """From the fourth pair on, the command hangs, with a child that is deaf to SIGTERM."""
    hang = "trap '' TERM; setsid sleep 100 & echo $! >new; mv new pid; wait"
    profiler = start(*UNSAMPLED, product.PROFILE, "compare", "--repeats", 9, "--fail-slower", 1000,
                     "true", f"echo >>runs; [ $(wc -l <runs) -lt 4 ] || {{ {hang}; }}",
                     stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    wait_until(Path("pid").exists, "the command hangs")
    os.killpg(profiler.pid, number)
    shown, said = profiler.communicate(timeout=60)
    assert not is_running("pid")
    if number == signal.SIGINT:
        assert profiler.returncode == 2 and "interrupted" in said and "of 2 pairs" in shown


@pytest.mark.parametrize("arguments, words", [
    ([], "needs two commands"),
    (["a", "b"], "Put each in quotes"),
    ([" "], "the command after is empty"),
    (["true", "--repeats", "0"], "--repeats"),
    (["true", "--fail-slower", "-1"], "--fail-slower"),
    (["true", "-o", "d.txt"], "is an .svg file"),
    (["true", "--symbol", "@nothing"], "there is no group"),
    (["true", "--match", "("], "regular expression"),
])
def test_a_mistake_is_named_before_any_command_runs(arguments, words):
    assert words in run("compare", "touch ran", *arguments, status=2).stderr
    assert not Path("ran").exists()

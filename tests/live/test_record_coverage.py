"""CPU time is either sampled, or said to be missing, with the cause."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import servers
from support.access import USER, needs_root
from support.product import fold, run, share
from support.recording import WITH_CYCLES, finish, fixture, samples_taken, start_recording, summary

SPLIT = fixture("split")
# A ring lasts a second, so a busy machine loses nothing.
UNHURRIED = ("-e", "cpu-clock", "-F", 250, "--stack-size", 4096)


def seconds_missing(said, cause):
    found = re.search(rf"([\d.]+) s {cause}", said)
    assert found, said
    return float(found[1])


@pytest.fixture
def record_family(start):
    """Records a shell that works for 0.2 s, while a child that it had before works for 0.6 s."""
    def record(*options, own_work='"$0" 0.19;'):
        script = f'exec 3<&0; (echo; read line <&3; exec "$0" 0.58) & read line; {own_work} wait'
        shell = start("sh", "-c", script, SPLIT, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        shell.stdout.readline()
        profiler = start_recording(start, "--pid", shell.pid, "-d", 0, *options)
        shell.stdin.close()
        profiler.said += profiler.communicate(timeout=120)[1].decode()
        return profiler.said

    return record


@pytest.mark.parametrize("event", ["cpu-clock", "page-faults"])
def test_children_that_already_ran_are_missed_aloud(record_family, event):
    said = record_family("-e", event)
    assert seconds_missing(said, "is in child processes") == pytest.approx(0.58, abs=0.12)
    assert "add --children" in said


def test_a_parent_whose_children_work_is_not_called_idle(record_family):
    said = record_family("-e", "cpu-clock", "-F", 10, own_work="")
    assert "no samples" in said and "add --children" in said and "idle" not in said


def test_children_samples_those_that_already_ran(record_family):
    assert "--children" not in record_family("--children", *UNHURRIED)
    assert samples_taken() == pytest.approx(0.78 * 250, rel=0.15)


def test_a_child_that_outlives_the_command_is_noted():
    script = '"$0" 0.1; sleep 2 >/dev/null 2>&1 & "$0" 0.05'
    said = run("--", "sh", "-c", script, SPLIT).stderr
    assert "The command exited while 1 of its child processes still ran" in said


def test_an_ordinary_recording_raises_no_alarm(retry):
    def host_dropped_ticks(said):
        return "ticks were dropped" in said and "the host dropped ticks"

    # Counting a child again once it is waited for would make half of the time seem missing.
    script = '"$0" 0.2 & sh -c \'"$0" 0.2; true\' "$0"; wait; "$0" 0.1'
    said = retry(lambda: run(*UNHURRIED, "--", "sh", "-c", script, SPLIT).stderr,
                 host_dropped_ticks)
    assert "cover only" not in said and "still ran" not in said


def test_without_privilege_threads_too_short_to_be_sampled_are_noted(unprivileged):
    said = run("-F", 400, "-e", "cpu-clock", "--", "./brief", 2000, prefix=USER).stderr
    assert "threads that end before their first sample" in said


@pytest.fixture
def setuid_split(unprivileged):
    if os.statvfs(".").f_flag & os.ST_NOSUID:
        pytest.skip("the temporary directory is mounted nosuid")
    shutil.copy("split", "setuid")
    os.chown("setuid", 65533, -1)
    os.chmod("setuid", 0o4755)


def record_setuid_exec(start, prefix):
    shell = start(*prefix, "sh", "-c", "echo; read line; ./split 0.19; exec ./setuid 0.97",
                  stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    shell.stdout.readline()
    profiler = start_recording(start, "--pid", shell.pid, "-d", 0, *UNHURRIED, prefix=prefix)
    shell.stdin.close()
    said = finish(profiler)
    assert shell.poll() == 0, "the recording ended before its target"
    return said


def test_root_samples_on_after_a_setuid_exec(setuid_split, start):
    record_setuid_exec(start, ())
    stacks = fold("profile.svg")
    assert share(stacks, lambda stack: stack[0] == "setuid" and "main" in stack) > 75
    assert share(stacks, "[incomplete]") < 2


def test_without_privilege_the_time_after_a_setuid_exec_is_noted(setuid_split, start):
    said = record_setuid_exec(start, USER)
    assert seconds_missing(said, "came after the exec of a setuid") == pytest.approx(0.9, abs=0.25)


def test_a_command_that_is_itself_setuid(setuid_split):
    run(*UNHURRIED, "--", "./setuid", 0.39)
    assert share(fold("profile.svg"), "main") > 95 and samples_taken() > 60
    said = run(*UNHURRIED, "--", "./setuid", 0.39, prefix=USER, status=2).stderr
    assert "came after the exec of a setuid" in said and "idle" not in said


@needs_root
def test_only_samples_count_as_lost(start):
    target = start(fixture("remaps"), 0.8, stdin=subprocess.PIPE)
    profiler = start_recording(start, "--pid", target.pid, "-d", 0, "-e", "cpu-clock")
    profiler.send_signal(signal.SIGSTOP)
    target.stdin.close()
    servers.wait_until(lambda: "zombie" in Path(f"/proc/{target.pid}/status").read_text(),
                       "it has ended")
    profiler.send_signal(signal.SIGCONT)
    assert "other records" in finish(profiler)
    assert summary()["quality"]["lost"] > 400
    assert 700 < samples_taken() < 1200


@pytest.mark.alone("the beat follows the wall clock, so preemption changes its shares")
@pytest.mark.parametrize("frequency", [1000, pytest.param(999, marks=pytest.mark.slow("as 1000"))])
def test_work_on_a_beat_of_a_millisecond_is_measured_fairly(frequency):
    run("-e", "cpu-clock", "-F", frequency, "--", fixture("beat"), 1.5, 1000)
    assert share(fold("profile.svg"), "on_the_beat") == pytest.approx(25, abs=6)


@pytest.mark.unsanitized("ASan must be the first library")
def test_cycles_are_sampled_at_a_fixed_period():
    assert "with cycles" in run("--", SPLIT, 0.2, prefix=WITH_CYCLES).stderr
    samples, cycles = fold("profile.svg"), fold("profile.svg", "--weight", "period")
    assert len({cycles[stack] / samples[stack] for stack in samples}) == 1


def test_folded_counts_of_a_varying_period_say_so_and_can_be_weighed():
    faults = ("-e", "page-faults", "--stack-size", 512, "--", fixture("faults"))
    assert "add --weight period" in run("-o", "samples.folded", *faults).stderr
    said = run("-o", "period.folded", "--weight", "period", *faults).stderr
    assert "add --weight period" not in said
    assert share(fold("period.folded"), "seldom") < 5 < share(fold("samples.folded"), "seldom")


def test_fold_names_the_function_that_counting_samples_moves():
    def script(*periods):
        return "".join(f"app 1 1.{i:06}: {period} cycles:\n\t10 {name}+0x1 (/app)\n\n"
                       for i, (name, period) in enumerate(periods))

    uneven = script(("rare", 10), ("usual", 495), ("other", 495))
    assert "rare has 33.3% of the samples, but 1.0% by period" in run("fold", input=uneven).stderr
    for options in (("--weight", "period"), ("--weight", "samples")):
        assert "periods vary" not in run("fold", *options, input=uneven).stderr
    assert "periods vary" not in run("fold", input=script(("rare", 99), ("usual", 100))).stderr

"""When it cannot record, or can record less, it says why and gives the remedy."""

import errno
import subprocess
from pathlib import Path

import pytest

from support.access import USER, needs_root, seeing
from support.made_profiles import rows
from support.product import fold, run, share
from support.recording import fixture, start_recording, summary, wait_asleep

SPLIT = fixture("split")


def refusal(*arguments, **options):
    said = run(*arguments, status=2, **options).stderr
    assert not Path("profile.svg").exists()
    return said


def test_without_privilege_user_stacks_are_recorded(unprivileged):
    said = run("--", "./split", 0.3, prefix=USER).stderr
    assert "cannot sample kernel stacks: kernel.perf_event_paranoid is 2" in said
    assert "Recording user stacks only" in said and "sysctl kernel.perf_event_paranoid=1" in said
    assert summary()["quality"]["kernel"] is False
    assert share(fold("profile.svg"), "_start") > 98
    assert "n/a" in run("report", "profile.svg", "--symbol", "nf_hook_slow").stdout


@pytest.mark.parametrize("arguments, what, level", [
    (("--all",), "sample whole CPUs", 0),
    (("--off-cpu", "--", "./split"), "record time off the CPU", 1),
])
def test_what_needs_privilege_says_so(unprivileged, arguments, what, level):
    said = refusal(*arguments, prefix=USER)
    assert f"cannot {what}: kernel.perf_event_paranoid is 2" in said
    assert "CAP_PERFMON" in said and f"sysctl kernel.perf_event_paranoid={level}" in said


def test_a_pid_that_is_not_ours(unprivileged, start):
    pid = start(SPLIT, 60).pid
    said = refusal("--pid", pid, prefix=USER)
    assert f"cannot sample pid {pid} (split): it belongs to user 0" in said and "as root" in said


def test_little_locked_memory_gives_smaller_rings_and_none_an_error(unprivileged, start):
    limited = ("prlimit", "--memlock=0", *USER)
    first = start_recording(start, "--", "./split", 60, prefix=limited)
    assert "using rings of" in first.said and "--memlock=" in first.said
    said = refusal("--", "./split", 0.1, prefix=limited)
    assert "locked memory is used up" in said and "ulimit -l" in said
    first.terminate()
    first.wait(60)


def test_too_few_descriptors_without_privilege(unprivileged, start):
    crowd = start(*USER, "./crowd", 200, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    crowd.stdout.readline()
    said = refusal("--pid", crowd.pid, prefix=("prlimit", "--nofile=128", *USER))
    assert "one for each thread on each CPU, and the limit on open files is 128" in said
    assert "prlimit --pid $$ --nofile=" in said


def test_a_kernel_that_forbids_all_sampling(unprivileged):
    strict = seeing({"/proc/sys/kernel/perf_event_paranoid": "3\n"})
    said = refusal("--", "./split", prefix=(*strict, fixture("deny"), errno.EACCES, *USER))
    assert "cannot sample at all: kernel.perf_event_paranoid is 3" in said
    assert "sudo sysctl kernel.perf_event_paranoid=2" in said


@pytest.mark.parametrize("number", [errno.EPERM, errno.ENOSYS])
def test_a_container_that_blocks_the_call(number):
    said = refusal("--", SPLIT, prefix=(fixture("deny"), number))
    assert "seccomp filter, as containers have" in said and "--cap-add PERFMON" in said


def test_a_container_is_not_blamed_for_another_failure():
    said = refusal("--", SPLIT, prefix=(fixture("deny"), errno.EINVAL))
    assert "perf_event_open fails: Invalid argument" in said and "seccomp" not in said


@needs_root
def test_hidden_kernel_addresses_make_kernel_symbols_unavailable():
    hidden = seeing({"/proc/sys/kernel/kptr_restrict": "2\n",
                     "/proc/kallsyms": "0000000000000000 T _text\n" * 500})
    said = run("--", "dd", "if=/dev/zero", "of=/dev/null", "count=200000", prefix=hidden).stderr
    assert "kernel.kptr_restrict" in said and "sysctl kernel.kptr_restrict=" in said
    assert summary()["quality"]["kernel"] is False
    found = rows("profile.svg", "--symbol=@syscalls", "--symbol=@kernel")
    assert found["@syscalls"]["share"] is None and found["@kernel"]["share"] > 0
    assert "CPU time: " in run("diff", "profile.svg", "profile.svg").stdout


def test_a_pid_that_is_gone_is_an_error_alone_and_a_warning_among_others(start):
    gone = start("true")
    gone.wait()
    said = refusal("--pid", gone.pid)
    assert f"pid {gone.pid} is not running" in said and "pgrep" in said
    said = run("--pid", gone.pid, start(SPLIT, 60).pid, "-d", 0.3).stderr
    assert f"pid {gone.pid} is not running" in said


def test_an_unknown_event_gets_near_names():
    said = refusal("-e", "cpu-clok", "--", SPLIT)
    assert 'unknown event "cpu-clok"' in said and "Did you mean: cpu-clock" in said


def test_a_rate_above_the_cap():
    cap = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    said = refusal("-F", cap + 1, "--", SPLIT)
    assert f"kernel.perf_event_max_sample_rate is {cap}" in said and f"-F {cap}" in said


@needs_root
def test_the_default_rate_yields_to_a_low_cap():
    low = seeing({"/proc/sys/kernel/perf_event_max_sample_rate": "250\n"})
    assert " at 250 Hz until" in run("--", SPLIT, 0.1, prefix=low).stderr


@needs_root
def test_cpu_clock_says_what_it_cannot_see():
    assert "interrupts off" in run("-e", "cpu-clock", "--", SPLIT, 0.1).stderr


def test_an_idle_target_is_an_error_that_names_its_children(start):
    shell = start("sh", "-c", 'sleep 60 & echo $!; wait', stdout=subprocess.PIPE)
    child = int(shell.stdout.readline())
    wait_asleep(shell.pid)
    said = refusal("--pid", shell.pid, "-d", 0.2)
    assert "no samples" in said and "was idle" in said and "--off-cpu" in said
    assert f"--pid {child}" in said


def test_an_output_that_cannot_be_written_stops_the_command_from_running():
    said = refusal("-o", "missing/out.svg", "--", "touch", "ran")
    assert "missing" in said and not Path("ran").exists()


@pytest.mark.parametrize("arguments, words", [
    ((), "nothing to profile"),
    (("--pid",), "--pid was given no pid"),
    (("--pid", "-d", "5"), "--pid was given no pid"),
    (("--pid", "server"), '"server" is not a pid'),
    (("--all", "--", "true"), "more than one of"),
    (("--cpu", "8000"), "CPU 8000 is not online"),
    (("--cpu", "0-"), "not a list of CPUs"),
    (("--cgroup", "no/such/group"), "there is no cgroup"),
    (("-d", "5s", "--", "true"), '--duration cannot be "5s"'),
    (("--unwind", "lbr", "--", "true"), "one of dwarf|fp"),
    (("--off-cpu", "-F", "99", "--", "true"), "Leave out --frequency"),
    (("--every", "1", "-o", "-", "--", "true"), "--every writes numbered files"),
    (("--durration", "5"), "Did you mean --duration?"),
    (("--children", "--", "true"), "--children goes with --pid"),
    (("--weight", "period", "--", "true"), "what a .folded output counts"),
    (("--weight", "time", "-o", "out.folded", "--", "true"), "one of samples|period"),
    (("-d", "1", "make"), "profile [OPTION...] -- make"),
    (("reprot",), "Did you mean: profile report"),
    (("--", "./no-such-program"), "cannot run ./no-such-program"),
])
def test_a_mistake_on_the_command_line(arguments, words):
    assert words in refusal(*arguments)


@pytest.mark.parametrize("word", ["--hall", "--call", "--full"])
def test_another_word_is_not_taken_for_all(word):
    assert "--all" not in refusal(word, "--", "true")


@needs_root
def test_a_proc_of_another_pid_namespace_is_named_as_the_cause():
    inside = ("unshare", "--pid", "--fork")
    said = refusal("--pid", 2, prefix=(*inside, "sh", "-c", 'sleep 60 & "$@"', "sh"))
    assert "/proc is that of another pid namespace" in said and "--mount-proc" in said
    said = run("--", SPLIT, 0.2, prefix=inside).stderr
    assert "/proc is that of another pid namespace" in said and "still ran" not in said
    assert share(fold("profile.svg"), "sixty") > 30

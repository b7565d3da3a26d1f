"""The main job: targets, shares and output."""

import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import servers
from support.access import PARANOIA, needs_root, seeing
from support.product import PROFILE, fold, run, share
from support.recording import (finish, fixture, samples_taken, samples_were_lost, start_recording,
                               summary, wait_for_work)

SPLIT = fixture("split")
# A ring lasts a second, so a busy machine loses nothing.
UNHURRIED = ("-e", "cpu-clock", "-F", 250, "--stack-size", 1024)

# For tests that do not capture the refusal, by which the others are skipped.
needs_sampling = pytest.mark.skipif(os.geteuid() != 0 and PARANOIA > 2,
                                    reason=f"needs root: kernel.perf_event_paranoid is {PARANOIA}")


def in_order(stack, *names):
    rest = iter(stack)
    return all(name in rest for name in names)


@needs_root
@pytest.mark.parametrize("subject", [servers.ours, servers.nginx])
@pytest.mark.alone("no sample may be lost")
def test_a_loaded_server_has_whole_stacks_into_the_kernel(retry, subject):
    with subject() as server, servers.load(server.url):
        result = retry(lambda: run("--pid", *server.pids, "-d", 2), samples_were_lost)
    stacks = fold("profile.svg")
    profile = summary()
    assert sum(stacks.values()) == profile["samples"] > 200
    assert f"{profile['samples']:,} samples: 0 lost" in result.stderr
    assert share(stacks, lambda stack: stack[1] == "_start" and "main" in stack) >= 99
    assert share(stacks, "[unknown]") < 1
    assert share(stacks, lambda stack: in_order(stack, "main", "tcp_sendmsg_[k]")) > 10
    assert share(stacks, lambda stack: in_order(stack, "main", "net_rx_action_[k]")) > 1
    rows = {symbol["name"] for symbol in profile["symbols"]}
    assert rows >= {"ret_from_intr", "nf_hook_slow", "napi_busy_loop"}


@pytest.mark.parametrize("program, options", [("split", ()), ("split-fp", ("--unwind", "fp"))])
def test_time_split_60_30_10_is_measured_so(program, options):
    result = run(*options, "--", fixture(program), 1.5)
    stacks = fold("profile.svg")
    for name, expected in {"sixty": 60, "thirty": 30, "ten": 10}.items():
        assert share(stacks, lambda stack: in_order(stack, "main", name)) == pytest.approx(
            expected, abs=3)
    assert share(stacks, "[incomplete]") < 1
    assert "burn" in result.stdout and result.stderr.endswith("Wrote profile.svg\n")


@pytest.mark.parametrize("separator", [",", " ", "\n", None])
def test_pids_are_split_however_they_were_typed(start, separator):
    pids = [str(start(SPLIT, 60).pid) for _ in range(2)]
    result = run("--pid", *([separator.join(pids)] if separator else pids), "-d", 0.2)
    assert f"Sampling split (pids {pids[0]}, {pids[1]}) with " in result.stderr


def test_children_born_later_are_followed_until_the_last_exits(start):
    shell = start("sh", "-c", 'read line; "$0" 0.5 &', SPLIT, stdin=subprocess.PIPE)
    profiler = start_recording(start, "--pid", shell.pid, "-d", 100)
    shell.stdin.close()
    assert "The target exited after" in finish(profiler)
    assert share(fold("profile.svg"), lambda stack: in_order(stack, "split", "_start", "main")) > 95
    assert samples_taken() > 450


def test_a_target_that_calls_exec_is_named_before_and_after(start):
    shell = start("sh", "-c", 'read line; i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done; '
                  'exec "$0" 0.6', SPLIT, stdin=subprocess.PIPE)
    profiler = start_recording(start, "--pid", shell.pid, "-d", 100)
    shell.stdin.close()
    finish(profiler)
    stacks = fold("profile.svg")
    assert {stack[0] for stack in stacks} == {"sh", "split"}
    assert not any(stack[0] == "sh" and "sixty" in stack for stack in stacks)
    assert share(stacks, "[incomplete]") < 1 < share(stacks, "sixty")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_what_there_is(start, number):
    target = start(SPLIT, 60)
    in_background = ("sh", "-c", 'trap "" INT; exec "$@"', "sh")
    profiler = start_recording(start, "--pid", target.pid, "-d", 0, prefix=in_background)
    wait_for_work(target.pid, 0.2)
    profiler.send_signal(number)
    assert "until Ctrl-C" in finish(profiler)
    assert samples_taken() > 100 and target.poll() is None


@pytest.mark.parametrize("ending, status", [("exit 7", 7), ("exit 130", 130), ("kill -9 $$", 137)])
def test_a_failing_command_gives_its_status_and_its_profile(ending, status):
    run("--", "sh", "-c", f'"$0" 0.1; {ending}', SPLIT, status=status)
    assert share(fold("profile.svg"), "sixty") > 30


def test_a_command_gives_its_status_under_a_parent_that_ignores_its_children():
    run("--", "sh", "-c", '"$0" 0.1; exit 7', SPLIT, status=7,
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))


def test_a_command_that_outlasts_the_duration_is_ended():
    said = run("-d", 0.3, "--", SPLIT, 600).stderr
    assert not Path("/proc", re.search(r"pid (\d+)", said)[1]).exists()


@pytest.mark.parametrize("ignored", ["", "trap '' INT HUP;"])
def test_a_command_inherits_none_of_our_limits_descriptors_or_signal_handling(ignored):
    script = '"$0" 0.05; ulimit -Sn; nice; grep SigIgn /proc/$$/status; ls /proc/$$/fd'
    command = ("sh", "-c", script, str(SPLIT))
    prefix = ("prlimit", "--nofile=1024:", "sh", "-c", f'{ignored} exec "$@"', "sh")
    alone = subprocess.run(prefix + command, capture_output=True, text=True, check=True).stdout
    assert run("--", *command, prefix=prefix).stdout.startswith(alone)


@pytest.mark.parametrize("name", ["out.svg", "out.folded", "out.pb.gz"])
def test_each_output_form_is_read_back_and_the_old_file_is_kept(name):
    Path(name).write_text("earlier")
    run("-o", name, "--", SPLIT, 0.1)
    assert share(fold(name), "sixty") > 30
    assert Path(name + ".old").read_text() == "earlier"
    assert sorted(os.listdir()) == [name, name + ".old"]


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_a_graph_on_standard_output_is_not_mixed_with_the_table(name):
    result = run("-o", name, "--", SPLIT, 0.1)
    assert result.stdout.rstrip().endswith("</svg>") and "95% interval" in result.stderr
    assert share(fold(input=result.stdout), "sixty") > 30


@needs_root
@pytest.mark.skipif(not Path("/proc/self/timens_offsets").exists(), reason="no time namespaces")
@pytest.mark.parametrize("offset", [-5, 1000])
def test_a_time_namespace_does_not_hide_samples_or_waits(offset):
    shifted = ("unshare", "--time", "--fork", f"--monotonic={offset}")
    run("--off-cpu", "--", "sleep", 0.3, prefix=shifted)
    assert 250_000 < sum(n for stack, n in fold("profile.svg").items()
                         if "do_nanosleep_[k]" in stack) < 1_000_000


@needs_root
@pytest.mark.parametrize("target", [("--all",), ("--cpu", "{cpu}")])
@pytest.mark.alone("other tests would be sampled too")
def test_whole_cpus_show_processes_that_were_already_running(target):
    # In a pid namespace of its own, the profiler can look into no process but the test's.
    cpu = max(os.sched_getaffinity(0))
    script = f'taskset -c {cpu} "$0" 60 & "$@"'
    run(*(word.format(cpu=cpu) for word in target), "-d", 1,
        prefix=("unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", script, SPLIT))
    ours = {stack: count for stack, count in fold("profile.svg").items() if stack[0] == "split"}
    assert share(ours, lambda stack: in_order(stack, "_start", "main")) > 95


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_a_choice_of_cpus_narrows_a_command_that_started_elsewhere():
    first, *_, last = sorted(os.sched_getaffinity(0))
    script = f'"$0-fp" 0.2; "$0" 0.5 & sleep 0.05; taskset -pc {last} $! >/dev/null; wait'
    run("--cpu", last, "--", "sh", "-c", script, SPLIT, prefix=("taskset", "-c", first))
    stacks = fold("profile.svg")
    assert share(stacks, lambda stack: in_order(stack, "split", "_start", "main")) > 95
    assert share(stacks, "split-fp") == 0


@pytest.fixture
def cgroup():
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    roots = [mount[1] for mount in mounts if mount[2] == "cgroup" and "perf_event" in mount[3]]
    roots += [mount[1] for mount in mounts if mount[2] == "cgroup2"]
    if not roots or not os.access(roots[0], os.W_OK):
        pytest.skip("no cgroup can be made here")
    directory = Path(roots[0], f"flamerig-test-{os.getpid()}")
    directory.mkdir()
    yield directory
    directory.rmdir()


@pytest.mark.parametrize("spelling", [str, lambda directory: f"/{directory.name}"])
def test_a_cgroup_shows_its_processes_and_no_others(cgroup, start, spelling):
    start(fixture("split-fp"), 60)
    (cgroup / "cgroup.procs").write_text(str(start(SPLIT, 60).pid))
    run("--cgroup", spelling(cgroup), "-d", 0.7)
    assert share(fold("profile.svg"), lambda stack: in_order(stack, "split", "main")) > 99


def test_samples_lost_to_a_full_ring_are_counted(start):
    target = start(SPLIT, 60)
    profiler = start_recording(start, "--pid", target.pid, "-d", 0, "-e", "cpu-clock")
    profiler.send_signal(signal.SIGSTOP)
    wait_for_work(target.pid, 1)
    target.send_signal(signal.SIGSTOP)
    profiler.send_signal(signal.SIGTERM)
    profiler.send_signal(signal.SIGCONT)
    assert "faster than they were read" in finish(profiler)
    assert summary()["quality"]["lost"] > 300 and samples_taken() > 800


def test_another_event_is_sampled_by_its_libpfm_name():
    said = run("-e", "page-faults", "--", fixture("outer"), 0.05, 0.01, 0.01).stderr
    assert "with page-faults" in said
    assert summary()["unit"] == "events"


@needs_root
def test_numbered_profiles_leave_no_gap():
    # Without privilege the time in the kernel is left out, and would pass for a gap.
    Path("part-0001.folded").write_text("earlier 1\n")
    run("--every", 0.4, *UNHURRIED, "-o", "part.folded", "--", SPLIT, 1.45)
    parts = sorted(Path().glob("part-*.folded"))
    assert len(parts) >= 3 and parts[0].read_text() == "earlier 1\n"
    assert sum(fold(*parts[1:]).values()) == pytest.approx(1.46 * 250, rel=0.1)


def test_a_kill_keeps_the_numbered_profiles_so_far(start):
    profiler = start_recording(start, "--pid", start(SPLIT, 60).pid, "-d", 0, "--every", 0.3)
    servers.wait_until(Path("profile-0002.svg").exists, "two profiles are written")
    profiler.kill()
    finish(profiler, status=-signal.SIGKILL)
    assert share(fold("profile-0001.svg", "profile-0002.svg"), "main") > 95


@needs_root
@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two CPUs")
def test_a_cpu_that_goes_offline_is_noted(start):
    online = "/sys/devices/system/cpu/online"
    target = start(SPLIT, 60)
    profiler = start_recording(start, "--pid", target.pid, "-d", 0,
                               prefix=seeing({online: Path(online).read_text()}))
    Path("online").write_text("0\n")
    wait_for_work(target.pid, 0.1)
    profiler.terminate()
    assert "CPUs went offline" in finish(profiler)


@needs_sampling
@pytest.mark.parametrize("no_colour, drawn", [("", True), ("1", False)])
def test_the_progress_bar_needs_a_terminal_and_respects_no_color(start, no_colour, drawn):
    screen, terminal = pty.openpty()
    profiler = start(PROFILE, "--pid", start(SPLIT, 60).pid, "-d", 0.5, stdout=terminal,
                     stderr=terminal, env={**os.environ, "TERM": "xterm", "NO_COLOR": no_colour})
    assert profiler.wait(60) == 0
    shown = os.read(screen, 65536)
    os.close(terminal)
    os.close(screen)
    assert (b"\033" in shown) == (b"..] " in shown) == drawn


@needs_sampling
@pytest.mark.parametrize("messages_too", [False, True])
def test_a_closed_pipe_is_no_error_and_does_not_lose_the_profile(messages_too):
    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run([PROFILE, "--", SPLIT, "0.1"], stdout=writer,
                   stderr=writer if messages_too else None, check=True)
    os.close(writer)
    assert summary()["samples"] > 50


@pytest.mark.unsanitized("ASan must be the first library")
def test_what_linux_4_14_lacks_is_done_without():
    run("--", SPLIT, 0.3, prefix=("env", f"LD_PRELOAD={fixture('old_kernel')}"))
    assert share(fold("profile.svg"), lambda stack: in_order(stack, "_start", "main")) > 97
    assert samples_taken() > 250

"""The server's processes, its switches and its command line."""

import contextlib
import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from support import servers
from support.http_client import Client
from support.product import SERVER

CPUS = sorted(os.sched_getaffinity(0))
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
traced = pytest.mark.unsanitized("LeakSanitizer cannot run under strace")


def threads_of(pid):
    return sorted(int(task) for task in os.listdir(f"/proc/{pid}/task"))


def cpus_of(tasks):
    return sorted(sorted(os.sched_getaffinity(task)) for task in tasks)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


def refusal(*arguments, prefix=()):
    command = [str(word) for word in (*prefix, SERVER, "--port", 0, *arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout) == (2, "")
    return result.stderr


def test_each_allowed_cpu_has_a_pinned_process_that_pgrep_finds():
    with servers.ours() as server:
        assert cpus_of(server.workers) == [[cpu] for cpu in CPUS]
        found = subprocess.check_output(["pgrep", "-g", str(server.process.pid), "server"])
        assert sorted(map(int, found.split())) == sorted(server.pids)


def test_each_worker_has_a_listening_socket_of_its_own():
    with servers.ours("--workers", 3) as server:
        def owners():
            listing = subprocess.check_output(["ss", "-Hltnp", f"sport = {server.port}"], text=True)
            return sorted(list(map(int, re.findall(r"pid=(\d+)", line)))
                          for line in listing.splitlines())

        servers.wait_until(lambda: owners() == [[pid] for pid in server.workers],
                           "each socket has one owner")


@pytest.mark.parametrize("prefix, arguments, expected", [
    (("taskset", "-c", CPUS[-1]), (), [CPUS[-1:]]),
    ((), ("--cpus", CPUS[-1], "--workers", 2), [CPUS[-1:]] * 2),
    ((), ("--no-pin", "--workers", 2), [CPUS] * 2),
    ((), ("--no-pin", "--cpus", CPUS[-1]), [CPUS[-1:]]),
    ((), ("--threads", "--no-pin", "--workers", 5, "--processes", "--pin", "--workers", 1),
     [CPUS[:1]]),
])
def test_workers_run_where_they_are_told(prefix, arguments, expected):
    with servers.ours(*arguments, prefix=prefix) as server:
        assert cpus_of(server.workers) == expected


def test_threads_take_the_place_of_processes():
    with servers.ours("--threads") as server:
        workers = set(threads_of(server.process.pid)) - {server.process.pid}
        assert server.workers == []
        assert cpus_of(workers) == [[cpu] for cpu in CPUS]


@needs_two_cpus
@pytest.mark.parametrize("workers_a_cpu", [1, 2])
def test_steering_keeps_a_connection_on_the_cpu_that_received_it(workers_a_cpu):
    """Loopback receives on the sender's CPU."""
    first, second = CPUS[0], CPUS[-1]
    with servers.ours("--steer", "--cpus", f"{first},{second}", "--workers", 2 * workers_a_cpu) \
            as server, contextlib.ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, CPUS)
        held = {pid: 1 for pid in server.workers}
        servers.wait_until(lambda: all(servers.sockets_of(pid) == 1 for pid in held),
                           "the workers hold only their listeners")
        for cpu in (second, first):
            os.sched_setaffinity(0, {cpu})
            for _ in range(40):
                stack.enter_context(Client(server)).ask()
            before, held = held, {pid: servers.sockets_of(pid) for pid in held}
            chosen = [pid for pid in held if held[pid] > before[pid]]
            assert cpus_of(chosen) == [[cpu]] * workers_a_cpu


def traced_calls(*arguments, calls):
    with servers.ours("--workers", 1, *arguments,
                      prefix=("strace", "-f", "-o", "trace", "-e", calls)) as server:
        with Client(server) as client:
            client.ask()
        os.kill(server.workers[0], signal.SIGTERM)
        server.process.wait()
    return Path("trace").read_text()


@traced
@pytest.mark.parametrize("arguments, receives, sends", [
    ((), "recvfrom", "sendto"),
    (("--io", "write"), "read", "write"),
])
def test_io_chooses_the_system_calls(arguments, receives, sends):
    trace = traced_calls(*arguments, calls="read,write,recvfrom,sendto")
    assert re.findall(r'(\w+)(?:\(\d+, | resumed>)"(?:GET|HTTP)', trace) == [receives, sends]


@traced
def test_busy_poll_is_set_on_each_epoll_descriptor():
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 9):
        pytest.skip("EPIOCSPARAMS needs Linux 6.9")
    trace = traced_calls("--workers", 2, "--busy-poll", 50, calls="ioctl")
    assert len(re.findall(r"(EPIOCSPARAMS|0x8a, 0x1, 0x8).* = 0", trace)) == 2


@traced
def test_kernel_without_busy_poll_is_named():
    message = refusal("--busy-poll", 50,
                      prefix=("strace", "-o", "trace", "-e", "inject=ioctl:error=ENOTTY"))
    assert "EPIOCSPARAMS" in message and "Linux 6.9" in message


@pytest.mark.parametrize("mode", ["--processes", "--threads"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_signal_ends_every_worker_and_frees_the_port(mode, number):
    with servers.ours(mode, "--workers", 3) as server, Client(server) as client:
        client.ask()
        workers = server.workers
        server.process.send_signal(number)
        assert server.process.wait(60) == 0
        assert all(map(has_ended, workers))
        assert client.is_closed_by_server()
    with servers.ours("--port", server.port) as again:
        assert again.port == server.port


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_workers_die_with_their_parent_even_when_stopped(number):
    with servers.ours("--workers", 3) as server:
        workers = server.workers
        os.kill(workers[0], signal.SIGSTOP)
        server.process.send_signal(number)
        servers.wait_until(lambda: all(map(has_ended, workers)), "the workers have ended")


def test_death_of_a_worker_ends_the_server_and_is_reported():
    with servers.ours("--workers", 2, stderr=subprocess.PIPE) as server:
        victim, other = server.workers
        os.kill(victim, signal.SIGKILL)
        assert server.process.wait(60) == 2
        assert server.process.stderr.read() == f"server: worker {victim} died: Killed\n"
        assert has_ended(other)


def test_port_of_another_server_is_not_shared():
    with servers.ours() as server:
        message = refusal("--port", server.port)
    assert f"127.0.0.1:{server.port}: Address already in use" in message and "--port" in message


def test_binds_to_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with servers.ours("--bind", "::1") as server, Client(server) as client:
        assert (server.host, client.ask().status) == ("[::1]", 200)


@pytest.mark.parametrize("arguments, words", [
    (("--port", 65536), '--port takes a whole number from 0 to 65535, not "65536"'),
    (("--port",), "--port needs a value"),
    (("--workers", 0), "--workers takes a whole number from 1"),
    (("--workers", "2x"), 'not "2x"'),
    (("--cpus", "3-1"), "--cpus takes a list such as"),
    (("--cpus", "0,"), "--cpus takes a list such as"),
    (("--cpus", 8000), "CPU 8000 is absent"),
    (("--cpus", f"{CPUS[0]},8000"), "CPU 8000 is absent"),
    (("--bind", "nowhere"), "--bind takes an IPv4 or IPv6 address"),
    (("--io", "splice"), "--io takes send or write"),
    (("--idle-timeout", "nan"), "--idle-timeout takes seconds"),
    (("--steer", "--no-pin"), "--steer needs each worker on one CPU"),
    (("--quick",), 'unknown option "--quick"'),
    (("8080",), 'unknown option "8080"'),
])
def test_bad_command_line_is_explained(arguments, words):
    assert words in refusal(*arguments)


def test_too_many_workers_for_the_descriptor_limit_is_explained():
    assert "ulimit -n" in refusal("--workers", 50, prefix=("prlimit", "--nofile=32"))


@pytest.mark.parametrize("suffix, level", [("", "-O2"), ("-unoptimised", "-O0")])
def test_is_built_as_users_build_theirs(suffix, level):
    program = f"{SERVER}{suffix}"
    strings = subprocess.check_output(["readelf", "-p", ".debug_str", program], text=True)
    flags = re.search(r"GNU C11 .*-fomit-frame-pointer.*", strings)
    if not flags and "clang version" in strings:
        pytest.skip("clang does not record its flags")
    assert re.findall(r"-O\d", flags[0])[-1] == level
    with servers.ours(program=program) as server, Client(server) as client:
        assert client.ask().status == 200

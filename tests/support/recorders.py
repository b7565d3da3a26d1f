"""Our profiler and perf on a loaded nginx, for the benchmarks of recording.

nginx has one worker on the first CPU, and wrk holds 256 connections from the last. The profiler
may run on any.
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from support import measure, servers
from support.product import PROFILE

CPUS = sorted(os.sched_getaffinity(0))
PERF = measure.peer("perf")


@dataclass
class Recording:
    cpu_seconds: float  # all told
    finish_seconds: float  # from the end of sampling to the exit
    peak_mib: float  # with the rings
    percent_of_target: float  # CPU time while sampling


@contextlib.contextmanager
def loaded_nginx():
    """Yields the server, in a scratch directory."""
    if os.geteuid() != 0:
        print("\nRecording is not measured: kernel stacks need root.")
        sys.exit()
    with (tempfile.TemporaryDirectory() as directory,
          servers.nginx(prefix=("taskset", "-c", CPUS[0])) as server,
          servers.load(server.url, 3600, 256, prefix=("taskset", "-c", CPUS[-1]))):
        os.chdir(directory)
        yield server


def ours(server, frequency=999):
    return (PROFILE, "--pid", *server.pids, "-F", frequency, "-d", 0)


def perf(pids, *options):
    listed = ",".join(map(str, pids))
    return (PERF, "record", "--no-buildid-cache", "-F", 999, "-p", listed, *options)


def rings_of(pid):
    """The size of a process's rings, and how much of that counts as resident, in MiB."""
    rings = re.findall(r"\[perf_event\]\nSize: +(\d+) kB.*?\nRss: +(\d+) kB",
                       Path(f"/proc/{pid}/smaps").read_text(), re.DOTALL)
    return [sum(int(ring[i]) for ring in rings) / 1024 for i in (0, 1)]


@contextlib.contextmanager
def sampling(*command):
    """Yields the recorder's pid and that of GNU time, its parent, once its rings are mapped."""
    with servers.process_group("time", "--quiet", "--format=%M", "--output=peak", *command,
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as timer:
        pid, = servers.wait_until(lambda: servers.children(timer.pid), "the recorder runs")
        servers.wait_until(lambda: rings_of(pid)[0], "the recorder has its rings")
        yield pid, timer


def record(server, command, seconds):
    """Runs a recorder for so long, ends it as Ctrl-C does, and returns its Recording."""
    workers = server.pids
    with sampling(*command) as (pid, timer):
        before = measure.cpu_seconds_of([pid]), measure.cpu_seconds_of(workers)
        time.sleep(seconds)
        own = measure.cpu_seconds_of([pid]) - before[0]
        target = measure.cpu_seconds_of(workers) - before[1]
        size, resident = rings_of(pid)
        ended = time.perf_counter()
        os.kill(pid, signal.SIGINT)
        _, status, resources = os.wait4(timer.pid, 0)
        finish_seconds = time.perf_counter() - ended
        timer.returncode = os.waitstatus_to_exitcode(status)
    if timer.returncode not in (0, 128 + signal.SIGINT):
        raise RuntimeError(f"{command} gave {timer.returncode}")
    peak_mib = int(Path("peak").read_text()) / 1024 + size - resident
    return Recording(resources.ru_utime + resources.ru_stime, finish_seconds, peak_mib,
                     100 * own / target)

"""How much nginx slows down while it is sampled at 999 Hz.

Throughput drifts by more than the effect within a second. So one recorder stays attached, and its
events are switched on and off from outside, for windows of 20 ms, in pairs of seeded random order.
nginx writes once for each answer, so its count of writes is the count of requests.

This measures the interrupts and the stack copies. What the recorder itself does comes later, and
falls on both kinds of window alike: record_bench.py has that.
"""

import contextlib
import ctypes
import fcntl
import math
import os
import random
import re
import signal
import statistics
import time
from pathlib import Path

from support import measure, recorders

PAIRS = 300 * measure.REPEATS
SETTLE_SECONDS = 4  # until our stack copy has its lasting size
WINDOW_SECONDS = 0.02
PIDFD_GETFD = 438
ENABLE, DISABLE = 0x2400, 0x2401


@contextlib.contextmanager
def events_of(pid):
    """Copies of a process's perf events."""
    numbers = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # a file that it was just reading
            numbers += [int(link.name)] if "perf_event" in os.readlink(link) else []
    process = os.pidfd_open(pid)
    events = [ctypes.CDLL(None).syscall(PIDFD_GETFD, process, number, 0) for number in numbers]
    assert events and min(events) >= 0, "this needs pidfd_getfd, of Linux 5.6"
    yield events
    for descriptor in (process, *events):
        os.close(descriptor)


def rate_of(worker, events, sampled):
    def answers():
        return int(re.search(r"syscw: (\d+)", Path(f"/proc/{worker}/io").read_text())[1])

    for event in events:
        fcntl.ioctl(event, ENABLE if sampled else DISABLE)
    before, began = answers(), time.perf_counter()
    time.sleep(WINDOW_SECONDS)
    return (answers() - before) / (time.perf_counter() - began)


def change_under(worker, command):
    """The change in throughput and its standard error, as percentages."""
    order = random.Random(1)
    with recorders.sampling(*command) as (pid, timer):
        time.sleep(SETTLE_SECONDS)
        with events_of(pid) as events:
            pairs = [{sampled: rate_of(worker, events, sampled)
                      for sampled in order.sample([False, True], 2)} for _ in range(PAIRS)]
        os.kill(pid, signal.SIGINT)
        timer.wait()
    usual = statistics.fmean(pair[False] for pair in pairs)
    changes = [100 * (pair[True] - pair[False]) / usual for pair in pairs]
    return statistics.fmean(changes), statistics.stdev(changes) / math.sqrt(PAIRS)


def row(name, result):
    if not result:
        return [name, None, None]
    change, error = result
    margin = 1.96 * error
    return [name, f"{change:+.1f}%", f"{change - margin:+.1f}% to {change + margin:+.1f}%"]


def timer_row(pid):
    """What the sampling interrupt costs by itself."""
    command = recorders.perf([pid], "-B")
    return row("perf record, no stacks at all", recorders.PERF and change_under(pid, command))


def main():
    with recorders.loaded_nginx() as server:
        worker, = server.workers
        ours = change_under(worker, recorders.ours(server))
        dwarf, bare = (recorders.PERF
                       and change_under(worker, recorders.perf(server.pids, *options))
                       for options in (("-B", "--call-graph", "dwarf"), ("-B",)))
    measure.table(
        f"nginx's throughput while sampled, in {PAIRS:,} pairs of windows",
        ["Recorder", "Change", "95% interval"],
        [row("Flamerig", ours), row("perf record --call-graph dwarf", dwarf),
         row("perf record, no stacks at all", bare),
         row("Flamerig, against perf's DWARF mode",
             dwarf and (ours[0] - dwarf[0], math.hypot(ours[1], dwarf[1])))])


if __name__ == "__main__":
    main()

"""The CPU time that our server and nginx spend on each request for the same JSON answer.

Each has one worker on the first CPU, and wrk holds 256 connections. The time is the kernel's count
for the server's processes, so it includes the network work done on their behalf. That work is the
same for both and most of the whole, and it is dearer when the sockets pass between two CPUs.
The servers take turns, and the ratio is the median over neighbouring turns, so drift cancels.
"""

import os
import statistics
import sys
import urllib.request
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from support import measure, servers

SECONDS = 2
ROUNDS = 2 * measure.REPEATS
CONNECTIONS = 256
CPUS = sorted(os.sched_getaffinity(0))
ON_SERVER_CPU = ("taskset", "-c", CPUS[0])
ON_OTHER_CPU = ("taskset", "-c", CPUS[-1])
LOADS = {
    "wrk on another CPU": {"prefix": ON_OTHER_CPU},
    "wrk on the same CPU": {"prefix": ON_SERVER_CPU},
    "another CPU, pipelined by 16": {"prefix": ON_OTHER_CPU,
                                     "script": Path(__file__).with_name("pipeline.lua")},
}


@dataclass
class Cost:
    microseconds: float
    requests_per_second: float


def warm_up(server):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(server.url) as answer:
        if answer.read() != b'{"message":"Hello, World!"}':
            sys.exit(f"{server.process.args} gives another answer")
    cost_of(server)


def cost_of(server, **options):
    before = measure.cpu_seconds_of(server.pids)
    with servers.load(server.url, SECONDS, CONNECTIONS, **options) as load:
        result = load.wait()
    spent = measure.cpu_seconds_of(server.pids) - before
    if result.errors:
        sys.exit(f"wrk met {result.errors} errors with {server.process.args}")
    return Cost(1e6 * spent / result.requests, result.requests_per_second)


def compare(ours, nginx, options):
    """Returns the cells of one row."""
    costs = measure.rounds({"ours": partial(cost_of, ours, **options),
                            "nginx": nginx and partial(cost_of, nginx, **options)}, ROUNDS)
    own = measure.median(costs["ours"])
    if not nginx:
        return [own.requests_per_second, own.microseconds, None, None, None, None]
    peer = measure.median(costs["nginx"])
    low, middle, high = statistics.quantiles(
        (first.microseconds / second.microseconds for first, second in zip(*costs.values())),
        method="inclusive")
    return [own.requests_per_second, own.microseconds, peer.requests_per_second,
            peer.microseconds, middle, f"{low:.2f} to {high:.2f}"]


def main():
    with servers.ours(prefix=ON_SERVER_CPU) as ours, \
            servers.nginx(prefix=ON_SERVER_CPU) if servers.NGINX else nullcontext() as nginx:
        for server in filter(None, (ours, nginx)):
            warm_up(server)
        rows = [[name, *compare(ours, nginx, options)] for name, options in LOADS.items()]
    measure.table("The server's CPU time for each request",
                  ["Load", "Our requests/s", "Our µs", "nginx's requests/s", "nginx's µs",
                   "Ratio", "Its quartiles"], rows)


if __name__ == "__main__":
    main()

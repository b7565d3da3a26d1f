"""The CPU time that our server and nginx spend on each request for the same JSON answer.

Each has one worker on the first CPU, and wrk holds 256 connections from the last. The time is the
kernel's count for the server's processes, so it includes the network work done on their behalf.
"""

import os
import sys
import urllib.request
from dataclasses import dataclass
from functools import partial

from support import measure, servers

GOAL = 0.8
SECONDS = 3
CONNECTIONS = 256
CPUS = sorted(os.sched_getaffinity(0))
ON_SERVER_CPU = ("taskset", "-c", CPUS[0])
ON_LOAD_CPU = ("taskset", "-c", CPUS[-1])


@dataclass
class Cost:
    microseconds: float
    requests_per_second: float


def check_answer(server):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(server.url) as answer:
        if answer.read() != b'{"message":"Hello, World!"}':
            sys.exit(f"{server.process.args} gives another answer")


def apply_load(server, seconds):
    with servers.load(server.url, seconds, CONNECTIONS, prefix=ON_LOAD_CPU) as load:
        return load.wait()


def cost_of(start):
    with start(prefix=ON_SERVER_CPU) as server:
        check_answer(server)
        apply_load(server, seconds=1)
        before = measure.cpu_seconds_of(server.pids)
        result = apply_load(server, SECONDS)
        spent = measure.cpu_seconds_of(server.pids) - before
    if result.errors:
        sys.exit(f"wrk met {result.errors} errors with {server.process.args}")
    return Cost(1e6 * spent / result.requests, result.requests_per_second)


def main():
    costs = measure.interleaved({
        "Flamerig's server": partial(cost_of, servers.ours),
        "nginx": servers.NGINX and partial(cost_of, servers.nginx),
    })
    peer = costs["nginx"] and costs["nginx"].microseconds
    rows = [[name, cost.requests_per_second, cost.microseconds,
             measure.ratio(cost.microseconds, peer)] if cost else [name, None, None, None]
            for name, cost in costs.items()]
    measure.table(f"CPU time for each request (goal: at most {GOAL} of nginx's)",
                  ["Server", "Requests/s", "CPU µs a request", "Ratio to nginx"], rows)


if __name__ == "__main__":
    main()

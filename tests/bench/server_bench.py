"""The CPU time that our server and nginx spend on each request for the same JSON answer.

Each has one worker on the first CPU, and wrk holds 256 connections from the last. The time is the
kernel's count for the server's processes, so it includes the network work done on their behalf.
The two take turns, and the ratio is the median over neighbouring turns, so drift cancels.
"""

import contextlib
import os
import statistics
import sys
import urllib.request
from dataclasses import dataclass
from functools import partial

from support import measure, servers

GOAL = 0.8
SECONDS = 2
ROUNDS = 3 * measure.REPEATS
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


def cost_of(server):
    before = measure.cpu_seconds_of(server.pids)
    with servers.load(server.url, SECONDS, CONNECTIONS, prefix=ON_LOAD_CPU) as load:
        result = load.wait()
    spent = measure.cpu_seconds_of(server.pids) - before
    if result.errors:
        sys.exit(f"wrk met {result.errors} errors with {server.process.args}")
    return Cost(1e6 * spent / result.requests, result.requests_per_second)


def warmed(stack, start):
    """Starts a server, and returns the function that measures one round of it."""
    server = stack.enter_context(start(prefix=ON_SERVER_CPU))
    check_answer(server)
    cost_of(server)
    return partial(cost_of, server)


def row(name, costs, peer_costs):
    if not costs:
        return [name, None, None, None, None]
    cost = measure.median(costs)
    if not peer_costs:
        return [name, cost.requests_per_second, cost.microseconds, None, None]
    ratios = [own.microseconds / peer.microseconds for own, peer in zip(costs, peer_costs)]
    low, middle, high = statistics.quantiles(ratios)
    return [name, cost.requests_per_second, cost.microseconds, middle, f"{low:.2f} to {high:.2f}"]


def main():
    with contextlib.ExitStack() as stack:
        costs = measure.rounds({
            "Flamerig's server": warmed(stack, servers.ours),
            "nginx": servers.NGINX and warmed(stack, servers.nginx),
        }, ROUNDS)
    measure.table(f"CPU time for each request (goal: at most {GOAL} of nginx's)",
                  ["Server", "Requests/s", "CPU µs a request", "Ratio to nginx", "Its quartiles"],
                  [row(name, costs[name], costs["nginx"]) for name in costs])


if __name__ == "__main__":
    main()

"""How much nginx slows down while it is sampled at 999 Hz.

The load never stops. Short windows with each recorder and with none take turns in a seeded random
order, and each is compared with the unprofiled window of its own round. nginx writes once for each
answer, so its count of writes is the count of requests.
"""

import contextlib
import math
import random
import re
import statistics
import time
from pathlib import Path

from support import measure, recorders

ROUNDS = 12 * measure.REPEATS
SETTLE_SECONDS = 0.15
WINDOW_SECONDS = 0.4
UNPROFILED = "none"


def answers_of(worker):
    return int(re.search(r"syscw: (\d+)", Path(f"/proc/{worker}/io").read_text())[1])


def rate_under(worker, command):
    with recorders.sampling(*command) if command else contextlib.nullcontext():
        time.sleep(SETTLE_SECONDS)
        answers, began = answers_of(worker), time.perf_counter()
        time.sleep(WINDOW_SECONDS)
        return (answers_of(worker) - answers) / (time.perf_counter() - began)


def change(rates, baseline):
    """The geometric mean of the paired ratios and its 95% interval, as percentages."""
    if not rates or not baseline:
        return [None, None]
    logarithms = [math.log(rate / base) for rate, base in zip(rates, baseline)]
    mean = statistics.fmean(logarithms)
    margin = 2 * statistics.stdev(logarithms) / math.sqrt(len(logarithms))
    middle, low, high = (100 * math.expm1(mean + side * margin) for side in (0, -1, 1))
    return [f"{middle:+.1f}%", f"{low:+.1f}% to {high:+.1f}%"]


def main():
    dwarf, bare = "perf record --call-graph dwarf", "perf record, no stacks at all"
    with recorders.loaded_nginx() as server:
        worker, = server.workers
        commands = {UNPROFILED: None, "Flamerig": recorders.ours(server)}
        if recorders.PERF:
            commands[dwarf] = recorders.perf(server, "-B", "--call-graph", "dwarf")
            commands[bare] = recorders.perf(server, "-B")
        rates = {name: [] for name in commands}
        order = random.Random(1)
        for _ in range(ROUNDS):
            for name in order.sample(list(commands), len(commands)):
                rates[name].append(rate_under(worker, commands[name]))
    rows = [[name, *change(rates.get(name), rates[UNPROFILED])]
            for name in ("Flamerig", dwarf, bare)]
    rows.append(["Flamerig, against perf's DWARF mode",
                 *change(rates["Flamerig"], rates.get(dwarf))])
    measure.table(f"nginx's throughput while sampled, in {ROUNDS} rounds (goal: within 1%)",
                  ["Recorder", "Change", "95% interval"], rows)


if __name__ == "__main__":
    main()

"""The CPU time that our load generator and wrk spend on each request to our server.

Both are the load of an experiment, with one thread and 256 connections on a CPU of their own. The
time is that CPU's busy time, so it includes the network work done on their behalf.
"""

import json
import tempfile
from functools import partial
from pathlib import Path

from support import measure
from support.experiments import CPUS, can_make_networks
from support.product import PROFILE

PLAN = """[experiment]
method = runs
duration = 2
warmup = 0
repeats = 1
server_cpus = {server}
load_cpus = {load}
[step Load]
"""
WRK = "load = wrk --threads 1 --connections {connections} --duration {duration}s {url}\n"


def microseconds_of(load):
    with tempfile.TemporaryDirectory() as directory:
        plan = Path(directory, "plan.ini")
        plan.write_text(PLAN.format(server=CPUS[0], load=CPUS[1]) + load)
        measure.run(PROFILE, "experiment", plan, "-o", Path(directory, "out"))
        step = json.loads(Path(directory, "out/results.json").read_text())["steps"][0]
    return 1e4 * step["load_busy_percent"] / step["requests_per_second"]


def main():
    if len(CPUS) < 2 or not can_make_networks():
        print("The load generator is not measured: that needs two CPUs, and root.")
        return
    costs = measure.rounds({"ours": partial(microseconds_of, ""),
                            "wrk": partial(microseconds_of, WRK)})
    ratios = [ours / wrk for ours, wrk in zip(costs["ours"], costs["wrk"])]
    measure.table("The load's CPU time for each request", ["Ours, µs", "wrk, µs", "Ratio"],
                  [[measure.median(costs["ours"]), measure.median(costs["wrk"]),
                    measure.median(ratios)]])


if __name__ == "__main__":
    main()

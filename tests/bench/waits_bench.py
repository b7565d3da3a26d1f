"""What recording its waits costs a target that does nothing but switch, and how near they come.

The target reports its own CPU time, and how long its threads were alive and not on the CPU.
"""

import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support import measure
from support.product import PROFILE, fold
from support.recording import fixture
from support.waits import WITHOUT_BPF

ROUNDS = 100_000
PERF = measure.peer("perf")
PERF_SWITCHES = ("record", "--no-buildid-cache", "-B", "-e", "context-switches", "-c", 1,
                 "--switch-events")


@dataclass
class Rally:
    microseconds_a_switch: float
    wait_error_percent: float


def rally(pairs, *recorder):
    measure.run(*recorder, fixture("rally"), ROUNDS // pairs, pairs, stdout="players")
    players = [line.split() for line in Path("players").read_text().splitlines()
               if line.startswith("player-")]
    alive, running = (sum(int(player[column]) for player in players) for column in (2, 3))
    error = 0.0
    if PROFILE in recorder:
        counted = sum(count for stack, count in fold("out.pb.gz").items()
                      if stack[0].startswith("player-") or "schedule_tail_[k]" in stack)
        error = 100 * (counted / (alive if "--wall" in recorder else alive - running) - 1)
    return Rally(running / (2 * ROUNDS), error)


def compare(pairs):
    def under(*recorder):
        return lambda: rally(pairs, *recorder)

    ours = ("-o", "out.pb.gz", "--")
    results = measure.rounds({
        "No recorder": under(),
        "--off-cpu": under(PROFILE, "--off-cpu", *ours),
        "--off-cpu --wakers": under(PROFILE, "--off-cpu", "--wakers", *ours),
        "--wall": under(PROFILE, "--wall", *ours),
        "--off-cpu, without BPF": under(*WITHOUT_BPF, PROFILE, "--off-cpu", *ours),
        "perf record, every switch, DWARF": PERF and under(
            PERF, *PERF_SWITCHES, "--call-graph", "dwarf", "-o", os.devnull, "--"),
        "perf record, every switch, frame pointers": PERF and under(
            PERF, *PERF_SWITCHES, "-g", "-o", os.devnull, "--"),
    })
    rows = []
    for name, runs in results.items():
        if not runs:
            rows.append([name, None, None, None])
            continue
        ratios = [run.microseconds_a_switch / alone.microseconds_a_switch
                  for run, alone in zip(runs, results["No recorder"])]
        worst = max((run.wait_error_percent for run in runs), key=abs)
        rows.append([name, measure.median(runs).microseconds_a_switch,
                     f"{100 * (measure.median(ratios) - 1):+.0f}%",
                     f"{worst:+.1f}%" if name.startswith("--") else ""])
    measure.table(f"{2 * pairs} threads that pass bytes through pipes, on one CPU",
                  ["Recorder", "Target's CPU µs a pass", "Cost", "Worst error of the total"], rows)


def main():
    if os.geteuid() != 0:
        print("\nWaits are not measured: BPF needs root.")
        sys.exit()
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for pairs in (1, 32):
            compare(pairs)


if __name__ == "__main__":
    main()

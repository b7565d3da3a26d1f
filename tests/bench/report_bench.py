"""The CPU time of `report` and `diff` on large folded inputs, beside that of only reading them.

`fold` reads the input and writes it back. difffolded.pl joins two inputs, and tests nothing.
"""

import tempfile
from functools import partial
from pathlib import Path

from support import many_stacks, measure
from support.made_profiles import write_folded
from support.product import PROFILE

STACKS = 100_000
DEPTH = 10_000
REPEATS = min(measure.REPEATS, 3)
PERL = measure.peer("difffolded.pl")


def write_inputs(directory):
    inputs = {f"{STACKS:,} stacks, {shape}":
              many_stacks.write(directory / str(number), shape, STACKS)
              for number, shape in enumerate(many_stacks.SHAPES)}
    inputs[f"{STACKS:,} functions"] = write_folded(directory / "wide", {
        f"server;main;function{number}": 1 + number % 20 for number in range(STACKS)})
    chain = ";".join(f"function{depth}" for depth in range(DEPTH))
    inputs[f"100 stacks {DEPTH:,} deep"] = write_folded(directory / "deep", {
        f"server;caller{number};{chain}": 1 + number for number in range(100)})
    return inputs


def main(directory):
    rows = []
    for name, path in write_inputs(directory).items():
        commands = {"fold": (PROFILE, "fold", path), "report": (PROFILE, "report", path),
                    "callees": (PROFILE, "report", path, "--callees", "server"),
                    "diff": (PROFILE, "diff", path, path), "perl": PERL and (PERL, path, path)}
        usage = measure.interleaved({verb: command and partial(measure.run, *command)
                                     for verb, command in commands.items()}, REPEATS)
        rows.append([name, *(cost and cost.cpu_seconds for cost in usage.values()),
                     usage["report"].cpu_seconds / usage["fold"].cpu_seconds,
                     usage["diff"].peak_mib])
    measure.table("`report` and `diff`, in CPU seconds",
                  ["Input", "fold", "report", "--callees", "diff", "difffolded.pl", "report / fold",
                   "diff's peak MiB"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

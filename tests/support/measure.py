"""Measures commands for the benchmarks, and prints their tables.

    usage = measure.interleaved({"ours": lambda: measure.run(PROFILE, "fold", big), ...})
    measure.table("Folding", ["", "CPU s"], [[name, u.cpu_seconds] for name, u in usage.items()])
"""

import contextlib
import math
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path

ABSENT = "absent"
REPEATS = int(os.environ.get("REPEATS") or 5)


@dataclass
class Usage:
    """What a command cost, with the children that it waited for."""

    cpu_seconds: float
    wall_seconds: float
    peak_mib: float

    def __add__(self, later):
        """The cost of one command and then another."""
        return Usage(self.cpu_seconds + later.cpu_seconds, self.wall_seconds + later.wall_seconds,
                     max(self.peak_mib, later.peak_mib))


def run(*command, stdin=os.devnull, stdout=os.devnull, stderr=None, **options):
    """Runs a command, which must succeed, and returns its Usage. The streams are paths."""
    words = [str(word) for word in command]
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stderr = Path(stderr or scratch / "stderr")
        streams = {"stdin": open(stdin, "rb"), "stdout": open(stdout, "wb"),
                   "stderr": open(stderr, "wb")}
        for stream in streams.values():
            stack.enter_context(stream)
        # A child's peak memory starts from its parent's, so the parent is GNU time, not Python.
        timed = ["time", "--format=%M", f"--output={scratch / 'peak'}", *words]
        began = time.perf_counter()
        process = subprocess.Popen(timed, **streams, **options)
        _, status, resources = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            message = stderr.read_text(errors="replace")
            raise RuntimeError(f"{words} gave {process.returncode}:\n{message}")
        peak_mib = int((scratch / "peak").read_text()) / 1024
    return Usage(resources.ru_utime + resources.ru_stime, wall_seconds, peak_mib)


def cpu_seconds_of(pids):
    """The CPU time that running processes have used so far, in all their threads."""
    # These are the ids that clock_getcpuclockid(3) gives, which Python does not offer.
    return sum(time.clock_gettime((~pid << 3) | 2) for pid in pids)


def median(results):
    """The median of numbers, or field by field of dataclasses such as Usage."""
    if not is_dataclass(results[0]):
        return statistics.median(results)
    return type(results[0])(*(median([getattr(result, field.name) for result in results])
                              for field in fields(results[0])))


def rounds(contenders, repeats=REPEATS):
    """Calls each function of {name: function} in turn, so that drift falls on all alike.

    Returns {name: [result, ...]}. A contender that is None is absent, and so is its result.
    """
    results = {name: [] if function else None for name, function in contenders.items()}
    present = [name for name, function in contenders.items() if function]
    for _ in range(repeats):
        for name in present:
            results[name].append(contenders[name]())
        present.reverse()
    return results


def interleaved(contenders, repeats=REPEATS):
    """As rounds(), but returns {name: median}."""
    return {name: results and median(results)
            for name, results in rounds(contenders, repeats).items()}


def ratio(numerator, denominator):
    """None, which a table shows as absent, if either is."""
    return None if numerator is None or denominator is None else numerator / denominator


def peer(name):
    """The path of a program, or None. The Perl scripts are sought in FLAMEGRAPH_DIR too."""
    directories = [os.environ.get("FLAMEGRAPH_DIR"), os.environ.get("PATH"), "/usr/sbin"]
    return shutil.which(name, path=os.pathsep.join(filter(None, directories)))


def format_cell(value):
    if value is None:
        return ABSENT
    if isinstance(value, float) and value and math.isfinite(value):
        decimals = max(0, 2 - math.floor(math.log10(abs(value))))
        return f"{value:,.{decimals}f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def table(title, header, rows):
    """Prints a Markdown table. Floats get three significant digits, and None is absent."""
    lines = [list(header)] + [[format_cell(value) for value in row] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]])
    print(f"\n### {title}\n")
    for first, *others in lines:
        cells = [first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]
        print(f"| {' | '.join(cells)} |", flush=True)

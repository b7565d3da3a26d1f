"""Plans for `profile experiment`, their results, and the short ladder that tests share."""

import json
import os
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.product import FIXTURES, run

PLANS = FIXTURES / "plans"
CPUS = sorted(os.sched_getaffinity(0))

# A server that others keep off its CPU works in long batches, and has another profile. Where each
# session is scheduled as a group, nice alone does not help a run.
PRIORITY = "setup = echo -15 > /proc/self/autogroup || true"

# Runs that take no time: nothing listens, and the load only prints what wrk would. Taking a
# port keeps them clear of whatever this machine has on 8080.
PRETENCE = """
[experiment]
network = host
warmup = 0
server = PORT={port} exec sleep 600
ready = true
load = echo "Requests/sec: $(cat rate 2>/dev/null || echo 1000)"
"""


def can_make_networks():
    unshare = ["unshare", "--net", "--mount", "true"]
    return subprocess.run(unshare, capture_output=True).returncode == 0


needs_networks = pytest.mark.skipif(not can_make_networks(),
                                    reason="needs root, to make network namespaces")
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")

# The marks of a test that takes the `short_ladder` fixture. Those that run alone share one process,
# so the ladder runs once.
ON_THE_LADDER = [
    pytest.mark.slow("the ladder takes most of a minute"),
    pytest.mark.alone("the ladder keeps every CPU busy, at a raised priority"),
    pytest.mark.unsanitized("shorter runs cover the ladder's code"),
]


@dataclass
class Experiment:
    directory: Path
    stdout: str = ""
    stderr: str = ""

    @property
    def results(self):
        return json.loads((self.directory / "results.json").read_text())

    @property
    def steps(self):
        """The steps of results.json, by name."""
        return {step["name"]: step for step in self.results["steps"]}

    def graph(self, name):
        return self.directory / self.steps[name]["graph"]


def write_plan(text, name="plan.ini"):
    Path(name).write_text(textwrap.dedent(text).lstrip("\n"))
    return name


def experiment(plan, *flags, directory="out", **options):
    """Runs a plan, which is a Path or the plan's text."""
    path = plan if isinstance(plan, Path) else write_plan(plan)
    result = run("experiment", path, "-o", directory, *flags, **options)
    return Experiment(Path(directory).resolve(), result.stdout, result.stderr)


def pretend(steps, *flags, **options):
    """Runs PRETENCE, followed by more settings of [experiment] and the steps."""
    return experiment(PRETENCE + textwrap.dedent(steps), *flags, **options)


def run_short_ladder(directory):
    if not can_make_networks():
        pytest.skip("the ladder needs root, for kernel stacks and network namespaces")
    plan = directory.with_suffix(".ini")
    plan.write_text(f"{(PLANS / 'short.ini').read_text()}\n[experiment]\nmethod = windows\n"
                    f"{PRIORITY}\n")
    return experiment(plan, directory=directory, prefix=("nice", "-n", -15), timeout=600)

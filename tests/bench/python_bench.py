"""How many of Python's stacks are whole and right, and what reading them costs, beside py-spy.

scripts/runtimes.sh installs the other versions and py-spy. "Without BPF" takes away the rights to
load programs and to raise a priority.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from overhead_bench import PAIRS, change_under, row, timer_row
from support import measure, pythons, servers
from support.product import PROFILE, run
from support.pythons import DEBIAN, is_python, judge, share_of
from support.recorders import CPUS
from support.runtimes import RUNTIMES, stacks_of

SECONDS = 5
WITHOUT_BPF = ("setpriv", "--bounding-set=-bpf,-sys_admin,-sys_nice")
PY_SPY = measure.peer("py-spy") or measure.peer(RUNTIMES / "py-spy/bin/py-spy")
MIXED = ("generators", "coroutines", "callbacks", "tiny_calls", "natives", "fresh_code", "threads")
# Python's own tools at work on its library: pydoc imports modules, parses them and writes HTML.
LARGE = ("-m", "pydoc", "-w", "asyncio.base_events", "email.message", "http.server", "argparse",
         "unittest.mock", "logging", "tarfile", "typing", "_pydecimal", "ipaddress", "inspect")


def record_shop(python, kind, seconds, prefix=()):
    with servers.process_group(python, pythons.SHOP, kind, stdout=subprocess.PIPE) as shop:
        shop.stdout.readline()
        run("--pid", shop.pid, "-d", seconds, "-o", "shop.pb.gz", prefix=prefix)
    return stacks_of("shop.pb.gz")


def judge_mixed(python, prefix=()):
    """The percentages that are right and wrong."""
    verdicts = [judge(record_shop(python, kind, 0.5, prefix), kind) for kind in MIXED]
    total = sum(verdict.samples for verdict in verdicts)
    return (sum(verdict.right * verdict.samples for verdict in verdicts) / total,
            sum(verdict.wrong * verdict.samples for verdict in verdicts) / total)


def whole_of_large(python):
    """Of all samples. One from before or after any Python runs is whole without its frames."""
    run("-o", "large.pb.gz", "--", python, *LARGE)
    stacks = stacks_of("large.pb.gz")
    whole = sum(samples for stack, samples in stacks.items()
                if all(frame.name != "[incomplete]" for frame in stack) and
                (any(map(is_python, stack)) or all(frame.name != pythons.LOOP for frame in stack)))
    return 100 * whole / sum(stacks.values())


def version_row(name, python):
    if not python:
        return [name, *[None] * 7]
    split = record_shop(python, "split", SECONDS)
    shares = "/".join(f"{share_of(split, name):.0f}" for name in ("slow_lookup", "render", "log"))
    figures = (judge(split, "split").right, *judge_mixed(python), *judge_mixed(python, WITHOUT_BPF),
               whole_of_large(python))
    return [name, shares, *(f"{figure:.1f}%" for figure in figures)]


def compare_versions():
    builds = {"Debian's": DEBIAN, "Debian's libpython": pythons.build_on_libpython("."),
              **{version: pythons.python_of(version) for version in pythons.VERSIONS}}
    measure.table("Python's stacks",
                  ["Python", "60/30/10", "Right", "Mixed: right", "wrong", "Without BPF: right",
                   "wrong", "pydoc: whole"], [version_row(*build) for build in builds.items()])


def compare_costs(service):
    def ours(*prefix):
        return (*prefix, PROFILE, "--pid", service.pid, "-F", 999, "-o", "service.svg", "-d")

    def py_spy():
        return measure.run(PY_SPY, "record", "--nonblocking", "--rate", 999, "--duration", SECONDS,
                           "--pid", service.pid, "--output", Path("spy.svg").resolve())

    usage = measure.interleaved({
        "Flamerig": lambda: measure.run(*ours(), SECONDS),
        "Flamerig without BPF": lambda: measure.run(*ours(*WITHOUT_BPF), SECONDS),
        "py-spy --nonblocking": PY_SPY and py_spy}, min(3, measure.REPEATS))
    seconds = {name: used and used.cpu_seconds for name, used in usage.items()}
    measure.table(f"{SECONDS} s of a Python service at 999 Hz",
                  ["Recorder", "CPU s", "Of py-spy's"],
                  [[name, used, measure.ratio(used, seconds["py-spy --nonblocking"])]
                   for name, used in seconds.items()])
    usual_rate = (*WITHOUT_BPF, PROFILE, "--pid", service.pid, "-d", 0)
    measure.table(
        f"Its throughput while sampled, in {PAIRS:,} pairs of windows",
        ["Recorder", "Change", "95% interval"],
        [row("Flamerig at 999 Hz", change_under(service.pid, (*ours(), 0))),
         row("The same with --native", change_under(service.pid, (*ours(), 0, "--native"))),
         row("Without BPF, at its usual rate", change_under(service.pid, usual_rate)),
         timer_row(service.pid)])


def main():
    if os.geteuid() != 0:
        print("\nPython is not measured: BPF needs root.")
        return
    parts = sys.argv[1:] or ["versions", "costs"]
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        if "versions" in parts:
            compare_versions()
        if "costs" in parts:
            with pythons.loaded_service(DEBIAN, ("taskset", "-c", CPUS[0]),
                                        ("taskset", "-c", CPUS[-1])) as service:
                compare_costs(service)


if __name__ == "__main__":
    main()

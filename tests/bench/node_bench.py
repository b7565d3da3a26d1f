"""How many of node's stacks are whole and right, and what reading them costs.

scripts/runtimes.sh installs the other versions. The large program is the TypeScript compiler, which
`make lint-viewer` installs, at work on the viewer. Arguments choose parts: versions, costs.
"""

import os
import subprocess
import sys
import tempfile

from overhead_bench import PAIRS, change_under, row, timer_row
from support import measure, servers
from support.node import (CALLS, SERVICE, SHARES, VERSIONS, is_whole, judge, node_of, record_busy,
                          version_of)
from support.product import PROFILE, ROOT, fold, run, share
from support.recorders import CPUS
from support.runtimes import loaded_script, stacks_of

SECONDS = 5
VIEWER = ROOT / "analyzer/flame/viewer"
COMPILER = VIEWER / "node_modules/typescript/lib/tsc.js"


def judge_script(node, script):
    with servers.process_group(node, script, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        record_busy(process.pid, SECONDS)
    return judge(stacks_of("node.pb.gz"), script)


def whole_of_compiler(node):
    """Of all samples, from its start to its exit: those that are neither cut nor unknown."""
    run("-o", "large.pb.gz", "--", node, COMPILER, "--project", VIEWER)
    stacks = stacks_of("large.pb.gz")
    return 100 * sum(samples for stack, samples in stacks.items() if is_whole(stack) and
                     all(frame.name != "[unknown]" for frame in stack)) / sum(stacks.values())


def version_row(name, node):
    if not node:
        return [name, *[None] * 6]
    split = judge_script(node, SHARES)
    served = {stack: count for stack, count in fold("node.pb.gz").items() if "Shop.serve" in stack}
    shares = "/".join(f"{share(served, name):.0f}" for name in ("sixty", "thirty", "ten"))
    calls = judge_script(node, CALLS)
    figures = (split.right, split.wrong, calls.right, calls.wrong)
    return [f"{version_of(node)}{', on the PATH' if name == 'path' else ''}", shares,
            *(f"{figure:.1f}%" for figure in figures),
            f"{whole_of_compiler(node):.1f}%" if COMPILER.exists() else None]


def compare_versions():
    measure.table("node's stacks",
                  ["node", "60/30/10", "Right", "Wrong", "Short calls: right", "wrong",
                   "tsc: whole"],
                  [version_row(name, node_of(name)) for name in ("path", *VERSIONS)])


def compare_costs(service):
    command = (PROFILE, "--pid", service.pid, "-F", 999, "-o", "service.svg")
    usage = measure.interleaved({
        "With JavaScript": lambda: measure.run(*command, "-d", SECONDS),
        "--native": lambda: measure.run(*command, "--native", "-d", SECONDS)},
        min(3, measure.REPEATS))
    measure.table(f"Our CPU time for {SECONDS} s of a node service at 999 Hz",
                  ["Recording", "CPU s", "Of --native's"],
                  [[name, used.cpu_seconds, used.cpu_seconds / usage["--native"].cpu_seconds]
                   for name, used in usage.items()])
    measure.table(
        f"Its throughput while sampled, in {PAIRS:,} pairs of windows",
        ["Recorder", "Change", "95% interval"],
        [row("Flamerig at 999 Hz", change_under(service.pid, (*command, "-d", 0))),
         timer_row(service.pid)])


def main():
    if os.geteuid() != 0 or not node_of("path"):
        print("\nnode is not measured: that needs root, and node on the PATH.")
        return
    parts = sys.argv[1:] or ["versions", "costs"]
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        if "versions" in parts:
            compare_versions()
        if "costs" in parts:
            with loaded_script(node_of("path"), SERVICE, ("taskset", "-c", CPUS[0]),
                               ("taskset", "-c", CPUS[-1])) as service:
                compare_costs(service)


if __name__ == "__main__":
    main()

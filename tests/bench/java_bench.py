"""How many of Java's stacks are whole and right, and what reading them costs.

scripts/runtimes.sh installs the other versions. The large program is javac, at work on the
fixtures. Arguments choose parts: versions, pointers, costs.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import time

from overhead_bench import PAIRS, change_under, row, timer_row
from support import measure, servers
from support.java import SOURCES, VERSIONS, compile_fixtures, java_of, judge
from support.product import PROFILE, fold, run, share
from support.recorders import CPUS
from support.runtimes import stacks_of

SECONDS = 5
WARMING_SECONDS = 5
OUTPUT = "java.pb.gz"


@contextlib.contextmanager
def running(*command):
    with servers.process_group(*command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process


def record(*command):
    with running(*command) as process:
        run("--pid", process.pid, "-d", SECONDS, "-o", OUTPUT)
    return fold(OUTPUT)


def version_row(name):
    java = java_of(name)
    if not java:
        return [name, *[None] * 6]
    served = {stack: count for stack, count in record(java, "Shares", "own").items()
              if "Shares.main" in stack}
    shares = (share(served, f"Shares.{method}") for method in ("sixty", "thirty", "ten"))
    split = judge(stacks_of(OUTPUT), "Shares")
    record(java, "Calls")
    calls = judge(stacks_of(OUTPUT), "Calls")
    whole = 100 - share(record(java, "Compile", SOURCES, "compiled"), "[incomplete]")
    return [subprocess.check_output([java, "--version"], text=True).split()[1],
            "/".join(f"{percent:.0f}" for percent in shares),
            *(f"{figure:.1f}%" for figure in (*split[1:3], *calls[1:3], whole))]


def compare_versions():
    measure.table("Java's stacks",
                  ["Java", "60/30/10", "Right", "Wrong", "Every call: right", "wrong",
                   "javac: whole"], [version_row(name) for name in ("path", *VERSIONS)])


@contextlib.contextmanager
def loaded_service(*flags):
    """On a CPU of its own, with the collector that it would choose on more."""
    port = servers.free_port()
    with running("taskset", "-c", CPUS[0], "java", "-XX:+UseG1GC", *flags, "Service",
                 port) as service, servers.load(f"http://127.0.0.1:{port}/", 3600, 4,
                                                prefix=("taskset", "-c", CPUS[-1])):
        time.sleep(WARMING_SECONDS)
        yield service


def compare_with_pointers():
    names = ("Service.slowLookup", "Service.answer", "tcp_sendmsg_[k]", "[incomplete]")
    rows = []
    for flags in (), ("-XX:+PreserveFramePointer",):
        with loaded_service(*flags) as service:
            run("--pid", service.pid, "-d", SECONDS, "-o", OUTPUT)
        serving = {stack: count for stack, count in fold(OUTPUT).items() if "HTTP" in stack[0]}
        rows.append([" ".join(flags) or "none",
                     *(f"{share(serving, name):.1f}%" for name in names)])
    measure.table("Shares of a Java service's thread",
                  ["Flags", *names], rows)


def compare_costs():
    with loaded_service() as service:
        command = (PROFILE, "--pid", service.pid, "-F", 999, "-o", "service.svg", "-d")
        used = measure.interleaved({
            "With Java": lambda: measure.run(*command, SECONDS).cpu_seconds,
            "--native": lambda: measure.run(*command, SECONDS, "--native").cpu_seconds},
            min(3, measure.REPEATS))
        changes = [row("Flamerig at 999 Hz", change_under(service.pid, (*command, 0))),
                   timer_row(service.pid)]
    measure.table(f"Our CPU time for {SECONDS} s of a Java service at 999 Hz",
                  ["Recording", "CPU s"], used.items())
    measure.table(f"Its throughput, in {PAIRS:,} pairs of windows",
                  ["Recorder", "Change", "95% interval"], changes)


def main():
    if os.geteuid() != 0 or not measure.peer("javac"):
        print("\nJava is not measured: that needs root, and javac on the PATH.")
        return
    parts = {"versions": compare_versions, "pointers": compare_with_pointers,
             "costs": compare_costs}
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(compile_fixtures(directory))
        os.mkdir("compiled")
        for name in sys.argv[1:] or parts:
            parts[name]()


if __name__ == "__main__":
    main()

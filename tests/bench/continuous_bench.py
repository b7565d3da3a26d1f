"""What a recording that is left running costs: its growth, its pushing and its naming.

The large program is the JVM on the PATH. Install its debug package, such as openjdk-17-dbg.
Arguments choose parts: growth, pushing, naming.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from java_bench import loaded_service, running
from support import measure, profile_store, servers
from support.java import SOURCES, compile_fixtures
from support.product import PROFILE

PROGRAMS = 20000
INTERVALS = 200
INTERVAL = 0.2
START_SECONDS = 25
PUSH_SECONDS = 60
# Each is a file of its own, which is deleted once it has run.
CHURN = f"""import os, shutil, subprocess, time
began = time.monotonic()
for number in range({PROGRAMS}):
    shutil.copy("/bin/true", "short")
    subprocess.run("./short")
    os.unlink("short")
    time.sleep(max(0, began + number * {INTERVALS * INTERVAL / PROGRAMS} - time.monotonic()))
"""


def holdings(pid):
    """Resident MiB, descriptors, and deleted files that are still mapped."""
    process = Path(f"/proc/{pid}")
    return [int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2 ** 20,
            len(os.listdir(process / "fd")), (process / "maps").read_text().count("(deleted)")]


def growth():
    profiler = subprocess.Popen([PROFILE, "--every", str(INTERVAL), "--keep", "5s", "-o", "p.pb.gz",
                                 "--", "/usr/bin/python3", "-c", CHURN], stderr=subprocess.DEVNULL)
    seen = []
    while profiler.poll() is None:
        seen.append(holdings(profiler.pid))
        time.sleep(0.25)
    quarter = len(seen) // 4
    measure.table(f"The most that we hold, over {PROGRAMS:,} short programs",
                  ["Quarter", "MiB", "Descriptors", "Deleted files"],
                  [[number + 1, *map(max, zip(*seen[number * quarter:(number + 1) * quarter]))]
                   for number in range(4)])


def reaped_seconds(pid):
    ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[15:17]))
    return ticks / os.sysconf("SC_CLK_TCK")


def seconds_used(pid):
    """The CPU time of a process and its descendants, living and reaped."""
    return (measure.cpu_seconds_of([pid]) + reaped_seconds(pid)
            + sum(map(seconds_used, servers.children(pid))))


def pushing():
    with profile_store.serving() as store, servers.ours("--workers", 1) as server, \
            servers.load(server.url, 3600), \
            servers.process_group(PROFILE, "--pid", *server.pids, "-F", 99, "-d", 0, "--every", 10,
                                  "-o", "q.pb.gz", "--push", store.url,
                                  stderr=subprocess.DEVNULL) as profiler:
        time.sleep(START_SECONDS)
        start = seconds_used(profiler.pid)
        time.sleep(PUSH_SECONDS)
        later = seconds_used(profiler.pid) - start
    measure.table("The loaded server at 99 Hz, pushed every 10 s",
                  ["Profiles pushed", f"CPU s in the first {START_SECONDS} s",
                   f"Percent of a CPU in the next {PUSH_SECONDS} s"],
                  [[len(store.profiles), start, 100 * later / PUSH_SECONDS]])


def writing_seconds(pid):
    """The CPU time of the process that names and writes each interval of a recording of `pid`."""
    profiler = subprocess.Popen([PROFILE, "--pid", str(pid), "-F", "99", "-d", "0", "--every", "10",
                                 "-o", "n.pb.gz"], stderr=subprocess.DEVNULL)
    totals = [0]
    while len(totals) <= 3:
        time.sleep(0.5)
        reaped = reaped_seconds(profiler.pid)
        totals += [reaped] if reaped > totals[-1] else []
    profiler.terminate()
    profiler.wait()
    return [after - before for before, after in zip(totals, totals[1:])]


def naming():
    if not measure.peer("javac"):
        print("\nNaming is not measured: that needs javac on the PATH.")
        return
    os.chdir(compile_fixtures(os.getcwd()))
    os.mkdir("compiled")
    with loaded_service() as service:
        serving = writing_seconds(service.pid)
    with running("java", "Compile", SOURCES, "compiled") as compiler:
        compiling = writing_seconds(compiler.pid)
    measure.table("CPU seconds to name and write an interval of 10 s at 99 Hz",
                  ["The JVM runs", "First", "Second", "Third"],
                  [["a service", *serving], ["javac, as it warms up", *compiling]])


def main():
    parts = {"growth": growth, "pushing": pushing, "naming": naming}
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for name in sys.argv[1:] or parts:
            parts[name]()


if __name__ == "__main__":
    main()

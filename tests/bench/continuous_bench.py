"""What a recording that is left running costs: its growth, and its CPU time while it pushes."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from support import measure, profile_store, servers
from support.product import PROFILE

PROGRAMS = 20000
INTERVALS = 200
INTERVAL = 0.2
PUSH_SECONDS = 40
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


def pushing():
    with profile_store.serving() as store, servers.ours("--workers", 1) as server, \
            servers.load(server.url):
        usage = measure.run(PROFILE, "--pid", *server.pids, "-F", 99, "-d", PUSH_SECONDS, "--every",
                            10, "-o", "q.pb.gz", "--push", store.url, stderr=os.devnull)
    measure.table("The loaded server at 99 Hz, pushed every 10 s, with the start included",
                  ["Profiles pushed", "Percent of a CPU"],
                  [[len(store.profiles), 100 * usage.cpu_seconds / PUSH_SECONDS]])


def main():
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        growth()
        pushing()


if __name__ == "__main__":
    main()

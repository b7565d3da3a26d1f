"""`profile fold` on 100 MB of `perf script` text, beside stackcollapse-perf.pl.

The text is generated from a seed, in the shape of a server's: a tree of functions of which a few
paths are hot, with a new offset in the innermost frame of most samples.
"""

import random
import tempfile
from pathlib import Path

from support import measure
from support.product import PROFILE

MEGABYTES = 100
WORDS = "read write parse send poll queue lock hash copy alloc free header socket timer".split()


def make_function(rng, in_kernel):
    name = "_".join(rng.choices(WORDS, k=rng.randint(2, 4)))
    if in_kernel:
        return 0xffffffff81000000 + rng.randrange(1 << 24), name, "[kernel.kallsyms]"
    module = rng.choice(["/usr/sbin/server", "/usr/lib/x86_64-linux-gnu/libc.so.6"])
    return rng.randrange(1 << 20), name, module


def frame_line(function, offset):
    address, name, module = function
    return f"\t{address + offset:16x} {name}+{offset:#x} ({module})\n"


def make_stacks(rng, count):
    """Each is its innermost function and the lines of its callers."""
    user, kernel = ([make_function(rng, side) for _ in range(1500)] for side in (False, True))
    paths = [[]]
    while len(paths) <= count:
        earlier = rng.choice(paths)
        path = earlier[:max(0, len(earlier) - rng.randint(1, 6))]
        for depth in range(len(path), max(len(path) + 1, rng.randint(8, 32))):
            path.append((rng.choice(kernel if depth >= 12 else user), rng.randrange(8, 512, 64)))
        paths.append(path)
    return [(path[-1][0], "".join(frame_line(*call) for call in path[-2::-1]))
            for path in paths[1:]]


def write_text(path, megabytes):
    rng = random.Random(1)
    stacks = make_stacks(rng, 3000)
    heat = [1 / rank for rank in range(1, len(stacks) + 1)]
    seconds = 5000
    with open(path, "w") as file:
        while file.tell() < megabytes * 1e6:
            for leaf, callers in rng.choices(stacks, heat, k=1000):
                seconds += 0.00025
                worker = rng.randrange(4)
                file.write(f"server {4100 + worker:5} [{worker:03}] {seconds:12.6f}:    1001001 "
                           f"cpu-clock: \n{frame_line(leaf, rng.randrange(0, 256, 4))}{callers}\n")


def main():
    perl = measure.peer("stackcollapse-perf.pl")
    with tempfile.TemporaryDirectory() as directory:
        whole, quarter, ours, theirs = (Path(directory, name) for name in "wqot")
        write_text(whole, MEGABYTES)
        write_text(quarter, MEGABYTES / 4)
        usage = measure.interleaved({
            "ours": lambda: measure.run(PROFILE, "fold", "--weight", "period", whole, stdout=ours),
            "quarter": lambda: measure.run(PROFILE, "fold", quarter),
            "perl": perl and (lambda: measure.run(perl, "--kernel", whole, stdout=theirs)),
        })
        if perl and sorted(ours.read_bytes().split(b"\n")) != sorted(
                theirs.read_bytes().split(b"\n")):
            raise SystemExit("The two tools folded the text differently.")
    titles = {"perl": "stackcollapse-perf.pl", "ours": "profile fold",
              "quarter": "profile fold, a quarter of the text"}
    measure.table(f"Folding {MEGABYTES} MB of perf script text", ["", "CPU s", "Peak MiB"],
                  [[title, usage[key] and usage[key].cpu_seconds,
                    usage[key] and usage[key].peak_mib] for key, title in titles.items()])
    speed = measure.ratio(usage["perl"] and usage["perl"].cpu_seconds, usage["ours"].cpu_seconds)
    growth = usage["ours"].peak_mib / usage["quarter"].peak_mib
    measure.table("Folding, in ratios", ["", "Ratio"],
                  [["Times as fast as stackcollapse-perf.pl", speed],
                   ["Peak memory for four times the text", growth]])


if __name__ == "__main__":
    main()

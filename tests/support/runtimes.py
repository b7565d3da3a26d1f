"""What the tests of Python, Java and node share."""

import contextlib
import os
import re
import subprocess
from collections import Counter, namedtuple
from pathlib import Path

from release.pprof_samples import read_samples
from support import servers
from support.product import ROOT

# Where scripts/runtimes.sh installs the other versions.
RUNTIMES = Path(os.environ.get("FLAMERIG_RUNTIMES", ROOT / "build/runtimes"))

Frame = namedtuple("Frame", "name file line")
Verdict = namedtuple("Verdict", "samples right wrong faults")


def stacks_of(path):
    """{frames from the root: samples} of a pprof file."""
    stacks = Counter()
    for sample in read_samples(Path(path).read_bytes().decode(errors="surrogateescape")):
        text, samples, _ = sample.rsplit(" ", 2)
        parts = [re.fullmatch(r"(.*?) (<.*>|\S*):(\d+) .*", part) for part in text.split(";")]
        frames = [Frame(part[1], part[2], int(part[3])) for part in parts if part]
        stacks[tuple(reversed(frames))] += int(samples)
    return stacks


@contextlib.contextmanager
def loaded_script(runtime, script, prefix=(), load_prefix=()):
    """Yields the process of a service that is given its port, under wrk."""
    port = servers.free_port()
    with servers.process_group(*prefix, runtime, script, port,
                               stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as service:
        assert service.stdout.readline() == "ready\n"
        with servers.load(f"http://127.0.0.1:{port}/", 3600, 4, prefix=load_prefix):
            yield service

"""Reads and runs the cases of a release. fixtures/releases/README.md gives their format."""

import ctypes.util
import json
import lzma
import os
import re
import shutil
import subprocess
import tarfile
from dataclasses import dataclass, field
from pathlib import Path

from support.experiments import CPUS, can_make_networks
from support.product import FIXTURES, PROFILE, ROOT, SERVER
from support.servers import process_group

RELEASES = sorted(path.parent for path in FIXTURES.glob("releases/*/cases"))
ANSWERS = "answers.json.xz"
TIMEOUT_SECONDS = 120


def can_sample_cgroup2():
    """Where version 1 has the perf_event controller, version 2 lacks it."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    roots = [mount[1] for mount in mounts if mount[2] == "cgroup2"]
    taken = any("perf_event" in mount[3] for mount in mounts)
    return bool(roots) and os.access(roots[0], os.W_OK) and not taken


# What a case may need, beside a program of that name.
CONDITIONS = {
    "root": lambda: os.geteuid() == 0,
    "namespaces": can_make_networks,
    "cgroup2": can_sample_cgroup2,
    "two-cpus": lambda: CPUS[:2] == [0, 1],
    "libdebuginfod": lambda: ctypes.util.find_library("debuginfod"),
    "FLAMERIG_WHOLE_MACHINE": lambda: bool(os.environ.get("FLAMERIG_WHOLE_MACHINE")),
}


@dataclass
class Step:
    place: str
    check: str
    status: int
    command: str

    @property
    def key(self):
        """Under which its answer is kept."""
        return f"{self.check} {self.command}"


@dataclass
class Case:
    release: Path
    title: str
    each: str
    needs: list = field(default_factory=list)
    steps: list = field(default_factory=list)

    @property
    def name(self):
        return f"{self.title}: {self.each}" if self.each else self.title

    def lacks(self):
        return [need for need in self.needs
                if not (CONDITIONS[need]() if need in CONDITIONS else shutil.which(need))]


def read_cases(release):
    cases = []
    for path in sorted(release.glob("cases/*.txt")):
        text = path.read_text()
        for entry in re.finditer(r"^[^#\s].*(?:\n +.*)*", text, re.MULTILINE):
            line = re.sub(r"\n +", " ", entry[0])
            place = f"{path}:{len(text[:entry.start()].splitlines()) + 1}"
            if heading := re.fullmatch(r"\[(.+?)\](?: for (.+))?", line):
                current = [Case(release, heading[1], each)
                           for each in (heading[2] or "").split() or [""]]
                cases += current
                continue
            check, status, rest = re.fullmatch(r"([a-z]+)(?:=(\d+))? +(.+)", line).groups("0")
            for case in current:
                if check == "needs":
                    case.needs += rest.split()
                else:
                    case.steps.append(Step(place, check, int(status), rest))
    return cases


def read_answers(release):
    """{case's name: {step's key: answer}}"""
    return json.loads(lzma.decompress((release / ANSWERS).read_bytes()))


def write_answers(release, answers):
    text = json.dumps(answers, indent=1, sort_keys=True)
    (release / ANSWERS).write_bytes(lzma.compress(text.encode()))


def unpack_stored(release, directory):
    with tarfile.open(release / "stored.tar.xz") as archive:
        archive.extractall(directory)
    return directory


def lay_out(directory, stored):
    """Makes an empty directory look like a checkout, with the release's files in stored/."""
    links = {"profile": PROFILE, "bin/profile": PROFILE, "build/server": SERVER,
             "fixtures": FIXTURES, "stored": stored}
    for name, target in links.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).symlink_to(target)


def run_step(case, step, directory):
    """Demands the step's exit status, and returns its standard output."""
    environment = {**os.environ, "PATH": f"{directory}/bin:{os.environ['PATH']}:/usr/sbin:/sbin",
                   "BASH_ENV": str(Path(__file__).with_name("functions.sh")), "LC_ALL": "C",
                   "each": case.each, "checkout": str(ROOT)}
    with process_group("bash", "-e", "-o", "pipefail", "-c", step.command, cwd=directory,
                       env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                       text=False) as shell:
        output, errors = (printed.decode(errors="surrogateescape")
                          for printed in shell.communicate(timeout=TIMEOUT_SECONDS))
    assert shell.returncode == step.status, (
        f"{step.place}: `{step.command}` gave {shell.returncode}, not {step.status}:\n"
        f"{output[-2000:]}{errors[-2000:]}")
    return output

"""Recordings of the programs in fixtures/recording."""

import subprocess
from pathlib import Path

from support import product
from support.measure import cpu_seconds_of
from support.product import PROGRAMS, run_json
from support.servers import wait_until


def fixture(name):
    return PROGRAMS / "recording" / name


WITH_CYCLES = ("env", f"LD_PRELOAD={fixture('clock_for_cycles')}")


def summary(path="profile.svg"):
    """The report's entry for one profile."""
    return run_json("report", path)["profiles"][0]


def samples_taken():
    """With those that were lost, as some are on a machine that stalls."""
    profile = summary()
    return profile["samples"] + profile["quality"]["lost"]


def samples_were_lost(_):
    """A flaw for `retry`: the host stalled the profiler for longer than a ring lasts."""
    lost = summary()["quality"]["lost"]
    return lost and f"{lost} of {samples_taken()} samples were lost"


def start_recording(start, *arguments, prefix=()):
    """Returns the profiler once it is sampling. Its `said` is standard error up to then."""
    profiler = start(*prefix, product.PROFILE, *arguments, stdout=subprocess.DEVNULL,
                     stderr=subprocess.PIPE, bufsize=0)
    profiler.said = ""
    for line in profiler.stderr:
        profiler.said += line.decode()
        if line.startswith((b"Sampling", b"Recording")):
            return profiler
    raise AssertionError(f"it did not start:\n{profiler.said}")


def finish(profiler, status=0):
    """Waits for the profiler, and returns all of its standard error."""
    profiler.said += profiler.communicate(timeout=120)[1].decode()
    assert profiler.returncode == status, profiler.said
    return profiler.said


def wait_for_work(pid, seconds):
    before = cpu_seconds_of([pid])
    wait_until(lambda: cpu_seconds_of([pid]) > before + seconds, "it has worked")


def wait_asleep(pid, threads=1):
    def asleep():
        states = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/status")]
        return len(states) == threads and all("(sleeping)" in state for state in states)

    wait_until(asleep, "it sleeps")

"""A target that switches often is sampled by whole CPUs, and any other by its own threads."""

import os
import time
from pathlib import Path

import pytest

from support.access import needs_root
from support.measure import cpu_seconds_of
from support.product import run_json
from support.pythons import DEBIAN, start_shop
from support.recording import WITH_CYCLES, fixture, start_recording
from support.servers import wait_until

pytestmark = [needs_root, pytest.mark.slow("it waits for the profiler to decide")]


def events_for_each_cpu(profiler):
    """One is the ring's own."""
    links = [link.resolve().name for link in Path(f"/proc/{profiler.pid}/fd").iterdir()]
    return links.count("anon_inode:[perf_event]") / os.sysconf("SC_NPROCESSORS_ONLN")


def test_threads_that_do_little_but_switch_are_spared_their_own_events(start):
    rally = start(fixture("rally"), 1_000_000_000, 2)
    wait_until(lambda: len(os.listdir(f"/proc/{rally.pid}/task")) == 5, "its threads run")
    profiler = start_recording(start, "--pid", rally.pid, "-d", 0, "-F", 99)
    wait_until(lambda: events_for_each_cpu(profiler) == 2, "it samples whole CPUs")


@pytest.mark.unsanitized("ASan must be the first library")
def test_on_whole_cpus_a_process_that_is_killed_keeps_the_cpu_time_of_its_last_seconds(start):
    """Samples of cycles have no time of their own to stand in for it."""
    rally = start(fixture("rally"), 1_000_000_000, 2)
    wait_until(lambda: len(os.listdir(f"/proc/{rally.pid}/task")) == 5, "its threads run")
    profiler = start_recording(start, "--pid", rally.pid, "-d", 0, "-F", 99, prefix=WITH_CYCLES)
    before = cpu_seconds_of([rally.pid])
    wait_until(lambda: events_for_each_cpu(profiler) == 2, "it samples whole CPUs")
    time.sleep(2)
    used = cpu_seconds_of([rally.pid]) - before
    rally.kill()
    rally.wait()
    profiler.wait()
    cpu_us = run_json("diff", "profile.svg", "profile.svg")["before"]["cpu_us"]
    assert cpu_us / 1e6 == pytest.approx(used, abs=0.25)


def test_threads_that_seldom_switch_keep_their_own_events(start):
    shop = start_shop(start, DEBIAN, "threads")
    profiler = start_recording(start, "--pid", shop.pid, "-d", 0, "-F", 4999)
    time.sleep(1.5)
    assert events_for_each_cpu(profiler) > 40

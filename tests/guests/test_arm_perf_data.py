"""A perf.data from either processor gives the same stacks on the other."""

import os
import shutil

import pytest

from support.guests import SIGNS_RETURNS, STEADY_CLOCK, Guest, is_native
from support.product import fold, share
from support.stack_kinds import KINDS, SOURCES, is_whole

TRIED = [kind for kind in KINDS if kind.program == "bfd-pie" and
         kind.argument in ("callback", "signal", "vdso", "expression")]
# Each kind runs under its own name.
EACH_KIND = "; ".join(f"./{kind.argument} {kind.argument} 0.2" for kind in TRIED)
# The binaries, the vDSO and the kernel's names travel in perf's cache.
RECORD = "perf --buildid-dir /share/cache record --quiet --no-bpf-event --buildid-all -c 1000000"


def boot(architecture):
    return Guest(architecture, cpus=1, qemu=STEADY_CLOCK, packages=["linux-perf"],
                 cpu=SIGNS_RETURNS if architecture == "arm64" else None)


def record_each_kind(guest, event, *flags):
    program = guest.compile(*SOURCES, *flags, name="subject")
    for kind in TRIED:
        (guest.share / kind.argument).symlink_to(program.name)
    guest.run(f"{RECORD} -e {event} --call-graph dwarf -o /tmp/kinds.data sh -c '{EACH_KIND}'\n"
              "cp /tmp/kinds.data .", timeout=400)


def fold_on_host(directory, name):
    return fold(directory / name, env={**os.environ, "PERF_BUILDID_DIR": directory / "cache"})


def check_each_kind(stacks):
    for kind in TRIED:
        own = {stack: count for stack, count in stacks.items() if stack[0] == kind.argument}
        in_kind = {stack: count for stack, count in own.items() if kind.hot in stack}
        assert sum(own.values()) > 150 and share(own, kind.hot) > kind.hot_percent, kind.name
        assert share(in_kind, kind.is_right) >= 99, kind.name


@pytest.fixture(scope="module")
def from_x86(tmp_path_factory):
    directory = tmp_path_factory.mktemp("x86") / "share"
    with boot("amd64") as guest:
        record_each_kind(guest, "cpu-clock")
        return shutil.copytree(guest.share, directory, symlinks=True)


@pytest.fixture(scope="module")
def arm():
    if is_native("arm64"):
        pytest.skip("the host has to be the other processor")
    with boot("arm64") as guest:
        yield guest


def test_a_recording_from_x86_reads_on_arm(from_x86, arm):
    shutil.copytree(from_x86, arm.share / "x86", symlinks=True)
    arm.run("PERF_BUILDID_DIR=x86/cache profile fold x86/kinds.data >read.folded")
    stacks = fold(arm.share / "read.folded")
    check_each_kind(stacks)
    assert sum(stacks.values()) == sum(fold_on_host(from_x86, "kinds.data").values())


def test_a_recording_from_arm_reads_on_x86(arm):
    record_each_kind(arm, "cycles", "-mbranch-protection=standard")
    check_each_kind(fold_on_host(arm.share, "kinds.data"))


def test_call_chains_from_arm_get_a_leafs_caller_from_the_link_register(arm):
    arm.compile(*SOURCES, "-fno-omit-frame-pointer", name="pointers")
    arm.run(f"{RECORD} -e cycles -g -o chains.data ./pointers plain 0.2", timeout=400)
    stacks = fold_on_host(arm.share, "chains.data")
    calls = ("main", "run_plain", "inner", "spin")
    assert share(stacks, lambda stack: is_whole(stack) and stack[-4:] == calls) > 90

"""A perf.data from either processor gives the same stacks on the other."""

import os
import shutil

import pytest

from support.guests import SIGNS_RETURNS, STEADY_CLOCK, Guest, is_native
from support.product import fold, share
from support.stack_kinds import KINDS, SOURCES, is_whole

TRIED = [kind for kind in KINDS if kind.program == "bfd-pie" and
         kind.argument in ("callback", "signal", "vdso", "expression")]
# The binaries, the vDSO and the kernel's names travel in perf's cache.
PERF = "perf --buildid-dir /share/cache record --quiet --no-bpf-event"


def boot(architecture):
    return Guest(architecture, cpus=1, qemu=STEADY_CLOCK, packages=["linux-perf"],
                 cpu=SIGNS_RETURNS if architecture == "arm64" else None)


def fold_on_host(guest, name):
    return fold(guest.share / name, env={**os.environ, "PERF_BUILDID_DIR": guest.share / "cache"})


@pytest.fixture(scope="module")
def arm():
    if is_native("arm64"):
        pytest.skip("the host has to be the other processor")
    with boot("arm64") as guest:
        guest.compile(*SOURCES, "-mbranch-protection=standard", name="subject")
        guest.compile(*SOURCES, "-fno-omit-frame-pointer", name="pointers")
        yield guest


@pytest.fixture(scope="module")
def from_x86(tmp_path_factory):
    """A directory with a recording of each kind, and their cache."""
    directory = tmp_path_factory.mktemp("x86") / "share"
    with boot("amd64") as guest:
        guest.compile(*SOURCES, name="subject")
        for kind in TRIED:
            guest.run(f"{PERF} -e cpu-clock -F 999 --call-graph dwarf -o {kind.argument}.data "
                      f"./subject {kind.argument} 0.2")
        shutil.copytree(guest.share, directory, symlinks=True)
    return directory


@pytest.mark.parametrize("kind", TRIED, ids=lambda kind: kind.argument)
def test_a_recording_from_x86_reads_on_arm(from_x86, arm, kind):
    if not (arm.share / "x86").exists():
        shutil.copytree(from_x86, arm.share / "x86", symlinks=True)
    arm.run(f"PERF_BUILDID_DIR=x86/cache profile fold x86/{kind.argument}.data >read.folded")
    stacks = fold(arm.share / "read.folded")
    assert sum(stacks.values()) > 150 and share(stacks, kind.is_right) >= 97
    assert stacks == fold(from_x86 / f"{kind.argument}.data",
                          env={**os.environ, "PERF_BUILDID_DIR": from_x86 / "cache"})


@pytest.mark.parametrize("kind", TRIED, ids=lambda kind: kind.argument)
def test_a_recording_from_arm_reads_on_x86(arm, kind):
    arm.run(f"{PERF} -e cycles -c 1000000 --call-graph dwarf -o arm.data "
            f"./subject {kind.argument} 0.2")
    stacks = fold_on_host(arm, "arm.data")
    assert sum(stacks.values()) > 150 and share(stacks, kind.is_right) >= 97
    assert share(stacks, kind.hot) > kind.hot_percent


def test_call_chains_from_arm_get_a_leafs_caller_from_the_link_register(arm):
    arm.run(f"{PERF} -e cycles -c 1000000 -g -o chains.data ./pointers plain 0.2")
    stacks = fold_on_host(arm, "chains.data")
    calls = ("main", "run_plain", "inner", "spin")
    assert share(stacks, lambda stack: is_whole(stack) and stack[-4:] == calls) > 90

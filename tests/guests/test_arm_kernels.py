"""The static file for Arm, also on a newer kernel with larger pages, and the Debian package."""

import shutil
import subprocess

import pytest

from support.experiments import Experiment
from support.guests import STEADY_CLOCK, Guest, make_build
from support.product import fold, share
from support.stack_kinds import KINDS, SOURCES

TRIED = [kind for kind in KINDS
         if kind.program == "bfd-pie" and kind.argument in ("signal", "vdso", "threads")]


def keep_only_the_static_file(guest):
    shutil.copy(make_build("arm64", "static") / "static/profile", guest.share)
    guest.run("rm -r /opt/flamerig/*/*; cp profile /opt/flamerig/bin")


# Debian has no kernel with pages of 64 KiB.
@pytest.fixture(scope="module")
def guest():
    with Guest("arm64", "6.12", flavour="arm64-16k", cpus=1, qemu=STEADY_CLOCK) as booted:
        booted.run("grep -m 1 'KernelPageSize: *16 kB' /proc/self/smaps")
        keep_only_the_static_file(booted)
        booted.compile(*SOURCES, name="subject")
        yield booted


@pytest.mark.parametrize("kind", TRIED, ids=lambda kind: kind.argument)
def test_the_static_file_records_whole_stacks(guest, kind):
    guest.run(f"profile -e cycles -o stacks.folded -- ./subject {kind.argument} 0.4")
    stacks = fold(guest.share / "stacks.folded")
    assert sum(stacks.values()) > 300 and share(stacks, kind.is_right) >= 99
    assert share(stacks, kind.hot) > kind.hot_percent


def test_the_static_file_runs_a_ladder_with_the_server_that_it_carries():
    with Guest("arm64") as guest:
        keep_only_the_static_file(guest)
        (guest.share / "plan.ini").write_text(
            "[experiment]\nrepeats = 1\nduration = 1\nconnections = 4\nsymbols = nf_hook_slow\n"
            "[step Rules]\nnetfilter = docker\n[step None]\nnetfilter = off\n")
        guest.run("profile experiment plan.ini -o ladder", timeout=400)
        steps = Experiment(guest.share / "ladder").steps
    assert [step["status"] for step in steps.values()] == ["ran", "ran"]
    assert all(step["requests"] > 0 and step["errors"] == 0 for step in steps.values())
    assert steps["Rules"]["shares"]["nf_hook_slow"] > steps["None"]["shares"]["nf_hook_slow"]


def test_the_package_is_for_arm_and_names_its_libraries(tmp_path):
    build = make_build("arm64", "deb")
    package, = build.glob("flamerig_*_arm64.deb")
    depends = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    names = {entry.split()[0] for entry in depends.split(",")}
    assert {"libc6", "libdw1", "libunwind8", "libpfm4"} <= names
    subprocess.run(["dpkg-deb", "--extract", package, tmp_path], check=True)
    arm = (183).to_bytes(2, "little")
    for program in ("bin/profile", "libexec/flamerig/server"):
        assert (tmp_path / "usr" / program).read_bytes()[18:20] == arm
    assert (tmp_path / "usr/share/man/man1/profile.1.gz").stat().st_size > 2000

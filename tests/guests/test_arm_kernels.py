"""Arm's other kernels and page sizes, with the static file, and the Debian package for Arm."""

import json
import subprocess

import pytest

from support.guests import STEADY_CLOCK, Guest, make_build
from support.product import ROOT, fold, share
from support.stack_kinds import KINDS, SOURCES

TRIED = [kind for kind in KINDS
         if kind.program == "bfd-pie" and kind.argument in ("signal", "vdso", "threads")]


# Debian has no kernel with pages of 64 KiB.
@pytest.fixture(scope="module", params=[("5.10", "arm64", 4096), ("6.12", "arm64-16k", 16384)],
                ids=["5.10", "6.12-16k"])
def guest(request):
    kernel, flavour, page = request.param
    static = make_build("arm64", "static").relative_to(ROOT) / "static/profile"
    with Guest("arm64", kernel, flavour=flavour, cpus=1, qemu=STEADY_CLOCK) as booted:
        booted.run(f"grep -m 1 'KernelPageSize: *{page // 1024} kB' /proc/self/smaps\n"
                   f"rm -r /opt/flamerig/*/*; cp /src/{static} /opt/flamerig/bin")
        booted.compile(*SOURCES, name="subject")
        yield booted


@pytest.mark.parametrize("kind", TRIED, ids=lambda kind: kind.argument)
def test_the_static_file_records_whole_stacks(guest, kind):
    guest.run(f"profile -e cycles -o stacks.folded -- ./subject {kind.argument} 0.4")
    stacks = fold(guest.share / "stacks.folded")
    assert sum(stacks.values()) > 300 and share(stacks, kind.is_right) >= 99
    assert share(stacks, kind.hot) > kind.hot_percent


def test_the_static_file_runs_a_ladder_with_the_server_that_it_carries(guest):
    (guest.share / "plan.ini").write_text(
        "[experiment]\nmethod = runs\nrepeats = 1\nduration = 0.5\nconnections = 4\n"
        "symbols = nf_hook_slow\n[step Rules]\nnetfilter = docker\n[step None]\nnetfilter = off\n")
    guest.run("profile experiment plan.ini -o ladder", timeout=400)
    results = json.loads((guest.share / "ladder/results.json").read_text())
    assert [step["name"] for step in results["steps"]] == ["Rules", "None"]
    for graph in (guest.share / "ladder").rglob("*.svg"):
        print(graph)
    print(json.dumps(results)[:3000])


def test_the_package_is_for_arm_and_names_its_libraries(tmp_path):
    build = make_build("arm64", "deb")
    package, = build.glob("flamerig_*_arm64.deb")
    depends = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    assert all(f"{name} " in depends for name in ("libc6", "libdw1", "libunwind8", "libpfm4"))
    subprocess.run(["dpkg-deb", "--extract", package, tmp_path], check=True)
    arm = (183).to_bytes(2, "little")
    for program in ("bin/profile", "libexec/flamerig/server"):
        assert (tmp_path / "usr" / program).read_bytes()[18:20] == arm
    assert (tmp_path / "usr/share/man/man1/profile.1.gz").stat().st_size > 2000

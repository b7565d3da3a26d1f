"""The names, modes and pairs of hardware events, on the PMU of QEMU's Arm processor."""

import pytest

from support import product
from support.guests import AS_USER, STEADY_CLOCK, Guest
from support.made_profiles import rows
from support.recording import summary


@pytest.fixture(scope="module")
def booted():
    """libpfm4 has only the generic names for this processor."""
    with Guest("arm64", cpus=1, cpu="cortex-a72", qemu=STEADY_CLOCK) as guest:
        guest.compile(product.FIXTURES / "recording/split.c")
        guest.run("sysctl kernel.perf_event_paranoid=2")
        yield guest


@pytest.fixture
def guest(booted, monkeypatch):
    booted.run("rm -f profile.svg*")
    monkeypatch.chdir(booted.share)
    return booted


@pytest.mark.parametrize("name", ["r11", "cpu_cycles", "$pmu/cpu_cycles/", "$pmu/event=0x11/u",
                                  "cycles:P"])
def test_cycles_by_each_of_their_names(guest, name):
    guest.run("pmu=$(basename /sys/bus/event_source/devices/armv8*);"
              f"profile -e {name} -c 1000003 -- ./split 0.4")
    assert rows("profile.svg", "--symbol=sixty")["sixty"]["share"] == pytest.approx(60, abs=3)


def test_instructions_for_each_cycle(guest):
    """Under the steady clock, each instruction takes two cycles."""
    said = guest.run("profile -e cycles -e instructions -- ./split 1").stdout
    assert "instructions for each cycle" in said
    assert rows("profile.svg", "--symbol=sixty")["sixty"]["ipc"] == pytest.approx(0.5, abs=0.03)


def test_without_privilege_cycles_stay_in_user_code_and_give_cpu_time(guest):
    assert "with cycles" in guest.run(f"{AS_USER} profile -- ./split 0.5").stderr
    assert not [name for stack in product.fold("profile.svg") for name in stack if "[k]" in name]
    before = product.run_json("diff", "profile.svg", "profile.svg")["before"]
    assert before["cpu_us"] == pytest.approx(1000 * summary()["samples"], rel=0.1)

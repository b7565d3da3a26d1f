"""The main jobs on each of Debian's kernels: as root, with capabilities, and with none.

Each refusal's remedy is followed, as it is printed, and must then work.
"""

import json
import re

import pytest

from support import product
from support.guests import AS_USER, KERNELS, STEADY_CLOCK, Guest
from support.made_profiles import rows
from support.recording import samples_were_lost, summary

STOCK = "sysctl -q kernel.perf_event_paranoid=3 kernel.kptr_restrict=0"
SYSCALL = "syscalls:sys_enter_getppid"


def holding(*capabilities):
    listed = ",".join(f"+{name}" for name in capabilities)
    return f"{AS_USER} --inh-caps={listed} --ambient-caps={listed}"


@pytest.fixture(scope="module", params=KERNELS)
def booted(request):
    with Guest("amd64", request.param, cpus=1, qemu=STEADY_CLOCK,
               packages=("libcap2-bin",)) as guest:
        for name in ("split", "waits", "calls"):
            guest.compile(product.FIXTURES / f"recording/{name}.c")
        assert int(guest.run("sysctl -n kernel.perf_event_paranoid").stdout) == 3
        yield guest


@pytest.fixture
def guest(booted, monkeypatch):
    booted.run(f"{STOCK}; rm -f profile.svg*")
    monkeypatch.chdir(booted.share)
    return booted


def follow(guest, said):
    remedy, = re.findall(r"sudo (sysctl .*)", said)
    guest.run(remedy)


def perf_access(guest, who):
    checks = json.loads(guest.run(f"{who} profile doctor --format json").stdout)["checks"]
    return next(check for check in checks if check["id"] == "perf-access")


def has_kernel_names():
    stacks = product.fold("profile.svg")
    kernel = {name for stack in stacks for name in stack if name.endswith("_[k]")}
    return summary()["quality"]["kernel"] and "do_syscall_64_[k]" in kernel


def check_main_job(guest, who):
    said = guest.run(f"{who} profile -- ./split 1").stderr
    stacks = product.fold("profile.svg")
    assert product.share(stacks, "_start") >= 99
    for name, share in (("sixty", 60), ("thirty", 30), ("ten", 10)):
        assert product.share(stacks, name) == pytest.approx(share, abs=3)
    return said


def check_off_cpu(guest, who, retry):
    printed = retry(lambda: guest.run(f"{who} profile --off-cpu -- ./waits 0.3").stdout,
                    samples_were_lost)
    found = rows("profile.svg", "--symbol=long_nap", "--symbol=short_nap")
    for name, slept in zip(("long_nap", "short_nap"), printed.split()):
        assert found[name]["weight"] == pytest.approx(int(slept), rel=0.05)


def check_everything(guest, who, retry):
    assert "sysctl" not in check_main_job(guest, who)
    check_off_cpu(guest, who, retry)
    assert has_kernel_names()
    assert perf_access(guest, who)["status"] == "ok"


def test_as_root(guest, retry):
    check_everything(guest, "", retry)


def test_with_cap_sys_admin_on_the_stock_settings(guest, retry):
    check_everything(guest, holding("sys_admin", "syslog"), retry)


def test_cap_perfmon_is_told_what_it_lacks(guest, retry):
    said = guest.run(f"{holding('perfmon')} profile -- ./split 0.1", status=2).stderr
    assert "wants CAP_SYS_ADMIN" in said and "CAP_PERFMON that you have" in said
    assert "CAP_SYS_ADMIN" in perf_access(guest, holding("perfmon"))["remedy"]
    follow(guest, said)
    said = guest.run(f"{holding('perfmon')} profile -- ./split 0.1").stderr
    assert "without CAP_SYSLOG" in said and "kptr_restrict" not in said
    check_everything(guest, holding("perfmon", "syslog"), retry)
    follow(guest, said)
    check_off_cpu(guest, holding("perfmon"), retry)
    assert has_kernel_names()


def test_with_capabilities_on_the_file(guest, retry):
    guest.run("sysctl kernel.perf_event_paranoid=2; mkdir -p /opt/capable;"
              "cp /opt/flamerig/bin/profile /opt/capable;"
              "setcap cap_perfmon,cap_syslog,cap_ipc_lock=ep /opt/capable/profile")
    check_everything(guest, f"{AS_USER} env PATH=/opt/capable:$PATH", retry)


def test_with_no_privilege(guest, retry):
    follow(guest, guest.run(f"{AS_USER} profile -- ./split 0.1", status=2).stderr)
    said = check_main_job(guest, AS_USER)
    assert "Recording user stacks only" in said and summary()["quality"]["kernel"] is False
    follow(guest, said)
    check_everything(guest, AS_USER, retry)


@pytest.mark.parametrize("job", ["--off-cpu -- ./waits 0.1", "--all -d 0.1"])
@pytest.mark.parametrize("paranoia", [2, 3])
def test_one_remedy_allows_the_whole_job(guest, job, paranoia):
    guest.run(f"sysctl kernel.perf_event_paranoid={paranoia} kernel.kptr_restrict=1")
    follow(guest, guest.run(f"{AS_USER} profile {job}", status=2).stderr)
    guest.run(f"{AS_USER} profile {job}")
    assert summary()["quality"]["kernel"] is True


@pytest.mark.parametrize("who, paranoia, restriction", [
    (AS_USER, 3, 0), (AS_USER, 2, 1), (AS_USER, 1, 1), (holding("perfmon"), 2, 0), ("", 3, 2),
], ids=["stock", "user", "user with kernel stacks", "CAP_PERFMON", "root"])
def test_doctors_remedy_works(guest, who, paranoia, restriction):
    guest.run(f"sysctl kernel.perf_event_paranoid={paranoia} kernel.kptr_restrict={restriction}")
    check = perf_access(guest, who)
    assert check["status"] == "warn"
    follow(guest, check["command"])
    assert perf_access(guest, who)["status"] == "ok"


def test_tracepoints_and_uprobes_are_exact(guest):
    guest.run(f"profile -e {SYSCALL} -e uprobe:./calls:thrice -- ./calls 50 2 2")
    found = rows("profile.svg", "--symbol=thrice", "--symbol=once")
    assert [[cell["samples"] for cell in row["events"]] for row in found.values()] == [
        [600, 600], [200, 0]]


def test_a_tracepoint_with_capabilities(guest):
    command = f"profile -e {SYSCALL} -- ./calls 50"
    guest.run("sysctl kernel.perf_event_paranoid=2")
    said = guest.run(f"{holding('perfmon')} {command}", status=2).stderr
    assert "CAP_DAC_READ_SEARCH" in said
    guest.run(re.search(r"sudo (mount .*)", said)[1])
    guest.run(f"{holding('perfmon', 'dac_read_search', 'ipc_lock')} {command};"
              "umount /sys/kernel/tracing")
    assert summary()["samples"] == 200

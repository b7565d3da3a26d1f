"""`doctor` on this machine, and on processes and network namespaces that the tests make."""

import errno
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import product, servers
from support.access import as_user, needs_root, seeing
from support.doctor import HOST_IDS, PROCESS_IDS, doctor, with_status
from support.names import (NAMES, SECTION_COUNT_OFFSET, SECTION_TABLE_OFFSET, build_program,
                           environment, needs_program, overwrite, start_working, tool)
from support.product import PROGRAMS, run, run_json
from support.recording import fixture, wait_asleep

CLOCK_SOURCE = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")

COSTLY_NETWORK = """
ip link add near type veth peer name far
ip link set near up
ip link set far up
tc qdisc replace dev near root pfifo
nft 'add table ip wall; add chain ip wall gate { type filter hook input priority 0; }'
echo reno >/proc/sys/net/ipv4/tcp_congestion_control
mount -t sysfs sysfs /sys
echo 1 >/sys/class/net/near/queues/rx-0/rps_cpus
"""

# Holds a packet socket and a seccomp filter of one instruction, which allows everything.
NEIGHBOUR = """
import ctypes, signal, socket, struct
held = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(3))
code = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7fff0000))
assert ctypes.CDLL(None).prctl(22, 2, struct.pack("HP", 1, ctypes.addressof(code)), 0, 0) == 0
open("/proc/self/comm", "w").write("neighbour")
print("ready", flush=True)
signal.pause()
"""


@pytest.fixture
def neighbour(start):
    script = COSTLY_NETWORK + 'exec "$@"'
    process = start("unshare", "--net", "--mount", "sh", "-ec", script, "sh", sys.executable, "-c",
                    NEIGHBOUR, stdout=subprocess.PIPE, text=True)
    assert process.stdout.readline() == "ready\n"
    return process.pid


@pytest.fixture
def unprivileged(monkeypatch):
    """The prefix under which `profile` has no privilege."""
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        monkeypatch.setattr(product, "PROFILE", shutil.copy(product.PROFILE, directory))
        yield as_user(65534) if os.geteuid() == 0 else ()


def test_every_check_of_the_host_has_an_answer():
    checks = doctor()
    assert list(checks) == HOST_IDS and all(check["found"] for check in checks.values())
    assert CLOCK_SOURCE.read_text().strip() in checks["clocksource"]["found"]


@needs_root
def test_a_process_is_judged_with_its_own_network_namespace(neighbour):
    checks = doctor("--pid", neighbour)
    assert list(checks) == HOST_IDS + PROCESS_IDS
    assert {"netfilter", "qdisc", "packet-sockets", "seccomp"} <= set(with_status(checks, "warn"))
    assert "chain wall/gate" in checks["netfilter"]["found"]
    assert checks["qdisc"]["found"].endswith(": pfifo on near")
    assert f"neighbour (pid {neighbour}) sees every packet" in checks["packet-sockets"]["found"]
    assert checks["congestion-control"]["status"] == "ok"
    if os.cpu_count() > 1:
        assert "RPS is set on 1 of" in checks["irq-affinity"]["found"]


@needs_root
def test_the_remedies_for_a_namespace_work_as_printed(neighbour):
    names = ("netfilter", "qdisc")
    before = doctor("--pid", neighbour)
    for name in names:
        command = before[name]["command"]
        assert command.count("sudo ") == command.count(f"sudo nsenter -t {neighbour} -n ") > 0
        subprocess.run(command.replace("sudo ", ""), shell=True, check=True)
    assert set(names) <= set(with_status(doctor("--pid", neighbour), "ok"))
    assert "chain gate" in Path("ruleset.nft").read_text()


def test_it_works_without_privilege_and_says_what_more_it_could_see(unprivileged):
    checks = doctor(prefix=unprivileged)
    assert list(checks) == HOST_IDS
    assert not {"vdso", "qdisc", "packet-sockets", "steal"} & set(with_status(checks, "unknown"))
    if checks["netfilter"]["status"] != "ok":
        assert "As root" in checks["netfilter"]["advice"]
    assert "As root (sudo), doctor would also see: " in run("doctor", prefix=unprivileged).stderr


@needs_root
def test_without_privilege_another_namespace_is_not_taken_for_ours(neighbour, unprivileged):
    checks = doctor("--pid", neighbour, prefix=unprivileged)
    assert {"netfilter", "qdisc", "congestion-control", "debug-info"} <= set(
        with_status(checks, "unknown"))
    assert "a process of uid 0" in checks["packet-sockets"]["found"]
    assert checks["seccomp"]["status"] == "warn"


@pytest.mark.unsanitized("LeakSanitizer cannot run under strace")
@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_it_opens_nothing_for_writing():
    run("doctor", "--pid", os.getpid(), prefix=("strace", "-f", "--seccomp-bpf", "-o", "calls",
                                                "-e", "%file"))
    calls = Path("calls").read_text()
    assert "/proc/net/packet" in calls
    assert not any(word in calls for word in ("O_WRONLY", "O_RDWR", "O_CREAT", "mount("))


def test_pids_are_taken_as_pgrep_gives_them():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    with servers.ours("--workers", 2) as server:
        workers = doctor("--pid", *server.workers)
        wait_asleep(server.pids[0])
        everything = doctor("--pid", "\n".join(map(str, server.pids)))
    assert workers["pinning"]["status"] == workers["debug-info"]["status"] == "ok"
    assert everything["pinning"]["status"] == "ok" and "parent" in everything["pinning"]["found"]


def test_the_remedy_for_pinning_works_as_printed(start):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    pid = start("sleep", 600).pid
    check = doctor("--pid", pid, pid)["pinning"]
    assert check["status"] == "warn" and "1 of 1 threads" in check["found"]
    subprocess.run(check["command"].removeprefix("sudo "), shell=True, check=True)
    assert doctor("--pid", pid)["pinning"]["status"] == "ok"
    subprocess.run(check["undo"].removeprefix("sudo "), shell=True, check=True)
    assert doctor("--pid", pid)["pinning"] == check


@needs_root
@pytest.mark.parametrize("refusal, paranoia, words", [
    (errno.EACCES, 4, "sysctl kernel.perf_event_paranoid=1"),
    (errno.EPERM, 4, "--cap-add PERFMON"),
    (errno.ENOSYS, 2, "CONFIG_PERF_EVENTS"),
])
def test_each_way_of_refusing_to_sample_gets_its_own_remedy(refusal, paranoia, words):
    host = seeing({"/proc/sys/kernel/perf_event_paranoid": f"{paranoia}\n"})
    check = doctor(prefix=(*host, fixture("deny"), refusal))["perf-access"]
    assert check["status"] == "warn" and words in check["command"]


@pytest.mark.parametrize("flags, words", [
    (["-s"], "is stripped"),
    ([], "has names but no debug information"),
    (["-g"], "has names, unwind tables and debug information"),
])
def test_debug_info_says_what_a_profile_will_lack(start, flags, words):
    Path("waits.c").write_text("#include <unistd.h>\nint main(void) { return pause(); }\n")
    subprocess.run(["cc", *flags, "-o", "waits", "waits.c"], check=True)
    pid = start("./waits").pid
    servers.wait_until(lambda: "libc" in Path(f"/proc/{pid}/maps").read_text(), "it has started")
    check = doctor("--pid", pid)["debug-info"]
    assert f"/waits {words}" in check["found"]
    assert check["status"] == ("ok" if "-g" in flags else "warn")


@needs_program("go")
def test_a_stripped_go_program_lacks_nothing(start):
    tool("go", "build", "-ldflags=-s -w", "-o", "shapes", NAMES / "shapes.go",
         env=environment(GOTOOLCHAIN="local", GOPROXY="off"))
    pid = start("./shapes", 600).pid
    servers.wait_until(lambda: len(os.listdir(f"/proc/{pid}/task")) > 1, "it has started")
    assert doctor("--pid", pid)["debug-info"]["status"] == "ok"


def test_a_program_without_section_headers_is_not_said_to_lack_unwind_tables(start):
    program = build_program()
    overwrite(program, SECTION_TABLE_OFFSET, bytes(8))
    overwrite(program, SECTION_COUNT_OFFSET, bytes(4))
    pid = start_working(start, program, 600).pid
    assert "/program is stripped" in doctor("--pid", pid)["debug-info"]["found"]


def test_the_clock_table_tells_the_vdso_from_the_kernel():
    calls = {call["call"]: call for call in run_json("doctor", "--clock")["clock"]}
    assert calls["clock_gettime(THREAD_CPUTIME_ID)"]["enters_kernel"]
    coarse = calls["clock_gettime(MONOTONIC_COARSE)"]
    assert not coarse["enters_kernel"] and 0 < coarse["library_ns"] < coarse["system_call_ns"]
    assert "tsc can run backwards" in " ".join(run("doctor", "--clock").stdout.split())


@pytest.mark.unsanitized("the sanitizer's runtime must be the first library")
def test_clock_reads_that_enter_the_kernel_are_found_on_the_host():
    check = doctor("--clock", env=environment(LD_PRELOAD=PROGRAMS / "without_vdso.so"))["vdso"]
    assert check["status"] == "warn" and "enters the kernel" in check["found"]


@needs_root
def test_a_recording_stores_the_hosts_facts():
    run("--", PROGRAMS / "read_clock", "vdso")
    facts = run_json("doctor", "profile.svg")["facts"]
    assert facts["host.kernel"] == os.uname().release
    assert facts["host.clocksource"] == CLOCK_SOURCE.read_text().strip()
    assert facts["host.cpu"] in Path("/proc/cpuinfo").read_text()
    for flaw in Path("/sys/devices/system/cpu/vulnerabilities").glob("*"):
        assert facts[f"mitigation.{flaw.name}"] == flaw.read_text().strip()
    assert any(key.startswith("counters.cpu") and "user=" in facts[key] for key in facts)
    assert any(key.startswith("counters.interrupt.") for key in facts)
    assert len(facts["counters.timeline"].split()[0].split(",")) == 6

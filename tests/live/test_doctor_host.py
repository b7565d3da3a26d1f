"""`doctor` on this machine, and on processes and network namespaces that the tests make."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import product, servers
from support.doctor import HOST_IDS, PROCESS_IDS, doctor, with_status
from support.product import FIXTURES, PROGRAMS, run, run_json

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
NOBODY = ("setpriv", "--reuid", 65534, "--regid", 65534, "--clear-groups")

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
        yield NOBODY if os.geteuid() == 0 else ()


def vdso_answers():
    return doctor("--clock")["vdso"]["status"] == "ok"


def test_every_check_of_the_host_has_an_answer():
    checks = doctor()
    assert list(checks) == HOST_IDS and all(check["found"] for check in checks.values())
    source = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource").read_text()
    assert source.strip() in checks["clocksource"]["found"]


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
    run("doctor", "--pid", os.getpid(), prefix=("strace", "-f", "-o", "calls", "-e", "%file"))
    calls = Path("calls").read_text()
    assert "/proc/net/packet" in calls
    assert not any(word in calls for word in ("O_WRONLY", "O_RDWR", "O_CREAT", "mount("))


def test_pids_are_taken_as_pgrep_gives_them():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    with servers.ours("--workers", 2) as server:
        workers = doctor("--pid", *server.workers)
        everything = doctor("--pid", "\n".join(map(str, server.pids)))
    assert workers["pinning"]["status"] == workers["debug-info"]["status"] == "ok"
    assert "not pinned: 1 of 3" in everything["pinning"]["found"]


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


def test_the_clock_table_tells_the_vdso_from_the_kernel():
    calls = {call["call"]: call for call in run_json("doctor", "--clock")["clock"]}
    assert calls["clock_gettime(THREAD_CPUTIME_ID)"]["enters_kernel"]
    coarse = calls["clock_gettime(MONOTONIC_COARSE)"]
    assert not coarse["enters_kernel"] and 0 < coarse["library_ns"] < coarse["system_call_ns"]
    assert "tsc can run backwards" in " ".join(run("doctor", "--clock").stdout.split())


@pytest.mark.unsanitized("the sanitizer's runtime must be the first library")
def test_clock_reads_that_enter_the_kernel_are_found_on_the_host():
    environment = {**os.environ, "LD_PRELOAD": str(PROGRAMS / "without_vdso.so")}
    check = doctor("--clock", env=environment)["vdso"]
    assert check["status"] == "warn" and "enters the kernel" in check["found"]


@needs_root
def test_a_program_that_reads_the_clock_by_system_call_is_told_so():
    summary = run("--", PROGRAMS / "read_clock", "syscall").stdout
    checks = doctor("profile.svg")
    assert checks["vdso"]["status"] == "warn" and "backwards" in checks["vdso"]["advice"]
    assert ("Top finding" in summary) == (next(iter(checks.values()))["share"] > 5)
    if next(iter(checks)) == "vdso" and checks["vdso"]["share"] > 5:
        assert f"Top finding: vdso, {checks['vdso']['share']:.1f}%" in summary


@needs_root
def test_a_program_that_uses_the_vdso_is_ok():
    if not vdso_answers():
        pytest.skip("this host's clock source has no vDSO support")
    summary = run("--", PROGRAMS / "read_clock", "vdso").stdout
    assert doctor("profile.svg")["vdso"]["status"] == "ok"
    assert "Top finding: vdso" not in summary


@needs_root
def test_a_diff_opens_with_a_difference_in_irq_time_accounting():
    if not Path("/proc/config.gz").exists() and not list(Path("/boot").glob("config-*")):
        pytest.skip("this host has no kernel configuration to stand in for")
    config = "/proc/config.gz"
    config = config if os.path.exists(config) else f"/boot/config-{os.uname().release}"
    lacking = (FIXTURES / "hosts/xen/boot/config-4.14.0-guest").read_text()
    Path("before").write_text(lacking)
    Path("after").write_text("CONFIG_HZ=1000\nCONFIG_IRQ_TIME_ACCOUNTING=y\n")
    for side in ("before", "after"):
        script = f'mount --bind {side} {config} && exec "$@"'
        run("-o", f"{side}.svg", "--", PROGRAMS / "read_clock", "vdso",
            prefix=("unshare", "--mount", "sh", "-c", script, "sh"))
    lines = run("diff", "before.svg", "after.svg").stdout.splitlines()
    assert lines[0].startswith(
        'The hosts differ in CONFIG_IRQ_TIME_ACCOUNTING: "n" before, "y" after.')
    assert lines[1].startswith('The hosts differ in CONFIG_HZ: "250" before, "1000" after.')
    assert "hosts differ" not in run("diff", "before.svg", "before.svg").stdout

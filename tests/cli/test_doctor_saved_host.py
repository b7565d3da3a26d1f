"""`doctor --root`, on fixtures/hosts/xen and changed copies of it."""

import contextlib
import csv
import fcntl
import gzip
import io
import os
import re
import shlex
import shutil
import struct
import subprocess
import termios
from pathlib import Path

import pytest
from support.doctor import HOST_IDS, PROCESS_IDS, doctor, with_status
from support.product import FIXTURES, PROFILE, run

XEN = FIXTURES / "hosts/xen"
CLOCK = "sys/devices/system/clocksource/clocksource0/current_clocksource"
CONFIG = "boot/config-4.14.0-guest"
RELEASE = "proc/sys/kernel/osrelease"
FLAWS = "sys/devices/system/cpu/vulnerabilities/"
GOVERNOR = "sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor"
PACKETS = "sk       RefCnt Type Proto  Iface R Rmem   User   Inode\n"
CUT_CONFIG = "".join(f"CONFIG_OPTION_{number}=y\n" for number in range(2000))
WHOLE_CONFIG = CUT_CONFIG + "# CONFIG_DEBUG_KERNEL is not set\n"
MAIN_THREAD = "State:\t{}\nCpus_allowed_list:\t0-1\nvoluntary_ctxt_switches:\t{}\n"
NO_BALANCER = {"proc/640": None}
PINNED = {"proc/irq/63/smp_affinity_list": "0", "proc/irq/65/smp_affinity_list": "1"}


def host(changes=()):
    """A copy of the Xen host. None removes a path, and a Path makes it a link."""
    root = Path(shutil.copytree(XEN, "host"))
    for name, content in dict(changes).items():
        path = root / name
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        elif content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def test_the_xen_clock_source_gets_the_warning_the_remedy_and_its_risk():
    check = doctor("--root", XEN)["clocksource"]
    assert check["status"] == "warn" and "xen" in check["found"]
    assert check["command"] == f"echo tsc | sudo tee /{CLOCK}"
    assert "tsc can run backwards" in check["risk"]
    assert all(check[part] in check["advice"] for part in ("cost", "command", "risk"))


@pytest.mark.parametrize("offered, advised", [
    ("hpet acpi_pm", None), ("tsc-early hpet", None), (None, None), ("hpet tsc", "tsc"),
    ("kvm-clock hpet", "kvm-clock"),
    ("hyperv_clocksource_tsc_page hpet", "hyperv_clocksource_tsc_page")])
def test_only_a_clock_source_that_the_host_offers_is_advised(offered, advised):
    checks = doctor("--root", host({CLOCK: "hpet", CLOCK.replace("current", "available"): offered}))
    for check in checks["clocksource"], checks["vdso"]:
        assert check["status"] == "warn" and check["command"] and check["risk"]
        if advised:
            assert check["command"] == f"echo {advised} | sudo tee /{CLOCK}"
            assert check["undo"] == f"echo hpet | sudo tee /{CLOCK}"
        else:
            assert "tee" not in check["advice"] and "switch" not in check["advice"]


def test_every_warning_has_a_cost_a_command_and_a_risk():
    checks = doctor("--root", XEN, "--pid", 811)
    assert list(checks) == HOST_IDS + PROCESS_IDS
    assert with_status(checks, "unknown") == ["cpu-governor", "debug-info"]
    assert with_status(checks, "ok") == []
    for name in with_status(checks, "warn"):
        assert all(checks[name][part] for part in ("found", "cost", "remedy", "command", "risk"))
    for name in ("mitigations", "netfilter", "audit", "seccomp"):
        assert "security decision" in checks[name]["risk"]


def test_nothing_of_this_machine_leaks_into_an_empty_copy():
    Path("empty").mkdir()
    checks = doctor("--root", "empty", "--pid", os.getpid())
    assert with_status(checks, "unknown") == HOST_IDS + PROCESS_IDS
    assert all(check["found"] for check in checks.values())


@pytest.mark.parametrize("lead", ["/", "../" * 30])
def test_links_do_not_lead_out_of_the_copy(lead):
    Path("links").mkdir()
    for name in ("proc", "sys", "boot"):
        Path("links", name).symlink_to(lead + name)
    assert with_status(doctor("--root", "links"), "unknown") == HOST_IDS


@pytest.mark.parametrize("content", [b"", b"\n", b"\x00\x00"])
def test_files_that_were_copied_empty_are_never_ok(content):
    # An empty list of iptables tables is a real answer.
    names = [path.relative_to(XEN) for path in XEN.rglob("*") if path.is_file()]
    checks = doctor("--root", host({name: content for name in names}), "--pid", 811)
    assert with_status(checks, "unknown") == HOST_IDS + PROCESS_IDS


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: text.encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: ("\n" + text.replace("\n", "  \n\n")).encode(),
    lambda text: text.rstrip("\n").encode(),
    lambda text: text.replace(" ", "\u00a0").encode(),
    lambda text: re.sub(r"\w+", "\x1b[01;31m\x1b[K\\g<0>\x1b[m", text).encode(),
    lambda text: text.encode().ljust(4096, b"\0"),
], ids=["crlf", "cr", "bom", "utf-16", "padded", "no-final-newline", "nbsp", "colours", "tar"])
def test_a_copy_reads_the_same_however_it_was_saved(save):
    saved = host({path.relative_to(XEN): save(path.read_text())
                  for path in XEN.rglob("*") if path.is_file()})
    assert doctor("--root", saved, "--pid", 811) == doctor("--root", XEN, "--pid", 811)


@pytest.mark.parametrize("name, status, words, changes", [
    ("perf-access", "ok", "is 1", {"proc/sys/kernel/perf_event_paranoid": "1"}),
    ("perf-access", "ok", "is -1", {"proc/sys/kernel/perf_event_paranoid": "-1"}),
    ("perf-access", "warn", "only root", {"proc/sys/kernel/perf_event_paranoid": "3"}),
    ("perf-access", "unknown", "not as the kernel", {"proc/sys/kernel/perf_event_paranoid": "x"}),
    ("clocksource", "ok", "backwards", {CLOCK: "tsc"}),
    ("clocksource", "ok", "kvm-clock", {CLOCK: "kvm-clock"}),
    ("clocksource", "warn", "hpet", {CLOCK: "hpet"}),
    ("clocksource", "unknown", "sundial", {CLOCK: "sundial"}),
    ("clocksource", "warn", "xen", {CLOCK: Path("/kept/source"), "kept/source": "xen"}),
    ("clocksource", "unknown", "the copy has no", {CLOCK: Path("current_clocksource")}),
    ("vdso", "warn", "acpi_pm", {CLOCK: "acpi_pm"}),
    ("vdso", "unknown", "--clock", {CLOCK: "tsc"}),
    ("vdso", "warn", "3.13.0", {RELEASE: "3.13.0-48-generic"}),
    ("vdso", "warn", "4.9", {RELEASE: "4.9"}),
    ("vdso", "unknown", "--clock", {RELEASE: "4.15.0"}),
    ("vdso", "unknown", "--clock", {RELEASE: "5.4.0"}),
    ("irq-time-accounting", "unknown", "unstable",
     {CONFIG: "CONFIG_IRQ_TIME_ACCOUNTING=y", CLOCK: "hpet"}),
    ("irq-time-accounting", "warn", "250 a second", {}),
    ("irq-time-accounting", "warn", "not set", {CONFIG: WHOLE_CONFIG}),
    ("irq-time-accounting", "warn", "not set", {"proc/sys/kernel/osrelease": None}),
    ("irq-time-accounting", "ok", "is set", {CONFIG: "CONFIG_IRQ_TIME_ACCOUNTING=y"}),
    ("irq-time-accounting", "ok", "is set",
     {"proc/config.gz": gzip.compress(b"CONFIG_IRQ_TIME_ACCOUNTING=y\n")}),
    ("irq-time-accounting", "warn", "noirqtime",
     {CONFIG: "CONFIG_IRQ_TIME_ACCOUNTING=y", "proc/cmdline": "ro tsc=noirqtime"}),
    ("irq-time-accounting", "unknown", "config", {CONFIG: "CONFIG_HAVE_IRQ_TIME_ACCOUNTING=y"}),
    ("irq-time-accounting", "unknown", "config",
     {CONFIG: None, "proc/config.gz": gzip.compress(WHOLE_CONFIG.encode())[:-900]}),
    ("irq-time-accounting", "unknown", "config-5.4.0",
     {"proc/sys/kernel/osrelease": None, "proc/version": "Linux version 5.4.0 (gcc 9) #1 SMP"}),
    ("mitigations", "warn", "meltdown (PTI), spectre_v2 (Full generic retpoline)", {}),
    ("mitigations", "ok", "no ", {FLAWS + "meltdown": "Vulnerable",
                                  FLAWS + "spectre_v2": "Vulnerable, IBPB: disabled",
                                  FLAWS + "l1tf": "Mitigation: PTE Inversion",
                                  FLAWS + "itlb_multihit": "KVM: Mitigation: VMX unsupported"}),
    *(("mitigations", status, words, {FLAWS + "meltdown": "Not affected",
                                      FLAWS + "spectre_v2": f"Mitigation: {state}"})
      for state, status, words in (("CSV2", "ok", "no "), ("CSV2, but not BHB", "ok", "no "),
                                   ("CSV2, BHB", "warn", "spectre_v2 (BHB)"))),
    ("mitigations", "unknown", "spectre_v2",
     {FLAWS + "meltdown": "Not affected", FLAWS + "spectre_v2": None}),
    ("mitigations", "ok", "no ", {FLAWS + "meltdown": None, FLAWS + "spectre_v2": "Vulnerable",
                                  "proc/cmdline": "mitigations=off"}),
    ("audit", "ok", "off", {"proc/cmdline": "audit=1 audit=0"}),
    ("audit", "ok", "built without", {CONFIG: "# CONFIG_AUDITSYSCALL is not set"}),
    ("audit", "warn", "auditd", {"proc/cmdline": "ro", "proc/500/comm": "auditd"}),
    ("audit", "unknown", "running kernel", {"proc/cmdline": "ro -- audit=0"}),
    ("netfilter", "warn", "iptables table nat", {}),
    ("netfilter", "warn", "iptables table nat", {CONFIG: CUT_CONFIG}),
    ("netfilter", "unknown", "is empty", {"proc/net/ip_tables_names": "", "proc/modules": "",
                                          "proc/net/ip6_tables_names": ""}),
    ("netfilter", "warn", "table raw", {"proc/net": Path("self/net"), "proc/self": Path("811"),
                                        "proc/811/net/ip_tables_names": "raw"}),
    ("netfilter", "warn", "module nf_conntrack", {"proc/net/ip_tables_names": None}),
    ("netfilter", "ok", "no ", {"proc/net/ip_tables_names": None, "proc/modules": "ext4 1 1"}),
    ("netfilter", "unknown", "nftables", {"proc/net/ip_tables_names": "", "proc/modules": "ext4 1",
                                          CONFIG: "CONFIG_NF_TABLES=y"}),
    ("irq-affinity", "warn", "irqbalance (pid 640)", PINNED),
    ("irq-affinity", "warn", "63, 65; RPS is set on 0 of 1 queues, XPS is set on 1", NO_BALANCER),
    ("irq-affinity", "ok", "not running", NO_BALANCER | PINNED),
    ("irq-affinity", "warn", "all 2 network queues interrupt CPU 33",
     NO_BALANCER | {f"proc/irq/{irq}/smp_affinity": "00000002,00000000" for irq in (63, 65)}),
    ("irq-affinity", "unknown", "not every process", NO_BALANCER | PINNED | {"proc/2": None}),
    ("irq-affinity", "unknown", "proc/irq/65", NO_BALANCER | PINNED | {"proc/irq/65": None}),
    ("irq-affinity", "ok", "only one CPU", {"sys/devices/system/cpu/online": "0"}),
    ("busy-poll", "ok", "is 50", {"proc/sys/net/core/busy_poll": "50"}),
    ("packet-sockets", "warn", "uid 0 (socket inode 14021) sees every packet", {}),
    ("packet-sockets", "warn", "dhclient (pid 700) sees every packet",
     {"proc/700/comm": "dhclient", "proc/700/fd/5": Path("socket:[14021]")}),
    ("packet-sockets", "ok", "is open", {"proc/net/packet": PACKETS}),
    ("packet-sockets", "ok", "1 idle", {"proc/net/packet": PACKETS + "0 3 2 88cc 2 1 0 0 9"}),
    ("packet-sockets", "unknown", "cut short", {"proc/net/packet": PACKETS + "0 3 3 0003 2"}),
    ("qdisc", "ok", "noqueue", {"proc/sys/net/core/default_qdisc": "noqueue"}),
    ("congestion-control", "ok", "reno", {"proc/sys/net/ipv4/tcp_congestion_control": "reno"}),
    ("cpu-governor", "ok", "performance", {GOVERNOR.format(0): "performance"}),
    ("cpu-governor", "warn", "performance, powersave",
     {GOVERNOR.format(0): "performance", GOVERNOR.format(1): "powersave"}),
    ("steal", "warn", " 8.0%", {}),
    ("steal", "ok", " 1.0%", {"proc/stat": "cpu  90 0 9 5000 0 0 0 1 0 0"}),
    ("steal", "unknown", "cut short", {"proc/stat": "cpu  90 0 9 5000"}),
    ("seccomp", "ok", "no thread", {"proc/811/status": "Seccomp:\t0"}),
    ("seccomp", "warn", "pid 811 (3 filters)",
     {"proc/811/task/811/status": "Seccomp:\t0",
      "proc/811/task/812/status": "Seccomp:\t2\nSeccomp_filters:\t3"}),
    ("pinning", "ok", "every thread", {"proc/811/status": "Cpus_allowed_list:\t1"}),
    ("pinning", "ok", "parent", {"proc/811/task/811/status": MAIN_THREAD.format("S", 3),
                                 "proc/811/task/812/status": "Cpus_allowed_list:\t1"}),
    ("pinning", "warn", "thread 811", {"proc/811/task/811/status": MAIN_THREAD.format("R", 3),
                                       "proc/811/task/812/status": "Cpus_allowed_list:\t1"}),
    ("pinning", "warn", "thread 811", {"proc/811/task/811/status": MAIN_THREAD.format("S", 9999),
                                       "proc/811/task/812/status": "Cpus_allowed_list:\t1"}),
    ("pinning", "warn", "1 of 1", {"proc/811/status": MAIN_THREAD.format("S", 3)}),
    ("pinning", "unknown", "status", {"proc/811/status": "Seccomp:\t0"}),
], ids=lambda value: value if isinstance(value, str) else "")
def test_each_rule_judges_what_it_finds(name, status, words, changes):
    check = doctor("--root", host(changes), "--pid", 811)[name]
    assert check["status"] == status and words in check["found"], check["found"]


@pytest.mark.parametrize("path, content, answers", [
    (CLOCK, "xen", {"clocksource": "warn"}),
    (CLOCK, "tsc", {"clocksource": "ok"}),
    (CLOCK, "hpet", {"clocksource": "warn", "vdso": "warn"}),
    ("boot/config-5.4", "CONFIG_IRQ_TIME_ACCOUNTING=y", {"irq-time-accounting": "ok"}),
    ("boot/config-5.4", "# CONFIG_IRQ_TIME_ACCOUNTING is not set", {"irq-time-accounting": "warn"}),
    (FLAWS + "meltdown", "Mitigation: PTI", {"mitigations": "warn"}),
    (FLAWS + "meltdown", "Not affected", {}),
    ("proc/cmdline", "ro mitigations=off audit=1", {"audit": "warn"}),
    ("proc/modules", "nf_nat 1 1 - Live 0x0", {"netfilter": "warn"}),
    ("proc/modules", "ext4 1 1 - Live 0x0", {}),
    ("proc/net/ip_tables_names", "", {}),
    ("proc/net/packet", PACKETS + "0 3 3 0003 2 1 0 0 9", {"packet-sockets": "warn"}),
    ("proc/9/comm", "irqbalance", {"irq-affinity": "warn"}),
    ("proc/9/comm", "bash", {}),
    ("proc/stat", "cpu  70 0 10 900 0 0 0 20 0 0", {"steal": "warn"}),
    (GOVERNOR.format(0), "powersave", {"cpu-governor": "warn"}),
])
def test_a_copy_of_one_file_answers_only_what_that_file_tells(path, content, answers):
    Path("host", path).parent.mkdir(parents=True)
    Path("host", path).write_text(content + "\n")
    checks = doctor("--root", "host")
    assert {name: checks[name]["status"] for name in HOST_IDS} == (
        dict.fromkeys(HOST_IDS, "unknown") | answers)


def test_the_wrong_directory_is_pointed_out():
    assert "holds no saved proc" in run("doctor", "--root", XEN / "proc").stderr
    assert run("doctor", "--root", XEN).stderr == ""


def test_a_remedy_holds_only_the_commands_that_can_work():
    changes = NO_BALANCER | {"sys/class/net/eth0/queues/tx-0": None}
    assert doctor("--root", host(changes))["irq-affinity"]["command"] == (
        "echo 0 | sudo tee /proc/irq/63/smp_affinity_list")
    assert doctor("--root", XEN)["irq-affinity"]["command"].splitlines() == [
        "sudo systemctl stop irqbalance", "echo 0 | sudo tee /proc/irq/63/smp_affinity_list",
        "echo 1 | sudo tee /sys/class/net/eth0/queues/tx-0/xps_cpus"]


def test_every_command_is_good_shell_even_on_one_line_of_csv():
    table = run("doctor", "--root", XEN, "--pid", 811, "--format", "csv").stdout
    commands = [row["command"] for row in csv.DictReader(io.StringIO(table))]
    commands += [check["command"] for check in doctor("--root", XEN, "--pid", 811).values()]
    subprocess.run(["bash", "-n"], input="\n".join(commands), text=True, check=True)
    assert sum("sudo" in command for command in commands) > 20


def test_shared_advice_is_given_once_and_its_source_is_named():
    text = run("doctor", "--root", XEN).stdout
    assert "\nclocksource, vdso\n" in text and text.count("echo tsc") == 1
    assert text.count("Marc") == 1


def test_text_fits_the_terminal():
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 72, 0, 0))
    subprocess.run([PROFILE, "doctor", "--root", XEN, "--clock"], stdout=theirs, check=True,
                   env={**os.environ, "NO_COLOR": "1"})
    os.close(theirs)
    text = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while piece := terminal.read(4096):
            text += piece
    prose = [line for line in text.decode().splitlines() if "sudo" not in line]
    assert 60 < max(map(len, prose)) <= 72 and b"\x1b" not in text


def test_a_fifo_in_the_copy_is_not_waited_for():
    os.mkfifo(host({CLOCK: None}) / CLOCK)
    assert doctor("--root", "host", timeout=30)["clocksource"]["status"] == "unknown"


def test_a_devices_name_stays_one_word_in_a_command():
    name = "a';b$(c)"
    root = host({"sys/class/net": None, f"sys/class/net/{name}/queues/tx-0/xps_cpus": "1"})
    command = doctor("--root", root)["irq-affinity"]["command"]
    assert shlex.split(command)[-1] == f"/sys/class/net/{name}/queues/tx-0/xps_cpus"


def test_the_four_formats_say_the_same_and_keep_the_hosts_text_as_text():
    root = host({"proc/sys/net/ipv4/tcp_congestion_control": "a|b\x1b[2J<i>"})
    checks = doctor("--root", root)
    text, markdown, table = (run("doctor", "--root", root, "--format", name).stdout
                             for name in ("text", "markdown", "csv"))
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [(row["id"], row["status"], row["risk"]) for row in rows] == [
        (name, check["status"], check["risk"]) for name, check in checks.items()]
    for name, check in checks.items():
        assert f"{check['status']} {name} " in " ".join(text.split())
        assert f"| {check['status']} | {name} |" in " ".join(markdown.split())
        for command in check["command"].splitlines():
            assert f" {command}\n" in text and f"    {command}\n" in markdown
    assert "\x1b" not in text + markdown + table
    assert "a\\|b" in markdown and "<i>" not in markdown


def test_the_clock_of_a_saved_host_is_judged_but_not_timed():
    output = run("doctor", "--root", XEN, "--clock").stdout
    assert "backwards" in output and "ns a call" not in output and "netfilter" not in output


@pytest.mark.parametrize("arguments, message", [
    (["--root", "absent"], "cannot read absent: No such file"),
    (["--root", XEN / "proc/stat"], "is not a directory"),
    (["--pid"], "pgrep"),
    (["--pid", "server"], '"server" is not a pid'),
    (["--pid", 2**31 - 1], "there is no process with pid 2147483647"),
    (["one.svg", "two.svg"], "two.svg is a second"),
    (["--format", "xml"], "text|markdown|csv|json"),
])
def test_a_mistake_is_named(arguments, message):
    assert message in run("doctor", *arguments, status=2).stderr

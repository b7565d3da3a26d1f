"""Runs docs/doctor.md and the pages of the clock and softirq studies."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest
from support.access import needs_root
from support.doctor import HOST_IDS, PROCESS_IDS, doctor
from support.manual import OWN_NETWORK, run_page
from support.product import ROOT, run, run_json

pytestmark = needs_root


def assert_shown_is_printed(command):
    for piece in command.shown.split("...\n"):
        assert piece in command.stdout


def test_the_doctor_page_saves_a_copy_that_is_judged_as_the_host_is():
    commands = run_page("doctor.md")
    live, saved = doctor(), doctor("--root", "saved")
    for name in ("irq-time-accounting", "mitigations", "busy-poll", "congestion-control",
                 "cpu-governor"):
        assert saved[name]["status"] == live[name]["status"]
    assert saved["steal"]["status"] != "unknown" != saved["packet-sockets"]["status"]
    assert saved["congestion-control"]["found"] == live["congestion-control"]["found"]
    page = (ROOT / "docs/doctor.md").read_text()
    keys = json.loads(commands.having("--format json").stdout)["checks"][0]
    assert all(f"| `{name}` |" in page for name in HOST_IDS + PROCESS_IDS)
    assert all(re.search(rf"[`.]{key}`", page) for key in keys)


def test_clock_reads_by_system_call_are_found_and_those_in_the_vdso_are_not():
    commands = run_page("study-clock.md")
    assert_shown_is_printed(commands.having("hosts/xen"))
    slow = doctor("slow.svg")
    assert slow["vdso"]["status"] == "warn" and "backwards" in slow["vdso"]["advice"]
    assert "main" in commands.having("--callers").stdout
    name, top = next(iter(slow.items()))
    last_line = commands.having("read_clock syscall").stdout.splitlines()[-1]
    assert last_line.startswith(f"Top finding ({name}): ") == (top["share"] > 5)
    if doctor("--clock")["vdso"]["status"] == "ok":
        assert doctor("fast.svg")["vdso"]["status"] == "ok"
        assert "Top finding (vdso)" not in commands.having("read_clock vdso").stdout


def on_a_kernel_with(name, options):
    """The start of a command line, under which the kernel seems to be built with these options."""
    configs = [Path("/proc/config.gz"), Path(f"/boot/config-{os.uname().release}")]
    config = next((path for path in configs if path.exists()), None)
    if not config:
        pytest.skip("this host has no kernel configuration to stand in for")
    Path(name).write_text(options)
    script = f'mount --bind {name} {config} && exec "$@"'
    return shlex.join(["unshare", "--mount", "sh", "-c", script, "sh"])


@pytest.mark.skipif(1 not in os.sched_getaffinity(0), reason="the page uses CPU 1")
def test_a_diff_opens_with_a_difference_in_irq_time_accounting():
    kernels = {"old": "CONFIG_HZ=250\n# CONFIG_IRQ_TIME_ACCOUNTING is not set\n",
               "new": "CONFIG_HZ=1000\nCONFIG_IRQ_TIME_ACCOUNTING=y\n"}
    # Tests sample only their own processes: here wrk, and not the whole of its CPU.
    changes = {f"sudo ./profile --cpu 1 -d 8 -o {side}":
               f"{on_a_kernel_with(side, options)} ./profile --pid $! -d 1.5 -o {side}"
               for side, options in kernels.items()}
    commands = run_page("study-softirq.md", changes | {"-d 2": "-d 1"}, prefix=OWN_NETWORK)
    diff = commands.having("diff")
    first, second = diff.stdout.splitlines()[:2]
    assert first == diff.shown.splitlines()[0]
    assert second.startswith('The hosts differ in CONFIG_HZ: "250" before, "1000" after.')
    assert "hosts differ" not in run("diff", "old.svg", "old.svg").stdout
    differences = run_json("diff", "old.svg", "new.svg")["host_differences"]
    assert differences[0]["name"] == "CONFIG_IRQ_TIME_ACCOUNTING"
    assert commands.having("new.svg --softirq").stdout.startswith(first[:60])
    report = commands.having("report old.svg --softirq").stdout
    assert re.search(r"net_rx_action .* process_backlog ", report, re.S)
    assert "Packets on lo: " in report and "Interrupts: " in report
    assert re.search(r"NET_RX .*%.*Histogram.* NET_RX ", commands.having("softirqs").stdout, re.S)

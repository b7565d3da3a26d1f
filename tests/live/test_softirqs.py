"""`softirqs` and `report --softirq`, under loopback traffic of a known size."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.access import needs_root
from support.manual import OWN_NETWORK
from support.product import PROFILE, run, run_json

pytestmark = needs_root

CPU = max(os.sched_getaffinity(0))
PACKETS = 100_000
# On loopback, each packet is one run of NET_RX on the sender's CPU.
SENDER = ("taskset", "-c", str(CPU), *OWN_NETWORK, sys.executable, "-c", f"""
import socket
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.bind(("127.0.0.1", 0))
udp.connect(udp.getsockname())
for _ in range({PACKETS}):
    udp.send(b"x")
    udp.recv(1)
""")


def net_rx_runs():
    lines = [line.split() for line in Path("/proc/softirqs").read_text().splitlines()]
    runs = next(line for line in lines if line[0] == "NET_RX:")
    return int(runs[1 + lines[0].index(f"CPU{CPU}")])


def trace(start, while_tracing, ending=signal.SIGINT):
    tracer = start(PROFILE, "softirqs", "--cpu", CPU, "-d", 0, "--format", "json",
                   stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert tracer.stderr.readline() == f"Tracing softirqs on CPU {CPU} until Ctrl-C\n"
    while_tracing(tracer)
    tracer.send_signal(ending)
    output, messages = tracer.communicate()
    assert tracer.returncode == 0, messages
    return json.loads(output), messages


@pytest.mark.alone("the traffic of other tests would be counted too")
def test_every_run_is_counted_and_timed(start, retry):
    def trace_sender():
        before = net_rx_runs()
        result, _ = trace(start, lambda _: subprocess.run(SENDER, check=True))
        return {**result, "happened": net_rx_runs() - before}

    # Even with room in the ring, the kernel may count a few events and write no record of them.
    result = retry(trace_sender,
                   lambda result: result["lost"] > 100 and f"{result['lost']} events were lost")
    assert {line["cpu"] for line in result["softirqs"]} == {CPU}
    line = next(line for line in result["softirqs"] if line["vector"] == "NET_RX")
    assert PACKETS - result["lost"] <= line["count"] <= result["happened"]
    buckets = [(bucket["from_us"], bucket["count"]) for bucket in line["histogram"]]
    assert sum(count for _, count in buckets) == line["count"]
    assert (sum(low * count for low, count in buckets) <= line["total_ns"] / 1000
            < sum(max(1, 2 * low) * count for low, count in buckets))
    assert 0 < line["total_ns"] < result["duration_ns"]


def test_a_hang_up_ends_the_trace_with_its_result(start):
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        pytest.skip("hang-ups are ignored here, as under nohup")
    result, _ = trace(start, lambda _: None, signal.SIGHUP)
    assert result["duration_ns"] > 0


def test_what_does_not_fit_in_the_ring_is_counted_as_lost(start):
    def send_while_stopped(tracer):
        tracer.send_signal(signal.SIGSTOP)
        subprocess.run(SENDER, check=True)
        tracer.send_signal(signal.SIGCONT)

    result, messages = trace(start, send_while_stopped)
    counted = sum(line["count"] for line in result["softirqs"])
    assert result["lost"] > 0 and counted + result["lost"] / 2 >= PACKETS - 1
    assert "too low" in messages


@pytest.mark.parametrize("mount", ["tmpfs", "tracefs"])
def test_it_works_with_tracefs_mounted_or_not_and_leaves_no_mount(start, mount):
    sender = start(*OWN_NETWORK, "bash", "-c",
                   "echo; while :; do echo >/dev/udp/127.0.0.1/9; done", stdout=subprocess.PIPE)
    sender.stdout.readline()
    script = ("mount --make-rshared / && mount -t tmpfs none /sys/kernel/tracing && "
              f"mount -t {mount} none /sys/kernel/tracing && "
              'cat /proc/mounts >before && "$@" && cat /proc/mounts >after')
    output = run("softirqs", "-d", 0.3, "--format", "csv",
                 prefix=("unshare", "--mount", "sh", "-c", script, "sh")).stdout
    assert sum(int(row["count"]) for row in csv.DictReader(io.StringIO(output))) > 0
    assert Path("before").read_text() == Path("after").read_text()


def test_a_refusal_names_its_remedy():
    assert "CPU 8000 is not online" in run("softirqs", "--cpu", 8000, status=2).stderr
    assert "report FILE --softirq" in run("softirqs", "profile.svg", status=2).stderr
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) >= 0:
        powerless = ("setpriv", "--bounding-set", "-all")
        assert "CAP_" in run("softirqs", status=2, prefix=powerless).stderr


def test_a_recording_sets_its_samples_beside_the_kernels_counters():
    before = net_rx_runs()
    run("--", *SENDER)
    happened = net_rx_runs() - before
    rows = run_json("report", "profile.svg", "--softirq")["profiles"][0]["softirq"]["rows"]
    whole = run_json("report", "profile.svg", "--symbol", "@softirq")["profiles"][0]["symbols"][0]
    assert (rows[0]["samples"], rows[0]["share"]) == (whole["samples"], whole["share"])
    on_cpu = [row for row in rows if row["cpu"] == CPU]
    by_function = {row["function"]: row for row in on_cpu}
    receive = by_function["net_rx_action"]
    assert PACKETS <= receive["runs"] <= happened and receive["packets"] >= PACKETS
    assert 0 < by_function["process_backlog"]["samples"] <= receive["samples"]
    assert 0 < on_cpu[0]["time_share"] < 100 and 0 <= on_cpu[0]["proc_stat_share"] < 100

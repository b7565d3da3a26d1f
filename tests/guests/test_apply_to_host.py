"""`experiment --apply-to-host` on a guest's network cards, which it must leave as they were.

eth0 is the server's card. Its only peer is eth1, in the guest's namespace `load`, over a bridge in
a network namespace of QEMU's own. eth2 leads nowhere, and has interrupt moderation.
"""

import json
import os

import pytest

from support.guests import AS_USER, Guest
from support.product import FIXTURES

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="a card with several queues needs a tap")

BRIDGE = """ip link add bridge0 up type bridge
for tap in tap0 tap1; do ip tuntap add $tap mode tap multi_queue; ip link set $tap up master bridge0
done; exec "$@"
"""
CARDS = [word for n in (0, 1) for word in (
    "-netdev", f"tap,id=net{n},ifname=tap{n},script=no,queues=2",
    "-device", f"virtio-net-pci,netdev=net{n},mq=on,vectors=6,romfile=")]
NETWORK = """modprobe virtio_net; modprobe e1000e; modprobe sch_fq; modprobe tcp_bbr
ip netns add load; ip link set eth1 netns load
ip address add 192.0.2.10/24 dev eth0; ip link set eth0 up; ip link set eth2 up
ip -n load address add 192.0.2.11/24 dev eth1; ip -n load link set eth1 up
nft add table ip kept
"""
SETTINGS = """for device in eth0 eth2; do tc qdisc show dev $device; ethtool -k $device; done
ethtool -c eth2; nft list ruleset
grep . /sys/class/net/eth0/queues/tx-*/xps_cpus /sys/class/net/eth0/napi_defer_hard_irqs \
    /sys/class/net/eth0/gro_flush_timeout /proc/irq/*/smp_affinity_list
sysctl net.core net.ipv4
"""
HEAD = """[experiment]
network = host
address = 192.0.2.10
server_cpus = 0-1
repeats = 1
warmup = 0
connections = 32
"""
LOAD = "load = ip netns exec load wrk -t1 -c{connections} -d{duration} --latency {url}\n"
ALL_AT_ONCE = """[step All]
xps = on
irq_affinity = on
busy_poll = 50
qdisc = fq
gro = off
congestion_control = bbr
sysctl.net.ipv4.tcp_rmem = 8192 65536 1048576
"""


@pytest.fixture(scope="module")
def guest():
    machine = Guest("amd64", cpus=4, qemu=[*CARDS, "-device", "e1000e,romfile="])
    machine.command = ["unshare", "--net", "sh", "-ec", BRIDGE, "sh", *machine.command]
    with machine:
        machine.run(NETWORK)
        (machine.share / "settings.sh").write_text(SETTINGS)
        yield machine


def settings(guest):
    return set(guest.run("sh settings.sh").stdout.splitlines())


@pytest.fixture(scope="module")
def before(guest):
    return settings(guest)


@pytest.fixture(autouse=True)
def leaves_the_host_as_it_was(guest, before):
    yield
    guest.run("rm -rf out")
    assert settings(guest) == before


def experiment(guest, plan, *flags, status=0):
    (guest.share / "plan.ini").write_text(plan)
    return guest.run(f"profile experiment plan.ini -o out {' '.join(flags)}", status=status,
                     timeout=400)


def steps(guest):
    results = json.loads((guest.share / "out/results.json").read_text())
    return {step["name"]: step for step in results["steps"]}


def seen_by_run(guest, device, step):
    """Runs the step, and returns its output and the settings that its `setup` found."""
    done = experiment(guest, f"{HEAD}device = {device}\nduration = 1\n{LOAD}"
                      f"setup = sh settings.sh >during\n{step}", "--apply-to-host")
    return done, set((guest.share / "during").read_text().splitlines())


def test_the_shipped_plan_runs_locality_and_shows_the_cards_interrupts(guest):
    shipped = (FIXTURES / "plans/host.ini").read_text()
    experiment(guest, f"{HEAD}device = eth0\nduration = 2\n{LOAD}"
               + shipped[shipped.index("symbols ="):], "--apply-to-host")
    results = steps(guest)
    assert [step["status"] for step in results.values()] == ["ran"] * 5
    assert results["Locality"]["omitted"] == []
    assert results["Locality"]["shares"]["ret_from_intr"] > 1
    assert results["Busy polling"]["shares"]["napi_busy_loop"] > 1
    assert "rx-usecs 300 failed" in results["The rest"]["omitted"][0]


def test_each_change_is_printed_first_and_is_in_force_during_a_run(guest, before):
    done, during = seen_by_run(guest, "eth0", ALL_AT_ONCE)
    assert done.stderr.index("do    tc qdisc replace dev eth0 root fq") < done.stderr.index("[1/")
    changed = during - before
    assert {"/sys/class/net/eth0/queues/tx-1/xps_cpus:2", "generic-receive-offload: off",
            "/sys/class/net/eth0/napi_defer_hard_irqs:2", "net.core.busy_poll = 50",
            "net.ipv4.tcp_congestion_control = bbr", "net.ipv4.tcp_rmem = 8192\t65536\t1048576"
            } <= during
    assert any(line.startswith("qdisc fq ") for line in changed)
    assert sorted(line.split(":")[1] for line in changed if "/proc/irq" in line) == list("0011")


def test_moderation_is_set_where_the_card_has_it(guest, before):
    _, during = seen_by_run(guest, "eth2", "[step Static]\nmoderation = static\n")
    assert [line.split() for line in during - before] == [["rx-usecs:", "300"]]


def start_and_hold(guest):
    """Returns the pids of an experiment and its supervisor, in the middle of a run."""
    (guest.share / "plan.ini").write_text(
        f"{HEAD}device = eth0\nsetup = echo $PPID >held; sleep 300\n{ALL_AT_ONCE}")
    pids = guest.run("rm -f held; profile experiment plan.ini -o out --apply-to-host >log 2>&1 &\n"
                     "until [ -s held ]; do sleep 0.2; done; echo $! $(cat held)").stdout.split()
    assert guest.run("cat /proc/sys/net/core/busy_poll").stdout == "50\n"
    return pids


def await_end(guest, pids):
    guest.run(f"while ps -o stat= -p {','.join(pids)} | grep -qv Z; do sleep 0.2; done")


@pytest.mark.parametrize("signal, victim", [("TERM", 0), ("KILL", 0), ("KILL", 1)],
                         ids=["terminated", "killed", "supervisor-killed"])
def test_the_host_is_restored_after_a_signal(guest, before, signal, victim):
    pids = start_and_hold(guest)
    guest.run(f"kill -{signal} {pids[victim]}")
    await_end(guest, pids)
    assert settings(guest) == before


def test_the_next_experiment_restores_the_host_after_a_crash(guest, before):
    pids = start_and_hold(guest)
    refused = guest.run("profile experiment plan.ini -o other --apply-to-host", status=2)
    assert "another experiment is changing this host" in refused.stderr
    guest.run(f"kill -STOP {' '.join(pids)}; kill -KILL {' '.join(pids)}")
    await_end(guest, pids)
    assert settings(guest) != before
    done = experiment(guest, f"{HEAD}[step Plain]\nsetup = false\n", status=2)
    assert "Undoing its changes" in done.stderr


def test_what_could_not_be_put_back_is_left_alone(guest):
    guest.run("tc qdisc replace dev eth0 root pfifo limit 77")
    try:
        _, during = seen_by_run(guest, "eth0",
                                "[step A]\ngro = off\nqdisc = fq\nnetfilter = off\n")
    finally:
        guest.run("tc qdisc del dev eth0 root")
    assert any("limit 77p" in line for line in during) and "table ip kept {" in during
    qdisc, netfilter = steps(guest)["A"]["omitted"]
    assert "could not put back" in qdisc and netfilter.startswith("netfilter = off")


@pytest.mark.parametrize("name, reason", [
    ("net.ipv4.ip_forward", "changes other settings"), ("net.core.no_such", "cannot read"),
    ("net.netfilter.nf_conntrack_acct", "firewall")])
def test_a_sysctl_that_is_not_ours_to_change_is_refused(guest, name, reason):
    done = experiment(guest, f"{HEAD}[step A]\nsysctl.{name} = 1\n", "--apply-to-host", status=2)
    assert reason in done.stderr.split("plan.ini")[1]


def test_a_user_can_see_the_changes_but_not_make_them(guest):
    (guest.share / "plan.ini").write_text(f"{HEAD}device = eth0\n{ALL_AT_ONCE}")
    command = f"{AS_USER} profile experiment plan.ini -o out --apply-to-host"
    assert "undo  ethtool -K eth0 gro on" in guest.run(f"{command} --dry-run").stderr
    assert "needs root" in guest.run(command, status=2).stderr

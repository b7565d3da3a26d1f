"""`doctor`'s remedies and their undoing, run as printed in a network namespace of the test's."""

import re
import subprocess
from pathlib import Path

import pytest
from support.access import needs_root
from support.doctor import doctor
from support.names import needs_program, tool

pytestmark = needs_root
needs_iptables = needs_program("iptables-nft")

NATIVE = """
nft 'add table inet wall; add chain inet wall gate { type filter hook input priority 0; }'
nft 'add set inet wall known { type ipv4_addr; elements = { 192.0.2.1 }; }'
nft 'add rule inet wall gate ip saddr @known ct state new accept'
"""
# What iptables-translate gives: iptables's names, and rules that iptables cannot read.
TRANSLATED = """
nft 'add table ip mangle; add chain ip mangle INPUT { type filter hook input priority -150; }'
nft 'add rule ip mangle INPUT ct state established counter accept'
"""
RECENT = """
iptables-nft -A INPUT -p tcp --dport 22 -m recent --set --name knocks
iptables-nft -P FORWARD DROP
"""
CONTAINERS = """
iptables-nft -t nat -N PORTS
iptables-nft -t nat -A PREROUTING -m addrtype --dst-type LOCAL -j PORTS
iptables-nft -t nat -A PORTS ! -i br0 -p tcp --dport 80 -j DNAT --to-destination 192.0.2.2:80
iptables-nft -t nat -A POSTROUTING -s 192.0.2.0/24 ! -o br0 -j MASQUERADE
iptables-nft -A FORWARD -o br0 -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
ip6tables-nft -A INPUT -p icmpv6 -m comment --comment 'from neighbours' -j ACCEPT
"""
# These need none of iptables's extensions, so nft saves them.
PLAIN = """
iptables-nft -A INPUT -i veth+ -s 198.51.0.0/16 -p tcp --sport 1:9 --dport 22 -j ACCEPT
iptables-nft -A INPUT ! -d 192.0.2.0/25 -p udp -j DROP
ip6tables-nft -P FORWARD DROP
"""
BRIDGE = "ebtables-nft -A FORWARD -p IPv4 --log -j ACCEPT\n"
# iptables-restore makes every built-in chain, and iptables only those that it needs.
EMPTY_CHAIN = r"\tchain [A-Z]+ {\n.*policy accept;\n\t}\n"


class Namespace:
    def __init__(self, start, script):
        holder = start("unshare", "--net", "sh", "-ec", f"{script}\necho ready; exec sleep 600",
                       stdout=subprocess.PIPE, text=True)
        assert holder.stdout.readline() == "ready\n"
        self.pid = holder.pid

    def ask(self, script):
        return tool("nsenter", "-t", self.pid, "-n", "sh", "-ec", script)

    def check(self, name):
        return doctor("--pid", self.pid)[name]

    def follow(self, commands):
        """Its status. Refuses a command that would reach beyond the namespace."""
        assert commands.count("sudo ") == commands.count(f"sudo nsenter -t {self.pid} -n ") > 0
        return subprocess.run(["sh", "-ec", commands.replace("sudo ", "")]).returncode

    def rules(self):
        """As iptables shows them where it is installed, and as nft does."""
        saved = self.ask("for each in ip ip6 eb; do ${each}tables-nft-save || true; done")
        listed = re.sub(EMPTY_CHAIN, "", self.ask("nft --stateless list ruleset"))
        return (sorted(re.findall(r"(?m)^[-:*].*", saved)),
                sorted(sorted(re.findall(r"(?m)^[^#\n].*", table))
                       for table in re.split(r"(?m)^(?=table )", listed)))


@pytest.mark.parametrize("rules", [
    pytest.param(NATIVE + TRANSLATED, id="nft"),
    pytest.param(RECENT, id="recent", marks=needs_iptables),
    pytest.param(PLAIN, id="plain", marks=needs_iptables),
    pytest.param(NATIVE + TRANSLATED + CONTAINERS + BRIDGE, id="mixed", marks=needs_iptables)])
def test_the_firewall_comes_back_as_it_was(start, rules):
    namespace = Namespace(start, rules)
    before = namespace.rules()
    check = namespace.check("netfilter")
    assert namespace.follow(check["command"]) == 0
    assert namespace.check("netfilter")["status"] == "ok"
    assert namespace.follow(check["command"]) != 0, "a second run must keep the backup"
    assert namespace.follow(check["undo"]) == 0
    assert namespace.rules() == before


@needs_iptables
def test_a_table_that_neither_program_can_save_is_not_removed(start):
    namespace = Namespace(start, RECENT + "nft 'add rule ip filter INPUT ct state new accept'")
    before = namespace.ask("nft list ruleset")
    assert namespace.follow(namespace.check("netfilter")["command"]) != 0
    assert namespace.ask("nft list ruleset") == before


@needs_program("iptables-legacy")
def test_legacy_rules_are_saved_by_legacy_iptables(start):
    namespace = Namespace(start, "iptables-legacy -A INPUT -p udp -j DROP")
    assert namespace.follow(namespace.check("netfilter")["command"]) == 0
    assert "-A INPUT -p udp -j DROP" in Path("iptables.rules").read_text()


def test_only_the_kernels_own_qdisc_is_said_to_come_back(start):
    namespace = Namespace(start, "ip tuntap add tap0 mode tap; ip link set tap0 up")
    before = namespace.ask("tc qdisc")
    check = namespace.check("qdisc")
    assert namespace.follow(check["command"]) == 0
    assert namespace.check("qdisc")["status"] == "ok"
    assert namespace.follow(check["undo"]) == 0
    assert namespace.ask("tc qdisc") == before

    namespace.ask("tc qdisc replace dev tap0 root pfifo limit 7")
    check = namespace.check("qdisc")
    assert check["undo"] == "" and "set by hand is lost" in check["risk"]


def test_the_congestion_control_comes_back(start):
    namespace = Namespace(start, "true")
    check = namespace.check("congestion-control")
    if check["status"] == "ok":
        pytest.skip("this host uses reno")
    assert namespace.follow(check["command"]) == 0
    assert namespace.check("congestion-control")["status"] == "ok"
    assert namespace.follow(check["undo"]) == 0
    assert namespace.check("congestion-control") == check

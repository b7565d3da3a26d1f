"""`doctor` and `report --softirq`, on profiles whose shares are known."""

import csv
import io
import shlex
from pathlib import Path

import pytest
from support.doctor import doctor, with_status
from support.made_profiles import Sample, write_stored
from support.product import run, run_json


def folded(stacks, suffix="_[k]"):
    """Each key is a run of kernel frames, beneath server;main."""
    return "".join(
        ";".join(["server", "main", *(frame + suffix for frame in frames.split())]) + f" {count}\n"
        for frames, count in stacks.items())


COSTS = {
    "do_syscall_64 ip_output nf_hook_slow nft_do_chain": 120,
    "asm_common_interrupt handle_softirqs net_rx_action nf_hook_slow": 60,
    "asm_common_interrupt handle_softirqs net_rx_action packet_rcv": 45,
    "do_syscall_64 syscall_trace_enter __secure_computing __seccomp_filter": 70,
    "do_syscall_64 __audit_syscall_exit": 30,
    "do_syscall_64 __x86_indirect_thunk_rax": 25,
    "do_syscall_64 __qdisc_run sch_direct_xmit _raw_spin_lock": 20,
    "do_syscall_64 __qdisc_run sch_direct_xmit dev_hard_start_xmit ena_start_xmit": 200,
    "do_syscall_64 __x64_sys_gettimeofday": 4,
    "": 426,
}


@pytest.mark.parametrize("suffix", ["_[k]", ""])
def test_causes_come_largest_first_with_their_shares(suffix):
    checks = doctor("-", input=folded(COSTS, suffix))
    assert [(name, round(check["share"], 6)) for name, check in checks.items()] == [
        ("netfilter", 18), ("interrupts", 10.5), ("seccomp", 7), ("packet-sockets", 4.5),
        ("audit", 3), ("mitigations", 2.5), ("qdisc", 2), ("vdso", 0.4)]
    assert with_status(checks, "ok") == ["vdso"]
    assert checks["netfilter"]["found"].startswith("18.0% of the samples")
    assert checks["netfilter"]["found"].endswith(": nf_hook_slow, nft_do_chain")
    assert "security decision" in checks["netfilter"]["advice"]


@pytest.mark.parametrize("hook", ["apparmor_ip_postroute", "selinux_ip_postroute"])
def test_a_security_modules_hook_is_not_taken_for_a_firewall(hook):
    stacks = {f"ip_output nf_hook_slow {hook}": 30, "ip_output nf_hook_slow": 10, "": 960}
    check = doctor("-", input=folded(stacks))["netfilter"]
    assert (check["status"], check["share"], check["advice"]) == ("ok", 1, "")
    assert "security module" in check["found"]
    check = doctor("-", input=folded(stacks | {"nf_hook_slow ipt_do_table": 10, "": 950}))
    assert (check["netfilter"]["status"], check["netfilter"]["share"]) == ("warn", 2)
    assert check["netfilter"]["command"] == "sudo profile doctor"


def test_what_a_bridge_does_after_its_hooks_is_not_netfilter():
    routed = "br_handle_frame nf_hook_slow br_nf_pre_routing br_nf_hook_thresh"
    forwarded = f"{routed} br_handle_frame_finish br_forward nf_hook_slow br_nf_forward_ip"
    stacks = {routed: 1, forwarded: 2, f"{forwarded} nf_hook_slow nft_do_chain": 4,
              "br_handle_frame br_nf_pre_routing": 8,
              f"{forwarded} br_nf_dev_queue_xmit __dev_queue_xmit ena_start_xmit": 16,
              f"{routed} br_handle_frame_finish netif_receive_skb tcp_v4_rcv": 32}
    assert doctor("-", input=folded(stacks))["netfilter"]["samples"] == 15


def test_shares_are_those_of_report_even_under_a_filter():
    arguments = ("-", "--ignore", "ena_start_xmit")
    for check in doctor(*arguments, input=folded(COSTS)).values():
        report = run_json("report", *arguments, "--symbol", check["symbol"], input=folded(COSTS))
        row = report["profiles"][0]["symbols"][0]
        assert all(check[key] == row[key] for key in ("samples", "share", "low", "high"))
        assert check["share"] == pytest.approx(check["samples"] / 8)


@pytest.mark.parametrize("profile, reason", [
    ("server;main;__vdso_clock_gettime 100\n", "no kernel stacks"),
    (folded({"[kernel] [kernel]": 60, "": 40}), "have no names"),
])
def test_what_a_profile_cannot_show_is_unknown(profile, reason):
    checks = doctor("-", input=profile)
    assert len(with_status(checks, "unknown")) == 8
    assert all(reason in check["found"] and check["share"] is None for check in checks.values())
    assert "sudo profile --pid" in run("doctor", "-", input=profile).stderr


def test_a_small_profile_admits_what_it_could_miss():
    few, many = (doctor("-", input=folded({"do_syscall_64": count}))["netfilter"]
                 for count in (10, 1000))
    assert few["status"] == many["status"] == "ok"
    assert "could miss 28%" in few["found"] and "could miss" not in many["found"]


def test_a_cpu_time_clock_is_not_blamed_on_the_clock_source():
    call = "do_syscall_64 __x64_sys_clock_gettime"
    check = doctor("-", input=folded({call: 40, call + " posix_cpu_clock_get": 60}))["vdso"]
    assert check["status"] == "warn" and "CPU-time clock" in check["found"]
    assert "tsc" not in check["advice"]
    check = doctor("-", input=folded({call: 99, call + " posix_cpu_clock_get": 1}))["vdso"]
    assert "CPU-time" not in check["found"] and "backwards" in check["risk"]


def test_the_command_that_finds_a_clocks_callers_works_as_printed():
    Path("it's mine.folded").write_text(folded({"__x64_sys_clock_gettime thread_cpu_clock_get": 9}))
    command = shlex.split(doctor("it's mine.folded")["vdso"]["command"])
    assert command[0] == "profile" and "main" in run(*command[1:]).stdout


SOFTIRQS = {
    "do_IRQ __softirqentry_text_start net_rx_action vmxnet3_poll_rx_only ip_rcv": 140,
    "do_softirq __do_softirq net_rx_action __napi_poll.constprop.0 process_backlog": 80,
    "do_softirq __do_softirq net_rx_action": 11,
    "do_softirq __do_softirq run_timer_softirq call_timer_fn": 20,
    "do_softirq __do_softirq rcu_core": 9,
    "do_softirq __do_softirq": 40,
    "do_syscall_64 napi_busy_loop vmxnet3_poll_rx_only": 100,
    "": 600,
}


def test_softirq_time_is_nested_by_vector_and_poll():
    report = run_json("report", "--softirq", input=folded(SOFTIRQS))["profiles"][0]["softirq"]
    assert [(row["depth"], row["vector"], row["samples"]) for row in report["rows"]] == [
        (0, None, 300), (1, "TIMER", 20), (1, "NET_RX", 231), (2, "NET_RX", 140),
        (2, "NET_RX", 80), (1, "RCU", 9), (1, "other", 40)]
    assert [row["function"] for row in report["rows"][2:5]] == [
        "net_rx_action", "vmxnet3_poll_rx_only", "process_backlog"]
    assert report["rows"][2]["share"] == pytest.approx(23.1)
    assert report["rows"][0]["proc_stat_share"] is None
    assert "nothing to compare with /proc/stat" in report["explanations"][0]


def test_each_row_is_what_report_gives_even_where_a_stack_lacks_a_caller():
    profile = folded(SOFTIRQS | {"irq_exit net_rx_action": 2, "__do_softirq process_backlog": 3})
    rows = run_json("report", "--softirq", input=profile)["profiles"][0]["softirq"]["rows"]
    samples = {row["function"]: row["samples"] for row in rows}
    assert samples[None] == 40
    for name in ("__do_softirq", "net_rx_action", "process_backlog"):
        report = run_json("report", "--symbol", name, input=profile)["profiles"][0]
        assert samples[name] == report["symbols"][0]["samples"]


def test_the_softirq_tables_hold_the_same_figures():
    text, markdown, table = (run("report", "--softirq", "--format", name,
                                 input=folded(SOFTIRQS)).stdout
                             for name in ("text", "markdown", "csv"))
    assert "NET_RX net_rx_action 231 23.1% vmxnet3_poll_rx_only 140 14.0%" in " ".join(text.split())
    assert "| NET_RX | net_rx_action | 231 | 23.1% |" in " ".join(markdown.split())
    row = list(csv.DictReader(io.StringIO(table)))[2]
    assert (row["function"], row["share"], row["runs"]) == ("net_rx_action", "23.10", "")


def test_cycles_of_an_idle_loop_do_not_dilute_softirq_time():
    """The CPU was busy for 0.4 s of its second, and half of its busy cycles were in a softirq."""
    stacks = {("app", "main"): 200, ("swapper", "do_idle_[k]", "poll_idle_[k]"): 600,
              ("swapper", "do_idle_[k]", "__do_softirq_[k]"): 200}
    write_stored("in.pb", [Sample(stack, count, count=count) for stack, count in stacks.items()],
                 "cycles", "cycles", whole_cpus=1, **{"fact.counters.cpu0": "user=40 idle=60"})
    softirqs = run_json("report", "--softirq", "in.pb")["profiles"][0]["softirq"]["rows"][0]
    assert softirqs["time_share"] == pytest.approx(20)


def test_softirqs_are_not_zero_in_a_profile_without_kernel_stacks():
    output = run("report", "--softirq", input="server;main 5\n").stdout
    assert "n/a" in output and "no kernel stacks" in output and "0.0%" not in output

"""`profile doctor`'s answers, by id."""

from support.product import run_json

HOST_IDS = ["perf-access", "clocksource", "vdso", "irq-time-accounting", "mitigations", "audit",
            "netfilter", "irq-affinity", "busy-poll", "packet-sockets", "qdisc",
            "congestion-control", "cpu-governor", "steal"]
PROCESS_IDS = ["seccomp", "pinning", "debug-info"]


def doctor(*arguments, **options):
    return {check["id"]: check for check in run_json("doctor", *arguments, **options)["checks"]}


def with_status(checks, status):
    return [name for name, check in checks.items() if check["status"] == status]

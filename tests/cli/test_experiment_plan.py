"""Reading a plan: its mistakes, the ways that editors save it, and --dry-run."""

import re
from pathlib import Path

import pytest

from support.experiments import CPUS, PLANS, needs_networks, needs_two_cpus, write_plan
from support.product import FIXTURES, run

SAMPLE = FIXTURES / "experiment/plan-v1.ini"


def dry_run(plan, **options):
    path = plan if isinstance(plan, Path) else write_plan(plan)
    return run("experiment", path, "--dry-run", **options).stdout


def steps_of(output):
    """{name: what --dry-run says of that step}"""
    return dict(re.findall(r"^\[step ([^\n]*)\](.*?)(?=^\[|\Z)", output, re.MULTILINE | re.DOTALL))


def entries(step, label):
    return re.findall(rf"^  {label} +(.*)", step, re.MULTILINE)


def refusal(settings, step=""):
    """The message for a plan whose line 3 is `settings`, and line 5 `step`."""
    write_plan(f"[experiment]\nsetup = touch started\n{settings}\n[step A]\n{step}\n")
    message = run("experiment", "plan.ini", "-o", "out", status=2).stderr
    assert not Path("started").exists() and not Path("out").exists()
    return message


@pytest.mark.parametrize("setting, words", [
    ("duraton = 3", 'Did you mean "duration"?'),
    ("duration = soon", "whole number of seconds"),
    ("duration = 0", "from 1 to"),
    ("duration = 1.5", "whole number"),
    ("repeats = -1", "from 1 to"),
    ("repeats =", "has no value"),
    ("port = 65536", "to 65535"),
    ("network = bridge", "veth|host"),
    ("device = ../eth0", "not the name of a network device"),
    ("just some words", "is not a setting"),
    ("[stpe B]", "unknown section"),
    ("[step B", "does not end with ]"),
    ("[step]", "needs a name"),
    ("netfilter = maybe", "off|docker"),
    ("qdisc = pfifo$(true)", "cannot be"),
    ("server = serve {adress}", "Did you mean {address}?"),
    ("url = json", "is not a URL"),
    ("url = http://127.0.0.1:8080/json", "network = host"),
    ("headers = no colon", "is not a header"),
    ("symbols = main, @interupts", "@interrupts"),
    ("server_cpus = 8000", "cannot use"),
    ("server_cpus = first", "first"),
    ("net.core.somaxconn = 9", '"sysctl.net.core.somaxconn"'),
    ("sysctl.vm.no_such_setting = 1", "not per-namespace"),
    ("version = 2", "newer Flamerig"),
])
def test_a_mistake_is_reported_with_its_line_before_anything_starts(setting, words):
    message = refusal(setting)
    assert "plan.ini, line 3: " in message and words in message


@pytest.mark.parametrize("settings, step, line, words", [
    ("", "repeats = 2", 5, "Move it to [experiment]"),
    ("", "[step A]", 5, "also on line 4"),
    ("", "io = send\nio = write", 6, "already set on line 5"),
    ("connections = 2", "threads = 3", 4, "3 threads for 2 connections"),
    ("network = host", "sysctl.net.ipv4.no_such_setting = 1", 5, "whole host"),
])
def test_settings_that_do_not_go_together_are_refused(settings, step, line, words):
    message = refusal(settings, step)
    assert f"line {line}: " in message and words in message


@needs_two_cpus
def test_server_and_load_cannot_be_given_the_same_cpu():
    assert "share a CPU" in refusal(f"server_cpus = {CPUS[0]}\nload_cpus = {CPUS[0]}")


@needs_networks
@pytest.mark.parametrize("name", ["net.core.busy_poll", "net.core.netdev_budget"])
def test_a_network_sysctl_that_the_whole_host_shares_is_refused(name):
    path = Path("/proc/sys", *name.split("."))
    present = path.read_text().strip() if path.exists() else 0
    message = refusal("", f"sysctl.{name} = {present}")
    assert "line 5: " in message and "not per-namespace" in message


@needs_networks
def test_a_value_that_the_kernel_refuses_is_a_mistake_in_the_plan():
    assert "line 5: cannot set" in refusal("", "sysctl.net.ipv4.tcp_timestamps = often")


@pytest.mark.parametrize("content, words", [
    (b"", "has no steps"), (b"\x7fELF\x02\x01\x01\0\0\0\x03", "not a text file"),
    (b"duration = 1\n", "before any section"),
])
def test_a_file_that_is_no_plan_is_refused(content, words):
    Path("plan.ini").write_bytes(content)
    assert words in run("experiment", "plan.ini", "--dry-run", status=2).stderr


@pytest.mark.parametrize("arguments, words", [
    (("absent.ini", "-o", "out"), "cannot read the plan absent.ini"),
    ((".", "-o", "out"), "Is a directory"),
    (("-o", "out"), "needs one plan"),
    ((SAMPLE,), "needs a directory"),
])
def test_a_faulty_command_line_is_explained(arguments, words):
    assert words in run("experiment", *arguments, status=2).stderr


TIDY = "[experiment]\nnetwork = host\nrepeats = 2\n[step Café]\nio = write\nsetup = a ; b # c\n"


@pytest.mark.parametrize("saved", [
    TIDY.replace("\n", "\r\n").encode("utf-8-sig"),
    TIDY.replace("\n", "\r").encode(),
    TIDY.encode("utf-16"),
    TIDY.encode("latin-1"),
    TIDY.replace(" = ", "\u00a0=\t").rstrip().encode(),
    TIDY.replace("\n", "  \n\n    ").encode(),
    TIDY.replace("repeats = 2", 'Repeats: "2" ; twice').replace("[exp", "# a\n[Exp").encode(),
])
def test_a_plan_reads_the_same_however_it_was_saved(saved):
    Path("saved.ini").write_bytes(saved)
    output = dry_run(Path("saved.ini"))
    assert output == dry_run(TIDY)
    assert entries(steps_of(output)["Café"], "setup") == ["a ; b # c"]


def test_a_long_command_is_kept_whole():
    command = "echo " + "x" * 5000
    assert entries(dry_run(f"[step A]\nsetup = {command}\n"), "setup") == [command]


def test_a_dry_run_runs_and_writes_nothing():
    write_plan("[step A]\nsetup = touch started\nserver = touch started\nload = touch started\n")
    output = run("experiment", "plan.ini", "-o", "out", "--dry-run").stdout
    assert "touch started" in output and "6 runs to do" in output
    assert [path.name for path in Path().iterdir()] == ["plan.ini"]


def test_steps_add_to_those_before_them():
    steps = steps_of(dry_run("""
        [step A]
        io = write
        workers = 3
        server_args = --idle-timeout 5
        setup = first
        teardown = undo first
        [step B]
        io = send
        server_args = --request-timeout 6
        setup = second
        teardown = undo second
        [step C]
        setup =
        server = other {port}
    """))
    assert entries(steps["B"], "server(?!')")[0].endswith(
        "--io send --workers 3 --idle-timeout 5 --request-timeout 6")
    assert entries(steps["B"], "setup") == ["first", "second"]
    assert entries(steps["B"], "teardown") == ["undo second", "undo first"]
    assert entries(steps["C"], "setup") == []
    assert entries(steps["C"], "server(?!')") == ["other 8080"]


def test_version_1_of_the_plan_is_read_whole():
    steps = steps_of(dry_run(SAMPLE))
    assert list(steps) == ["Ours", "By hand", "Done by hand", "Another server", "In a cgroup"]
    assert ("server-unoptimised --bind 198.18.0.1 --port 8081 --io write --threads --workers 3 "
            "--no-pin --idle-timeout 5") in steps["Ours"]
    assert "--threads 2 --connections 32 --duration 3s" in steps["Ours"]
    assert r"""--header 'X-Note: it'\''s "quoted"; really'""" in steps["Ours"]
    assert entries(steps["Ours"], "sysctl") == ["net.core.somaxconn = 512"]
    assert steps["By hand"].startswith(" skipped") and steps["By hand"].count("By hand: ") == 4
    assert steps["Done by hand"].startswith(" 5 runs") and steps["Ours"].startswith(" skipped")
    assert entries(steps["Another server"], "load(?!')") == [
        "ssh loader wrk -t2 -c32 -d3 --latency http://198.18.0.1:8081/plaintext"]
    assert entries(steps["In a cgroup"], "cgroup") == ["system.slice/example.service"]
    assert entries(steps["In a cgroup"], "pid_command") == []


def test_the_full_ladder_has_every_step_of_the_study():
    steps = steps_of(dry_run(PLANS / "ladder.ini", prefix=("taskset", "-c", CPUS[0])))
    assert len(steps) == 10
    assert "needs a reboot" in steps["No mitigations"]
    assert "two or more server CPUs" in steps["Locality"]
    assert "auditctl" in steps["No audit or seccomp"]


def test_with_the_hosts_network_no_knob_changes_the_host():
    step = steps_of(dry_run("""
        [experiment]
        network = host
        [step A]
        netfilter = docker
        packet_socket = on
        qdisc = pfifo
        gro = on
        congestion_control = reno
        busy_poll = 50
    """))["A"]
    assert step.startswith(" skipped") and len(entries(step, "left out")) == 6


@needs_networks
def test_a_knob_that_the_kernel_lacks_is_skipped_and_so_is_its_undoing():
    steps = steps_of(dry_run("[step A]\n[step B]\nqdisc = absent\n[step C]\nqdisc = noqueue\n"))
    assert steps["B"].startswith(" skipped") and "this machine cannot do it (" in steps["B"]
    assert steps["C"].startswith(" skipped") and "could not be set up" in steps["C"]


@pytest.mark.parametrize("plan, words", [
    ("[step A]\ngro = off", "Set network = host"),
    ("network = host\n[step A]\ngro = off", "as in device = eth0"),
    ("network = host\ndevice = nowhere0\n[step A]\ngro = off", "no network device nowhere0"),
    ("network = host\ndevice = lo\nmethod = windows\n[step A]\ngro = off", "Use method = runs"),
])
def test_applying_to_the_host_needs_its_network_a_device_and_runs(plan, words):
    path = write_plan(f"[experiment]\n{plan}\n")
    assert words in run("experiment", path, "--dry-run", "--apply-to-host", status=2).stderr

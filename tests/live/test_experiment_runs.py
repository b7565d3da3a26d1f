"""Real runs: the network, the knobs, other people's servers, and what is left afterwards."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support import servers
from support.access import as_user, needs_root
from support.experiments import (CPUS, PRETENCE, Experiment, experiment, needs_networks,
                                 needs_two_cpus, pretend, write_plan)
from support.markers import slow_cases
from support.product import PROFILE, SERVER

BRIEFLY = "[experiment]\nduration = 1\nwarmup = 0\nrepeats = 1\nconnections = 4\n"
NO_LOAD = "load = echo Requests/sec: 1\n"

REDIRECTOR = """
import http.server, sys
class Redirect(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    def do_GET(self):
        print(self.path, self.headers["X-Note"], file=open("asked", "a"))
        self.send_response(301)
        self.send_header("Content-Length", "0")
        self.end_headers()
class Server(http.server.ThreadingHTTPServer):
    server_bind = http.server.socketserver.TCPServer.server_bind
Server((sys.argv[1], int(sys.argv[2])), Redirect).serve_forever()
"""

LATE_FORKER = """
import os, time
open("up", "w")
while not os.path.exists("asked"):
    time.sleep(0.01)
for last in False, True:
    if os.fork() == 0:
        while time.process_time() < 0.2:
            pass
        if last:
            open("answered", "w")
            time.sleep(600)
        os._exit(0)
    os.wait()
"""


def text(name):
    return Path(name).read_text()


@needs_networks
@needs_two_cpus
def test_server_and_load_have_their_own_namespaces_and_cpus():
    look = ("(readlink /proc/self/ns/net; grep Cpus_allowed_list /proc/self/status | cut -f 2; "
            "cat /sys/class/net/*0/queues/rx-0/rps_cpus /proc/sys/net/core/somaxconn)")
    host_setting = text("/proc/sys/net/core/somaxconn")
    experiment(BRIEFLY + f"""
server_cpus = {CPUS[1]}
load_cpus = {CPUS[0]}
[step A]
sysctl.net.core.somaxconn = 777
setup = {look} > server
load = {look} > load; echo Requests/sec: 1
""")
    server, load = text("server").split(), text("load").split()
    assert len({server[0], load[0], os.readlink("/proc/self/ns/net")}) == 3
    for side, cpu in (server, CPUS[1]), (load, CPUS[0]):
        assert int(side[1]) == cpu and int(side[2].replace(",", ""), 16) == 1 << cpu
    assert server[3] == "777" and text("/proc/sys/net/core/somaxconn") == host_setting


@needs_networks
def test_each_knob_acts_on_the_kernel_and_is_undone():
    Path("look").write_text("""
        nft list ruleset; tc qdisc show dev server0; ip route; ethtool -k server0
        echo packet sockets $(tail -n +2 /proc/net/packet | wc -l)
        grep Seccomp: /proc/$(cat pid)/status""")
    done = experiment(BRIEFLY + NO_LOAD + f"""
server = echo $$ > pid; exec {SERVER} --bind {{address}} --port {{port}}
setup = rm -f pid
[step On]
netfilter = docker
qdisc = pfifo
congestion_control = reno
gro = on
packet_socket = on
seccomp = docker
ready = test -s pid && sh look > on
[step Off]
netfilter = off
qdisc = noqueue
gro = off
packet_socket = off
seccomp = off
ready = test -s pid && sh look > off
""")
    if done.steps["On"]["omitted"]:
        pytest.skip(done.steps["On"]["omitted"][0])
    for sign in ("masquerade", "qdisc pfifo", "generic-receive-offload: on", "packet sockets 1"):
        assert sign in text("on") and sign not in text("off")
    assert "Seccomp:\t2" in text("on") and "congctl reno" in text("off")


@needs_networks
@needs_two_cpus
def test_locality_acts_on_several_server_cpus():
    done = experiment(BRIEFLY + f"""
server_cpus = {CPUS[0]},{CPUS[1]}
[step A]
pin = on
steer = on
xps = on
setup = cat /sys/class/net/server0/queues/tx-*/xps_cpus > masks
""")
    assert done.steps["A"]["omitted"] == [] and done.steps["A"]["requests_per_second"] > 0
    assert [int(mask.replace(",", ""), 16) for mask in text("masks").split()] == [
        1 << cpu for cpu in CPUS[:2]]
    assert "--steer" in text("out/logs/01-a.1.log")


@needs_networks
def test_non_2xx_answers_disqualify_every_run():
    done = experiment(BRIEFLY + "url = /missing\n[step A]\n", status=2)
    step = done.steps["A"]
    assert step["status"] == "skipped" and "non-2xx" in step["reason"]
    assert step["requests_per_second"] is None and step["non_2xx"] == step["requests"] > 0


@needs_networks
def test_a_redirection_disqualifies_although_wrk_lets_it_pass():
    Path("redirect.py").write_text(REDIRECTOR)
    done = experiment(BRIEFLY + f"""
url = /a?b=1&c=$HOME
headers = X-Note:it's "here"
[step A]
server = {sys.executable} redirect.py {{address}} {{port}}
""", status=2)
    assert "status 301" in done.steps["A"]["reason"]
    assert set(text("asked").splitlines()) == {"/a?b=1&c=$HOME it's \"here\""}


@needs_networks
def test_a_server_that_dies_under_load_ends_the_experiment():
    done = experiment(BRIEFLY + f"""
[step A]
server = echo $$ > pid; exec {SERVER} --threads --bind {{address}} --port {{port}}
load = kill -9 $(cat pid); while test -e /proc/$(cat pid); do :; done; echo Requests/sec: 1
""", status=2)
    assert "the server was ended by a signal (Killed)" in done.stderr


def test_workers_that_start_or_end_under_load_are_accounted():
    Path("fork.py").write_text(LATE_FORKER)
    step = pretend(f"""
repeats = 1
[step A]
setup = rm -f up asked answered
server = exec {sys.executable} fork.py {{port}}
ready = test -e up
load = touch asked; until test -e answered; do sleep 0.05; done
    echo 1000 answered
load_requests = (\\d+) answered
""").steps["A"]
    assert 350 < step["process_cpu_us_per_request"] < 2000, "two workers took 0.2 s each"


def test_a_busy_neighbour_is_put_down_to_neither_side(start):
    pinned = ("taskset", "-c", str(CPUS[0]))
    start(*pinned, "sh", "-c", ": > spinning; while :; do :; done")
    servers.wait_until(Path("spinning").exists, "the neighbour is busy")
    done = pretend("repeats = 1\n[step A]\nload = sleep 0.5; echo Requests/sec: 1000\n",
                   prefix=pinned)
    step = done.steps["A"]
    assert "Other programs kept" in done.stderr
    assert step["server_busy_percent"] < 50 and step["load_busy_percent"] < 50


def test_a_running_server_is_found_measured_and_left_running():
    with servers.ours("--workers", 1) as server:
        done = experiment(BRIEFLY + f"""
network = host
url = {server.url}
pid_command = echo a remark >&2; echo {server.process.pid}
stop = echo stop >> calls
ready = echo ready >> calls
[step A]
""")
        assert server.process.poll() is None
    step = done.steps["A"]
    assert text("calls").split() == ["ready", "stop"] * 2
    assert 0.5 < step["cpu_us_per_request"] < 1000, "the worker's time is found from its parent"
    assert step["runs"][0]["accounted"] == "processes"


def test_a_stranger_on_the_port_is_not_measured():
    with servers.ours("--workers", 1) as server:
        done = experiment(BRIEFLY + f"network = host\nport = {server.port}\n[step A]\n", status=2)
    assert "another program already answers" in done.stderr


@needs_root
def test_a_server_is_found_by_its_cgroup():
    roots = subprocess.run(["findmnt", "-n", "-t", "cgroup2", "-O", "rw", "-o", "TARGET"],
                           capture_output=True, text=True).stdout.split()
    if not roots:
        pytest.skip("no cgroup2 hierarchy can be written")
    cgroup = Path(roots[0], f"flamerig-experiment-{os.getpid()}")
    cgroup.mkdir()
    try:
        enter = ("sh", "-c", f'echo $$ > {cgroup}/cgroup.procs && exec "$@"', "sh")
        with servers.ours("--threads", prefix=enter) as server:
            done = experiment(
                BRIEFLY + f"network = host\nurl = {server.url}\ncgroup = {cgroup}\n[step A]\n")
    finally:
        cgroup.rmdir()
    assert 0.5 < done.steps["A"]["cpu_us_per_request"] < 1000 and done.graph("A").exists()


@needs_root
@pytest.mark.unsanitized("the sanitizers cannot inspect a process that has changed its user")
def test_an_ordinary_user_is_told_to_use_the_hosts_network_and_can():
    if subprocess.run([*as_user(65534), "test", "-x", SERVER]).returncode:
        pytest.skip("another user cannot reach the checkout")
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        options = {"directory": f"{directory}/out", "prefix": as_user(65534), "cwd": directory}
        plan = Path(write_plan(BRIEFLY + "[step A]\n", f"{directory}/plan.ini"))
        assert "Run as root" in experiment(plan, status=2, **options).stderr
        assert "were not tried" in experiment(plan, "--dry-run", **options).stderr
        plan.write_text(BRIEFLY + "network = host\n[step A]\n")
        assert experiment(plan, **options).steps["A"]["requests_per_second"] > 0


def is_running(pid):
    try:
        return text(f"/proc/{pid}/stat").rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def family(pid):
    return [pid] + [member for child in servers.children(pid) for member in family(child)]


def holders(namespace):
    """What else keeps a namespace alive. While we hold it open, no other can take its number."""
    name = os.readlink(f"/proc/self/fd/{namespace}")
    links = subprocess.run("ls -l /proc/[0-9]*/ns/net; cat /proc/self/mountinfo",
                           shell=True, capture_output=True, text=True, errors="replace").stdout
    return [line for line in links.splitlines()
            if name in line and f"/proc/{os.getpid()}/" not in line]


def host_network():
    commands = "ip -o link | cut -d: -f2; ip netns; nft --stateless list ruleset"
    return subprocess.run(commands, shell=True, capture_output=True).stdout


@needs_networks
@pytest.mark.parametrize("number, victim", [
    (signal.SIGINT, "group"),
    *slow_cases("each waits for a process that ignores SIGTERM",
                (signal.SIGTERM, "profile"), (signal.SIGKILL, "profile"), (signal.SIGKILL, "group"),
                (signal.SIGKILL, "keeper")),
])
def test_an_interrupted_run_leaves_nothing_and_keeps_the_finished_runs(start, number, victim):
    plan = BRIEFLY + NO_LOAD + """
[step A]
[step B]
netfilter = docker
setup = setsid sh -c 'trap "" TERM; sleep 600 &'
stop = touch stopped
teardown = touch undone
load = touch loading; wrk -t1 -c2 -d600 {url}
"""
    network = host_network()
    process = start(PROFILE, "experiment", write_plan(plan), "-o", "out", stderr=subprocess.DEVNULL)
    servers.wait_until(Path("loading").exists, "the second step is under load")
    members = family(process.pid)
    assert len(members) >= 6, "profile, the keeper, the server, its worker, the daemon, the load"
    namespace = os.open(f"/proc/{members[1]}/ns/net", os.O_RDONLY)
    if victim == "group":
        os.killpg(process.pid, number)
    else:
        os.kill(members[victim == "keeper"], number)

    killed = number == signal.SIGKILL and victim != "keeper"
    assert process.wait(60) == (-signal.SIGKILL if killed else 2)
    if killed:
        servers.wait_until(lambda: not any(map(is_running, members)), "every process has gone")
    assert not any(map(is_running, members))
    assert holders(namespace) == []
    os.close(namespace)
    assert host_network() == network
    assert victim == "keeper" or (Path("stopped").exists() and Path("undone").exists())

    kept = Experiment(Path("out")).steps
    assert [len(step["runs"]) for step in kept.values()] == [1, 0]
    resumed = experiment(BRIEFLY + NO_LOAD + "[step A]\n[step B]\n", "--resume").steps
    assert resumed["A"]["runs"] == kept["A"]["runs"] and resumed["B"]["status"] == "ran"


def test_two_experiments_cannot_share_a_directory(start):
    write_plan(PRETENCE + "[step A]\nsetup = touch busy; sleep 600\n", "first.ini")
    start(PROFILE, "experiment", "first.ini", "-o", "out", stderr=subprocess.DEVNULL)
    servers.wait_until(Path("busy").exists, "the first experiment runs")
    assert "another experiment is running" in pretend("[step A]\n", "--resume", status=2).stderr


@needs_networks
@pytest.mark.slow("runs an experiment")
def test_in_a_chroot_the_commands_stay_in_it():
    """The chroot is this machine's own tree, with one more mount."""
    enter = ('mkdir jail mark && mount --rbind / jail && mount -t tmpfs none "jail$PWD/mark" && '
             'touch "jail$PWD/mark/inside" && exec chroot jail env -C "$PWD" "$@"')
    experiment(BRIEFLY + "[step A]\nsetup = ls mark > server\n"
               "load = ls mark > load; echo Requests/sec: 1\n",
               prefix=("unshare", "--mount", "sh", "-c", enter, "sh"))
    assert text("server").split() == text("load").split() == ["inside"]

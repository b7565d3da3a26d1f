"""A clone, an installation, the package and the static file each do the job by themselves."""

import functools
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import servers
from support.access import needs_root
from support.experiments import PLANS, Experiment, needs_networks
from support.product import ROOT, fold, share

pytestmark = pytest.mark.unsanitized("installs the plain build")
packaging = pytest.mark.slow("builds a clone, an installation, the package or the static file")

USER_ENVIRONMENT = {name: value for name, value in os.environ.items()
                    if not name.startswith(("FLAMERIG_", "MAKE", "MFLAGS"))}
PLAN = """
[experiment]
duration = 1
warmup = 0
repeats = 1
connections = 8

[step Unoptimised]
build = unoptimised

[step Optimised]
build = optimised
"""


def call(*command):
    result = subprocess.run(list(map(str, command)), env=USER_ENVIRONMENT, text=True,
                            stdin=subprocess.DEVNULL, capture_output=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def call_without_checkout(*command):
    """An empty file system hides the checkout from this command alone."""
    hide = 'mount -t tmpfs none "$0" && exec "$@"'
    return call("unshare", "--mount", "sh", "-c", hide, ROOT, *command)


def make(*arguments):
    return call("make", "-C", ROOT, "--silent", "PACKAGES_READY=yes", *arguments)


def files_below(directory):
    return {str(path.relative_to(directory)) for path in Path(directory).rglob("*")
            if path.is_file()}


@functools.cache
def package():
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("dpkg-dev is not installed")
    make("deb")
    return max((ROOT / "build").glob("flamerig_*.deb"), key=os.path.getmtime)


def from_clone(place):
    """Of the last commit, so a file that was never added is missed. -O0 keeps the build short."""
    if not shutil.which("git") or subprocess.run(["git", "ls-remote", ROOT.as_uri(), "HEAD"],
                                                 capture_output=True).returncode:
        pytest.skip("git cannot read this tree")
    call("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), place / "a clone")
    call("make", "-C", place / "a clone", "CFLAGS=-O0")
    assert call("git", "-C", place / "a clone", "status", "--porcelain") == ""
    return place / "a clone/profile"


def from_installation(place):
    """Moved after it was installed, and run through a link."""
    make("install", f"DESTDIR={place}/staged", "PREFIX=/opt/flame rig")
    (place / "staged/opt/flame rig").rename(place / "moved it")
    (place / "profile").symlink_to("moved it/bin/profile")
    return place / "profile"


def from_package(place):
    call("dpkg-deb", "--extract", package(), place)
    return place / "usr/bin/profile"


def from_static_file(place):
    make("static")
    program = Path(shutil.copy(ROOT / "build/static/profile", place))
    assert "There is no dynamic section" in call("readelf", "--dynamic", program)
    return program


@pytest.fixture(scope="module",
                params=[from_clone, from_installation, from_package, from_static_file])
def program(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("away"))


@needs_root
@packaging
def test_main_job_runs_away_from_the_checkout(program):
    with servers.ours("--workers", 1) as server, servers.load(server.url):
        call_without_checkout(program, "--pid", *server.pids, "-d", 1)
    assert "nf_hook_slow" in call_without_checkout(program, "report", "profile.svg")
    stacks = fold("profile.svg")
    assert share(stacks, lambda stack: {"_start", "main", "worker_run"} <= set(stack)) > 95
    assert share(stacks, "tcp_sendmsg_[k]") > 0


@needs_root
@packaging
def test_ladder_runs_both_servers_away_from_the_checkout(program):
    Path("plan.ini").write_text(PLAN)
    call_without_checkout(program, "experiment", "plan.ini", "-o", "out")
    steps = json.loads(Path("out/results.json").read_text())["steps"]
    assert [step["status"] for step in steps] == ["ran", "ran"]
    for step, command in zip(steps, ["server-unoptimised"[:15], "server"]):
        stacks = fold(Path("out", step["graph"]))
        assert share(stacks, lambda stack: stack[0] == command and "worker_run" in stack) > 0


@packaging
def test_uninstall_removes_what_install_put_there_and_nothing_else(tmp_path):
    (tmp_path / "usr/local/bin").mkdir(parents=True)
    (tmp_path / "usr/local/bin/other").touch()
    make("install", f"DESTDIR={tmp_path}")
    assert files_below(tmp_path / "usr/local") >= {
        "bin/profile", "libexec/flamerig/server", "share/man/man1/profile.1",
        "share/bash-completion/completions/profile", "share/flamerig/plans/ladder.ini"}
    make("uninstall", f"DESTDIR={tmp_path}")
    assert files_below(tmp_path) == {"usr/local/bin/other"}


@packaging
def test_package_declares_its_libraries_and_the_tools_of_the_ladder():
    depends = call("dpkg-deb", "--field", package(), "Depends")
    names = set(re.findall(r"(?:^|, )([^ ,\n]+?)(?:t64)?(?=[ ,\n])", depends))
    assert names >= {"libc6", "libdw1", "libpfm4", "libunwind8", "iproute2", "nftables", "wrk"}


def demo(seconds, *ladder):
    return servers.process_group(
        ROOT / "scripts/demo.sh", ROOT / "profile", ROOT / "build/server", "demo.svg", seconds,
        *ladder, stdout=subprocess.PIPE)


def has_emptied(group):
    """Zombies do not count: in a container there may be nobody to reap them."""
    return subprocess.run(["pgrep", "-g", str(group.pid), "-r", "R,S,D,T"],
                          stdout=subprocess.DEVNULL).returncode == 1


@needs_root
def test_demo_ends_with_a_graph_and_a_table_and_nothing_running():
    with demo(seconds=1) as process:
        output = process.communicate()[0]
        assert process.returncode == 0
        assert has_emptied(process)
    assert all(row in output for row in ("ret_from_intr", "nf_hook_slow", "napi_busy_loop"))
    assert share(fold("demo.svg"), "tcp_sendmsg_[k]") > 0


@needs_networks
@pytest.mark.slow("runs the demo's ladder")
def test_demo_goes_on_to_a_ladder_and_ends_with_a_diff_and_its_table():
    with demo(1, PLANS / "demo.ini", "ladder") as process:
        output = process.communicate()[0]
        assert process.returncode == 0
    assert output.index("profile diff") < output.index("Requests/s")
    steps = Experiment(Path("ladder")).steps
    if steps["Start"]["omitted"]:
        pytest.skip(steps["Start"]["omitted"][0])
    before, after = (steps[name]["shares"]["nf_hook_slow"] for name in ("Start", "No netfilter"))
    assert before > 5 and after < 1


@needs_root
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_demo_that_is_cut_short_leaves_nothing_running(number):
    with demo(seconds=600) as process:
        assert any("--pid" in line for line in process.stdout)
        process.send_signal(number)
        servers.wait_until(lambda: has_emptied(process), "all that the demo started has ended")

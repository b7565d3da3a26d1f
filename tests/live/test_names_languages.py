"""Functions are called what their source calls them, in the kernel and in real programs too."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import servers
from support.access import needs_root
from support.names import (NAMES, SECONDS, build, environment, needs_program, profile, record,
                           start_working, tool)
from support.product import share


@pytest.mark.parametrize("compiler", ["c++", "clang++"])
def test_cpp_names_keep_their_scopes_and_lose_their_parameters(compiler):
    record(build("shapes", "shapes.cpp", compiler=compiler), SECONDS).assert_implies(
        "geometry::paint", "geometry::paint(int, char const*)::Local::run", "geometry::shade",
        "geometry::(anonymous namespace)::Brush::stroke", "geometry::Grid<unsigned int>::fill")


@needs_program("rustc")
@pytest.mark.slow("the matrix of languages")
def test_rust_names_lose_their_hash():
    tool("rustc", "-O", "-g", "-Csymbol-mangling-version=v0", "-o", "new", NAMES / "shapes.rs")
    record("./new", SECONDS).assert_implies(
        "shapes::geometry::paint", "<shapes::geometry::Grid>::fill", under="shapes::main")
    tool("rustc", "-O", "-o", "plain", NAMES / "shapes.rs")
    record("./plain", SECONDS).assert_implies("shapes::geometry::paint", under="shapes::main")


@needs_program("go")
@pytest.mark.parametrize("linking", ["", "-s -w"], ids=["plain", "stripped"])
@pytest.mark.slow("the matrix of languages")
def test_go_names_and_inlined_calls_survive_stripping(linking):
    tool("go", "build", f"-ldflags={linking}", "-o", "shapes", NAMES / "shapes.go",
         env=environment(GOTOOLCHAIN="local", GOPROXY="off"))
    record("./shapes", SECONDS).assert_implies("main.paint", "main.(*Grid).fill", under="main.main")


def build_filter():
    program = build("filter", "filter.c")
    if subprocess.run([program, "0"], stdout=subprocess.DEVNULL).returncode == 77:
        pytest.skip("BPF programs cannot be loaded")
    for setting in "bpf_jit_enable", "bpf_jit_kallsyms":
        path = Path("/proc/sys/net/core", setting)
        if not path.exists() or int(path.read_text()) == 0:
            pytest.skip(f"net.core.{setting} is off")
    return program


def assert_filter_is_named(recording):
    def in_filter(stack):
        return "main" in stack and re.fullmatch(r"bpf_prog_\w{16}_busy_filter_\[k]", stack[-1])

    assert share(recording.stacks, in_filter) > 10
    assert share(recording.stacks, "[unknown]_[k]") <= 1
    recording.assert_whole()


@needs_root
def test_a_bpf_program_that_is_gone_by_the_end_is_named():
    assert_filter_is_named(record(build_filter(), SECONDS))


@needs_root
@pytest.mark.parametrize("prefix", [(), ("setpriv", "--bounding-set=-bpf,-sys_admin")],
                         ids=["by asking the kernel", "from kallsyms"])
@pytest.mark.slow("two more ways to name a BPF program, at 1 s each")
def test_a_bpf_program_that_was_loaded_before_is_named(start, prefix):
    process = start_working(start, build_filter(), 100)
    assert_filter_is_named(profile("--pid", process.pid, "-d", 1, prefix=prefix))


def assert_advises(recording, file, package):
    """Unless its debug symbols are installed, or it is not Debian's."""
    unnamed = share(recording.stacks, f"[{Path(file).name}]")
    if Path("/var/lib/dpkg/info").exists() and unnamed > 3:
        assert f"{file} lacks names" in recording.said
        assert f"it is stripped; install {package}" in recording.said


def test_nginx_is_named_as_far_as_its_symbols_go():
    with servers.nginx() as server, servers.load(server.url):
        recording = profile("--pid", *server.workers, "-d", 1)
    recording.assert_whole()
    assert share(recording.stacks, "ngx_process_events_and_timers") >= 99
    assert share(recording.stacks, "ngx_http_core_run_phases") > 10
    assert_advises(recording, "/usr/sbin/nginx", "nginx-dbgsym")


@needs_program("redis-server")
@pytest.mark.slow("the matrix of real programs")
def test_redis_is_named_as_far_as_its_symbols_go(start):
    server = start("redis-server", "--port", 0, "--unixsocket", "socket", "--save", "",
                   stdout=subprocess.DEVNULL)
    servers.wait_until(Path("socket").exists, "redis listens")
    start("redis-benchmark", "-s", "socket", "-t", "set", "-P", 16, "-l", "-q",
          stdout=subprocess.DEVNULL)
    servers.wait_until(lambda: servers.sockets_of(server.pid) > 10, "the load has connected")
    recording = profile("--pid", server.pid, "-d", 1)
    recording.assert_whole()
    assert share(recording.stacks, "aeMain") > 90
    assert share(recording.stacks, "processCommand") > 5
    assert_advises(recording, "/usr/bin/redis-check-rdb", "redis-tools-dbgsym")


@pytest.mark.slow("the matrix of real programs")
def test_the_python_of_the_system_is_named_as_far_as_its_symbols_go():
    python = Path(shutil.which("python3", path="/usr/bin") or pytest.skip("there is none"))
    recording = profile("--native", "--", python, NAMES / "fibonacci.py")
    recording.assert_whole()
    assert share(recording.stacks, "_PyEval_EvalFrameDefault") > 70
    assert_advises(recording, python.resolve(), "python3-dbg")

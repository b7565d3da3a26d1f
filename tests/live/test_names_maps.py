"""Code that is compiled at run time is named from /tmp/perf-PID.map, if that can be trusted."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.access import needs_root
from support.markers import slow_cases
from support.names import (INLINED, NAMES, SECONDS, build, build_library, needs_program, profile,
                           record, record_shell, start_working, tool)
from support.product import run_json, share

COMPILED = "Compiled:count down"


@pytest.fixture
def record_with_map():
    """Records a command that keeps its pid, after a script in which $map is the path of its map."""
    def record_command(*command, before=":", flags=(), **options):
        script = f'map=/tmp/perf-$$.map; echo $map >map-path; rm -f $map; {before}; exec "$@"'
        return profile(*flags, "--", "sh", "-ec", script, "sh", *command, **options)

    yield record_command
    if Path("map-path").exists():
        path = Path("map-path").read_text().strip()
        Path(path).unlink(missing_ok=True)
        Path(f"{path}.link").unlink(missing_ok=True)


@pytest.mark.parametrize("written", ["early", "late", "removed"])
def test_the_last_line_of_the_map_that_covers_an_address_names_it(record_with_map, written):
    recording = record_with_map(build("compiler", "compiler.c"), SECONDS, written)
    recording.assert_implies(COMPILED)
    assert "compiled at run time lacks names" not in recording.said


@needs_root
def test_the_map_is_found_in_the_namespaces_of_the_target():
    build("compiler", "compiler.c")
    recording = record_shell(f"mount -t tmpfs none /tmp; exec ./compiler {SECONDS} late",
                             under=("unshare", "--mount", "--pid", "--fork"))
    recording.assert_implies(COMPILED)


@pytest.mark.parametrize("script, reason", [
    (":", "is missing"),
    ("ln -s $PWD/planted $map", "is a link, which is not followed"),
    ("cp planted $map; ln $map $map.link", "is a link"),
    ("mkfifo $map", "is not a regular file"),
    ("cp planted $map; touch -d yesterday $map", "is older than the process"),
    pytest.param("cp planted $map; chown 54321 $map", "belongs to another user", marks=needs_root),
    ("head -c 100000 /dev/zero >$map; cat compiler >>$map", "does not list it"),
], ids=["missing", "symbolic link", "hard link", "FIFO", "stale", "foreign", "garbage"])
@pytest.mark.slow("a matrix of damage to the map")
def test_a_map_that_cannot_be_trusted_is_a_counted_loss(record_with_map, script, reason):
    Path("planted").write_text("0 7fffffffffff planted\n")
    recording = record_with_map(build("compiler", "compiler.c"), SECONDS, "none", before=script)
    recording.assert_implies("[unknown]")
    assert re.search(rf"run time lacks names in \d+% of the stacks: /tmp/perf-\d+.map {reason}",
                     recording.said)
    summary = run_json("report", "names.pb.gz")["profiles"][0]
    assert summary["quality"]["unknown"] > 0.7 * summary["samples"]


def assert_runs_first_code(recording):
    assert share(recording.stacks, lambda stack: stack[-3:] == ("main", "run", "first code")) > 80
    recording.assert_whole()


@pytest.mark.parametrize("place", ["file", *slow_cases("more places for code", "unlinked")])
def test_code_in_a_file_that_is_not_elf_is_named_and_unwound(record_with_map, place):
    assert_runs_first_code(record_with_map(build("arena", "arena.c"), SECONDS, place))


def test_a_forked_worker_has_its_own_names_and_those_that_it_inherited(record_with_map):
    recording = record_with_map(build("arena", "arena.c"), SECONDS, "fork")
    Path(Path("child-map").read_text()).unlink()
    for name in "first code", "child's code", "second code":
        assert share(recording.stacks, name) == pytest.approx(33, abs=8), recording.stacks
    recording.assert_whole()


def test_code_that_is_compiled_where_a_library_was_is_not_named_after_it(record_with_map):
    build_library()
    assert_runs_first_code(record_with_map(build("arena", "arena.c"), SECONDS, "unloaded"))


def test_text_that_was_moved_to_anonymous_memory_keeps_its_names(start):
    program = build("mover", "mover.c", "work.c", flags=("-D_GNU_SOURCE",))
    record(program, SECONDS).assert_implies(*INLINED)
    running = start_working(start, program, 60)
    profile("--pid", running.pid, "-d", 0.5).assert_implies(*INLINED)


def assert_recursion_is_named(recording, name, outer):
    def recurs(stack):
        return outer in stack and sum(bool(re.search(name, frame)) for frame in stack) > 1

    assert share(recording.stacks, recurs) > 20, recording.said
    assert share(recording.stacks, "[unknown]") <= 1, recording.said
    recording.assert_whole()


@needs_program("node")
def test_node_names_its_functions(record_with_map):
    script = shutil.copy(NAMES / "fibonacci.js", ".")
    recording = record_with_map("node", "--perf-basic-prof", script, flags=["--native"])
    assert_recursion_is_named(recording, r":\*?fibonacci .*fibonacci\.js:2", "node::Start")


@needs_program("node")
@pytest.mark.slow("the matrix of runtimes")
def test_node_without_a_map_is_told_its_flag(record_with_map):
    script = shutil.copy(NAMES / "fibonacci.js", ".")
    recording = record_with_map("node", script, flags=["--native"])
    assert "start node with --perf-basic-prof" in recording.said


@needs_program("node")
@pytest.mark.slow("the matrix of runtimes")
def test_the_note_is_about_the_process_that_lacks_the_most_names(record_with_map):
    script = shutil.copy(NAMES / "fibonacci.js", ".")
    build("compiler", "compiler.c")
    recording = record_with_map("sh", "-ec", f"node {script}; ./compiler 0.05 none",
                                flags=["--native"])
    assert "start node with --perf-basic-prof" in recording.said


@needs_program("javac")
@pytest.mark.slow("the matrix of runtimes")
def test_the_jvm_names_its_methods(record_with_map):
    if "DumpPerfMapAtExit" not in tool("java", "-XX:+UnlockDiagnosticVMOptions",
                                       "-XX:+PrintFlagsFinal", "-version"):
        pytest.skip("this JVM cannot write a map")
    tool("javac", "-d", ".", NAMES / "Fibonacci.java")
    # Compiled once only: the map is written at the end, and lacks code that was thrown away.
    recording = record_with_map(
        "java", "-XX:+PreserveFramePointer", "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+DumpPerfMapAtExit", "-XX:TieredStopAtLevel=1", "-cp", ".", "Fibonacci",
        flags=["--native"])
    assert_recursion_is_named(recording, r"Fibonacci\.fibonacci$", "Interpreter")


def python_with_perf_support():
    probe = "import sys, sysconfig as c; c.get_config_var('PY_HAVE_PERF_TRAMPOLINE') or sys.exit(1)"
    for version in "3.12", "3.13", "3.14":
        program = shutil.which(f"python{version}")
        found = program and subprocess.run(
            [program, "-c", f"{probe}; print(sys.executable)"], capture_output=True, text=True,
            env={**os.environ, "PYENV_VERSION": version}).stdout.strip()
        if found:
            return found
    pytest.skip("no Python with -X perf (3.12 or later) is installed")


@pytest.mark.slow("the matrix of runtimes")
def test_python_names_its_functions(record_with_map):
    recording = record_with_map(python_with_perf_support(), "-X", "perf", NAMES / "fibonacci.py")
    assert_recursion_is_named(recording, r"^py::fibonacci:.*fibonacci\.py$", "Py_RunMain")

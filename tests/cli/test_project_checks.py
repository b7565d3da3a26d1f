"""The project's own checks must be able to fail."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.product import ROOT

pytestmark = pytest.mark.unsanitized("runs no C")


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def script(name, *arguments):
    command = [sys.executable, ROOT / "scripts" / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("path, code, offence", [
    ("collector/a.c", '#include "analyzer/query/share.h"', "collector/ may not include analyzer/"),
    ("analyzer/read/a.h", '#include "collector/host/host.h"',
     "analyzer/ may not include collector/"),
    ("harness/a.c", '#include "cli/verb.h"', "harness/ may not include cli/"),
    ("server/a.c", '#include "model/base/error.h"', "server/ may not include model/"),
    ("model/a.c", '#include "../cli/verb.h"', "model/ may not include ../"),
    ("model/a.c", 'printf("a");', "printf: only cli/ prints"),
    ("server/a.c", 'fputs("a", stderr);', "stderr: only cli/ prints"),
    ("harness/a.c", "exit(1);", "exit: only cli/ prints or exits"),
    ("harness/a.c", "write(STDERR_FILENO, a, 1);", "write: only cli/ prints"),
])
def test_layers_names_the_line_of_an_offence(path, code, offence):
    write(path, f"/* one\n * two */\n{code}\n")
    result = script("layers.py")
    assert result.returncode == 1
    assert result.stderr.startswith(f"{path}:3: {offence}")


@pytest.mark.parametrize("files, circle", [
    ({"a.h": '#include "model/b.h"', "b.c": '#include "model/a.h"'}, "model/a -> model/b"),
    ({"a.c": "int a(void)\n{\n    return b();\n}", "b.c": "int b(void)\n{\n    return a();\n}"},
     "model/a -> model/b"),
    ({"x/a.c": '#include "model/y/b.h"', "y/c.c": '#include "model/x/d.h"'},
     "model/x/ -> model/y/"),
    ({"a.c": '#include "model/x/b.h"', "x/c.c": '#include "model/d.h"'}, "model/ -> model/x/"),
    ({"x/p/a.c": '#include "model/y/b.h"', "y/c.c": '#include "model/x/q/d.h"'},
     "model/x -> model/y"),
])
def test_layers_refuses_a_circle_of_files_or_folders(files, circle):
    for name, code in files.items():
        write(f"model/{name}", code + "\n")
    result = script("layers.py")
    assert result.returncode == 1
    one, other = circle.split(" -> ")
    assert f"{one} -> {other}" in result.stderr and f"{other} -> {one}" in result.stderr


def test_layers_accepts_what_only_looks_like_an_offence():
    write("harness/a.c", '#include "collector/host/host.h"\n#include <sys/wait.h>\n/* exit(1) */\n'
          'snprintf(a, 1, "printf(\\" stderr"); fprintf(file, "a"); _exit(1); target->exit(a);')
    write("cli/a.c", 'printf("a"); exit(1);')
    assert script("layers.py").returncode == 0


def check(unit, test, suites=("everyday", "sanitized")):
    """Runs the test runner on one pretend cmocka program and one file for pytest."""
    write("tests/unit/a_test.c", "")
    for build in ("plain", "sanitized"):
        write(f"{build}/tests/unit/a_test", f"#!/bin/sh\n{unit}\n")
    for name in ("pytest.ini", "support/markers.py", "support/retries.py"):
        write(f"tests/{name}", (ROOT / "tests" / name).read_text())
    write("tests/conftest.py", 'pytest_plugins = ["support.markers", "support.retries"]')
    write("tests/test_a.py", f"import os, pytest\n{test}\n")
    result = script("check.py", "plain", "profile", "sanitized", *suites)
    Path("output").write_text(result.stdout)
    return result.returncode, result.stdout.splitlines()[-1]


starts_workers = pytest.mark.slow("starts pytest and its workers several times")


@starts_workers
def test_closing_line_counts_both_kinds_of_test_in_both_passes():
    assert check("echo 'ok 1 - a'; echo 'not ok 2 # SKIP b'",
                 "def test_a(): pass\n@pytest.mark.unsanitized('why')\ndef test_b(): pass"
                 ) == (0, "5 passed, 0 failed, 2 skipped")


@starts_workers
@pytest.mark.parametrize("unit, test, line", [
    ("echo 'not ok 1 - a'", "def test_a(): assert False", "0 passed, 4 failed, 0 skipped"),
    ("echo 'ok 1 - a'; exit 99", "", "2 passed, 4 failed, 0 skipped"),
    ("true", "def test_a(): os._exit(3)", "0 passed, 4 failed, 0 skipped"),
])
def test_failures_crashes_and_empty_runs_all_count_as_failed(unit, test, line):
    assert check(unit, test) == (1, line)


MARKED = """
def test_shared(worker_id): assert worker_id != "master"
@pytest.mark.alone("why")
def test_alone(worker_id): assert worker_id == "master"
@pytest.mark.slow("why")
def test_slow(): pass
@pytest.mark.slow("why")
@pytest.mark.alone("why")
def test_slow_alone(): pass
@pytest.mark.slow
def test_no_reason(): pass
"""


@starts_workers
def test_the_everyday_and_slow_suites_run_each_test_once_between_them():
    assert check("echo 'ok 1 - a'", MARKED, ["everyday"]) == (0, "3 passed, 0 failed, 0 skipped")
    assert check("echo 'ok 1 - a'", MARKED, ["slow"]) == (1, "2 passed, 1 failed, 0 skipped")
    assert "the slow marker needs a reason" in Path("output").read_text()


@starts_workers
def test_retries_are_explained_counted_and_limited():
    tests = ("def test_a(retry): assert retry(['', 'a stall'].pop, str) == ''\n"
             "def test_b(retry): retry(lambda: 'a flaw', str)")
    assert check("echo 'ok 1 - a'", tests, ["everyday"]) == (1, "2 passed, 1 failed, 0 skipped")
    output = Path("output").read_text()
    assert "::test_a: a stall\n" in output and "retries: 3\n" in output


@pytest.mark.parametrize("lint, slow, status, line", [
    ("true", "echo 3 passed, 0 failed, 1 skipped", 0, "5 passed, 0 failed, 1 skipped"),
    ("false", "echo 3 passed, 0 failed, 0 skipped", 1, "5 passed, 1 failed, 0 skipped"),
    ("true", "echo 1 passed, 2 failed, 0 skipped; false", 1, "3 passed, 2 failed, 0 skipped"),
    ("true", "false", 1, "2 passed, 1 failed, 0 skipped"),
])
def test_ci_adds_up_its_goals_and_counts_one_that_breaks_off(lint, slow, status, line):
    write(".ci/run", (ROOT / ".ci/run").read_text())
    write("Makefile", f"lint: ; {lint}\ncheck: ; echo 2 passed, 0 failed, 0 skipped\n"
          f"check-slow: ; {slow}\ncheck-guests-brief: ; echo 0 passed, 0 failed, 0 skipped\n")
    result = subprocess.run(".ci/run", capture_output=True, text=True)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (status, line)


@pytest.mark.parametrize("source", ["analyzer/read/pprof/wire.c", "analyzer/flame/assets.c"])
def test_lint_generates_what_a_source_includes_in_a_tree_never_built(tmp_path, source):
    passed = tmp_path / "lint" / f"{source}.types"
    subprocess.run(["make", "-C", ROOT, "--silent", f"BUILD={tmp_path}", passed], check=True)
    assert passed.exists()

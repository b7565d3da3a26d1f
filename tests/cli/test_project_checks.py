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
    ("analyzer/read/a.h", '#include "collector/host/host.h"', "analyzer/ may not include collector/"),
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


def test_layers_accepts_what_only_looks_like_an_offence():
    write("harness/a.c", '#include "collector/host/host.h"\n#include <sys/wait.h>\n/* exit(1) */\n'
          'snprintf(a, 1, "printf(\\" stderr"); fprintf(file, "a"); _exit(1); target->exit(a);')
    write("cli/a.c", 'printf("a"); exit(1);')
    assert script("layers.py").returncode == 0


def check(unit, test):
    """Runs the test runner on one pretend cmocka program and one file for pytest."""
    write("tests/unit/a_test.c", "")
    for build in ("plain", "sanitized"):
        write(f"{build}/tests/unit/a_test", f"#!/bin/sh\n{unit}\n")
    write("tests/support/sanitized.py", (ROOT / "tests/support/sanitized.py").read_text())
    write("tests/test_a.py", f"import os, pytest\n{test}\n")
    result = script("check.py", "plain", "profile", "sanitized")
    return result.returncode, result.stdout.splitlines()[-1]


def test_closing_line_counts_both_kinds_of_test_in_both_passes():
    assert check("echo 'ok 1 - a'; echo 'not ok 2 # SKIP b'",
                 "def test_a(): pass\n@pytest.mark.unsanitized('why')\ndef test_b(): pass"
                 ) == (0, "5 passed, 0 failed, 2 skipped")


@pytest.mark.parametrize("unit, test, line", [
    ("echo 'not ok 1 - a'", "def test_a(): assert False", "0 passed, 4 failed, 0 skipped"),
    ("echo 'ok 1 - a'; exit 99", "", "2 passed, 4 failed, 0 skipped"),
    ("true", "def test_a(): os._exit(3)", "0 passed, 4 failed, 0 skipped"),
])
def test_failures_crashes_and_empty_runs_all_count_as_failed(unit, test, line):
    assert check(unit, test) == (1, line)


@pytest.mark.parametrize("source", ["analyzer/read/pprof/wire.c", "analyzer/flame/assets.c"])
def test_lint_generates_what_a_source_includes_in_a_tree_never_built(tmp_path, source):
    passed = tmp_path / "lint" / f"{source}.types"
    subprocess.run(["make", "-C", ROOT, "--silent", f"BUILD={tmp_path}", passed], check=True)
    assert passed.exists()

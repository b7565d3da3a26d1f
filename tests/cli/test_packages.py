"""scripts/packages.sh, against a pretend apt that "installs" a package by creating its program."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support.product import ROOT

pytestmark = pytest.mark.unsanitized("runs no C")

TABLE = """
# build  required  program:commented  commented
build       required  program:bash    bash
build,demo  required  program:hammer  hammer-new hammer
demo        optional  program:rare    rare
lint        required  program:other   other
check       optional  program:broken  broken
check       optional  program:saw     saw
"""
PRETEND = {
    "id": 'echo "$PRETEND_UID"',
    "sudo": 'echo "sudo $1" >>calls; [[ $PRETEND_UID == "$SUDOER" ]] && "$@"',
    "apt-cache": 'case $2 in hammer|broken|saw) echo "Candidate: 1";; *) echo "Candidate: (none)";;'
                 ' esac',
    "apt-get": 'echo "apt-get $1 ${*: -1}" >>calls; [[ $* != *broken* ]] || exit 100;'
               ' [[ $1 == update ]] || cp bin/id "bin/${*: -1}"',
}
SUDOER, STRANGER = 1000, 1001


def packages(*arguments, uid=0, without=()):
    """Returns the exit status, the messages, and the calls of sudo and apt-get."""
    programs = Path("bin").resolve()
    if not programs.exists():
        programs.mkdir()
        for name in ("bash", "cp", "env", "true", "uname"):
            (programs / name).symlink_to(shutil.which(name))
        for name in PRETEND.keys() - without:
            (programs / name).write_text(f"#!/bin/bash\n{PRETEND[name]}\n")
            (programs / name).chmod(0o755)
    Path("table").write_text(TABLE)
    Path("calls").write_text("")
    result = subprocess.run(
        [ROOT / "scripts/packages.sh", *arguments], capture_output=True, text=True,
        env={"PATH": str(programs), "PACKAGE_TABLE": "table", "PRETEND_UID": str(uid),
             "SUDOER": str(SUDOER)})
    return result.returncode, result.stderr, Path("calls").read_text().splitlines()


def test_installs_only_what_is_missing_says_so_and_then_keeps_quiet():
    status, message, calls = packages("install", "build")
    assert (status, calls) == (0, ["apt-get update -qq", "apt-get install hammer"])
    assert "Installing with apt-get: hammer\n" in message
    assert packages("install", "build") == (0, "", [])


def test_uses_sudo_when_not_root():
    status, _, calls = packages("install", "build", uid=SUDOER)
    assert status == 0
    assert calls == ["sudo true", "sudo apt-get", "apt-get update -qq", "sudo env",
                     "apt-get install hammer"]


def test_goes_on_without_an_optional_package_that_apt_lacks():
    status, message, _ = packages("install", "build", "demo")
    assert status == 0
    assert "skipping what needs them: rare\n" in message


def test_optional_package_that_fails_to_install_keeps_out_no_other():
    status, message, _ = packages("install", "build", "check")
    assert status == 0
    assert "skipping what needs them: broken\n" in message


def test_fails_without_a_required_package_that_apt_lacks():
    status, message, _ = packages("install", "lint")
    assert status == 1
    assert "apt-get install other\n" in message


@pytest.mark.parametrize("action, options, words", [
    ("name", {}, "with:\n  apt-get update && apt-get install hammer\n"),
    ("name", {"uid": SUDOER}, "with:\n  sudo apt-get update && sudo apt-get install hammer\n"),
    ("install", {"uid": SUDOER, "without": {"sudo"}}, "Have this run as root"),
    ("install", {"uid": STRANGER}, "Have this run as root"),
    ("install", {"without": {"apt-get", "apt-cache"}}, "names them, are missing: hammer-new\n"),
])
def test_names_what_it_may_not_install(action, options, words):
    status, message, calls = packages(action, "build", **options)
    assert status == 1 and set(calls) <= {"sudo true"}
    assert words in message

"""Standard output that cannot take all of a result."""

import os
import subprocess

import pytest

from support.made_profiles import write_folded
from support.product import PROFILE

COMMANDS = [("fold", "a"), ("report", "a", "--top=0"), ("report", "a", "--top=1"),
            ("diff", "a", "b"), ("diff", "a", "b", "--format=csv")]


@pytest.fixture(autouse=True)
def profiles():
    many = {f"app;function_{number}": 10 for number in range(1000)}
    write_folded("a", many)
    write_folded("b", {**many, "app;slow": 5000})


def run_into(output, *arguments):
    return subprocess.run([PROFILE, *arguments], stdout=output, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("arguments, status", [
    *((command, 0) for command in COMMANDS), (("diff", "a", "b", "--fail-above=1"), 1)])
def test_a_reader_that_left_does_not_change_the_status(arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    result = run_into(writer, *arguments)
    os.close(writer)
    assert result.returncode == status and "cannot write" not in result.stderr


@pytest.mark.parametrize("arguments", COMMANDS)
def test_a_full_disk_is_an_error_that_names_its_cause(arguments):
    with open("/dev/full", "wb") as full:
        result = run_into(full, *arguments)
    assert result.returncode == 2 and "No space left on device" in result.stderr

"""--help and --version."""

import re

import pytest

from support.product import run

VERBS = ["flame", "fold", "export", "report", "annotate", "diff", "compare", "doctor", "softirqs",
         "experiment"]


def test_the_main_help_lists_every_verb():
    listed = run("--help").stdout.split("Verbs,")[1].split("\n\n")[0]
    assert re.findall(r"^  (\w+)", listed, re.MULTILINE) == VERBS


@pytest.mark.parametrize("verb", VERBS)
def test_each_verb_has_help_that_fits_a_terminal(verb):
    shown = run(verb, "--help").stdout
    assert shown.startswith(f"Usage: profile {verb}") and "-h, --help" in shown
    assert max(map(len, shown.splitlines())) <= 100


@pytest.mark.parametrize("verb", VERBS)
def test_an_unknown_flag_is_an_error(verb):
    result = run(verb, "--no-such-flag", status=2)
    assert "--no-such-flag" in result.stderr and result.stdout == ""


def test_version():
    assert re.fullmatch(r"profile \(Flamerig\) \d+\.\d+\.\d+\n", run("--version").stdout)

"""Bash completion and the manual page, which both follow --help."""

import re
import subprocess

import pytest

from support.product import PROFILE, ROOT, run

pytestmark = pytest.mark.unsanitized("runs only --help")

VERBS = ["flame", "fold", "export", "report", "annotate", "diff", "compare", "doctor", "softirqs",
         "experiment"]
COMPLETE = """
source "$1"; shift
compopt() { echo "<$2>"; }
COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
_profile; printf '%s\\n' "${COMPREPLY[@]}"
"""


def complete(*words):
    command = ["bash", "-c", COMPLETE, "", ROOT / "scripts/completion.bash", PROFILE, *words]
    return subprocess.check_output(command, text=True).split()


def options_of(*verb):
    listing = run(*verb, "--help").stdout.split("\nOptions:\n")[1].split("\n\n")[0]
    return re.findall(r"^ {2}.{4}(--[a-z-]+)", listing, re.MULTILINE)


@pytest.fixture(scope="module")
def manual():
    source = subprocess.check_output([ROOT / "scripts/manual.sh", PROFILE,
                                      ROOT / "docs/profile.1.in"])
    page = subprocess.run(["groff", "-k", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=300n"],
                          input=source, capture_output=True, check=True)
    assert page.stderr == b""
    return page.stdout.decode()


def test_first_word_completes_to_the_verbs():
    assert complete("") == VERBS
    assert complete("ex") == ["export", "experiment"]


@pytest.mark.parametrize("verb", [()] + [(verb,) for verb in VERBS], ids="".join)
def test_every_option_is_completed_and_in_the_manual(verb, manual):
    options = options_of(*verb)
    assert "--help" in options
    assert complete(*verb, "--") == options
    heading = f"   profile {verb[0]}" if verb else "RECORDING"
    section = re.search(rf"^{heading}\n((?: {{4}}.*\n|\n)*)", manual, re.MULTILINE)[1]
    described = re.findall(r"^ {5,7}(?:-., )?(--[a-z-]+)", section, re.MULTILINE)
    assert described[:len(options)] == options


@pytest.mark.parametrize("words, offered", [
    (("--unwind", ""), ["dwarf", "fp"]),
    (("report", "--format", "m"), ["markdown"]),
    (("report", "--format", "=", "j"), ["json"]),
    (("-o", "pro"), ["<default>"]),
    (("experiment", "-o", ""), ["<dirnames>"]),
    (("report", "a.svg", ""), ["<default>"]),
    (("-d", ""), []),
    (("--", "ls", "--un"), ["<default>"]),
])
def test_values_complete_by_their_kind(words, offered):
    assert complete(*words) == offered

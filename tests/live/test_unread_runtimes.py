"""A runtime whose functions cannot be read has its native stacks, and a note."""

import re
import shutil

import pytest

from support.product import run

LOOPS = {"Perl": ("perl", "-e", "1 for 1..4e6"),
         "Ruby": ("ruby", "-e", "2_000_000.times {}"),
         "PHP": ("php", "-r", "for ($i = 0; $i < 2e7; $i++);")}


@pytest.mark.parametrize("language", LOOPS)
def test_its_samples_are_counted_in_a_note_unless_native_stacks_were_asked_for(language):
    command = LOOPS[language]
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    note = rf"\d samples are of a process that holds {language}, whose functions cannot be read"
    assert re.search(note, run("--", *command).stderr)
    assert not re.search(note, run("--native", "--", *command).stderr)

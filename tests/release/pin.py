"""Keeps what a release answers to its cases.

Usage: python3 -m release.pin FOLDER, with tests/ in PYTHONPATH, and with FLAMERIG_PROFILE and
FLAMERIG_SERVER naming that release's programs. Only steps that have no answer get one.
"""

import sys
import tempfile
from pathlib import Path

from release.cases import (ANSWERS, lay_out, read_answers, read_cases, run_step, unpack_stored,
                           write_answers)
from release.checks import CHECKS


def answer(case, stored, known):
    keys = {step.key for step in case.steps if step.check != "run"}
    answers = {key: known[key] for key in keys & known.keys()}
    if answers.keys() == keys:
        return answers
    if lacking := case.lacks():
        print(f"Not answered: [{case.name}] needs {', '.join(lacking)}", file=sys.stderr)
        return answers
    with tempfile.TemporaryDirectory() as directory:
        lay_out(Path(directory), stored)
        for step in case.steps:
            output = run_step(case, step, Path(directory))
            if step.check != "run":
                value = CHECKS[step.check].read(output)
                assert value, f"{step.place}: [{case.name}] has no output to keep"
                answers.setdefault(step.key, value)
    return answers


def main(release):
    known = read_answers(release) if (release / ANSWERS).exists() else {}
    with tempfile.TemporaryDirectory() as directory:
        stored = unpack_stored(release, Path(directory))
        write_answers(release, {case.name: answer(case, stored, known.get(case.name, {}))
                                for case in read_cases(release)})


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())

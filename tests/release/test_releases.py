"""What each release in fixtures/releases accepted, stored and answered still holds."""

import functools
import itertools
import re

import pytest

from release.cases import RELEASES, lay_out, read_answers, read_cases, run_step, unpack_stored
from release.checks import CHECKS

CASES = [case for release in RELEASES for case in read_cases(release)]
MOST_LOSSES_SHOWN = 10

answers_of = functools.cache(read_answers)


@pytest.fixture(scope="session")
def stored_files(tmp_path_factory):
    return {release: unpack_stored(release, tmp_path_factory.mktemp("stored"))
            for release in RELEASES}


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.release.name}: {case.name}")
def test_release(case, stored_files, tmp_path):
    if lacking := case.lacks():
        pytest.skip(f"needs {', '.join(lacking)}")
    lay_out(tmp_path, stored_files[case.release])
    for step in case.steps:
        output = run_step(case, step, tmp_path)
        if step.check != "run":
            check = CHECKS[step.check]
            released = answers_of(case.release)[case.name][step.key]
            losses = check.losses(released, check.read(output))
            shown = list(itertools.islice(losses, MOST_LOSSES_SHOWN))
            assert not shown, "\n".join([f"{step.place}: `{step.command}`", *shown])


@pytest.mark.unsanitized("runs no C")
@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_each_flag_of_a_help_is_given_in_some_case(release):
    steps = [(case, step) for case in CASES for step in case.steps]
    lines = [f"{step.command.replace('$each', case.each)} {case.each}" for case, step in steps]
    helps = [(step.command.replace("$each", case.each).removesuffix(" --help"),
              answers_of(release)[case.name][step.key])
             for case, step in steps if step.check == "flags" and case.release == release]
    assert helps
    for program, flags in helps:
        # The server's cases start it through `serve`.
        caller = f"({program}|serve)" if program == "build/server" else program
        words = {word for line in lines if re.search(rf"\b{caller} ", line)
                 for word in re.findall(r"(?<![\w-])--?\w[\w-]*", line)}
        assert {flag for spelling in flags for flag in spelling.split(", ")} <= words, program

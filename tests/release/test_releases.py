"""What each release in fixtures/releases accepted, stored and answered still holds."""

import functools
import itertools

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
            released = answers_of(case.release)[case.name][f"{step.check} {step.command}"]
            losses = check.losses(released, check.read(output))
            shown = list(itertools.islice(losses, MOST_LOSSES_SHOWN))
            assert not shown, "\n".join([f"{step.place}: `{step.command}`", *shown])

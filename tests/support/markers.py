"""The markers of tests/pytest.ini, which decide when a test runs. This is also a pytest plugin."""

import pytest

NEED_A_REASON = ("slow", "alone", "unsanitized")


def slow_cases(reason, *cases):
    """Cases for `parametrize` that `make check` leaves to `make check-all`."""
    return [pytest.param(*(case if isinstance(case, tuple) else (case,)),
                         marks=pytest.mark.slow(reason)) for case in cases]


def pytest_runtest_setup(item):
    for marker in item.iter_markers():
        if marker.name in NEED_A_REASON and not marker.args:
            pytest.fail(f"the {marker.name} marker needs a reason", pytrace=False)

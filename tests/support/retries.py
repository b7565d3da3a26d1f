"""Repeats a measurement that a stall of the machine spoiled, and reports every repeat.

This is a pytest plugin. scripts/check.py counts the repeats in its summary.
"""

import pytest

ATTEMPTS = 3


@pytest.fixture
def retry(request):
    """retry(measure, flaw) returns the first result of measure() for which flaw(result) is false.

    `flaw` says in words what spoiled a result. It looks only for what a stall can cause, such as
    lost samples. An assertion that fails in either function fails the test at once.
    """
    def measure_until_sound(measure, flaw):
        for attempt in range(1, ATTEMPTS + 1):
            result = measure()
            reason = flaw(result)
            if not reason:
                return result
            if attempt < ATTEMPTS:
                request.node.user_properties.append(("retried", reason))
        pytest.fail(f"all {ATTEMPTS} attempts were spoiled; in the last, {reason}")

    return measure_until_sound


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        for name, reason in getattr(report, "user_properties", ()):
            if name == "retried" and report.when == "call":
                terminalreporter.line(f"RETRIED {report.nodeid}: {reason}")

"""Runs suites of tests, and counts them all in one closing line.

Usage: check.py BUILD PROGRAM SANITIZED_BUILD SUITE...

    everyday    the unit tests, and the pytest tests that are not marked slow
    slow        the pytest tests that are marked slow
    sanitized   all of those again under ASan and UBSan, but for the ones marked unsanitized
    guests      the tests of tests/guests, one guest at a time; guests-brief, those marked brief

It expects all to be built. The goals of mk/check.mk do that.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

# How many tests passed, failed or were skipped, and how many measurements were retried.
Counts = Counter[str]
Environment = dict[str, str]

UNIT_TIMEOUT_SECONDS = 600
# No verb exits with this, so a sanitizer's report cannot pass for an expected error.
SANITIZER_STATUS = 99
PYTEST_FOUND_NO_TEST = 5
# One more than the CPUs fills the time that tests spend waiting. Past 8, the longest file decides.
WORKERS = min(len(os.sched_getaffinity(0)) + 1, 8)


def describe(counts: Counts) -> str:
    return f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped"


def run_unit_program(program: Path, environment: Environment) -> Counts:
    """A program that crashes, leaks or runs no test is one failure more."""
    result = subprocess.run(
        ["timeout", str(UNIT_TIMEOUT_SECONDS), str(program)], stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace",
        env={**environment, "CMOCKA_MESSAGE_OUTPUT": "TAP"})
    counts = Counts()
    for line in re.findall(r"^(?:not )?ok \d+ .*", result.stdout, re.MULTILINE):
        if "# SKIP" in line:
            counts["skipped"] += 1
        else:
            counts["passed" if line.startswith("ok") else "failed"] += 1
    if (result.returncode or not counts) and not counts["failed"]:
        counts["failed"] = 1
    if counts["failed"] or counts["skipped"]:
        print(f"\n{program} gave status {result.returncode}:\n{result.stdout}", flush=True)
    return counts


def run_unit_tests(build: Path, environment: Environment) -> Counts:
    sources = sorted(Path("tests/unit").glob("*_test.c"))
    return sum((run_unit_program(build / source.with_suffix(""), environment)
                for source in sources), Counts())


def run_pytest(results: Path, environment: Environment, *arguments: str,
               directory: str = "tests") -> Counts:
    """A run that breaks off is one failure more."""
    results.unlink(missing_ok=True)
    command = [sys.executable, "-m", "pytest", directory, f"--junitxml={results}", *arguments]
    status = subprocess.run(command, env=environment).returncode
    counts = Counts()
    for case in ElementTree.parse(results).iter("testcase") if results.exists() else ():
        outcomes = {child.tag for child in case}
        if outcomes & {"failure", "error"}:
            counts["failed"] += 1
        else:
            counts["skipped" if "skipped" in outcomes else "passed"] += 1
        counts["retries"] += len(case.findall("properties/property[@name='retried']"))
    if status not in (0, PYTEST_FOUND_NO_TEST) and not counts["failed"]:
        counts["failed"] = 1
    return counts


def run_tests(name: str, markers: str, build: Path, environment: Environment,
              with_unit_tests: bool) -> Counts:
    """Runs the tests that can share the machine in parallel, and then those marked alone.

    A worker takes a whole file, so the file's fixtures are made once. If `markers` selects no test,
    that is a failure.
    """
    with ThreadPoolExecutor() as pool:
        units = pool.submit(run_unit_tests, build, environment) if with_unit_tests else None
        counts = run_pytest(build / f"{name}.xml", environment, "-m", f"{markers} and not alone",
                            f"--numprocesses={WORKERS}", "--dist=loadfile",
                            "--max-worker-restart=0")
    counts += run_pytest(build / f"{name}-alone.xml", environment, "-m", f"{markers} and alone")
    return (counts or Counts(failed=1)) + (units.result() if units else Counts())


def run_guests(build: Path, environment: Environment, markers: str) -> Counts:
    counts = run_pytest(build / "guests.xml", environment, "-m", markers, directory="tests/guests")
    return counts or Counts(failed=1)


def product_environment(program: Path, build: Path) -> Environment:
    """A user's PATH on Debian lacks nft, nginx and others."""
    return {**os.environ, "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin",
            "FLAMERIG_PROFILE": str(program.resolve()),
            "FLAMERIG_SERVER": str(build.resolve() / "server")}


def run_sanitized(build: Path) -> Counts:
    """Each report is a failure, which catches faults in processes whose status no test sees."""
    with tempfile.TemporaryDirectory(prefix="sanitizers-") as reports:
        os.chmod(reports, 0o1733)  # some tests run the product as another user
        shared = f"exitcode={SANITIZER_STATUS}:log_path={reports}/report"
        environment = product_environment(build / "profile", build) | {
            "ASAN_OPTIONS": f"{shared}:detect_leaks=1:allocator_may_return_null=1",
            "UBSAN_OPTIONS": f"{shared}:print_stacktrace=1"}
        counts = run_tests("sanitized", "not unsanitized", build, environment, with_unit_tests=True)
        for report in sorted(Path(reports).iterdir()):
            print(report.read_text(errors="replace"), flush=True)
            counts["failed"] += 1
    return counts


def main(build: Path, program: Path, sanitized: Path, names: list[str]) -> int:
    plain = product_environment(program, build)
    suites: dict[str, Callable[[], Counts]] = {
        "everyday": lambda: run_tests("everyday", "not slow", build, plain, with_unit_tests=True),
        "slow": lambda: run_tests("slow", "slow", build, plain, with_unit_tests=False),
        "sanitized": lambda: run_sanitized(sanitized),
        "guests": lambda: run_guests(build, plain, ""),
        "guests-brief": lambda: run_guests(build, plain, "brief"),
    }
    total = Counts()
    summary = []
    for name in names:
        print(f"Running the {name} tests", flush=True)
        began = time.monotonic()
        counts = suites[name]()
        total += counts
        summary.append(f"{name:>9}: {describe(counts)} in {time.monotonic() - began:.0f} s; "
                       f"retries: {counts['retries']}")
    print("", *summary, sep="\n")
    if os.geteuid() != 0:
        print("The tests that need root were skipped. To run them too, run make under sudo.")
    print(describe(total))
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:]))

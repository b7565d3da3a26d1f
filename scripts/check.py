"""Runs every test, plainly and then under ASan and UBSan, and counts them in one closing line.

Usage: check.py BUILD PROGRAM SANITIZED_BUILD. It expects all to be built; `make check` does that.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

UNIT_TIMEOUT_SECONDS = 600
# No verb exits with this, so a sanitizer's report cannot pass for an expected error.
SANITIZER_STATUS = 99


def describe(counts):
    return f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped"


def run_unit_program(program, environment):
    """A program that crashes, leaks or runs no test is one failure more."""
    result = subprocess.run(
        ["timeout", str(UNIT_TIMEOUT_SECONDS), program], stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace",
        env={**environment, "CMOCKA_MESSAGE_OUTPUT": "TAP"})
    counts = Counter()
    for line in re.findall(r"^(?:not )?ok \d+ .*", result.stdout, re.MULTILINE):
        if "# SKIP" in line:
            counts["skipped"] += 1
        else:
            counts["passed" if line.startswith("ok") else "failed"] += 1
    if (result.returncode or not counts) and not counts["failed"]:
        counts["failed"] = 1
    if counts["failed"] or counts["skipped"]:
        print(f"{program} gave status {result.returncode}:\n{result.stdout}", flush=True)
    return counts


def run_unit_tests(build, environment):
    counts = Counter()
    for source in sorted(Path("tests/unit").glob("*_test.c")):
        counts += run_unit_program(build / source.with_suffix(""), environment)
    return counts


def run_pytest(results, environment, *arguments):
    """A run that breaks off or finds no test is one failure more."""
    results.unlink(missing_ok=True)
    command = [sys.executable, "-m", "pytest", "tests", f"--junitxml={results}", *arguments]
    status = subprocess.run(command, env=environment).returncode
    counts = Counter()
    for case in ElementTree.parse(results).iter("testcase") if results.exists() else ():
        outcomes = {child.tag for child in case}
        if outcomes & {"failure", "error"}:
            counts["failed"] += 1
        else:
            counts["skipped" if "skipped" in outcomes else "passed"] += 1
    if status and not counts["failed"]:
        counts["failed"] = 1
    return counts


def product_environment(program, build):
    """A user's PATH on Debian lacks nft, nginx and others."""
    return {**os.environ, "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin",
            "FLAMERIG_PROFILE": str(program.resolve()),
            "FLAMERIG_SERVER": str(build.resolve() / "server")}


def sanitizer_environment(reports):
    shared = f"exitcode={SANITIZER_STATUS}:log_path={reports}/report"
    return {"ASAN_OPTIONS": f"{shared}:detect_leaks=1:allocator_may_return_null=1",
            "UBSAN_OPTIONS": f"{shared}:print_stacktrace=1", "PYTHONPATH": "tests"}


def count_reports(reports):
    """Catches faults in processes whose exit status no test looks at."""
    found = sorted(reports.iterdir())
    for report in found:
        print(report.read_text(errors="replace"), flush=True)
    return Counter(failed=len(found))


def list_passes(build, program, sanitized, reports):
    """Returns {name: function that runs the pass and returns its counts}."""
    plain = product_environment(program, build)
    checked = product_environment(sanitized / "profile", sanitized) | sanitizer_environment(reports)
    return {
        "unit tests": partial(run_unit_tests, build, plain),
        "product tests": partial(run_pytest, build / "pytest.xml", plain),
        "unit tests with sanitizers": partial(run_unit_tests, sanitized, checked),
        "product tests with sanitizers": partial(run_pytest, sanitized / "pytest.xml", checked,
                                                 "-p", "support.sanitized"),
        "reports of sanitizers": partial(count_reports, reports),
    }


def main(build, program, sanitized):
    total = Counter()
    summary = []
    with tempfile.TemporaryDirectory(prefix="sanitizers-") as reports:
        os.chmod(reports, 0o1733)  # some tests run the product as another user
        for name, run_pass in list_passes(build, program, sanitized, Path(reports)).items():
            print(f"Checking {name}", flush=True)
            began = time.monotonic()
            counts = run_pass()
            total += counts
            if counts.total():
                summary.append(f"{name:>30}: {describe(counts)} "
                               f"in {time.monotonic() - began:.0f} s")
    print("", *summary, sep="\n")
    if os.geteuid() != 0:
        print("The tests that need root were skipped. To run them too: sudo make check")
    print(describe(total))
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))

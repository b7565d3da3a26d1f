import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import product
from support.access import PARANOIA
from support.experiments import run_short_ladder
from support.recording import fixture

pytest_plugins = ["support.markers", "support.retries"]

FORBIDDEN = f"cannot sample at all: kernel.perf_event_paranoid is {PARANOIA}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    """Debian's kernels let only root sample. For another user, a test that tries is skipped."""
    report = (yield).get_result()
    if os.geteuid() != 0 and PARANOIA > 2 and call.excinfo and FORBIDDEN in str(call.excinfo.value):
        report.outcome = "skipped"
        report.longrepr = (str(item.path), item.location[1], f"needs root: {FORBIDDEN}")


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    """Every test runs in an empty directory of its own."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def no_public_debug_server():
    """Some distributions name one for every user."""
    os.environ.pop("DEBUGINFOD_URLS", None)


@pytest.fixture
def start():
    """Starts a process in a group of its own, and ends that group after the test."""
    started = []

    def start_process(*command, **options):
        options.setdefault("stdin", subprocess.DEVNULL)
        process = subprocess.Popen(list(map(str, command)), start_new_session=True, **options)
        started.append(process)
        return process

    yield start_process
    for process in started:
        # Once the leader is reaped, the id may belong to someone else.
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture
def unprivileged(monkeypatch):
    """Moves to a directory that access.USER can reach, with the profiler and some fixtures."""
    if os.geteuid() != 0 or PARANOIA != 2:
        pytest.skip("needs root, to become another user, and kernel.perf_event_paranoid=2")
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        for program in (product.PROFILE, *map(fixture, ("split", "crowd", "brief"))):
            shutil.copy(program, directory)
        monkeypatch.chdir(directory)
        monkeypatch.setattr(product, "PROFILE", Path(directory, "profile"))
        yield


@pytest.fixture(scope="session")
def short_ladder(tmp_path_factory):
    """The Experiment of fixtures/plans/short.ini, run once. Mark its tests with ON_THE_LADDER."""
    return run_short_ladder(tmp_path_factory.mktemp("ladder") / "results")

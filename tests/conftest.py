import os
import signal
import subprocess

import pytest


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    """Every test runs in an empty directory of its own."""
    monkeypatch.chdir(tmp_path)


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

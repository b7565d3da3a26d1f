"""Running with less privilege, or on a machine that seems to be set up otherwise."""

import os
import shlex
from pathlib import Path

import pytest

PARANOIA = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def as_user(uid):
    return ("setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups")


# Locked memory is accounted by user, so this one is this run's alone.
USER = as_user(50000 + os.getpid() % 10000)


def seeing(files):
    """A prefix under which each path of {path: contents} reads so, for that command alone.

    The stand-ins are in the current directory, under the paths' last names.
    """
    mounts = []
    for path, contents in files.items():
        stand_in = Path(Path(path).name).resolve()
        stand_in.write_text(contents)
        mounts.append(shlex.join(["mount", "--bind", str(stand_in), path]))
    return ("unshare", "--mount", "sh", "-c", " && ".join([*mounts, 'exec "$@"']), "sh")

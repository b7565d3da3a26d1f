"""A PostgreSQL backend that was stuck on a row lock before the recording began."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.access import needs_root
from support.product import fold, run, share
from support.servers import wait_until
from support.waits import EITHER_WAY

INITDB = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)

pytestmark = [needs_root, pytest.mark.skipif(not INITDB, reason="needs PostgreSQL"),
              pytest.mark.slow("makes a database")]


@EITHER_WAY
def test_a_backend_that_was_already_stuck_shows_its_function(start, prefix):
    nobody = ("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups")
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        data = Path(directory, "data")
        subprocess.run([*nobody, INITDB, "--no-sync", "--auth=trust", "--username=tester", data],
                       check=True, capture_output=True, cwd=directory)
        server = start(*nobody, INITDB.with_name("postgres"), "-D", data, "-k", directory, "-h", "",
                       cwd=directory, stderr=subprocess.DEVNULL)
        psql = (INITDB.with_name("psql"), "-XAtq", "-h", directory, "postgres", "tester")

        def ask(query):
            return subprocess.run([*psql, "-c", query], capture_output=True, text=True).stdout

        wait_until(lambda: ask("select 1"), "the server answers")
        ask("create table stock as select 1 as count")
        update = "update stock set count = count + 1"
        start(*psql, "-c", f"begin; {update}; select pg_sleep(600)")
        wait_until(lambda: ask("select 1 from pg_stat_activity where wait_event = 'PgSleep'"),
                   "the row is locked")
        start(*psql, "-c", update)
        stuck = wait_until(
            lambda: ask("select pid from pg_stat_activity where wait_event_type = 'Lock'"),
            "a backend waits for it")
        run("--off-cpu", "--pid", stuck.strip(), "-d", 0.2, prefix=prefix)
        server.send_signal(signal.SIGQUIT)
        server.wait()
    stacks = fold("profile.svg")
    assert share(stacks, "XactLockTableWait") > 99
    assert share(stacks, "PostgresMain") > 99 and share(stacks, "_start") > 99

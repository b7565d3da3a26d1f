"""Our server, Debian's nginx and wrk, on loopback and free ports, as context managers.

    with servers.ours("--workers", 1) as server, servers.load(server.url):
        run("--pid", *server.pids, "-d", 1)

Each ends what it started. `prefix` is a command to run under, such as ("taskset", "-c", 0).
"""

import contextlib
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from support.product import SERVER

PATIENCE_SECONDS = 60
NGINX = shutil.which("nginx", path=f"{os.environ.get('PATH', '')}:/usr/sbin")
WRK = shutil.which("wrk")

NGINX_CONFIGURATION = """
daemon off;
worker_processes {workers};
pid nginx.pid;
events {{ worker_connections 1000; }}
http {{
    access_log off;
    server_tokens off;
    keepalive_requests 1000000000;
    client_body_temp_path body;
    fastcgi_temp_path fastcgi;
    proxy_temp_path proxy;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    server {{
        listen 127.0.0.1:{port} reuseport;
        location = /json {{
            default_type application/json;
            return 200 '{{"message":"Hello, World!"}}';
        }}
    }}
}}
"""


@dataclass
class Server:
    process: subprocess.Popen
    host: str
    port: int

    @property
    def url(self):
        return f"http://{self.host}:{self.port}/json"

    @property
    def workers(self):
        """The pids of the children, which do the work."""
        return children(self.process.pid)

    @property
    def pids(self):
        """What `pgrep` would find: the parent, then the workers."""
        return [self.process.pid, *self.workers]


@dataclass
class LoadResult:
    requests: int
    requests_per_second: float
    errors: int  # socket errors, timeouts and answers other than 2xx or 3xx


@dataclass
class Load:
    process: subprocess.Popen

    def wait(self):
        """Waits until wrk has run for its time, and returns its LoadResult."""
        output = self.process.communicate()[0]
        assert self.process.returncode == 0, f"wrk failed:\n{output}"
        errors = " ".join(re.findall(r"(?:Socket errors|3xx responses):(.*)", output))
        return LoadResult(
            requests=int(re.search(r"(\d+) requests in", output)[1]),
            requests_per_second=float(re.search(r"Requests/sec:\s*([\d.]+)", output)[1]),
            errors=sum(map(int, re.findall(r"\d+", errors))),
        )

    def stop(self):
        """Ends the load now, and returns its LoadResult."""
        self.process.send_signal(signal.SIGINT)
        return self.wait()


def wait_until(condition, what):
    """Returns the first true result of `condition`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain until {what}"
        time.sleep(0.01)
    return result


def children(pid):
    found = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout
    return sorted(map(int, found.split()))


def sockets_of(pid):
    """How many sockets a process holds."""
    count = 0
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            count += os.readlink(descriptor).startswith("socket:")
    return count


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def process_group(*command, **options):
    """Runs a command in a group of its own, and ends the group afterwards."""
    # The parent-death signal covers a test run that is itself killed.
    words = ["setpriv", "--pdeathsig", "TERM", *map(str, command)]
    options = {"stdin": subprocess.DEVNULL, "text": True, "start_new_session": True, **options}
    with subprocess.Popen(words, **options) as process:
        try:
            yield process
        finally:
            # Once the leader is reaped, the id may belong to someone else.
            for number in (signal.SIGTERM, signal.SIGKILL):
                if process.returncode is None:
                    os.killpg(process.pid, number)
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        process.wait(5)


@contextlib.contextmanager
def ours(*arguments, program=SERVER, prefix=(), **options):
    """Our server, listening, with its workers started. `options` go to Popen."""
    command = (*prefix, program, "--port", 0, *arguments)
    with process_group(*command, stdout=subprocess.PIPE, **options) as process:
        ready = select.select([process.stdout], [], [], PATIENCE_SECONDS)[0]
        line = process.stdout.readline() if ready else ""
        address = re.match(r"Listening on http://(\S+):(\d+) ", line)
        assert address, f"the server did not start: {line!r}"
        yield Server(process, address[1], int(address[2]))


@contextlib.contextmanager
def nginx(workers=1, prefix=()):
    """Debian's nginx, giving our server's answer to GET /json."""
    assert NGINX, "nginx is not installed"
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="nginx-") as directory:
        configuration = Path(directory, "nginx.conf")
        configuration.write_text(NGINX_CONFIGURATION.format(workers=workers, port=port))
        with process_group(*prefix, NGINX, "-p", directory, "-c", configuration,
                           "-g", "error_log stderr;") as process:
            server = Server(process, "127.0.0.1", port)
            wait_until(lambda: process.poll() is not None or len(server.workers) == workers,
                       "nginx has its workers")
            assert process.returncode is None, "nginx did not start"
            yield server


@contextlib.contextmanager
def load(url, seconds=300, connections=32, threads=1, prefix=(), script=None):
    """wrk, from the moment that it has connected until `seconds` pass or the block ends."""
    assert WRK, "wrk is not installed"
    command = (*prefix, WRK, "-t", threads, "-c", connections, "-d", seconds, "--timeout", 30,
               *(("--script", script) if script else ()), url)
    with process_group(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        expected = connections - connections % threads
        wait_until(lambda: process.poll() is not None or sockets_of(process.pid) >= expected,
                   "wrk has connected")
        assert not process.returncode, f"wrk failed:\n{process.stdout.read()}"
        yield Load(process)

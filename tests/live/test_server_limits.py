"""What the server does about idle clients, slow clients and a lack of descriptors."""

import contextlib
import select
import time

from support import measure, servers
from support.http_client import Client, request

SHORT = 0.3
NEVER = 3600


@contextlib.contextmanager
def one_client(idle, slow, **options):
    """Yields a client, and a function that tells whether the server has let go of it."""
    with servers.ours("--workers", 1, "--idle-timeout", idle, "--request-timeout", slow) as server:
        worker, = server.workers
        with Client(server, **options) as client:
            client.ask()
            with_client = servers.sockets_of(worker)
            yield client, lambda: servers.sockets_of(worker) < with_client


def test_client_that_never_speaks_is_closed_after_the_idle_timeout():
    with servers.ours("--idle-timeout", SHORT, "--request-timeout", NEVER) as server:
        began = time.monotonic()
        with Client(server) as client:
            assert client.is_closed_by_server()
        assert time.monotonic() - began > SHORT * 0.9


def test_each_request_renews_the_idle_timeout():
    with one_client(idle=1.5, slow=NEVER) as (client, _):
        for _ in range(20):
            time.sleep(0.1)
            assert client.ask().status == 200
        assert client.is_closed_by_server()


def test_request_timeout_spares_an_idle_client():
    with one_client(idle=NEVER, slow=0.05) as (client, _):
        time.sleep(SHORT)
        assert client.ask().status == 200


def test_trickle_of_bytes_does_not_put_off_the_408():
    with one_client(idle=NEVER, slow=SHORT) as (client, is_dropped):
        client.send(b"GET /json HTTP/1.1\r\nName: ")
        while not select.select([client.socket], [], [], 0.02)[0]:
            client.send(b"a")
        assert client.receive().status == 408
        servers.wait_until(is_dropped, "the server closes its socket")


def test_body_that_stalls_gets_no_second_answer():
    with one_client(idle=NEVER, slow=SHORT) as (client, _):
        assert client.ask(request(fields="Content-Length: 9\r\n") + b"half").status == 200
        assert client.is_closed_by_server()


def test_client_that_does_not_read_is_dropped():
    with one_client(idle=NEVER, slow=SHORT, receive_buffer=4096) as (client, is_dropped):
        with contextlib.suppress(ConnectionError):
            client.send(request() * 200_000)
        servers.wait_until(is_dropped, "the server closes its socket")


def test_out_of_descriptors_it_rests_and_then_serves_those_who_waited():
    limit = 24
    with servers.ours("--workers", 1, prefix=("prlimit", f"--nofile={limit}")) as server, \
            contextlib.ExitStack() as stack:
        clients = [stack.enter_context(Client(server)) for _ in range(3 * limit)]
        for client in clients:
            client.send(request())
        assert clients[0].receive().status == 200

        before = measure.cpu_seconds_of(server.workers)
        assert not select.select([clients[-1].socket], [], [], 1)[0]
        assert measure.cpu_seconds_of(server.workers) - before < 0.03

        assert clients[0].ask().status == 200
        for client in clients[1:]:
            assert client.receive().status == 200
            client.close()

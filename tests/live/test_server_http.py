"""The server's HTTP, over real sockets."""

import contextlib
import os
import random
import signal
import socket
import struct
import threading
import time
from email.utils import formatdate, parsedate_to_datetime

import pytest

from support import servers
from support.http_client import Client, request

JSON = b'{"message":"Hello, World!"}'
TEXT = b"Hello, World!"
HEAD_LIMIT = 8192


@pytest.fixture(scope="module", params=[("--io", "send"), ("--io", "write", "--threads")],
                ids=" ".join)
def server(request):
    with servers.ours("--workers", 1, *request.param) as running:
        yield running
        assert running.process.poll() is None
    assert running.process.returncode == 0


@pytest.fixture
def client(server):
    with Client(server) as connected:
        yield connected


@pytest.mark.parametrize("path, kind, body", [
    ("/json", "application/json", JSON),
    ("/plaintext", "text/plain", TEXT),
    ("/json?a=/b", "application/json", JSON),
    ("http://test:80/plaintext", "text/plain", TEXT),
])
def test_routes_answer_as_techempower_specifies(client, path, kind, body):
    response = client.ask(request(path))
    assert (response.status, response.body) == (200, body)
    assert response.fields.keys() == {"Server", "Date", "Content-Type", "Content-Length"}
    assert response.fields["Content-Type"] == kind


def test_date_is_the_present_in_any_time_zone_and_moves_on():
    with servers.ours("--workers", 1, prefix=("env", "TZ=XYZ-9")) as server, \
            Client(server) as client:
        def date():
            before = time.time()
            text = client.ask().fields["Date"]
            seconds = parsedate_to_datetime(text).timestamp()
            assert before - 1.1 < seconds <= time.time()
            assert text == formatdate(seconds, usegmt=True)
            return seconds

        first = date()
        servers.wait_until(lambda: date() > first, "the date moves on")


def test_head_has_the_fields_of_get_and_no_body(client):
    client.send(request(method="HEAD") + request("/absent", "HEAD") + request("/plaintext"))
    assert client.receive(has_body=False).fields["Content-Length"] == str(len(JSON))
    assert client.receive(has_body=False).status == 404
    assert client.receive().body == TEXT


def test_request_may_arrive_a_byte_at_a_time(client):
    for byte in request(fields="Content-Length: 2\r\n") + b"ab" + request("/plaintext"):
        client.send(bytes([byte]))
        time.sleep(0.001)
    assert [client.receive().body, client.receive().body] == [JSON, TEXT]


def test_pipelined_answers_keep_their_order_through_partial_writes(server):
    """The answers are several times what the sockets hold, and nobody reads them at first."""
    paths = random.Random(1).choices(["/json", "/plaintext"], k=60_000)
    with Client(server, receive_buffer=32768) as client:
        sender = threading.Thread(target=client.send, args=[b"".join(map(request, paths))])
        sender.start()
        sender.join(0.5)
        with Client(server) as other:
            assert other.ask().body == JSON
        bodies = [client.receive().body for _ in paths]
        sender.join()
    assert bodies == [JSON if path == "/json" else TEXT for path in paths]


def test_client_that_has_finished_sending_gets_every_answer(client):
    client.send(request() * 500)
    client.socket.shutdown(socket.SHUT_WR)
    assert [client.receive().body for _ in range(500)] == [JSON] * 500
    assert client.is_closed_by_server()


@pytest.mark.parametrize("count", [1, 1000])
def test_requests_and_an_end_that_arrive_at_once_are_all_seen(count):
    """The worker is stopped meanwhile, so that the kernel has one event to give for all of it."""
    with servers.ours("--workers", 1, "--idle-timeout", 3600) as server, Client(server) as client:
        client.ask()
        worker, = server.workers
        os.kill(worker, signal.SIGSTOP)
        client.send(request() * count)
        client.socket.shutdown(socket.SHUT_WR)
        os.kill(worker, signal.SIGCONT)
        assert [client.receive().body for _ in range(count)] == [JSON] * count
        assert client.is_closed_by_server()


def test_halves_of_several_clients_requests_are_kept_apart(server):
    with Client(server) as first, Client(server) as second, Client(server) as third:
        assert first.ask(request() + request("/plaintext")[:9]).body == JSON
        assert second.ask(request() + request("/json")[:7]).body == JSON
        assert third.ask(request("/absent")).status == 404
        assert first.ask(request("/plaintext")[9:]).body == TEXT
        assert second.ask(request("/json")[7:]).body == JSON


@pytest.mark.parametrize("data", [
    request(fields="Connection: close\r\n"),
    request(fields="connection: TE,  CLOSE \r\n"),
    b"GET /json HTTP/1.0\r\n\r\n",
    request(fields="Transfer-Encoding: chunked\r\n") + b"0\r\n\r\n",
    request(fields="Expect: 100-continue\r\nContent-Length: 5\r\n"),
])
def test_last_request_is_answered_and_what_follows_is_not(client, data):
    response = client.ask(data + request())
    assert (response.body, response.fields["Connection"]) == (JSON, "close")
    assert client.is_closed_by_server()


@pytest.mark.parametrize("data, status, fields", [
    (request(version="1.0", fields="Connection: Keep-Alive\r\n"), 200,
     {"Connection": "keep-alive"}),
    (b"\r\nGET /json HTTP/1.1\nhost:test\n\n", 200, {}),
    (request(fields="Cookie: caf\u00e9\tb\r\nEmpty:\r\n"), 200, {}),
    (request("/"), 404, {}),
    (request("/jsonx"), 404, {}),
    (request("/JSON"), 404, {}),
    (request(method="DELETE"), 405, {"Allow": "GET, HEAD"}),
    (request(method="get"), 405, {}),
    (request(method="POST", fields="Content-Length: 70000\r\n") + (request() * 3000)[:70000],
     405, {}),
], ids=lambda value: value[:24].decode() if isinstance(value, bytes) else "")
def test_connection_stays_open_after(client, data, status, fields):
    response = client.ask(data)
    assert response.status == status
    assert fields.items() <= response.fields.items()
    assert client.ask(request("/plaintext")).body == TEXT


@pytest.mark.parametrize("data, status", [
    (b"nonsense\r\n", 400),
    (b"\x16\x03\x01\x00\n", 400),
    (b"GET /json\r\n", 400),
    (b"GET  /json HTTP/1.1\r\n", 400),
    (b"GET /json HTTP/1.1\r\n\r\n", 400),
    (request("json"), 400),
    (request("/js\0on"), 400),
    (request(version="1.x"), 400),
    (request(fields="Host: second\r\n"), 400),
    (request(fields="No colon\r\n"), 400),
    (request(fields="Name : value\r\n"), 400),
    (request(fields="Name: value\r\n folded: on\r\n"), 400),
    (request(fields="Name: bare\rreturn\r\n"), 400),
    (request(fields="Content-Length: -1\r\n"), 400),
    (request(fields="Content-Length: 18446744073709551616\r\n"), 400),
    (request(fields="Content-Length: 1\r\nContent-Length: 2\r\n"), 400),
    (request(fields="Content-Length: 1\r\nTransfer-Encoding: chunked\r\n"), 400),
    (request(fields="Transfer-Encoding: chunked, gzip\r\n"), 400),
    (request("/" + "a" * HEAD_LIMIT), 414),
    (request(fields=f"Cookie: {'a' * 1_000_000}\r\n"), 431),
    (request(fields="Name: value\r\n" * 1000), 431),
    (request(version="2.0"), 505),
], ids=lambda value: repr(value[-40:]) if isinstance(value, bytes) else value)
def test_refusal_arrives_whole_and_ends_the_connection(client, data, status):
    response = client.ask(data)
    assert (response.status, response.fields["Connection"]) == (status, "close")
    assert client.is_closed_by_server()


@pytest.mark.parametrize("length, status", [(HEAD_LIMIT, 200), (HEAD_LIMIT + 1, 431)])
def test_head_limit_is_exact_also_behind_another_request(client, length, status):
    padding = "a" * (length - len(request(fields="Pad: \r\n")))
    assert client.ask(request() + request(fields=f"Pad: {padding}\r\n")).status == 200
    assert client.receive().status == status


def test_clients_that_vanish_do_no_harm(server):
    for index in range(50):
        with Client(server) as client, contextlib.suppress(ConnectionError):
            if index % 2:
                client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER,
                                         struct.pack("ii", 1, 0))
            client.send(request() * 1000)
    with Client(server) as client:
        assert client.ask().body == JSON


def test_wrk_meets_no_error(server):
    with servers.load(server.url, seconds=1, connections=256) as load:
        result = load.wait()
    assert result.requests > 256 and result.errors == 0

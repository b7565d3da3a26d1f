"""A strict stand-in for Pyroscope or Parca, on loopback."""

import base64
import contextlib
import gzip
import http.server
import json
import re
import ssl
import threading
from collections import Counter, defaultdict
from types import SimpleNamespace

PATHS = {"pyroscope": "/push.v1.PusherService/Push", "parca": "/api/profiles/writeraw"}


def varints(data, at=0):
    """Yields each number with the position after it."""
    number = shift = 0
    for at, byte in enumerate(memoryview(data)[at:], at + 1):
        number, shift = number | (byte & 0x7f) << shift, shift + 7
        if byte < 0x80:
            yield number, at
            number = shift = 0


def fields(data):
    found, at = defaultdict(list), 0
    while at < len(data):
        tag, at = next(varints(data, at))
        value, at = next(varints(data, at))
        if tag & 7 == 2:
            value, at = data[at:at + value], at + value
        found[tag >> 3].append(value)
    return found


def packed(data):
    return [number for number, _ in varints(data)]


def decode(raw):
    """Checks the profile against the stores' rules and default limits."""
    data = gzip.decompress(raw)
    message = fields(data)
    strings = [string.decode() for string in message[6]]
    assert len(data) <= 4 << 20 and len(message[2]) <= 16000 and strings[0] == ""
    for table in (3, 4, 5):
        assert [fields(row)[1] for row in message[table]] == [
            [number + 1] for number in range(len(message[table]))]
    names = [strings[fields(row)[2][0]] for row in message[5]]
    of_location = [names[fields(fields(row)[4][0])[1][0] - 1] for row in message[4]]
    [kind], [period] = ([":".join(strings[fields(row)[part][0]] for part in (1, 2))
                         for row in message[table]] for table in (1, 11))
    assert kind == period and "-" not in kind
    stacks = Counter()
    for sample in map(fields, message[2]):
        stack = tuple(of_location[number - 1] for number in reversed(packed(sample[1][0])))
        assert len(stack) <= 1000
        stacks[stack] += packed(sample[2][0])[0]
    return SimpleNamespace(kind=kind, stacks=stacks, total=sum(stacks.values()),
                           start=message[9][0] / 1e9, seconds=message[10][0] / 1e9)


def take_series(series, kind):
    pairs = series["labels"]["labels"] if kind == "parca" else series["labels"]
    labels = {pair["name"]: pair["value"] for pair in pairs}
    assert list(labels) == sorted(pair["name"] for pair in pairs)
    assert all(re.fullmatch(r"[a-zA-Z_]\w*", name) and value for name, value in labels.items())
    assert labels["__name__"] and labels["service_name"]
    [sample] = series["samples"]
    profile = decode(base64.b64decode(sample["rawProfile"], validate=True))
    profile.labels = labels
    return profile


@contextlib.contextmanager
def serving(kind="pyroscope", certificate=None):
    """Yields the store. Set its `status` to fail requests, or clear `answers` to hang them."""
    store = SimpleNamespace(profiles=[], headers=[], faults=[], status=200,
                            answers=threading.Event())
    store.answers.set()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            store.headers.append(self.headers)
            store.answers.wait()
            status, is_ours = store.status, self.path == PATHS[kind]
            try:
                if is_ours and status == 200:
                    assert self.headers["Content-Type"] == "application/json"
                    store.profiles += [take_series(series, kind)
                                       for series in json.loads(body)["series"]]
            except Exception as fault:
                store.faults.append(fault)
                status = 400
            self.send_response(status)
            self.send_header("Content-Type", "application/json" if is_ours else "text/html")
            self.send_header("Content-Length", 2)
            self.end_headers()
            self.wfile.write(b"{}")

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        store.url = f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield store
        finally:
            store.answers.set()
            server.shutdown()
            thread.join()
    assert not store.faults

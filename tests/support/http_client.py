"""A client that sends exactly the bytes it is given, for testing the server's HTTP."""

import socket
from dataclasses import dataclass

from support.servers import PATIENCE_SECONDS


def request(path="/json", method="GET", fields="", version="1.1"):
    return f"{method} {path} HTTP/{version}\r\nHost: test\r\n{fields}\r\n".encode()


@dataclass
class Response:
    status: int
    fields: dict
    body: bytes


class Client:
    def __init__(self, server, receive_buffer=None):
        host = server.host.strip("[]")
        self.socket = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if receive_buffer:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        self.socket.settimeout(PATIENCE_SECONDS)
        self.socket.connect((host, server.port))
        self.stream = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.stream.close()
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)

    def receive(self, has_body=True):
        line = self.stream.readline()
        assert line.startswith(b"HTTP/1.1 ") and line.endswith(b"\r\n"), line
        fields = dict(field.decode().rstrip("\r\n").split(": ", 1)
                      for field in iter(self.stream.readline, b"\r\n"))
        body = self.stream.read(int(fields["Content-Length"])) if has_body else b""
        return Response(int(line.split()[1]), fields, body)

    def ask(self, data=request()):
        self.send(data)
        return self.receive()

    def is_closed_by_server(self):
        """Waits for the end of the stream. Nothing else may come first."""
        return self.stream.read(1) == b""

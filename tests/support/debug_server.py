"""A debuginfod server on loopback."""

import contextlib
import ctypes.util
import http.server
import threading
from pathlib import Path
from urllib.parse import unquote

import pytest

needs_client = pytest.mark.skipif(not ctypes.util.find_library("debuginfod"),
                                  reason="libdebuginfod is not installed")


def client_of(port):
    """The variables that send a client there, with a cache of its own."""
    return {"DEBUGINFOD_URLS": f"http://127.0.0.1:{port}",
            "DEBUGINFOD_CACHE_PATH": Path("cache").resolve()}


def serving(find):
    """`find` takes a build id and gives a file or None. Yields the variables for a client."""
    return serving_each(lambda build_id, _: find(build_id))


@contextlib.contextmanager
def serving_each(find):
    """As serving, but `find` also takes "debuginfo", "executable" or "source"."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            file = find(*unquote(self.path).split("/")[2:4])
            body = Path(file).read_bytes() if file else b""
            self.send_response(200 if file else 404)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield client_of(server.server_port)
        finally:
            server.shutdown()
            thread.join()

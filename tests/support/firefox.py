"""Headless Firefox, driven through WebDriver BiDi, which it speaks with no driver program."""

import base64
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

PREFERENCES = {
    "network.dns.disabled": True,
    "general.smoothScroll": False,
    # Tests change the address far more often than a user could.
    "dom.navigation.navigationRateLimit.count": 0,
    "dom.navigation.locationChangeRateLimit.count": 0,
}
PATIENCE = 120

CALL = """async function (text) {
  const result = await (function () { %s\n }).apply(null, JSON.parse(text));
  return JSON.stringify(result ?? null);
}"""


def program():
    return shutil.which("firefox-esr") or shutil.which("firefox")


def missing():
    """What this machine lacks for driving it, or None."""
    try:
        import websocket  # noqa: F401
    except ImportError:
        return "python3-websocket"
    return None if program() else "firefox-esr"


def connect(process, home):
    import websocket

    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            server = json.loads((home / "WebDriverBiDiServer.json").read_text())
            return websocket.create_connection(f"ws://127.0.0.1:{server['ws_port']}/session",
                                               timeout=PATIENCE, suppress_origin=True)
        except (FileNotFoundError, json.JSONDecodeError):
            assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
            time.sleep(0.05)


@contextmanager
def launch():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        home = Path(directory)
        (home / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in PREFERENCES.items()))
        # Only the browser's own window can set the preference for a dark page.
        process = subprocess.Popen(
            [program(), "--headless", "--no-remote", "--profile", home, "--remote-debugging-port",
             "0", "--remote-allow-system-access"], env={"PATH": os.environ["PATH"], "HOME": home},
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
        try:
            yield Firefox(connect(process, home))
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


class Firefox:
    def __init__(self, socket):
        self.socket = socket
        self.last_id = 0
        self.logged = []
        self.command("session.new", capabilities={})
        self.command("session.subscribe", events=["log.entryAdded"])
        self.window = self.command("browsingContext.getTree",
                                   **{"moz:scope": "chrome"})["contexts"][0]["context"]
        self.tab = self.context = self.command("browsingContext.create", type="tab")["context"]

    def command(self, method, **parameters):
        self.last_id += 1
        self.socket.send(json.dumps({"id": self.last_id, "method": method, "params": parameters}))
        while True:
            message = json.loads(self.socket.recv())
            if message.get("id") == self.last_id:
                assert message["type"] == "success", message
                return message["result"]
            if message.get("method") == "log.entryAdded" and message["params"]["level"] == "error":
                self.logged.append(message["params"]["text"])

    def run_in(self, context, script, arguments):
        reply = self.command("script.callFunction", functionDeclaration=CALL % script,
                             arguments=[{"type": "string", "value": json.dumps(arguments)}],
                             target={"context": context}, awaitPromise=True)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def run(self, script, *arguments):
        return self.run_in(self.context, script, arguments)

    def resize(self, width, height):
        self.command("browsingContext.setViewport", context=self.tab,
                     viewport={"width": width, "height": height})

    def prefer(self, scheme):
        self.run_in(self.window, "Services.prefs.setIntPref(...arguments)",
                    ["layout.css.prefers-color-scheme.content-override", int(scheme == "light")])
        while not self.run(f"return matchMedia('(prefers-color-scheme: {scheme})').matches"):
            time.sleep(0.01)

    def load(self, address):
        self.command("browsingContext.navigate", context=self.tab, url=address, wait="complete")

    @contextmanager
    def first_frame(self):
        tree = self.command("browsingContext.getTree", root=self.tab)
        self.context = tree["contexts"][0]["children"][0]["context"]
        try:
            yield
        finally:
            self.context = self.tab

    def errors(self):
        self.command("session.status")
        logged, self.logged = self.logged, []
        return logged

    def screenshot(self):
        return base64.b64decode(
            self.command("browsingContext.captureScreenshot", context=self.tab)["data"])

    def act(self, kind, actions):
        self.command("input.performActions", context=self.tab,
                     actions=[{"type": kind, "id": kind, "actions": actions}])

    def mouse(self, kind, x, y, held):
        self.act("pointer", [{
            "mouseMoved": {"type": "pointerMove", "x": x, "y": y},
            "mousePressed": {"type": "pointerDown", "button": 0},
            "mouseReleased": {"type": "pointerUp", "button": 0}}[kind]])

    def act_on_keys(self, actions):
        self.act("key", actions)

    def paste(self, text):
        self.run("""document.activeElement.setRangeText(arguments[0]);
            document.activeElement.dispatchEvent(new Event("input"))""", text)

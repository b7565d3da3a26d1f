"""Headless Chromium, driven through WebDriver and its own DevTools protocol."""

import shutil
from contextlib import contextmanager

FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
    "--disable-smooth-scrolling",
    # The sandbox starts neither as root nor in most containers. Only our own files are opened.
    "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def missing():
    """What this machine lacks for driving it, or None."""
    try:
        import selenium  # noqa: F401
    except ImportError:
        return "python3-selenium"
    return next((name for name in ("chromium", "chromedriver") if not shutil.which(name)), None)


@contextmanager
def launch():
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield Chromium(driver)


class Chromium:
    def __init__(self, selenium):
        self.selenium = selenium
        self.command = selenium.execute_cdp_cmd

    def resize(self, width, height, phone=False):
        self.command("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": phone})

    def pose_as_phone(self, width, height):
        self.resize(width, height, phone=True)

    def prefer(self, scheme):
        self.command("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def load(self, address):
        self.selenium.get(address)

    def run(self, script, *arguments):
        return self.selenium.execute_script(script, *arguments)

    @contextmanager
    def first_frame(self):
        self.selenium.switch_to.frame(0)
        try:
            yield
        finally:
            self.selenium.switch_to.default_content()

    def errors(self):
        return [entry["message"] for entry in self.selenium.get_log("browser")]

    def screenshot(self):
        return self.selenium.get_screenshot_as_png()

    def mouse(self, kind, x, y, held):
        self.command("Input.dispatchMouseEvent", {
            "type": kind, "x": x, "y": y, "clickCount": int(kind != "mouseMoved"),
            "button": "left" if held or kind != "mouseMoved" else "none",
            "buttons": int(held or kind == "mousePressed")})

    def act_on_keys(self, actions):
        self.selenium.execute("actions", {
            "actions": [{"type": "key", "id": "keys", "actions": actions}]})

    def paste(self, text):
        self.command("Input.insertText", {"text": text})

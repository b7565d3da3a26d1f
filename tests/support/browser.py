"""Headless Chromium, and a flame graph's page as a user works it."""

import shutil
import time
from pathlib import Path

FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
    "--disable-smooth-scrolling",
    # The sandbox starts neither as root nor in most containers. Only our own files are opened.
    "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def missing():
    """What this machine lacks for driving a browser, or None."""
    try:
        import selenium  # noqa: F401
    except ImportError:
        return "python3-selenium"
    return next((name for name in ("chromium", "chromedriver") if not shutil.which(name)), None)


def launch():
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


BOXES = """
return Array.from(document.querySelectorAll("#boxes > g"), (box) => {
  const rect = box.querySelector("rect");
  const { x, y, width, height } = rect.getBoundingClientRect();
  const title = box.querySelector("title").textContent;
  return { x, y, width, height, title, name: title.slice(0, title.lastIndexOf(" (")),
    fill: rect.getAttribute("fill"), label: box.querySelector("text")?.textContent ?? "",
    classes: Array.from(box.classList) };
});
"""


class Page:
    def __init__(self, driver):
        self.driver = driver

    def resize(self, width, height):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def prefer(self, scheme):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def load(self, address):
        self.mouse("mouseMoved", 0, 0)
        self.driver.get(address)

    def open(self, path, query=""):
        self.load(Path(path).resolve().as_uri() + query)
        self.wait(lambda: self.run("return !document.getElementById('picture')"))

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def wait(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"never came true; the log has {self.errors()}"
            time.sleep(0.01)

    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def texts(self, selector):
        """Of the elements that are shown. A table's cells and rows are set apart by spaces."""
        found = self.run("""return Array.from(document.querySelectorAll(arguments[0]))
            .filter((element) => element.checkVisibility()).map((element) => element.innerText)""",
                         selector)
        return [" ".join(text.split()) for text in found]

    def text(self, selector):
        return " ".join(self.texts(selector))

    def bounds(self, selector):
        return self.run("return document.querySelector(arguments[0]).getBoundingClientRect()"
                        ".toJSON()", selector)

    def style(self, selector, name):
        return self.run("return getComputedStyle(document.querySelector(arguments[0]))"
                        "[arguments[1]]", selector, name)

    def boxes(self):
        self.mouse("mouseMoved", 0, 0)
        return self.run(BOXES)

    def names(self):
        return {box["name"] for box in self.boxes()}

    def box(self, name):
        """The widest of that name."""
        return max((box for box in self.boxes() if box["name"] == name), key=lambda b: b["width"])

    def mouse(self, kind, x, y, held=False):
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {
            "type": kind, "x": x, "y": y, "clickCount": int(kind != "mouseMoved"),
            "button": "left" if held or kind != "mouseMoved" else "none",
            "buttons": int(held or kind == "mousePressed")})

    def move_to(self, bounds):
        point = bounds["x"] + bounds["width"] / 2, bounds["y"] + bounds["height"] / 2
        self.mouse("mouseMoved", *point)
        return point

    def click_on(self, bounds):
        point = self.move_to(bounds)
        self.mouse("mousePressed", *point)
        self.mouse("mouseReleased", *point)

    def hover(self, name):
        self.move_to(self.box(name))
        return self.text("#tooltip")

    def zoom(self, name):
        self.click_on(self.box(name))

    def button(self, label):
        bounds = self.run("""return Array.from(document.querySelectorAll("button"))
            .find((button) => button.textContent === arguments[0] && button.checkVisibility())
            ?.getBoundingClientRect().toJSON()""", label)
        assert bounds, f"no button {label}"
        return bounds

    def press(self, label):
        self.click_on(self.button(label))

    def keys(self, *keys):
        from selenium.webdriver import ActionChains

        ActionChains(self.driver).send_keys(*keys).perform()

    def drag(self, selector, start, end):
        """From one part of an element's width to another."""
        bounds = self.bounds(selector)
        y = bounds["y"] + bounds["height"] / 2
        first, last = (bounds["x"] + part * bounds["width"] for part in (start, end))
        self.mouse("mouseMoved", first, y)
        self.mouse("mousePressed", first, y)
        self.mouse("mouseMoved", last, y, held=True)
        self.mouse("mouseReleased", last, y)

    def choose(self, selector, value):
        self.run("""const list = document.querySelector(arguments[0]);
            list.value = arguments[1];
            list.dispatchEvent(new Event("change"))""", selector, str(value))

    def query(self):
        return self.run("return location.search")

    def search(self, query):
        """Replaces what is in the field, and returns what the page then says."""
        self.click_on(self.bounds("#search"))
        self.run("document.getElementById('search').select()")
        self.driver.execute_cdp_cmd("Input.insertText", {"text": query})
        return self.text("#matched")

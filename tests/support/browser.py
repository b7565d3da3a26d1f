"""A flame graph's page as a user works it, in the browser of chromium.py or of firefox.py."""

import time
from pathlib import Path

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
        self.driver.resize(width, height)

    def prefer(self, scheme):
        self.driver.prefer(scheme)

    def load(self, address):
        self.mouse("mouseMoved", 0, 0)
        self.driver.load(address)

    def open(self, path, query=""):
        self.load(Path(path).resolve().as_uri() + query)
        self.wait(lambda: self.run("return !document.getElementById('picture')"))

    def run(self, script, *arguments):
        return self.driver.run(script, *arguments)

    def wait(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"never came true; the log has {self.errors()}"
            time.sleep(0.01)

    def errors(self):
        return self.driver.errors()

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
        self.driver.mouse(kind, x, y, held)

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

    def keys(self, *keys, holding=""):
        strokes = [(kind, key) for key in "".join(keys) for kind in ("keyDown", "keyUp")]
        if holding:
            strokes = [("keyDown", holding), *strokes, ("keyUp", holding)]
        self.driver.act_on_keys([{"type": kind, "value": key} for kind, key in strokes])

    def focused(self):
        """The id of the element that has the focus, or else its text."""
        return self.run("return document.activeElement.id || document.activeElement.textContent")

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
        self.driver.paste(query)
        return self.text("#matched")

"""How long a graph of 100,000 distinct stacks keeps its user waiting in Chromium, and its size.

A wait runs from the start of the navigation, or from the input event, until the page has painted
the graph and the matched share. The window is wide, so the table follows, and a second wait runs
until that is painted too. The browser has no GPU.
Each round opens the file afresh, so no action profits from an earlier round.
"""

import tempfile
from pathlib import Path

from support import browser, chromium, many_stacks, measure
from support.product import PROFILE

STACKS = 100_000

STOPWATCH = """
const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
async function shown(start) {
  await painted();
  const graph = performance.now() - start;
  do {
    await painted();
  } while (document.querySelector("[aria-busy]"));
  return [graph, performance.now() - start];
}
window.wait = new Promise((resolve) => {
  const poll = () => document.querySelector("#boxes > g") ? resolve(shown(0)) : setTimeout(poll, 4);
  poll();
});
for (const kind of ["click", "input"]) {
  addEventListener(kind, (event) => { window.wait = shown(event.timeStamp); }, true);
}
"""


def waited(page):
    return page.run("return window.wait")


def branch(page):
    """The widest box in view that is less than two thirds of the graph."""
    graph = page.bounds("#graph")
    return max((box for box in page.boxes() if box["width"] < graph["width"] * 2 / 3
                and graph["top"] <= box["y"] < graph["bottom"] - box["height"]),
               key=lambda box: box["width"])


def one_round(page, graph):
    actions = {
        "Open": lambda: page.open(graph),
        "Zoom in": lambda: page.click_on(branch(page)),
        "Zoom in further": lambda: page.click_on(branch(page)),
        "Zoom out": lambda: page.press("Reset"),
        "Search, few matches": lambda: page.search("cache.*lock"),
        "Search, most match": lambda: page.search("e"),
    }
    page.load("about:blank")
    waits = {}
    for name, action in actions.items():
        action()
        waits[name] = waited(page)
    assert page.text("#matched").startswith("Matched") and not page.errors()
    return waits


def main(page, directory):
    page.resize(1600, 900)
    page.driver.command("Page.addScriptToEvaluateOnNewDocument", {"source": STOPWATCH})
    rounds, sizes = {}, []
    for shape in many_stacks.SHAPES:
        folded = many_stacks.write(directory / "input.folded", shape, STACKS)
        graph = directory / "graph.svg"
        measure.run(PROFILE, "flame", stdin=folded, stdout=graph)
        input_size, graph_size = folded.stat().st_size, graph.stat().st_size
        sizes.append([shape, input_size / 1e6, graph_size / 1e6, graph_size / input_size])
        rounds[shape] = [one_round(page, graph) for _ in range(measure.REPEATS)]
    for part, awaited in enumerate(("the graph", "the table too")):
        rows = [[action, *(measure.median([waits[action][part] for waits in rounds[shape]])
                           for shape in rounds)]
                for action in rounds[shape][0]]
        measure.table(f"Milliseconds until Chromium shows {awaited}, on {STACKS:,} distinct stacks",
                      ["Action", *(f"{shape} stacks" for shape in rounds)], rows)
    measure.table("The graph's size", ["Stacks", "Folded MB", "SVG MB", "Ratio"], sizes)


if __name__ == "__main__":
    if chromium.missing():
        print(f"The viewer is not measured: {chromium.missing()} is {measure.ABSENT}.")
    else:
        with chromium.launch() as driver, tempfile.TemporaryDirectory() as scratch:
            main(browser.Page(driver), Path(scratch))

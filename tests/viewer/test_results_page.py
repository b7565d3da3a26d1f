"""An experiment's index.html, and the way from it to its graphs and back."""

import json
from pathlib import Path

import pytest

from support.experiments import pretend
from support.product import run

pytestmark = pytest.mark.unsanitized("the unit tests cover the writing of the page")

STEPS = f"repeats = 2\n[step A]\n[step {'Unbroken' * 6}]\n"
STACKS = "app;asm_sysvec_call_function_single_[k];net_rx_action_[k] 3\napp;work 7\n"


@pytest.fixture
def index():
    """Of an experiment whose graphs have no link until it is resumed, as an older one's have."""
    results = pretend(STEPS).results
    for step in results["steps"]:
        step["graph"] = f"graphs/{step['stem']}.svg"
        run("flame", "-o", Path("out", step["graph"]), input=STACKS)
    Path("out/results.json").write_text(json.dumps(results))
    return (pretend(STEPS, "--resume").directory / "index.html").as_uri()


def test_the_page_fits_a_phone_and_its_graphs_lead_back_to_it(page, index):
    page.resize(360, 800)
    page.load(index)
    assert page.run("return document.documentElement.scrollWidth") <= 360
    assert page.bounds("#conclusion")["bottom"] < page.bounds("#ladder")["top"] < 800
    assert page.run("return document.scripts.length") == 0
    assert "ret_from_intr @interrupts" in page.text("thead")
    graphs = page.run("return Array.from(document.querySelectorAll('#ladder a'), (a) => a.href)")
    assert len(graphs) == 3
    for graph in graphs:
        page.load(graph)
        page.wait(lambda: page.text("#masthead a") == "← Results")
        page.click_on(page.bounds("#masthead a"))
        page.wait(lambda: page.run("return location.href") == index)

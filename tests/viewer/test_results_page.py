"""An experiment's index.html, and the way from it to its graphs and back."""

import json
from pathlib import Path

import pytest

from support.experiments import pretend
from support.graphs import Picture
from support.made_profiles import Sample, write_stored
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


def test_a_step_s_diff_compares_the_time_for_each_request():
    results = pretend(STEPS).results
    for step in results["steps"]:
        step["graph"] = f"graphs/{step['stem']}.svg"
        write_stored("in.pb", [Sample(("app", "work"), weight=10**9, count=1000)], seconds=2)
        run("flame", "in.pb", "-o", Path("out", step["graph"]))
    Path("out/results.json").write_text(json.dumps(results))
    steps = pretend(STEPS, "--resume").results["steps"]
    before, after = (f"{0.5e6 / step['requests_per_second']:.3f} µs" for step in steps)
    heading = " ".join(Picture(Path("out", steps[1]["diff"])).heading)
    assert f"Whole CPU time for each request: {before} → {after}" in heading

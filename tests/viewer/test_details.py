"""The panel on the chosen function: its callers and callees, and its code."""

import json
import random
import re
from collections import Counter
from xml.sax.saxutils import escape

import pytest

from support.graphs import draw, folded
from support.made_profiles import rows

pytestmark = pytest.mark.unsanitized("only the page's script is at work")

TITLES = "return Array.from(document.querySelectorAll(arguments[0]), (box) => box.title)"


def assert_as_reported(page, graph, name):
    for kind in ("callers", "callees"):
        wanted = rows(graph, f"--{kind}", name, "--top", 0)
        titles = page.run(TITLES, f"#details .{kind} .relative")
        totals = {title.split("\n")[0]: re.findall(r"[\d.]+%", title)[-1] for title in titles}
        totals.pop(name, None)  # A report does not list a function as its own relative.
        assert totals == {other: f"{row['share']:.2f}%" for other, row in wanted.items()}
        assert sorted(page.texts(f"#details .{kind} tbody tr")) == sorted(
            f"{other} {row['share']:.2f}% {row['direct_share']:.2f}% {row['within']:.2f}%"
            for other, row in wanted.items() if row["direct_share"])


def test_callers_and_callees_are_report_s_through_recursion_and_clones(page):
    generator = random.Random(3)
    names = ["a", "b", "c", "d", "e", "a.cold", "c.isra.0"]
    stacks = Counter()
    for _ in range(30):
        stack = generator.choices(names, k=generator.randint(1, 6))
        stacks[";".join(["main", *stack])] += generator.randint(30, 70)
    graph = draw(folded(stacks))
    for name in "abc":
        page.open(graph, f"?fn={name}")
        assert page.text("#details-share") == f"{rows(graph, '--symbol', name)[name]['share']:.2f}%"
        assert_as_reported(page, graph, name)


def test_a_box_a_row_or_a_relative_chooses_the_function(shop, shop_graph):
    assert shop.texts("#details") == []
    shop.zoom("net_rx_action_[k]")
    assert shop.text("#details-name") == "net_rx_action"
    assert_as_reported(shop, shop_graph, "net_rx_action")
    shop.press("Reset")
    assert shop.texts("#details") == []
    shop.press("nf_hook_slow")
    assert shop.text("#details-name") == "nf_hook_slow"
    shop.click_on(shop.bounds("#details .callees .relative"))
    assert shop.text("#details-name") == "nft_do_chain"
    shop.press("×")
    assert shop.texts("#details") == []
    shop.press("Callers and callees")
    assert shop.text("#details .callees") == "Calleesnone"


def test_without_the_table_the_panel_leaves_the_graph_its_width(page, shop_graph):
    page.resize(1000, 700)
    page.open(shop_graph)
    width = page.box("all")["width"]
    page.zoom("send")
    assert page.box("send")["width"] == width
    assert page.bounds("#graph")["bottom"] < page.bounds("#details")["top"]
    assert page.bounds("#details")["bottom"] <= 700


def test_in_a_diff_relatives_have_both_shares_and_no_borrowed_frames(page):
    page.open(draw("main;work 600 0\nmain;wrap;work 0 500\nmain;rest 400 500\n"), "?fn=work")
    assert page.text("#details-share") == "60.00% → 50.00%"
    assert page.texts("#details .callers tbody tr") == ["main 60.00% 0.00%", "wrap 0.00% 50.00%"]


def entry(line, text, own=0, **more):
    return {"file": "hot.c", "line": line, "text": text, "inlined": "", "self": own,
            "self_percent": own, "calls": 0, "calls_percent": 0, **more}


def test_an_annotated_function_shows_its_lines_and_instructions(page):
    code = [entry(7, "nop", address=0x1000 + number, function="hot", module="app")
            for number in range(300)]
    code[250] |= entry(8, "idiv rcx", 100, inlined="divide")
    annotation = {"name": "hot", "self": 100, "calls": 0, "notes": [], "instructions": code,
                  "lines": [entry(7, "<b>x</b>"), entry(8, "\ty /= z;", 100, inlined=["divide"])]}
    graph = draw("main;hot 100\nmain;cold 50\n")
    graph.write_text(graph.read_text().replace(
        '<desc id="settings">{',
        f'<desc id="settings">{{"annotations":{escape(json.dumps([annotation]))},'))
    page.open(graph, "?fn=cold&details=code")
    assert page.texts("#details-tabs, .listing") == []
    assert page.texts(".annotated button") == ["hot"]
    page.zoom("hot")
    assert page.texts(".listing .hot") == ["100.0% 8 y /= z;inlined divide",
                                           "100.0% 10fa idiv rcxinlined divide"]
    assert "7 <b>x</b>" in page.texts(".listing tr")
    assert page.texts(".gap") == ["Show 245 without samples", "Show 44 without samples"]
    page.click_on(page.bounds(".listing .hot"))
    assert page.texts(".linked") == page.texts(".listing .hot")
    page.press("Calls")
    assert page.texts("#details .callers tbody button") == ["main"]

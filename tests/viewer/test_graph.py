"""Hover, zoom, the switches, the strip of time and the table."""

import pytest

from support.graphs import draw, folded, hue, percent, reported, weight
from support.product import FIXTURES, run, run_json

pytestmark = pytest.mark.unsanitized("only the page's script is at work")

PUSH_BACK = "std::vector<std::pair<int, char>, std::allocator<int> >::push_back"


def test_hover_gives_the_name_the_module_the_line_and_report_s_figures(shop, shop_graph):
    row = reported(shop_graph, "--symbol", "Render")
    said = shop.hover("Render")
    assert said.startswith("Render Function /opt/shop/bin/shop shop.c:6 ")
    assert f"Total {row['share']:.2f}% {row['samples']} samples" in said
    assert "Self 0.00% 0 samples" in said
    row = reported(shop_graph, "--symbol", "tcp_sendmsg")
    assert f"Self {row['self_share']:.2f}% {row['self']} samples" in shop.hover("tcp_sendmsg_[k]")


def test_hover_gives_the_whole_of_a_shortened_name(shop):
    shop.resize(2400, 900)
    shop.wait(lambda: shop.box(PUSH_BACK)["label"] == "std::vector<…>::push_back")
    assert shop.hover(PUSH_BACK).startswith(PUSH_BACK)


def test_a_click_zooms_and_keeps_the_ancestors(shop):
    width = shop.box("all")["width"]
    shop.zoom("send")
    wide = {box["name"]: box["classes"] for box in shop.boxes() if box["width"] == width}
    assert [name for name in wide if "ancestor" in wide[name]] == ["all", "worker", "main", "serve"]
    assert "send" in wide and "parse" not in shop.names()
    shop.zoom("serve")
    assert "parse" in shop.names() and "warm_up" not in shop.names()
    shop.press("Reset")
    assert "warm_up" in shop.names()


def test_a_zoom_shows_frames_that_were_too_narrow_to_draw(page):
    page.open(draw(folded({"main;big": 97_000, "main;small": 2997, "main;small;rare": 3})))
    assert "rare (" not in open("graph.svg").read() and "rare" not in page.names()
    page.zoom("small")
    assert page.box("rare")["title"] == "rare (3 samples, <0.01%)"


def test_callees_at_the_root_are_as_wide_as_their_self_share(shop, shop_graph):
    shop.press("Callees")
    parse = min((box for box in shop.boxes() if box["name"] == "parse"), key=lambda box: -box["y"])
    row = reported(shop_graph, "--symbol", "parse")
    assert parse["title"] == f"parse ({row['self']} samples, {row['self_share']:.2f}%)"
    assert shop.box("all")["y"] > parse["y"] > shop.box("serve")["y"] > shop.box("main")["y"]


def test_an_icicle_hangs_from_its_root(shop):
    assert shop.box("all")["y"] > shop.box("main")["y"]
    shop.press("Icicle")
    assert shop.box("all")["y"] < shop.box("main")["y"]
    assert shop.hover("send").startswith("send ")


def test_threads_stand_by_name_merged_or_apart(shop, samples):
    assert {"worker", "logger"} <= shop.names()
    shop.press("Merged")
    assert not {"worker", "logger"} & shop.names()
    assert shop.box("main")["title"] == "main (4,000 samples, 100.00%)"
    shop.press("Apart")
    share = weight(samples, lambda sample: sample.tid == 12) / weight(samples)
    assert percent(share) in shop.box("worker (tid 12)")["title"]
    shop.press("By name")
    assert "worker" in shop.names() and "worker (tid 12)" not in shop.names()


@pytest.mark.parametrize("control, field, value", [("#thread", "tid", 12), ("#cpu", "cpu", 1)])
def test_one_thread_or_cpu_can_be_chosen(shop, samples, control, field, value):
    chosen = [sample for sample in samples if getattr(sample, field) == value]
    shop.choose(control, value)
    assert f"chosen {len(chosen):,} samples" in shop.text("#chosen")
    share = weight(chosen, lambda sample: "send" in sample.frames) / weight(chosen)
    assert percent(share) in shop.box("send")["title"]
    assert percent(share) in shop.search("^send$")


def test_dragging_over_the_strip_shows_only_those_seconds(shop, samples):
    shop.drag("#bars", 0.74, 0.26)
    chosen = [sample for sample in samples if 1 <= sample.seconds < 3]
    assert shop.text("#strip-hint") == "1 s to 3 s" and shop.query() == "?time=1-3"
    assert shop.box("all")["title"] == "all (2,000 samples, 100.00%)"
    assert "warm_up" not in shop.names()
    share = weight(chosen, lambda sample: "send" in sample.frames) / weight(chosen)
    assert percent(share) in shop.box("send")["title"]
    shop.click_on(shop.bounds("#bars"))
    assert "warm_up" in shop.names() and shop.query() == ""


def test_the_strip_shows_when_the_matches_ran(shop):
    shop.search("warm_up")
    heights = shop.run("return Array.from(document.querySelectorAll('#bars b'), "
                       "(bar) => bar.offsetHeight > 0)")
    assert heights == [True] * 8 + [False] * 24


def test_a_choice_without_samples_says_so(page, shop_graph):
    page.open(shop_graph, "?time=50-60&s=main")
    assert page.text("#chosen").startswith("No samples") and "NaN" not in page.hover("all")


def test_what_an_input_cannot_tell_has_no_control(page):
    page.open(draw("main;work 3\n"))
    assert page.texts("#strip, #thread, #cpu, #threads, #widths, #groups") == []


def rows(page):
    return [row.rsplit(" ", 2) for row in page.texts("#rows tr")]


def test_the_table_has_report_s_shares_with_the_hottest_first(shop, shop_graph):
    symbols = run_json("report", shop_graph, "--top", 0)["profiles"][0]["symbols"]
    wanted = {name: [f"{row['share']:.2f}%", f"{row['self_share']:.2f}%"]
              for row in symbols for name in row["matched"]}
    shown = {name.replace("std::vector<…>::push_back", PUSH_BACK): shares
             for name, *shares in rows(shop)}
    assert len(shown) > 15 and shown == {name: wanted[name] for name in shown}
    selves = [float(own[:-1]) for _, own in shown.values()]
    assert selves == sorted(selves, reverse=True)


def test_a_function_and_its_clones_are_one_row_as_in_report(page):
    page.open(draw(folded({"main;parse": 10, "main;parse;parse.cold": 20, "main;parse.isra.0": 30,
                           "main;scan.part.1": 25, "main;scan.part.2": 15})))
    for name, *shares in rows(page):
        row = reported("graph.svg", "--symbol", name)
        assert shares == [f"{row['share']:.2f}%", f"{row['self_share']:.2f}%"]
    assert [row[0] for row in rows(page)] == ["parse", "scan", "main"]
    page.hover("scan.part.2")
    assert page.text("#rows .pointed") == "scan 40.00% 40.00%"
    page.press("parse")
    assert page.text("#matched") == "Matched: 60.00% (60 samples)"


def test_the_table_sorts_by_any_column_either_way(shop):
    shop.press("Total")
    assert [row[0] for row in rows(shop)[:2]] == ["main", "serve"]
    shop.press("Total")
    assert rows(shop)[0][0] == "rare_check"
    shop.press("Function")
    names = [row[0] for row in rows(shop)]
    assert names == sorted(names)


def test_the_table_and_the_graph_lead_to_each_other(shop):
    shop.hover("send")
    assert shop.text("#rows .pointed").startswith("send ")
    shop.move_to(shop.button("nf_hook_slow"))
    assert shop.run("return document.getElementById('outline').getAttribute('d')").count("M") == 2
    before = rows(shop)
    shop.press("nf_hook_slow")
    assert {box["name"] for box in shop.boxes() if hue(box["fill"]) == "purple"} == {
        "nf_hook_slow_[k]"}
    assert rows(shop) == before
    shop.search("^scan")
    assert rows(shop)[0][0] == "scan_token" and len(shop.texts("#rows .match")) == 1
    shop.zoom("Render")
    assert "scan_token" not in shop.text("#rows")


def test_a_function_beyond_the_table_s_end_is_pinned_to_its_foot(page):
    page.open(draw(folded({f"caller;leaf{number}": 1 for number in range(80)})))
    page.hover("caller")
    assert page.text("#pinned") == "caller 100.00% 0.00%"
    page.run("document.getElementById('more').click()")
    assert len(rows(page)) == 81


def test_the_table_picks_the_hottest_of_many(page):
    page.open(draw(folded({f"f{number}": number * 37 % 499 + 1 for number in range(499)})))
    hottest = sorted(range(499), key=lambda number: -(number * 37 % 499))
    assert [row[0] for row in rows(page)[:30]] == [f"f{number}" for number in hottest[:30]]


def test_a_large_profile_s_table_catches_up_with_the_graph(page):
    page.open(draw(folded({f"main;{'odd' if n % 2 else 'even'};f{n}": 1 for n in range(21_000)})))
    page.zoom("odd")
    page.search("^odd$")
    page.wait(lambda: page.text("#rows .match") == "odd 50.00% 0.00%")
    assert "in the zoom" in page.text("#columns")


def test_countname_and_nametype_name_things_on_the_page(page):
    page.open(draw("src;big.c 2000\n", "--countname", "bytes", "--nametype", "File:"))
    assert page.hover("big.c").startswith("big.c File Total 100.00% 2,000 bytes")


def test_without_its_profile_the_page_works_from_the_boxes_and_admits_it(page):
    stacks = folded({"main;big;x": 700, "main;big": 200, "main;small": 99, "main;small;x": 1})
    page.open(draw(stacks, "--no-embed", "--minwidth", "1%"))
    assert page.search("^x$") == "Matched: at least 70.00% (700 samples)"
    page.zoom("big")
    assert "Self 20.00%" in page.hover("big") and page.texts("#root") == []


def test_a_damaged_profile_leaves_the_picture_and_says_why(page):
    graph = draw("main;work 3\n")
    graph.write_text(graph.read_text().replace("H4sI", "AAAA", 1))
    page.load(graph.resolve().as_uri())
    page.wait(lambda: page.run("return document.querySelector('#heading .warning')?.textContent"))
    assert page.bounds("#frames")["width"] > 1000
    # Firefox logs the failure, though the page catches it.
    assert all("ReadableStream" in error for error in page.errors())


def test_a_stack_10000_deep_can_be_followed_to_its_end(page):
    page.open(draw(";".join(f"f{depth}" for depth in range(10_000)) + " 1\n"))
    page.run("document.getElementById('graph').scrollTop = 1e9")
    page.wait(lambda: "f0" in page.names())
    page.search("f9999")
    page.zoom("f9999")
    assert page.text("#chosen") == "Zoom: f9999, 100.00%"


def test_what_only_another_event_sampled_is_not_shown(page, tmp_path):
    graph = tmp_path / "faults.svg"
    run("flame", FIXTURES / "formats/stored/version-2.svg", "--event", "page-faults", "-o", graph)
    page.open(graph)
    assert page.run("return document.getElementById('thread').hidden")
    assert "733" not in page.run("return document.getElementById('thread').textContent")
    assert "vfs_read" in page.text("#rows") and "[unknown]" not in page.text("#rows")
    assert page.box("main")["title"] == "main (12 samples, 100.00%)"

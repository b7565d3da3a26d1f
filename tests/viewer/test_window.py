"""The address, the keys, and the window's size and colours."""

from pathlib import Path

import pytest

from support.graphs import channels, draw, folded, hue

pytestmark = pytest.mark.unsanitized("only the page's script is at work")

# WebDriver's codes.
ENTER, ESCAPE, LEFT, UP, RIGHT, DOWN = "\ue007\ue00c\ue012\ue013\ue014\ue015"


def seen(page):
    return page.boxes(), page.text("#status"), page.texts("#rows tr, [aria-pressed=true]")


def test_a_link_shows_what_its_sender_saw(shop, shop_graph):
    for label in ("Callees", "Icicle", "Apart", "Aa", "Total"):
        shop.press(label)
    shop.choose("#cpu", 0)
    shop.drag("#bars", 0.1, 0.6)
    shop.zoom("net_rx_action_[k]")
    shop.search("SEND|a+b&c#d %")
    sent, query = seen(shop), shop.query()
    shop.load("about:blank")
    shop.open(shop_graph, query)
    assert "of the zoom" in sent[1] and seen(shop) == sent


def test_a_search_link_of_flamegraph_pl_works(page, shop_graph):
    page.open(shop_graph, "?s=^pars.+|scan%5Ftoken")
    assert {box["name"] for box in page.boxes() if hue(box["fill"]) == "purple"} == {
        "parse", "scan_token"}


def test_a_link_for_another_graph_still_opens(page):
    page.open(draw("main;work 3\n"), "?zoom=9-zz&thread=5&time=1-2&shape=cube&s=%E0%A4&x=1")
    assert page.box("work")["title"] == "work (3 samples, 100.00%)"
    assert "No sample here reaches" in page.text("#chosen")


def test_back_undoes_one_step_and_a_typed_word_is_one(shop):
    whole = seen(shop)
    shop.zoom("send")
    zoomed = seen(shop)
    shop.keys("/", "hook")
    searched = seen(shop)
    assert shop.query().startswith("?s=hook&zoom=")
    for step, wanted in (("back", zoomed), ("back", whole), ("forward", zoomed),
                         ("forward", searched)):
        shop.run(f"history.{step}()")
        shop.wait(lambda: seen(shop) == wanted)


def test_it_works_in_a_frame_that_may_not_change_its_address(page, shop_graph):
    Path("post.html").write_text(f'<iframe sandbox="allow-scripts" src="{shop_graph.as_uri()}" '
                                 'width="1200" height="700"></iframe>')
    page.load(Path("post.html").resolve().as_uri())
    with page.driver.first_frame():
        page.wait(lambda: page.texts("#groups button"))
        page.run("document.querySelector('#groups button').click()")
        assert page.text("#matched").startswith("Matched")
    # Firefox logs the refusal, though the page catches it.
    assert all("Security Error" in error for error in page.errors())


def test_arrows_move_enter_zooms_and_escape_goes_back(shop):
    def after(*keys):
        shop.keys(*keys)
        return shop.text("#tooltip .name")

    assert after(UP) == "all"
    assert after(UP, UP, UP) == "serve"
    assert after(RIGHT) == "warm_up"
    assert after(LEFT, UP) == "send"
    assert after(DOWN) == "serve"
    shop.keys(ENTER)
    assert shop.text("#chosen").startswith("Zoom: serve")
    shop.keys(ESCAPE)
    assert shop.query() == ""


def test_slash_searches_and_keys_visit_the_matches(shop):
    shop.keys("/", "^(send|Render)$", ENTER)
    assert shop.text("#tooltip .name") == "send"
    shop.keys("n")
    assert shop.text("#tooltip .name") == "Render"
    shop.keys("s")
    assert shop.query() == "?s=%5ERender%24"
    shop.keys(ESCAPE)
    assert shop.text("#matched") == ""


def test_c_copies_the_whole_name(shop):
    shop.run("navigator.clipboard.writeText = async (text) => { window.copied = text; }")
    shop.hover("tcp_sendmsg_[k]")
    shop.keys("c")
    shop.wait(lambda: "Copied" in shop.text("#tooltip"))
    assert shop.run("return window.copied") == "tcp_sendmsg"


def test_a_question_mark_shows_the_help(shop):
    shop.keys("?")
    assert "Zoom to the box" in shop.text("#help")
    shop.keys(ESCAPE)
    assert shop.text("#help") == ""


@pytest.mark.parametrize("width, height", [(360, 640), (800, 600), (2200, 1200)])
def test_it_fits_the_window(shop, width, height):
    shop.resize(width, height)
    shop.wait(lambda: shop.run("return innerWidth") == width
              and abs(shop.box("all")["width"] - shop.bounds("#graph")["width"]) < 20)
    assert shop.bounds("#graph")["height"] > height / 2
    assert shop.run("""return Array.from(document.querySelectorAll("#page *"))
        .filter((element) => element.getBoundingClientRect().right > innerWidth).length""") == 0
    assert shop.bounds("#graph")["bottom"] <= height
    assert bool(shop.texts("#functions")) == (width > 1400)


def test_a_narrow_window_keeps_the_switches_and_the_table_a_press_away(page, shop_graph):
    page.resize(400, 800)
    page.open(shop_graph)
    for label in ("View", "Icicle", "@softirq", "Table"):
        page.press(label)
    assert page.query() == "?s=%40softirq&shape=icicle&table=show"
    assert page.bounds("#functions")["top"] >= page.bounds("#graph")["bottom"]


def test_in_a_short_window_the_trunk_gives_way_to_the_tips(page):
    trunk = ";".join(f"outer{depth}" for depth in range(100))
    page.open(draw(folded({f"{trunk};one": 1, f"{trunk};other": 1})))
    assert page.hover("one").startswith("one ")


def test_it_follows_the_dark_preference(shop):
    def brightness(selector, name):
        return sum(channels(shop.style(selector, name))) / 3

    assert brightness("#page", "backgroundColor") > 230 and brightness("h1", "color") < 60
    shop.prefer("dark")
    assert brightness("#page", "backgroundColor") < 40 and brightness("h1", "color") > 200


def test_a_dark_background_gets_light_text(page):
    graph = draw("main;work 3\n", "--bgcolors", "#000000")
    page.open(graph)
    assert channels(page.style("#page", "backgroundColor")) == channels("#000000")
    assert min(channels(page.style("h1", "color"))) > 200
    graph.write_text(graph.read_text().replace('classList.add("live")', "id"))
    page.load(graph.resolve().as_uri())
    assert min(channels(page.style("#heading .title", "fill"))) > 200


def test_a_phone_lays_the_page_out_at_its_own_width(page, shop_graph):
    if not hasattr(page.driver, "pose_as_phone"):
        pytest.skip("only Chromium can pose as a phone")
    page.driver.pose_as_phone(390, 800)
    page.open(shop_graph)
    page.wait(lambda: page.run("return innerWidth") == 390 and page.texts("#unfold"))


def test_the_table_keeps_the_focus_through_a_sort_and_the_arrows(shop):
    shop.press("Total")
    shop.keys(ENTER, ENTER)
    assert shop.focused() == "Total" and shop.query() == "?sort=total"
    shop.keys(DOWN, DOWN, DOWN, UP)
    assert shop.focused() == "serve" and shop.text("#tooltip") == ""
    shop.keys(ENTER)
    assert shop.focused() == "serve" == shop.text("#details-name")


def test_the_graph_shows_that_it_has_the_focus(shop):
    assert shop.style("#stage", "outlineStyle") == "none"
    shop.keys(UP)
    assert shop.focused() == "graph" and shop.style("#stage", "outlineStyle") == "solid"


def test_no_key_acts_behind_the_help(shop):
    shop.keys(UP, "?", UP, UP, "s", "/", "x")
    assert shop.focused() == "help" and shop.query() == ""
    shop.keys(ESCAPE)
    assert shop.focused() == "graph" and shop.text("#help") == ""


def test_reset_zooms_out_and_keeps_the_chosen_time_and_thread(page, shop_graph):
    page.open(shop_graph, "?thread=12&time=1-3")
    page.zoom("send")
    page.press("Reset")
    assert page.query() == "?thread=12&time=1-3"
    page.press("Show all")
    assert page.query() == ""

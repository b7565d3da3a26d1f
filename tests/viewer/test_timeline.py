"""The timeline, the heat map, and flame charts."""

import re

import pytest

from support import graphs
from support.product import run, run_json
from support.timelines import STALL_US, STALLS_AT_US, stalled_shop, write_timeline

pytestmark = pytest.mark.unsanitized("only the page's script is at work")

ANOTHER_PAGE = pytest.mark.slow("opening and working a page takes a second or two")

ENTRIES = stalled_shop()
RIGHT, ENTER = "\ue014", "\ue007"

# The widest run of pixels in which the lane shows its thread held up, as a user's eye finds it.
WIDEST_BLOCK = """
const lane = Array.from(document.querySelectorAll(".lane"))
  .find((row) => row.querySelector("span").textContent === arguments[0]);
const { x, y, width } = lane.querySelector("svg").getBoundingClientRect();
const blocked = lane.querySelector("path.blocked");
const point = lane.querySelector("svg").createSVGPoint();
let best = { x, y: y + 4, width: 0, height: 8 };
for (let at = 0, run = 0; at < width; at++) {
  [point.x, point.y] = [at + 0.5, 8];
  run = blocked.isPointInFill(point) ? run + 1 : 0;
  best = run > best.width + 2 ? { ...best, x: x + at + 1 - run, width: run } : best;
}
return best;
"""


def draw_shop(folder, *flags, **options):
    stored = write_timeline(folder / "shop.pb", ENTRIES, 4, **options)
    run("flame", stored, *flags, "-o", folder / "shop.svg")
    return folder / "shop.svg"


@pytest.fixture(scope="module")
def stalled(tmp_path_factory):
    return draw_shop(tmp_path_factory.mktemp("stalled"))


def microseconds(page, name):
    return int(re.search(r"\(([\d,]+) us", page.box(name)["title"])[1].replace(",", ""))


def reported(graph, name, time):
    answer = run_json("report", graph, "--symbol", name, "--time", time)
    return answer["profiles"][0]["symbols"][0]["weight"]


def chosen_time(page):
    return re.search(r"time=([\d.-]+)", page.query())[1]


def test_the_stall_and_its_cause_are_found_by_the_timeline_alone(page, stalled):
    page.open(stalled)
    assert page.texts(".lane span") == ["shop", "clerk-0", "clerk-1", "clerk-2", "sweeper", "gauge"]
    assert page.run(WIDEST_BLOCK, "gauge")["width"] == 0
    page.click_on(page.run(WIDEST_BLOCK, "clerk-0"))
    assert re.search(r"blocked for 49.5 ms, .* at 1.311 s, in find_price", page.text("#card p"))
    assert page.texts("#card .waiter .strong") == ["find_price"]
    assert page.text("#card .waker h3") == "Woken by sweeper (tid 104)"
    assert page.texts("#card .waker .strong") == ["sweep"]
    page.press("Only this time")
    assert "checksum" in page.names()
    assert microseconds(page, "sweep") == reported(stalled, "sweep", chosen_time(page))
    assert microseconds(page, "sweep") == pytest.approx(STALL_US, abs=1500)


@ANOTHER_PAGE
def test_it_zooms_to_below_a_millisecond_and_a_drag_filters_the_graph(page, stalled):
    page.open(stalled)
    page.press("Longest wait")
    page.drag(".lane > svg", 0.4, 0.45)
    first, past = map(float, chosen_time(page).split("-"))
    assert any(start < first * 1e6 < past * 1e6 < start + STALL_US for start in STALLS_AT_US)
    assert microseconds(page, "pthread_join") == pytest.approx((past - first) * 1e6, abs=1)
    for _ in range(5):
        page.press("+")
    ruler = page.run("return document.getElementById('ruler').textContent")
    ticks = [float(number) for number in re.findall(r"([\d.]+) s", ruler)]
    assert first < ticks[0] < ticks[-1] < min(past, ticks[0] + 0.001)


@ANOTHER_PAGE
@pytest.mark.parametrize("threshold", [0, 8000])
def test_the_page_keeps_of_a_time_what_report_keeps(page, tmp_path, threshold):
    graph = draw_shop(tmp_path, "--time", "1-3.5", threshold=threshold)
    page.open(graph, "?time=1.2013-2.55&threads=merged")
    assert page.run("return document.querySelector('#ruler text').textContent") == "1.0 s"
    for name in "next_request", "parse", "find_price":
        assert microseconds(page, name) == pytest.approx(reported(graph, name, "1.2013-2.55"),
                                                         rel=1e-4)


@ANOTHER_PAGE
def test_a_thread_s_flame_chart_follows_the_timeline(page, stalled):
    page.open(stalled, "?chart=104")
    page.press("Longest wait")
    labels = page.run("""return Array.from(document.querySelectorAll("#chart text"), (text) =>
        [Number(text.getAttribute("y")), Number(text.getAttribute("x")), text.textContent])""")
    second_row = sorted({y for y, _, _ in labels})[1]
    assert [name for y, _, name in sorted(labels) if y == second_row] == [
        "nanosleep", "checksum", "nanosleep"]


@ANOTHER_PAGE
def test_periodic_work_is_a_line_of_the_heat_map_and_a_click_chooses_it(page, stalled):
    page.open(stalled)
    page.press("Heat map")
    hottest = page.run("""const path = Array.from(document.querySelectorAll("#heat .hot")).at(-1);
        return path.getBoundingClientRect().toJSON()""")
    assert hottest["height"] <= 9 and hottest["width"] > 500
    page.click_on({**hottest, "width": 10})
    first, past = map(float, chosen_time(page).split("-"))
    assert STALLS_AT_US[0] <= first * 1e6 < past * 1e6 <= STALLS_AT_US[0] + STALL_US


@ANOTHER_PAGE
def test_the_page_colours_wall_time_as_the_picture_does(page, stalled):
    page.open(stalled)
    picture = graphs.Picture(stalled)
    for name in "clerk-1", "parse", "pthread_join":
        assert page.box(name)["fill"] == picture[name].fill
    assert re.search(r"Running .* Runnable .* Blocked ", page.hover("clerk-1"))


def test_a_flame_chart_keeps_its_order_and_its_gaps_in_the_page(page):
    chart = graphs.draw("main;write 2\nmain 3\nmain;read;parse 1\nmain;read 1\nmain;write 3\n",
                        "--flamechart")
    page.open(chart)
    main = page.box("main")
    callees = sorted((box for box in page.boxes() if box["name"] in ("read", "write")),
                     key=lambda box: box["x"])
    assert [(box["name"], round(10 * (box["x"] - main["x"]) / main["width"])) for box in callees
            ] == [("write", 0), ("read", 5), ("write", 7)]
    page.click_on(callees[2])
    page.open(chart, page.query())
    assert page.box("write")["title"].startswith("write (3 samples")


@ANOTHER_PAGE
def test_the_strip_takes_keys_and_tells_a_time_that_is_outside(page, stalled):
    page.open(stalled, "?times=strip&time=100-200")
    assert page.text("#strip-hint") == "100 s to 200 s lies outside the recording"
    page.run("document.getElementById('bars').focus()")
    page.keys(RIGHT, RIGHT)
    page.run("""document.activeElement.dispatchEvent(
        new KeyboardEvent("keydown", { key: "ArrowRight", shiftKey: true }))""")
    page.keys(ENTER)
    assert chosen_time(page) == "0.25-0.5"

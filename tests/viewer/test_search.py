"""Searching, whose shares must be those of `report`."""

import os
import re

import pytest

from support import servers
from support.access import PARANOIA, needs_root
from support.graphs import draw, folded, hue, percent, reported, weight
from support.product import run

pytestmark = pytest.mark.unsanitized("only the page's script is at work")


def as_reported(row):
    count = f"{row['samples']:,} sample{'s' * (row['samples'] != 1)}"
    return f"Matched: {row['share']:.2f}% ({count})"


def assert_share(said, row):
    """A recording's share may fall where two roundings of it differ in the last digit."""
    shown = re.match(r"Matched: <?([\d.]+)%", said)
    assert shown and float(shown[1]) == pytest.approx(row["share"], abs=0.011), said


def purple(page):
    return {box["name"] for box in page.boxes() if hue(box["fill"]) == "purple"}


def test_an_expression_s_share_is_report_s(shop, shop_graph):
    # Recursion, a match under a match, a frame too narrow to draw, a thread, the kernel's mark.
    for query in ("^parse$", "send|nf_hook", "rare", "^logger", r"_\[k\]$", "k", "[[:upper:]]e",
                  "vector<.*>", "_[[:digit:]]+$"):
        assert shop.search(query) == as_reported(reported(shop_graph, "--match", query)), query


def test_each_group_s_button_gives_report_s_share(shop, shop_graph):
    groups = shop.texts("#groups button")
    assert {"@softirq", "@netfilter", "@qdisc", "@kernel", "@user"} <= set(groups)
    for group in groups:
        shop.press(group)
        assert shop.text("#matched").startswith(
            as_reported(reported(shop_graph, "--symbol", group))), group
    shop.press(groups[-1])
    assert shop.text("#matched") == ""


def test_matches_turn_purple_until_the_search_ends(shop):
    fills = [box["fill"] for box in shop.boxes()]
    shop.search("send")
    assert purple(shop) == {"send", "tcp_sendmsg_[k]"}
    shop.press("@softirq")
    assert purple(shop) == {"handle_softirqs_[k]"}
    shop.press("@softirq")
    assert [box["fill"] for box in shop.boxes()] == fills


def test_a_match_too_narrow_to_draw_is_marked_where_it_lies(shop):
    assert "rare_check" not in shop.names()
    shop.search("rare_check")
    mark, caller = shop.bounds("#narrow-matches"), shop.box("render_footer")
    assert mark["width"] > 0 and abs(mark["x"] - caller["x"]) <= 1
    assert 0 <= caller["y"] - mark["bottom"] <= 2


def test_in_a_crowded_graph_slivers_match_and_zoom_like_any_box(page):
    page.open(draw(folded({f"main;caller{number:03};a;b": 1 for number in range(450)})))
    assert "caller300" not in page.names(), "the slivers should share a path"
    page.search("caller300")
    page.click_on(page.bounds("#narrow-matches"))
    assert page.text("#chosen") == "Zoom: caller300, 0.22%" and purple(page) == {"caller300"}


def test_a_zoom_has_its_own_matched_share(shop, shop_graph, samples):
    shop.zoom("send")
    sending = [sample for sample in samples if "send" in sample.frames]
    share = weight(sending, lambda sample: "net_rx_action_[k]" in sample.frames) / weight(sending)
    whole = as_reported(reported(shop_graph, "--match", "net_rx"))
    assert shop.search("net_rx") == f"{whole}, {percent(share)} of the zoom"


def test_case_counts_until_it_is_switched_off(shop):
    shop.search("^render")
    assert purple(shop) == {"render_footer"}
    shop.press("Aa")
    assert purple(shop) == {"render_footer", "Render"}


def test_a_bad_expression_or_group_says_so(shop):
    assert shop.search("send(").startswith("Not a regular expression: unterminated ")
    assert purple(shop) == set()
    assert shop.search("@soft") == "No such group. Try @softirq"
    assert shop.search("nowhere") == "No match"


def test_a_function_that_the_kernel_renamed_is_found_under_its_old_name(shop, shop_graph):
    wanted = as_reported(reported(shop_graph, "--symbol", "ret_from_intr"))
    assert shop.search("ret_from_intr") == f"{wanted} · here called asm_common_interrupt"


def test_a_group_that_cannot_be_seen_is_not_zero(page):
    page.open(draw("main;work 3\n"), "?s=@softirq")
    assert page.text("#matched") == "@softirq: n/a, since the profile shows no kernel stacks"


def test_kernel_frames_without_names_make_a_group_unknown_but_still_count_as_kernel(page):
    page.open(draw("main;work 3\nmain;send;[unknown]_[k] 1\n"), "?s=@syscalls")
    assert page.text("#matched").startswith("@syscalls: n/a, since the profile's kernel frames")
    assert page.texts("#groups button") == ["@kernel", "@user"]
    assert page.search("@kernel").startswith("Matched: 25.00%")


def test_frames_left_out_make_the_user_s_share_an_upper_bound(page):
    stacks = {"main;work": 600, "main;read_[k]": 395, "main;work;write_[k]": 5}
    page.open(draw(folded(stacks), "--no-embed", "--minwidth", "1%"))
    assert page.search("@user").startswith("Matched: at most 60.50%")
    assert page.search("@kernel").startswith("Matched: at least 39.50%")
    assert page.texts("#columns th")[1:] == ["Total ≥", "Self ≥"]


def test_with_idle_time_shares_of_busy_time_are_given_too(page):
    page.open(draw(folded({"swapper;do_idle_[k]": 70, "app;work": 20,
                           "swapper;do_idle_[k];handle_softirqs_[k]": 10})))
    busy = reported("graph.svg", "--symbol", "@softirq")["busy_share"]
    assert f"10.00% (10 samples), {busy:.2f}% of busy time" in page.search("@softirq")
    assert "Of busy time 66.67%" in page.hover("work")


def test_a_search_scrolls_to_a_match_that_is_out_of_view(page):
    tower = ";".join(f"step{depth}" for depth in range(150))
    page.open(draw(folded({"main;flat": 1, f"main;{tower};summit": 1})))
    page.search("summit")
    graph = page.bounds("#graph")
    assert graph["top"] <= page.box("summit")["y"] < graph["bottom"]


@needs_root
def test_off_cpu_the_page_counts_time_blocked(page):
    run("--off-cpu", "--", "sh", "-c", "sleep 0.2; sleep 0.1")
    page.open("profile.svg")
    said = page.search("nanosleep")
    assert_share(said, reported("profile.svg", "--match", "nanosleep"))
    assert re.search(r"% \([\d.]+ m?s off-CPU\)$", said)


@pytest.mark.skipif(os.geteuid() != 0 and PARANOIA > 2, reason="may not record")
def test_on_a_recording_of_the_server_the_shares_are_report_s(page):
    with servers.ours("--workers", 2) as server, servers.load(server.url):
        run("--pid", *server.pids, "-d", 1)
    page.open("profile.svg")
    for query in ("^main$", "send|recv", "e"):
        said, row = page.search(query), reported("profile.svg", "--match", query)
        assert_share(said, row)
        assert f"({row['samples']:,} sample" in said
    page.search("^main$")
    assert "server/main.c:" in page.hover("main") and page.texts("#strip")


def test_a_pasted_name_finds_itself(page):
    names = ["[unknown]", "runtime.(*mheap).alloc", "org/shop/Cart$Line.add(I)V", "operator[]",
             "nf_hook_slow_[k]", "a|b", "plain"]
    page.open(draw(folded({f"main;{name}": 10 for name in names} | {"main;rest": 30})))
    for query in [*names, "nf_hook_slow [k]", " plain ", "(*mheap)", "Cart$Line"]:
        assert page.search(query) == "Matched: 10.00% (10 samples)", query


def test_expressions_that_backtrack_are_answered_as_report_answers_them(page):
    names = ["org/apache/catalina/core/StandardContextValve/invoke/and/then/some/more",
             "org/shop/CartHandler", "aaab", "ab_12", "xyz_[k]", "x.y"]
    graph = draw(folded({f"main;{name}": 2**number for number, name in enumerate(names)}))
    page.open(graph)
    assert page.search(r"(\w+/?)+Handler$") == "Matched: 3.17% (2 samples)"
    for query in ("^(a|b)+$", "^a{2,3}b?$", "(x|q)+.*z", r"^[a-c]+_[0-9]{2}$", "(o.*)*!|(y)*\\.",
                  "^(a?){2}b", "z*_\\[k\\]+"):
        assert page.search(query) == as_reported(reported(graph, "--match", query)), query
    assert page.search(r"^(?!main|org).*\bx") == "Matched: 76.19% (48 samples)"
    assert page.search(r"(\w+)+(?=!)").startswith("Too slow to match: ")


def test_with_frames_left_out_the_table_s_bounds_hold(page):
    page.open(draw(folded({"main;copy": 500, "main;send": 490, "main;send;copy": 6,
                           "main;copy;send": 4}), "--no-embed", "--minwidth", "1%"))
    assert page.texts("#columns th")[2] == "Self ≥"
    assert page.texts("#rows tr")[:2] == ["copy 50.40% 50.00%", "send 49.60% 49.00%"]
    assert page.names() == {"all", "main", "copy", "send"}
    assert page.search("drawn").startswith("No match")

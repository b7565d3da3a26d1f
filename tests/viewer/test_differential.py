"""The differential graph."""

import random
from collections import Counter
from pathlib import Path

import pytest

from support.graphs import Picture, draw, folded, hue
from support.product import run, run_json

# Twice the samples afterwards, so counts mislead and only shares compare.
COUNTS = {
    "main;steady": (3000, 6020),
    "main;parse;grew": (1000, 4000),
    "main;shrank": (3000, 3980),
    "main;gone": (1000, 0),
    "main;new": (0, 2000),
    "main;__do_softirq_[k];net_rx_action_[k]": (2000, 0),
    "main;handle_softirqs_[k];net_rx_action_[k]": (0, 4000),
}
TWO_COLUMNS = "".join(f"{stack} {before} {after}\n" for stack, (before, after) in COUNTS.items())
HUES = {"all": "grey", "main": "grey", "steady": "grey", "parse": "warm", "grew": "warm",
        "new": "warm", "shrank": "blue", "gone": "blue", "handle_softirqs_[k]": "grey",
        "net_rx_action_[k]": "grey"}


@pytest.fixture
def graph():
    for side, name in enumerate(("before", "after")):
        Path(name).write_text(folded({stack: pair[side] for stack, pair in COUNTS.items()}))
    run("diff", "before", "after", "-o", "diff.svg")
    return Path("diff.svg")


def hues(picture):
    return {box.name: hue(box.fill) for box in picture.boxes}


def test_growth_is_warm_shrinkage_blue_noise_grey_and_aliases_are_one_box(graph):
    picture = Picture(graph)
    assert hues(picture) == HUES
    assert picture["grew"].title == "grew (4,000 samples, 20.00%; +10.00%)"
    assert picture.heading[-4:] == ["Grew", "Shrank", "Within noise", "Gone"]


def test_code_that_vanished_is_still_drawn(graph):
    picture = Picture(graph)
    assert picture["gone"].width == pytest.approx(0.05 * picture["all"].width, abs=0.01)


def test_two_columns_give_the_same_graph_and_negate_swaps_its_colours():
    assert hues(Picture(draw(TWO_COLUMNS))) == HUES
    negated = hues(Picture(draw(TWO_COLUMNS, "--negate")))
    assert (negated["grew"], negated["shrank"], negated["steady"]) == ("blue", "warm", "grey")


def test_a_change_that_repeats_do_not_bear_out_is_grey():
    for name, count in dict(a1=1000, a2=3000, a3=2000, b1=3500, b2=1500, b3=2500).items():
        Path(name).write_text(folded({"main;jumpy": count, "main;rest": 10_000 - count}))
    run("diff", "a1", "a2", "a3", "--versus", "b1", "b2", "b3", "-o", "repeats.svg")
    run("diff", "a3", "b3", "-o", "single.svg")
    assert [hues(Picture(name))["jumpy"] for name in ("repeats.svg", "single.svg")] == [
        "grey", "warm"]


def test_two_draws_from_one_program_are_grey_throughout():
    generator = random.Random(2)
    stacks = [f"main;a{generator.randrange(20)};b{generator.randrange(20)}" for _ in range(300)]
    coloured = 0
    for _ in range(20):
        before, after = (Counter(generator.choices(stacks, k=10_000)) for _ in range(2))
        columns = "".join(f"{stack} {before[stack]} {after[stack]}\n" for stack in sorted(before))
        coloured += any(hue(box.fill) != "grey" for box in Picture(draw(columns)).boxes)
    assert coloured <= 3


def test_cost_that_moves_between_callers_shows_though_its_total_holds():
    picture = Picture(draw("main;a;poll 3000 500\nmain;b;poll 500 3000\nmain;rest 6500 6500\n"))
    assert [hue(box.fill) for box in picture.boxes if box.name == "poll"] == ["blue", "warm"]


@pytest.mark.parametrize("flags", [(), ("--no-embed",), ("--negate",)])
def test_the_page_colours_as_the_picture_does(page, flags):
    page.open(draw(TWO_COLUMNS, *flags))
    assert {box["name"]: box["fill"] for box in page.boxes()} == {
        box.name: box.fill for box in Picture("graph.svg").boxes}


def test_hover_gives_before_after_and_the_change(page, graph):
    page.open(graph)
    assert page.hover("grew").endswith(
        "Before 10.00% 1,000 samples self 10.00% After 20.00% 4,000 samples self 20.00% "
        "Change +10.00 points, ×2 significant")
    assert page.hover("gone").endswith("Change −10.00 points, gone significant")
    assert page.hover("steady").endswith("within noise")
    assert "before, __do_softirq" in page.hover("handle_softirqs_[k]")
    assert page.search("grew|new") == "Matched: 10.00% → 30.00% (+20.00 points), grew"


def test_a_switch_chooses_the_side_that_sets_the_widths(page, graph):
    def shares():
        widths = {box["name"]: box["width"] + 1 for box in page.boxes()}
        return [widths.get(name, 0) / widths["all"] for name in ("grew", "gone", "new")]

    page.open(graph)
    assert shares() == pytest.approx([0.15, 0.05, 0.05], abs=0.002)
    page.press("Before")
    assert shares() == pytest.approx([0.1, 0.1, 0], abs=0.002)
    page.zoom("gone")
    page.press("After")
    assert "gone" in page.names()
    page.press("Reset")
    assert shares() == pytest.approx([0.2, 0, 0.1], abs=0.002)


def test_the_table_has_the_shares_and_verdicts_of_diff(page, graph):
    page.open(graph)
    shown = {row.split()[0]: row.split()[1:3] for row in page.texts("#rows tr")}
    strong = {row.split()[0] for row in page.texts("#rows tr:has(.strong)")}
    changes = [change for change in run_json("diff", "before", "after")["changes"]
               if change["name"] in shown]
    assert len(changes) >= 8
    for change in changes:
        assert shown[change["name"]] == [f"{change[side]:.2f}%" for side in ("before", "after")]
        assert (change["name"] in strong) == change["significant"]


def test_what_one_side_cannot_see_is_neither_zero_nor_gone(page):
    page.open(draw("main;send;tcp_sendmsg_[k] 4000 0\nmain;send 1000 5000\nmain;rest 5000 5000\n"))
    assert page.search("tcp_") == "Matched: 40.00% → n/a (the profile shows no kernel stacks)"
    assert page.text("#rows .match") == "tcp_sendmsg 40.00% n/a n/a"
    assert page.hover("tcp_sendmsg_[k]").endswith("Change n/a not comparable")
    assert "vanished" not in page.box("tcp_sendmsg_[k]")["classes"]
    assert "Gone" not in Picture("graph.svg").heading


@pytest.mark.parametrize("counts", ["{0}", "{0} {1}"])
def test_without_its_profile_a_graph_names_nothing_that_it_does_not_draw(counts):
    stacks = {"main;big": (99_000, 99_000), "main;secret.cold": (900, 100),
              "main;vfs_read;secret_driver": (9, 9)}
    text = "".join(f"{stack} {counts.format(*pair)}\n" for stack, pair in stacks.items())
    assert "secret" in draw(text, "--minwidth", "5%").read_text()
    assert "secret" not in draw(text, "--minwidth", "5%", "--no-embed").read_text()


def test_a_column_of_zeros_is_drawn(page):
    page.open(draw("main;work 0 500\nmain;rest 0 500\n"))
    assert "NaN" not in page.hover("work") + page.text("#page")
    assert page.box("work")["width"] > 400

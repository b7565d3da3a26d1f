"""A differential graph matches paths, and calls only a function gone or new."""

import random
from collections import Counter
from pathlib import Path

import pytest

from support.graphs import Picture, draw, folded, hue
from support.made_profiles import Sample, changes, write_stored
from support.product import run

WORK = {"parse;scan": 3000, "parse": 1000, "send;copy": 4000, "log": 2000}


def under(prefix, stacks=WORK):
    return {f"{prefix};{stack}": count for stack, count in stacks.items()}


def draw_pair(before, after, *flags):
    Path("before").write_text(folded(before))
    Path("after").write_text(folded(after))
    return draw("".join(f"{stack} {before.get(stack, 0)} {after.get(stack, 0)}\n"
                        for stack in sorted(before | after)), *flags)


def struck(picture):
    return {group[0].text.split(" (")[0] for group in picture.part("frames")
            if any(part.get("class") == "vanished" for part in group)}


@pytest.mark.parametrize("before, after, gone, new", [
    ("main", "main;wrap", [], ["wrap"]),
    ("main;wrap;inner", "main", ["wrap", "inner"], []),
    ("old;main", "young;main", ["old"], ["young"]),
    ("clone;thread", "start;main;fork", ["clone", "thread"], ["start", "main", "fork"]),
    ("a;main;b", "main;c", ["a", "b"], ["c"]),
])
def test_what_follows_a_changed_frame_is_drawn_once(before, after, gone, new):
    picture = Picture(draw_pair(under(before), under(after)))
    hues = [(box.name, hue(box.fill)) for box in picture.boxes]
    assert len(dict(hues)) == len(hues)
    assert {name: colour for name, colour in hues if colour != "grey"} == {
        **dict.fromkeys(gone, "blue"), **dict.fromkeys(new, "warm")}
    assert struck(picture) == set(gone)
    assert picture["scan"].title == "scan (3,000 samples, 30.00%; +0.00%)"
    for name in gone:
        assert picture[name].title == f"{name} (0 samples, 0.00%; -100.00%)"


def test_a_few_stacks_that_lack_the_inserted_frame_do_not_undo_the_match():
    picture = Picture(draw_pair(under("main"), under("main;wrap") | {"main;parse;scan": 2}))
    assert hue(max((box for box in picture.boxes if box.name == "scan"),
                   key=lambda box: box.width).fill) == "grey"


def test_each_replaced_frame_meets_its_own_successor():
    def calls(sends, receives):
        return {f"main;{sends};entry;tcp_send": 8000, f"main;{receives};entry;tcp_receive": 2000,
                "main;entry": 1}

    picture = Picture(draw_pair(calls("write", "read"), calls("send", "recv")))
    assert [hue(box.fill) for box in picture.boxes if box.name.startswith("tcp_")] == ["grey"] * 2
    assert picture["recv"].width == picture["read"].width < picture["write"].width


def test_unrelated_code_that_came_and_went_stands_side_by_side():
    picture = Picture(draw_pair({"main;old;sort": 500, "main;rest": 500},
                                {"main;young;hash": 500, "main;rest": 500}))
    assert picture["old"].y == picture["young"].y


def random_pair(seed):
    """A random program, and the same with frames put in, left out and renamed."""
    generator = random.Random(seed)
    names = [f"f{number}" for number in range(12)]
    edits = {name: generator.choice([[name]] * 3 + [[], [f"new_{name}"], [f"wrap_{name}", name],
                                                    [generator.choice(names), name]])
             for name in names}
    before, after = Counter(), Counter()
    for _ in range(25):
        stack = generator.choices(names, k=generator.randint(1, 5))
        edited = [new for name in stack for new in edits[name]]
        before[";".join(["main", *stack])] += generator.randint(1, 300)
        after[";".join(["main", *edited])] += generator.randint(1, 300)
    return before, after


@pytest.mark.parametrize("seed, flags", enumerate([(), ("--no-embed",), ("--reverse",)]))
def test_matching_changes_no_figure(page, seed, flags):
    page.open(draw_pair(*random_pair(seed), *flags))
    wanted = changes("before", "after")
    shown = {row.split()[0]: row.split()[1:3] for row in page.texts("#rows tr")}
    assert shown == {name: [f"{change[side]:.2f}%" for side in ("before", "after")]
                     for name, change in wanted.items()}
    boxes = page.boxes()
    assert {box["name"] for box in boxes if "vanished" in box["classes"]} == {
        name for name, change in wanted.items() if change["verdict"] == "vanished"}
    drawn = {(box.title.split(";")[0] + ")", box.fill) for box in Picture("graph.svg").boxes}
    assert {(box["title"], box["fill"]) for box in boxes} <= drawn


def test_a_path_that_one_side_lacks_has_moved_and_hover_judges_its_function(page):
    page.open(draw_pair({"main;a;poll": 3000, "main;a": 2000, "main;b": 2000, "main;rest": 3000},
                        {"main;b;poll": 3000, "main;a": 2000, "main;b": 2000, "main;rest": 3000}))
    said = []
    for box in page.boxes():
        assert "vanished" not in box["classes"]
        if box["name"] == "poll":
            page.move_to(box)
            said.append(page.text("#tooltip").split("points, ")[1])
    assert said == [f"moved {way} significant The function, by all its paths "
                    "Share 0.00 30.00% → 30.00% not significant" for way in ("away", "here")]


def test_the_heading_names_what_vanished_and_the_table_lists_by_verdict(page):
    page.open(draw_pair(
        {"main;rest": 8000, "main;small": 120, "main;tiny": 50, "main;fluke": 1, "main;up": 1829},
        {"main;rest": 5000, "main;fresh": 1000, "main;up": 4000}))
    assert page.texts(".one-sided") == ["Gone small 1.2%", "New fresh 10.0%"]
    assert "Gone: small 1.2%" in Picture("graph.svg").heading
    for label, names in dict(Gone="small tiny", New="fresh", Grew="up fresh",
                             Shrank="rest small tiny").items():
        page.press(label)
        assert page.text("#rows button") == names
    page.click_on(page.bounds("#gone button"))
    assert page.text("#matched") == "Matched: 1.20% → 0.00% (−1.20 points), vanished"


def test_a_search_or_a_group_gets_the_verdict_of_diff(page):
    hook = "main;send;nf_hook_slow_[k]"
    page.open(draw_pair({hook: 2000, "main;send;tcp_sendmsg_[k]": 3000, "main;a": 2500,
                         "main;b": 2500},
                        {hook: 1000, "main;send;tcp_sendmsg_[k]": 4000, "main;a": 2000,
                         "main;b": 3000}))
    for flag, query in [("--symbol", "@netfilter"), ("--symbol", "@kernel"), ("--match", "^(a|b)$"),
                        ("--match", "^b$"), ("--match", "tcp|^b")]:
        verdict = changes("before", "after", flag, query)[query]["verdict"]
        assert f"points), {verdict}" in page.search(query), query


def write_timed(path, command, **milliseconds):
    return write_stored(path, [Sample((command, "main", name), weight=count * 10**6, count=count)
                               for name, count in milliseconds.items()])


def test_time_sets_the_colours_where_both_sides_know_it(page):
    run("diff", write_timed("before", "old", recv=3000, filter=6000, send=1000),
        write_timed("after", "young", recv=2000, filter=1000, send=1000), "-o", "diff.svg")
    wanted = {"all": "blue", "young": "blue", "main": "blue", "recv": "blue", "filter": "blue",
              "send": "grey"}
    assert {box.name: hue(box.fill) for box in Picture("diff.svg").boxes} == wanted
    page.open("diff.svg")
    assert {box["name"]: box["fill"] for box in page.boxes()} == {
        box.name: box.fill for box in Picture("diff.svg").boxes}
    assert "Whole CPU time: 10.000 s → 4.000 s (-60.0%, with no verdict)" in page.text("#lines")
    assert page.hover("recv").endswith("CPU time −33.3% 3 s → 2 s beyond sampling noise")
    assert "Before 100.00%" in page.hover("young")
    assert page.search("recv").endswith("grew · CPU time 3 s → 2 s (−33.3%)")
    assert page.text("#rows .match") == "recv 30.00% 50.00% +20.00 −1 s"
    page.open("diff.svg", "?colours=share")
    assert [hue(page.box(name)["fill"]) for name in ("all", "recv")] == ["grey", "warm"]


def test_with_repeats_a_colour_is_the_verdict_on_time():
    befores = [write_timed(f"a{n}", "app", even=1000 + n, jumpy=jumpy, slow=1000 + n)
               for n, jumpy in enumerate((1000, 3000, 2000))]
    afters = [write_timed(f"b{n}", "app", even=1001 + n, jumpy=jumpy, slow=3000 + n)
              for n, jumpy in enumerate((3500, 1500, 2500))]
    judged = changes(*befores, "--versus", *afters)
    run("diff", *befores, "--versus", *afters, "-o", "diff.svg")
    for name, colour in dict(even="grey", jumpy="grey", slow="warm").items():
        assert hue(Picture("diff.svg")[name].fill) == colour
        assert judged[name]["cpu_significant"] == (colour != "grey")

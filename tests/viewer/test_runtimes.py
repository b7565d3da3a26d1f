"""The colours of languages, and the switch that folds an interpreter's own frames away."""

from pathlib import Path

import pytest

from support.graphs import Picture
from support.pprof import field, location, profile, sample
from support.product import fold, run

# The numbers that the stored form gives to kinds of frame.
KINDS = {"app": 2, "main": 0, "write": 0, "sys_write": 1, "serve": 4, "parse": 4, "Shop.find": 5,
         "render": 6, "evaluate": 7, "call": 7, "lookup": 7}
STACKS = [("app main evaluate serve evaluate parse", 30),
          ("app main evaluate serve call evaluate parse", 20),
          ("app main evaluate serve evaluate parse lookup", 10),
          ("app main evaluate serve call write sys_write", 15),
          ("app main Shop.find", 15), ("app main render", 10)]
FOLDED = "The interpreter's own frames are folded into their callers."
INTERPRETER = {"evaluate", "call", "lookup"}
VIEWS = [(), ("--reverse",), ("--interpreter",), ("--interpreter", "--no-embed"), ("--no-embed",),
         ("--flamechart",)]


def write_stored(path, stacks):
    numbers = {name: number for number, name in enumerate(KINDS, 1)}
    Path(path).write_bytes(profile(
        *(sample([numbers[name] for name in reversed(stack.split())], count, count)
          for stack, count in stacks),
        *(field(3, field(1, number) + field(4, KINDS[name])) +
          location(number, number, mapping=number) for name, number in numbers.items()),
        names=[name.encode() for name in KINDS], types=[(b"samples", b"count")] * 2,
        comments=[b"#flamerig.format=2"]))
    return path


def draw(*flags):
    run("flame", write_stored("mixed.pb", STACKS), "-o", "mixed.svg", *flags)
    return Picture("mixed.svg")


def test_each_language_has_its_colour_and_its_entry_in_the_legend():
    picture = draw()
    assert picture.heading[-5:] == ["User", "JavaScript", "Java", "Python", "Kernel"]
    swatches = [path.get("fill") for path in picture.part("heading") if path.get("fill")]
    for place, name in enumerate(["write", "render", "Shop.find", "parse", "sys_write_[k]"]):
        ends = [bytes.fromhex(colour[1:]) for colour in swatches[4 * place:4 * place + 4:3]]
        own = bytes.fromhex(picture[name].fill[1:])
        assert all(min(one, other) <= channel <= max(one, other)
                   for channel, one, other in zip(own, *ends)), name


@pytest.mark.parametrize("flags", [(), ("--reverse",), ("--flamechart",)])
def test_the_picture_folds_the_interpreter_and_says_so(flags):
    picture = draw(*flags)
    assert not picture.names() & INTERPRETER and FOLDED in picture.heading
    assert [box.title for box in picture.boxes if box.name == "parse"] == [
        "parse (60 samples, 60.00%)"]
    assert fold("mixed.svg") == fold("mixed.pb")


def test_a_flag_draws_the_interpreter_and_the_boxes_keep_their_kinds():
    picture = draw("--interpreter", "--no-embed")
    assert picture.names() >= INTERPRETER and FOLDED not in picture.heading
    run("flame", "mixed.svg", "-o", "again.svg")
    assert Picture("again.svg").boxes == draw().boxes


def test_a_differential_graph_is_folded_too():
    run("diff", write_stored("before.pb", STACKS), write_stored("after.pb", STACKS[1:]), "-o",
        "diff.svg")
    names = [box.name for box in Picture("diff.svg").boxes]
    assert names.count("parse") == 1 and not INTERPRETER & set(names)


@pytest.mark.unsanitized("only the page's script is at work")
@pytest.mark.parametrize("flags", VIEWS)
def test_the_page_starts_as_the_picture(page, flags):
    picture = draw(*flags)
    page.open("mixed.svg")
    assert sorted((box["title"], box["fill"]) for box in page.boxes()) == sorted(
        (box.title, box.fill) for box in picture.boxes)


@pytest.mark.unsanitized("only the page's script is at work")
def test_the_switch_shows_the_interpreter_and_a_search_counts_it_either_way(page):
    draw()
    page.open("mixed.svg")
    said = page.hover("parse")
    assert "Function in Python" in said and "Self 60.00%" in said
    page.search("lookup|write")
    assert "25.00%" in page.text("#matched") and "folded frames" in page.text("#matched")
    page.press("Show")
    assert INTERPRETER <= set(page.names())
    assert "interpreter=show" in page.run("return location.search")
    assert "25.00%" in page.text("#matched") and "folded frames" not in page.text("#matched")
    assert "of the interpreter" in page.hover("lookup")
    page.press("Fold")
    assert not INTERPRETER & set(page.names())


@pytest.mark.unsanitized("only the page's script is at work")
def test_a_graph_without_an_interpreter_has_no_switch(shop):
    assert shop.style("#interpreter", "display") == "none"

"""Many inputs are added up one at a time, and what is said of them stays short."""

from pathlib import Path

import pytest

from support.product import fold, run


def write_inputs(texts):
    for number, text in enumerate(texts):
        Path(f"in{number}").write_text(text)
    return [f"in{number}" for number in range(len(texts))]


def notes_of(texts):
    return [line.strip() for line in run("fold", *write_inputs(texts)).stderr.splitlines()[1:]]


def test_a_note_of_most_inputs_is_said_once():
    note, = notes_of(["a;b 1\n"] + ["a;b 1"] * 49)
    assert note.startswith("in1 and 48 more: The last line, 1,")


def test_notes_that_differ_only_in_their_numbers_are_said_once():
    note, = notes_of(["a;b 1\n" * number + "a;b 1" for number in range(50)])
    assert note.startswith("in0: The last line, 1,") and "49 more such notes" in note


def test_a_few_notes_each_name_their_input():
    notes = notes_of(["a;b 1", "a;b 1\n", "a;b 1\na;b 1"])
    assert [note[:22] for note in notes] == ["in0: The last line, 1,", "in2: The last line, 2,"]


@pytest.mark.parametrize("order", [1, -1])
def test_weights_are_given_up_for_all_inputs_wherever_the_odd_one_comes(order):
    timed = "loom 731 90.000100: 500 cycles:\n\t1620 spin (/loom)\n\n"
    inputs = write_inputs([timed, timed, "loom;weave 3\n"][::order])
    assert fold(*inputs, "--weight", "period") == {("loom", "spin"): 2, ("loom", "weave"): 3}


@pytest.mark.unsanitized("ASan needs more address space than the cap")
def test_memory_follows_the_sum_and_not_the_number_of_inputs():
    Path("deep").write_text("a;" * 50000 + "b 1\n")
    stacks = fold(*["deep"] * 200, prefix=("prlimit", f"--as={48 << 20}"))
    assert list(stacks.values()) == [200]

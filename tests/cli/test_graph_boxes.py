"""Random profiles are drawn, and rebuilt from the boxes alone."""

import random
import subprocess
from collections import Counter
from xml.sax.saxutils import escape

import pytest

from support.measure import peer
from support.product import fold, run

NAMES = ["a", "b <x>", "c&d", "all", "e (1 samples, 2%)", "tissé", "'f'", "g 7", "[unknown]"]
SEEDS = range(6)


def make_stacks(seed, names=NAMES):
    """With an odd seed, a sample is narrower than the tenth of a pixel to which tools round."""
    rng = random.Random(seed)
    stacks = Counter({("a", "a"): 30000 if seed % 2 else 1})
    for _ in range(200):
        stack = tuple(rng.choices(names, k=rng.randint(1, 6)))
        stacks[stack] += rng.choice([1, 1, 2, 3, 10, 50])
    return stacks


def as_text(stacks):
    return "".join(f"{';'.join(stack)} {count}\n" for stack, count in stacks.items())


def inclusive(stacks):
    boxes = Counter()
    for stack, count in stacks.items():
        for depth in range(len(stack) + 1):
            boxes[stack[:depth]] += count
    return boxes


def draw(stacks, in_pixels, direction, narrowest):
    """As other tools do: a box's own samples on its left, and the boxes in no order."""
    boxes = inclusive(stacks)
    scale = 1180 / boxes[()]
    free, elements = {}, []
    for stack, count in sorted(boxes.items()):
        start = free[stack[:-1]] if stack else 0
        free[stack[:-1]] = start + count
        free[stack] = start + stacks[stack]
        if count * scale < narrowest:
            continue
        left, right = (round(10 + edge * scale, 1) for edge in (start, start + count))
        place = (f'x="{left}" width="{right - left:.1f}"' if in_pixels else
                 f'x="{start * scale / 11.8:.4f}%" width="{count * scale / 11.8:.4f}%"')
        label = f'<text x="{13 + start * scale:.2f}"/>' if in_pixels else ""
        elements.append(f"<g><title>{escape(stack[-1]) if stack else 'all'} ({count:,} samples, "
                        f'1.00%)</title><rect {place} y="{200 + direction * 16 * len(stack)}"/>'
                        f"{label}</g>\n")
    random.Random(1).shuffle(elements)
    return f'<svg xmlns="http://www.w3.org/2000/svg">{"".join(elements)}</svg>'


def assert_exact_or_said_to_be_bounds(graph, stacks):
    found = fold(input=graph)
    if found != stacks:
        assert "shares are lower bounds" in run("fold", input=graph).stderr
        rebuilt = inclusive(found)
        del rebuilt[("[not drawn]",)]
        assert rebuilt.items() <= inclusive(stacks).items()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("in_pixels", [True, False])
def test_a_graph_with_every_box_gives_the_profile_exactly(seed, in_pixels):
    stacks = make_stacks(seed)
    for direction in 1, -1:
        assert fold(input=draw(stacks, in_pixels, direction, 0)) == stacks


@pytest.mark.parametrize("seed", SEEDS)
def test_a_graph_without_its_narrow_boxes_gives_lower_bounds_and_says_so(seed):
    stacks = make_stacks(seed)
    graph = draw(stacks, True, -1, 2)
    assert fold(input=graph) != stacks
    assert_exact_or_said_to_be_bounds(graph, stacks)


@pytest.mark.parametrize("seed", SEEDS)
def test_our_graph_without_its_profile_is_read_from_its_boxes(seed):
    stacks = make_stacks(seed, [*NAMES, "read_[k]", "Shed.open_[j]", "knot_[i]", "[incomplete]"])
    flags = [[], ["--inverted"], ["--reverse"]][seed // 2]
    graph = run("flame", "--no-embed", "--minwidth", "0", *flags, input=as_text(stacks)).stdout
    assert fold(input=graph) == stacks


@pytest.mark.skipif(not peer("flamegraph.pl"), reason="needs flamegraph.pl in FLAMEGRAPH_DIR")
@pytest.mark.parametrize("seed", SEEDS)
def test_graphs_of_the_real_script_are_read(seed):
    stacks = make_stacks(seed, [name for name in NAMES if name != "g 7"])
    flags = [[], ["--inverted"], ["--minwidth", "0"]][seed // 2]
    graph = subprocess.run([peer("flamegraph.pl"), *flags], input=as_text(stacks).encode(),
                           capture_output=True, check=True).stdout
    assert_exact_or_said_to_be_bounds(graph, stacks)

"""flame --flamechart, and the colours of wall time, in the picture without scripts."""

import random
import re
import subprocess
from pathlib import Path

import pytest

from support.graphs import Picture, draw, hue
from support.made_profiles import Sample, write_perf_script
from support.measure import peer
from support.product import fold, run
from support.timelines import stalled_shop, write_timeline

LINES = "main;write 2\nmain;read 1\nmain 1\nmain;read;parse 3\nmain;read 1\nidle 1\nmain;write 1\n"


def row(path, depth):
    """The titles at a depth, from left to right, without their shares."""
    boxes = Picture(path).boxes
    y = sorted({box.y for box in boxes}, reverse=True)[depth]
    return [box.title.split(" sample")[0] for box in sorted(boxes, key=lambda box: box.x)
            if box.y == y]


def test_folded_lines_keep_their_order_and_only_neighbours_merge():
    chart = draw(LINES, "--flamechart")
    assert row(chart, 1) == ["main (8", "idle (1", "main (1"]
    assert row(chart, 2) == ["write (2", "read (1", "read (4", "write (1"]
    assert Picture(chart).heading[0] == "Flame Chart"
    assert fold(chart) == fold(input=LINES)


def test_the_order_survives_a_filter_a_merge_and_fractions():
    Path("a").write_text("z 1.5\nskip 4\na 2\n")
    Path("b").write_text("a 1.25\nm 1\n")
    run("flame", "--flamechart", "a", "b", "--ignore", "skip", "-o", "chart.svg")
    widths = [(box.name, box.width) for box in Picture("chart.svg").boxes]
    assert [(name, round(5.75 * width / widths[0][1], 2)) for name, width in widths[1:]] == [
        ("z", 1.5), ("a", 3.25), ("m", 1)]


@pytest.mark.skipif(not peer("flamegraph.pl"), reason="needs flamegraph.pl in FLAMEGRAPH_DIR")
@pytest.mark.parametrize("flags", [[], ["--reverse"]])
def test_the_boxes_are_those_of_the_real_script(flags):
    chance = random.Random(3)
    text = "".join(f"{';'.join(chance.choices('abc', k=chance.randint(1, 4)))} "
                   f"{chance.randint(1, 9)}\n" for _ in range(60))
    theirs = subprocess.run([peer("flamegraph.pl"), "--flamechart", *flags], input=text, text=True,
                            capture_output=True, check=True).stdout
    ours = draw(text, "--flamechart", *flags).read_text()

    def boxes(graph):
        found = re.findall(r'<title>(\w+) \((\d+) samples[^<]*</title><rect x="(\S+)" y="(\d+)"',
                           graph)
        return [(name, count) for name, count, _, _ in
                sorted(found, key=lambda box: (int(box[3]), float(box[2])))]

    assert boxes(ours) == boxes(theirs) != []


def test_timed_samples_stand_in_the_order_of_time_thread_by_thread():
    names = ["zero", "alpha", "alpha", "zero", "beta"]
    samples = [Sample((f"thread-{tid}", name), seconds=(2 * at + tid) / 1000, tid=tid)
               for at, name in enumerate(names) for tid in (1, 2)]
    run("export", write_perf_script("in.txt", samples), "-o", "in.pb.gz")
    run("flame", "--flamechart", "in.pb.gz", "-o", "chart.svg")
    assert row("chart.svg", 1) == ["thread-1 (5", "thread-2 (5"]
    assert row("chart.svg", 2) == 2 * ["zero (1", "alpha (2", "zero (1", "beta (1"]


def test_a_chart_without_exact_times_says_how_far_its_order_holds():
    old = write_timeline("old.pb", stalled_shop(), 4, with_log=False)
    assert "only from one time slice" in run("flame", "--flamechart", old, "-o", "c.svg").stderr


def test_wall_time_is_coloured_by_state():
    shop = write_timeline("shop.pb", stalled_shop(), 4)
    run("flame", shop, "--time", "1.3-1.37", "-o", "wall.svg")
    picture = Picture("wall.svg")
    assert [hue(picture[name].fill) for name in ("checksum", "[runnable]", "pthread_join")] == [
        "green", "warm", "blue"]
    assert {"Running", "Runnable", "Blocked"} <= set(picture.heading)


def test_a_graph_of_wall_time_without_its_profile_is_still_read_as_wall_time():
    shop = write_timeline("shop.pb", stalled_shop(), 4)
    run("flame", shop, "--no-embed", "--minwidth", 0, "-o", "bare.svg")
    assert "microseconds of wall time" in run("report", "bare.svg").stderr
    assert fold("bare.svg") == fold(shop)

"""Inputs for the flame graph's tests, and the boxes of its picture."""

import random
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from support.product import run, run_json

SVG = "{http://www.w3.org/2000/svg}"

SEND = "main;serve;send;entry_SYSCALL_64_[k];tcp_sendmsg_[k]"
SOFTIRQ = "handle_softirqs_[k];net_rx_action_[k]"
WORKER_STACKS = {
    "main;serve;parse": 20,
    "main;serve;parse;parse;parse;scan_token": 10,
    "main;serve;Render;std::vector<std::pair<int, char>, std::allocator<int> >::push_back": 12,
    f"main;serve;Render;asm_common_interrupt_[k];{SOFTIRQ}": 5,
    "main;serve;render_footer": 6,
    SEND: 15,
    f"{SEND};nf_hook_slow_[k];nft_do_chain_[k]": 8,
    f"{SEND};__dev_xmit_skb_[k]": 3,
    f"{SEND};__dev_xmit_skb_[k];dev_hard_start_xmit_[k]": 4,
    f"{SEND};{SOFTIRQ};nf_hook_slow_[k]": 9,
}


@dataclass
class Sample:
    command: str
    tid: int
    cpu: int
    seconds: float
    period: int
    frames: list


def shop_samples():
    """Four seconds of two workers and a logger on two CPUs, with unequal periods.

    `warm_up` runs only in the first second. `rare_check` has one sample, too few to draw.
    """
    generator = random.Random(1)
    for number in range(4000):
        tid = generator.choices((11, 12, 13), (5, 4, 1))[0]
        stack = generator.choices(list(WORKER_STACKS), list(WORKER_STACKS.values()))[0]
        if tid == 13:
            stack = "main;write_log"
        elif number < 1000 and number % 2:
            stack = "main;warm_up"
        period = generator.randint(500_000, 1_500_000)
        if number == 2500:
            tid, stack, period = 11, "main;serve;render_footer;rare_check", 500_000
        yield Sample("logger" if tid == 13 else "worker", tid, int(generator.random() < 0.3),
                     number / 1000, period, stack.split(";"))


def perf_script(samples):
    """As `perf script -F +srcline` prints them. A function's line is the length of its name."""
    lines = []
    for sample in samples:
        lines.append(f"{sample.command} 10/{sample.tid} [{sample.cpu:03}] "
                     f"{100 + sample.seconds:.6f}: {sample.period} cpu-clock:")
        for name in reversed(sample.frames):
            if name.endswith("_[k]"):
                lines.append(f"\tffffffff81000010 {name[:-4]}+0x10 ([kernel.kallsyms])")
            else:
                lines += [f"\t401010 {name}+0x10 (/opt/shop/bin/shop)", f"  shop.c:{len(name)}"]
        lines.append("")
    return "\n".join(lines) + "\n"


def percent(fraction):
    return f"{100 * fraction:.2f}%"


def weight(samples, holds=lambda sample: True):
    return sum(sample.period for sample in samples if holds(sample))


def folded(stacks):
    return "".join(f"{stack} {count}\n" for stack, count in stacks.items())


def draw(text, *flags, name="graph.svg"):
    """As flamegraph.pl is used: from standard input to standard output."""
    Path(name).write_bytes(run("flame", *flags, input=text).stdout.encode())
    return Path(name)


def reported(*arguments):
    """The first row of a report."""
    return run_json("report", *arguments)["profiles"][0]["symbols"][0]


@dataclass
class Box:
    name: str
    title: str
    label: str
    fill: str
    x: float
    y: float
    width: float
    height: float


class Picture:
    """What a file shows without scripts."""

    def __init__(self, path):
        self.root = ElementTree.parse(path).getroot()
        self.heading = [text.text for text in self.part("heading").iter(SVG + "text")]
        self.boxes = [self.read_box(group) for group in self.part("frames")]

    def part(self, name):
        return self.root.find(f".//*[@id='{name}']")

    @staticmethod
    def read_box(group):
        title, rect = group.findtext(SVG + "title"), group.find(SVG + "rect")
        return Box(title.rsplit(" (", 1)[0], title, group.findtext(SVG + "text", ""),
                   rect.get("fill"), *(float(rect.get(key)) for key in "x y width height".split()))

    def names(self):
        return {box.name for box in self.boxes}

    def __getitem__(self, name):
        """The widest box of that name."""
        return max((box for box in self.boxes if box.name == name), key=lambda box: box.width)


def channels(colour):
    """Of "#rrggbb" or "rgb(r, g, b)"."""
    if colour.startswith("#"):
        return tuple(bytes.fromhex(colour[1:]))
    return tuple(map(int, re.findall(r"\d+", colour)[:3]))


def hue(colour):
    red, green, blue = channels(colour)
    if max(red, green, blue) - min(red, green, blue) < 20:
        return "grey"
    if green < min(red, blue):
        return "purple"
    return "warm" if red >= max(green, blue) else "blue" if blue > green else "green"

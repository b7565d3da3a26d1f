"""Profiles that a test makes up, and what a report of them must say, worked out the slow way."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from support.product import run_json

KERNEL = "_[k]"
FRAME_KINDS = {"user": 0, "kernel": 1, "command": 2}


@dataclass(frozen=True)
class Sample:
    """A frame is NAME, NAME_[k], or NAME@MODULE; for write_stored, also NAME@MODULE@FILE:LINE."""

    stack: tuple  # the command, then from the root to the leaf
    weight: int = 1
    seconds: float = 0
    tid: int = 1
    cpu: int = 0
    count: int = 1  # for write_stored


def write_folded(path, counts):
    """From {"root;...;leaf": count}."""
    lines = "".join(f"{stack} {count}\n" for stack, count in counts.items())
    Path(path).write_text(lines, errors="surrogateescape")
    return path


def write_perf_script(path, samples, event="cpu-clock"):
    with open(path, "w") as file:
        for sample in sorted(samples, key=lambda sample: sample.seconds):
            command, *frames = sample.stack
            file.write(f"{command} 1/{sample.tid} [{sample.cpu:03}] {100 + sample.seconds:.6f}: "
                       f"{sample.weight} {event}:\n")
            for frame in reversed(frames):
                name, _, module = frame.removesuffix(KERNEL).partition("@")
                if frame.endswith(KERNEL):
                    file.write(f"\tffffffff81000100 {name}+0x10 ([kernel.kallsyms])\n")
                else:
                    file.write(f"\t401000 {name}+0x10 ({module or '/opt/app'})\n")
            file.write("\n")
    return path


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Protocol Buffers, from (number, integer or bytes) pairs."""
    return b"".join(varint(number << 3) + varint(value) if isinstance(value, int)
                    else varint(number << 3 | 2) + varint(len(value)) + value
                    for number, value in fields)


def write_stored(path, samples, event="cpu-clock", unit="nanoseconds", seconds=1, **settings):
    """Our own stored form, which alone has lines, waits and whole CPUs. See docs/formats.md."""
    strings, locations, fields = {"": 0}, {}, []

    def string(text):
        return strings.setdefault(text, len(strings))

    def location(frame, is_command):
        if (frame, is_command) not in locations:
            number = locations[frame, is_command] = len(locations) + 1
            name, module, place = (frame.removesuffix(KERNEL) + "@@").split("@")[:3]
            file, _, line = place.partition(":")
            kind = "command" if is_command else "kernel" if frame.endswith(KERNEL) else "user"
            fields.append((3, message((1, number), (5, string(module)))))
            fields.append((5, message((1, number), (2, string(name)), (4, string(file)))))
            address = number << 4 | FRAME_KINDS[kind]
            fields.append((4, message((1, number), (2, number), (3, address),
                                      (4, message((1, number), (2, int(line or 0)))))))
        return locations[frame, is_command]

    for sample in samples:
        stack = [(1, location(frame, depth == 0)) for depth, frame in enumerate(sample.stack)]
        fields.append((2, message(*reversed(stack), (2, sample.count), (2, sample.weight))))
    for kind, kind_unit in ("samples", "count"), (event, unit):
        fields.append((1, message((1, string(kind)), (2, string(kind_unit)))))
    for key, value in {"format": 1, "event": event, "unit": unit, **settings}.items():
        fields.append((13, string(f"#flamerig.{key}={value}")))
    fields.append((10, int(seconds * 1e9)))
    Path(path).write_bytes(message(*fields, *((6, text.encode()) for text in strings)))
    return path


def rows(*arguments, column=0, **options):
    """A report's rows by name."""
    symbols = run_json("report", *arguments, **options)["profiles"][column]["symbols"]
    return {symbol["name"]: symbol for symbol in symbols}


def changes(*arguments, **options):
    """A diff's rows by name, in their order."""
    return {change["name"]: change for change in run_json("diff", *arguments, **options)["changes"]}


def flagged(*arguments, **options):
    return {name for name, change in changes(*arguments, **options).items()
            if change["significant"]}


def line_with(text, words):
    """The one line that has these words, with its runs of spaces made one."""
    found = list(filter(re.compile(rf"(?<!\w){re.escape(words)}(?!\w)").search, text.splitlines()))
    assert len(found) == 1, f"{len(found)} lines have {words!r}:\n{text}"
    return " ".join(found[0].split())


def wilson(hits, trials):
    """The roots of the score equation, in percent."""
    square = 1.959963984540054**2
    centre = hits + square / 2
    reach = math.sqrt(square * (hits * (trials - hits) / trials + square / 4))
    return 100 * (centre - reach) / (trials + square), 100 * (centre + reach) / (trials + square)

"""Reads a pprof file's samples as another tool would, with none of our own readers."""

import gzip
from collections import defaultdict

from support.pprof import varint

# A label may be added, and would otherwise split a sample.
LABELS = ("pid", "tid", "cpu", "slice", "flags")


def take_varint(stream):
    number = 0
    for place, byte in enumerate(stream):
        number |= (byte & 0x7f) << 7 * place
        if byte < 0x80:
            return number
    return None


def decode(message):
    """{field's number: its values}. pprof has only varints and bytes."""
    fields = defaultdict(list)
    stream = iter(message)
    while (tag := take_varint(stream)) is not None:
        value = take_varint(stream)
        fields[tag >> 3].append(bytes(next(stream) for _ in range(value)) if tag & 7 else value)
    return fields


def numbers(values):
    """Of a repeated field, packed or not."""
    stream = iter(b"".join(varint(value) if isinstance(value, int) else value for value in values))
    return list(iter(lambda: take_varint(stream), None))


def one(fields, number):
    return fields[number][0] if fields[number] else 0


def read_samples(output):
    """A line for each sample: its labels, its frames from the leaf, its count and its weight."""
    profile = decode(gzip.decompress(output.encode(errors="surrogateescape")))
    strings = [text.decode(errors="surrogateescape") for text in profile[6]]
    mappings, locations, functions = (
        {one(entry, 1): entry for entry in map(decode, profile[number])} for number in (3, 4, 5))

    def frames(location):
        module = strings[one(mappings[one(location, 2)], 5)] if one(location, 2) else ""
        for line in map(decode, location[4]):
            function = functions[one(line, 1)]
            yield f"{strings[one(function, 2)]} {strings[one(function, 4)]}:{one(line, 2)} {module}"

    samples = defaultdict(lambda: [0, 0])
    for sample in map(decode, profile[2]):
        labels = {strings[one(label, 1)]: one(label, 3) for label in map(decode, sample[3])}
        key = ";".join([*(f"{name}={labels[name]}" for name in LABELS if name in labels),
                        *(frame for at in numbers(sample[1]) for frame in frames(locations[at]))])
        samples[key] = [sum(pair) for pair in zip(samples[key], numbers(sample[2]))]
    return sorted(f"{key} {count} {weight}" for key, (count, weight) in samples.items())

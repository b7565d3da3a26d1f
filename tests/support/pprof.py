"""Encodes pprof messages as another profiler would, or as none should."""


def varint(number):
    number %= 1 << 64
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7f | 0x80)
        number >>= 7
    return bytes([*encoded, number])


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def sample(locations, *values):
    """The leaf is first."""
    return field(2, field(1, b"".join(map(varint, locations))) +
                 field(2, b"".join(map(varint, values))))


def location(number, *functions, mapping=0, address=0):
    """Each function is inlined into the next."""
    lines = b"".join(field(4, field(1, function)) for function in functions)
    return field(4, field(1, number) + field(2, mapping) + field(3, address) + lines)


def profile(*parts, names=(b"main",), types=((b"samples", b"count"),), paths=(), comments=()):
    """Functions and mappings are numbered from 1, in the order of `names` and `paths`."""
    strings = [b""]

    def string(text):
        strings.append(text)
        return len(strings) - 1

    return b"".join([
        *(field(1, field(1, string(kind)) + field(2, string(unit))) for kind, unit in types),
        *parts,
        *(field(3, field(1, i) + field(5, string(path))) for i, path in enumerate(paths, 1)),
        *(field(5, field(1, i) + field(2, string(name))) for i, name in enumerate(names, 1)),
        *(field(13, string(comment)) for comment in comments),
        *(field(6, text) for text in strings),
    ])

"""A stored frame has its address in its module and that module's build id, and no live address."""

import gzip
import re
import shutil
from bisect import bisect_right
from collections import defaultdict, namedtuple
from pathlib import Path

import pytest

from support.access import needs_root
from support.names import (FREQUENCY, INLINED, SECONDS, build_id, build_program,
                           build_with_library, environment, split_debug, tool)
from support.product import run

Location = namedtuple("Location", "path build_id address names")

IN_KERNEL = ("dd", "if=/dev/zero", "of=/dev/null", "bs=64k", "count=100000")
# A loop in anonymous memory, for x86-64: mov $0x20000000,%ecx; dec %ecx; jnz; ret
GENERATED = """
import ctypes, mmap
code = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
code.write(bytes.fromhex("b900000020 ffc9 75fc c3"))
ctypes.CFUNCTYPE(None)(ctypes.addressof(ctypes.c_char.from_buffer(code)))()
"""
# No module is this large, and randomisation puts nothing this low.
LARGEST_ADDRESS = 1 << 30


def fields(message):
    """{number: [integer or bytes]} of a Protocol Buffers message."""
    at = 0

    def varint():
        nonlocal at
        start = at
        while message[at] & 0x80:
            at += 1
        at += 1
        return sum((byte & 0x7f) << 7 * i for i, byte in enumerate(message[start:at]))

    found = defaultdict(list)
    while at < len(message):
        key, value = varint(), varint()
        if key & 7 == 2:
            value, at = message[at:at + value], at + value
        found[key >> 3].append(value)
    return found


def stored_locations():
    """Each one's names are outermost first."""
    profile = fields(gzip.decompress(Path("stored.pb.gz").read_bytes()))
    strings = [text.decode() for text in profile[6]]
    mappings = {sum(entry[1]): entry for entry in map(fields, profile[3])}
    names = {sum(entry[1]): strings[sum(entry[2])] for entry in map(fields, profile[5])}
    locations = []
    for entry in map(fields, profile[4]):
        mapping = mappings.get(sum(entry[2]), fields(b""))
        lines = [names[sum(fields(line)[1])] for line in reversed(entry[4])]
        locations.append(Location(strings[sum(mapping[5])], strings[sum(mapping[6])],
                                  sum(entry[3]), tuple(lines)))
    assert all(location.address < LARGEST_ADDRESS for location in locations), locations
    return locations


def record_live(*command):
    run("-F", FREQUENCY, "-o", "stored.pb.gz", "--", *command, env=environment())
    return stored_locations()


def record_by_perf(*command):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")
    tool("perf", "record", "-q", "--no-bpf-event", "--no-buildid-cache", "-e", "cpu-clock",
         "-F", 499, "-o", "perf.data", "--call-graph", "dwarf", "--", *command)
    run("export", "perf.data", "-o", "stored.pb.gz", env=environment())
    return stored_locations()


both_ways = pytest.mark.parametrize("record", [record_live, record_by_perf],
                                    ids=["live", "perf.data"])


def functions_of(file):
    rows = re.findall(r"(?m)^(\w+) (\w+) [tT] (\w+)$", tool("nm", "-S", file))
    return {name: range(int(start, 16), int(start, 16) + int(size, 16))
            for start, size, name in rows}


def assert_agrees_with_binutils(locations, file, *expected):
    own = [location for location in locations if location.path == str(file)]
    functions = functions_of(file)
    assert {location.build_id for location in own} == {build_id(file)}
    assert set(expected) <= {location.names for location in own}
    for location in own:
        if location.names[0] in functions:
            assert location.address in functions[location.names[0]], location


@both_ways
def test_an_address_lies_in_its_function_by_nm_and_the_build_id_is_readelfs(record):
    program, library = build_with_library()
    locations = record(program, SECONDS)
    assert_agrees_with_binutils(locations, program, ("main",))
    assert_agrees_with_binutils(locations, library, INLINED[:1], INLINED[1:])


def test_a_program_at_a_fixed_address_keeps_it():
    program = build_program("-no-pie")
    assert_agrees_with_binutils(record_live(program, SECONDS), program, ("main",), INLINED[1:])


def test_a_frame_without_a_name_has_the_address_by_which_to_name_it_later():
    program = build_program()
    hot = functions_of(program)["hidden_loop"]
    split_debug(program, link=False).unlink()
    own = [location for location in record_live(program, SECONDS) if location.path == str(program)]
    assert {location.build_id for location in own} == {build_id(program)}
    assert {location.names for location in own if location.address in hot} == {("[program]",)}


def test_generated_code_has_no_address():
    locations = record_live("/usr/bin/python3", "-c", GENERATED)
    assert {(location.address, location.build_id) for location in locations
            if location.path == "[anonymous]"} == {(0, "")}


def kernel_build_id():
    notes = Path("/sys/kernel/notes").read_bytes()
    return re.search(rb"\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0(.{20})", notes, re.DOTALL)[1].hex()


@needs_root
@both_ways
def test_a_kernel_address_counts_from_stext(record):
    names_at = defaultdict(set)
    for line in Path("/proc/kallsyms").read_text().splitlines():
        address, _, name, *module = line.split()
        if not module and not name.startswith(("__pfx_", "__cfi_")):
            names_at[int(address, 16)].add(name)
    starts = sorted(names_at)
    text_start = next(start for start in starts if "_stext" in names_at[start])

    own = [location for location in record(*IN_KERNEL)
           if location.path == "[kernel]" and location.address]
    assert any(location.names == ("vfs_read",) for location in own)
    assert {location.build_id for location in own} == {kernel_build_id()}
    for location in own:
        start = starts[bisect_right(starts, text_start + location.address) - 1]
        assert any(location.names[0] in name for name in names_at[start]), location

"""perf.data files written by hand: what this machine's perf cannot make, and damage."""

import os
import random
import struct
import subprocess
from pathlib import Path

import pytest

from support.product import PROFILE, fold, run, run_json

IP, TID, TIME, CALLCHAIN, PERIOD, REGISTERS, STACK, IDENTIFIER = (
    1 << bit for bit in (0, 1, 2, 5, 8, 12, 13, 16))
FIELDS = IDENTIFIER | IP | TID | TIME | PERIOD | CALLCHAIN
SAMPLE_ID_ALL = 1 << 18
IN_KERNEL, IN_USER = 1, 2
KERNEL_CONTEXT, USER_CONTEXT, DEFERRED_CONTEXT = 2**64 - 128, 2**64 - 512, 2**64 - 640
PID = 77


def record(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def padded(text):
    return text.encode() + bytes(8 - len(text) % 8)


def side(kind, body, time, misc=IN_USER):
    return record(kind, body + struct.pack("<IIQQ", PID, PID, time, 1), misc)


def name(text, time=1):
    return side(3, struct.pack("<II", PID, PID) + padded(text), time)


def mapping(path, start=0x1000, offset=0, time=1, misc=IN_USER):
    return side(1, struct.pack("<IIQQQ", PID, PID, start, 1 << 24, offset) + padded(path), time,
                misc)


def sample(time, event=1, period=1, address=0x1800, more=b""):
    in_kernel = address >> 63
    body = struct.pack("<QQIIQQ3Q", event, address, PID, PID, time, period, 2,
                       KERNEL_CONTEXT if in_kernel else USER_CONTEXT, address)
    return record(9, body + more, IN_KERNEL if in_kernel else IN_USER)


def attributes(fields=FIELDS):
    return struct.pack("<IIQQQQQ", 0, 128, 0, 1, fields, 0, SAMPLE_ID_ALL).ljust(128, b"\0")


def piped(*records, events=("cycles",), fields=FIELDS):
    """The events have the ids 1, 2 and so on."""
    header = b"".join(record(64, attributes(fields) + struct.pack("<Q", number))
                      + record(78, struct.pack("<QQ", 2, number) + padded(title))
                      for number, title in enumerate(events, 1))
    return b"PERFILE2" + struct.pack("<Q", 16) + header + b"".join(records)


def stored(*records, finished=True):
    body = b"".join(records)
    header = struct.pack("<8s8Q32x", b"PERFILE2", 104, 144, 104, 144, 248,
                         len(body) if finished else 0, 0, 0)
    return header + attributes() + struct.pack("<QQ", 0, 0) + body


def feature(number, text):
    return record(80, struct.pack("<QI", number, len(padded(text))) + padded(text) + bytes(4))


END_OF_ROUND = record(68, b"")
START = name("job") + mapping("/absent/first")
AFTER_START = len(stored(START))
FIRST = ("job", "[incomplete]", "[first]")


def described(contents, *arguments):
    return run_json("report", *arguments, input=contents)["profiles"][0]


def refusal(contents):
    Path("bad.data").write_bytes(contents)
    said = run("fold", "bad.data", status=2).stderr
    assert "bad.data" in said
    return said


@pytest.mark.parametrize("form", [piped, stored])
def test_records_are_put_in_the_order_of_time_across_rounds(form):
    contents = form(START, sample(10), sample(30), END_OF_ROUND, mapping("/absent/second", time=20),
                    END_OF_ROUND, sample(40))
    assert fold(input=contents) == {FIRST: 1, ("job", "[incomplete]", "[second]"): 2}


def test_shares_go_by_period():
    profile = described(stored(START, sample(10, period=7), sample(11, period=93)))
    assert (profile["samples"], profile["weight"], profile["unit"]) == (2, 100, "cycles")


def test_one_event_on_the_two_pmus_of_a_hybrid_cpu_is_one_event():
    contents = piped(START, sample(10, 1), sample(11, 2), sample(12, 3),
                     events=("cpu_core/cycles/P", "cpu_atom/cycles/P", "instructions"))
    assert fold(input=contents) == fold("--event", "cycles", input=contents) == {FIRST: 2}
    assert fold("--event", "instructions", input=contents) == {FIRST: 1}


@pytest.mark.parametrize("pmus", [("cpu_core", "cpu_atom"), ("armv8_a72", "armv8_a53")])
def test_event_chooses_one_kind_of_core(pmus):
    events = [f"{pmu}/cycles/" for pmu in pmus]
    contents = piped(START, sample(10, 1), sample(11, 2), sample(12, 2), events=events)
    assert [fold("--event", event, input=contents) for event in (*events, "cycles")] == [
        {FIRST: 1}, {FIRST: 2}, {FIRST: 3}]
    idle_core = piped(START, sample(10, 2), events=events)
    assert "no samples" in run("fold", "--event", events[0], input=idle_core, status=2).stderr


def test_a_first_event_without_samples_gives_way_to_the_next_and_the_others_are_noted():
    contents = piped(START, sample(10, 2), sample(11, 3), events=("faults", "cycles", "branches"))
    assert fold(input=contents) == {FIRST: 1}
    assert "Choose another event with --event: branches" in run("fold", input=contents).stderr


@pytest.mark.parametrize("part", [2, 4, 6, 8, 12])
def test_an_empty_part_of_the_header_is_not_damage(part):
    assert fold(input=piped(record(80, struct.pack("<Q", part)), START, sample(2))) == {FIRST: 1}
    contents = bytearray(stored(START, sample(2)))
    struct.pack_into("<Q", contents, 72, 1 << part)
    assert fold(input=bytes(contents) + struct.pack("<QQ", len(contents) + 16, 0)) == {FIRST: 1}


def test_lost_samples_are_counted_once():
    in_ring = side(2, struct.pack("<QQ", 1, 5), time=11)
    repeated_at_the_end = side(13, struct.pack("<Q", 5), time=0)
    profile = described(stored(START, sample(10), in_ring, repeated_at_the_end))
    assert profile["quality"]["lost"] == 5


def uncompressed_zstd(contents):
    return b"\x28\xb5\x2f\xfd\0\x58" + (len(contents) << 3 | 1).to_bytes(3, "little") + contents


@pytest.mark.parametrize("wrap", [
    lambda part: record(81, part),
    lambda part: record(83, struct.pack("<Q", len(part)) + part + bytes(-len(part) % 8)),
], ids=["first form", "padded form"])
def test_a_record_can_span_compressed_ones(wrap):
    packed = uncompressed_zstd(START + sample(10) + sample(11))
    parts = [wrap(packed[at:at + 37]) for at in range(0, len(packed), 37)]
    assert fold(input=piped(*parts)) == {FIRST: 2}
    assert "ends inside a compressed record" in refusal(piped(*parts[:-1]))
    assert "a compressed record is damaged" in refusal(piped(wrap(b"not of zstd")))


def test_what_a_killed_perf_left_is_read_with_a_note():
    contents = stored(START, sample(10), sample(11), finished=False)[:-9]
    assert fold(input=contents) == {FIRST: 1}
    assert "perf was killed" in run("fold", input=contents).stderr


def test_the_frames_of_another_kernel_get_no_names_from_ours():
    text = 0xffffffff81000000
    contents = piped(feature(4, "0.0.1-other"), name("job"),
                     mapping("[kernel.kallsyms]_text", text, text, time=0, misc=IN_KERNEL),
                     *(sample(10 + page, address=text + page * 4096) for page in range(50)))
    assert len(fold(input=contents)) == 1
    assert "the recording's kernel 0.0.1-other is not the running" in run(
        "fold", input=contents).stderr


def test_a_kernel_that_is_described_after_its_samples_has_its_names():
    with open("/proc/kallsyms") as symbols:
        addresses = {line.split()[2]: int(line.split()[0], 16) for line in symbols}
    text = addresses.get("_text")
    if not text:
        pytest.skip("the kernel's addresses are hidden")
    contents = piped(feature(4, os.uname().release), name("job"),
                     sample(10, address=addresses["vfs_read"]), END_OF_ROUND, END_OF_ROUND,
                     mapping("[kernel.kallsyms]_text", text, text, time=0, misc=IN_KERNEL))
    assert fold(input=contents) == {("job", "vfs_read_[k]"): 1}


@pytest.mark.parametrize("executes", [False, True])
def test_a_process_that_is_described_after_its_samples_has_its_files_unless_it_ran_exec(executes):
    execution = side(3, struct.pack("<II", PID, PID) + padded("job"), 20, misc=IN_USER | 1 << 13)
    contents = piped(sample(10), execution * executes, END_OF_ROUND, END_OF_ROUND,
                     name("job", time=0), mapping("/absent/first", time=0))
    assert fold(input=contents) == {
        (f":{PID}", "[incomplete]", "[unknown]") if executes else FIRST: 1}


@pytest.mark.parametrize("ours", [True, False])
def test_a_vdso_without_a_build_id_has_names_only_under_our_kernel(ours):
    start = 0x7f0000000000
    contents = piped(feature(4, os.uname().release if ours else "0.0.1-other"), name("job"),
                     mapping("[vdso]", start),
                     *(sample(10 + at, address=start + at) for at in range(0, 8192, 8)))
    leaves = {stack[-1] for stack in fold(input=contents)}
    if ours:
        assert "__vdso_clock_gettime" in leaves
    else:
        assert leaves == {"[vdso]"}
        assert "it may be another kernel's" in run("fold", input=contents).stderr


@pytest.mark.parametrize("contents, cause", [
    (b"2ELIFREP" + bytes(200), "big-endian"),
    (piped(feature(6, "riscv64"), sample(10, more=bytes(16)), fields=FIELDS | REGISTERS | STACK),
     "cannot unwind stacks that were recorded on riscv64"),
    (piped(START, sample(10).replace(struct.pack("<Q", USER_CONTEXT),
                                     struct.pack("<Q", DEFERRED_CONTEXT))), "deferred call chains"),
], ids=["big-endian", "another processor", "deferred"])
def test_what_we_cannot_unwind_is_refused_with_the_command_that_converts_it(contents, cause):
    said = refusal(contents)
    assert cause in said and "perf script -i" in said


@pytest.mark.parametrize("contents, cause", [
    (stored(START), "holds no samples"),
    (stored(START, struct.pack("<IHH", 9, 0, 0)), f"byte {AFTER_START}: a record is damaged"),
    (stored(START, record(9, bytes(16))), f"byte {AFTER_START}: a record is damaged"),
    (piped(START, sample(10, 9), events=("one", "two")), "belongs to no event"),
    (piped(START, sample(10))[:-4], "ends inside a record"),
    (stored(START, sample(10))[:-4], f"truncated at byte {len(stored(START, sample(10))) - 4}"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_damage_is_refused_with_its_place_and_cause(contents, cause):
    assert cause in refusal(contents)


def test_periods_that_overflow_are_refused():
    assert "overflow" in refusal(stored(START, sample(10, period=2**63), sample(11, period=2**63)))


@pytest.mark.parametrize("form", [piped, stored])
def test_scattered_damage_gives_a_profile_or_an_error(form):
    generator = random.Random(4)
    whole = form(START, sample(10), END_OF_ROUND, sample(11))
    statuses = set()
    for _ in range(40):
        damaged = bytearray(whole)
        for _ in range(3):
            damaged[generator.randrange(8, len(whole))] = generator.choice((0, 1, 0x80, 0xff))
        statuses.add(subprocess.run([PROFILE, "fold"], input=damaged, capture_output=True,
                                    timeout=60).returncode)
    assert statuses == {0, 2}

"""Builds the programs of fixtures/names in the current directory, and judges their names."""

import os
import re
import shutil
import subprocess
from collections import namedtuple
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.product import FIXTURES, SERVER, fold, run, share

NAMES = FIXTURES / "names"
NAME_ADDRESSES = SERVER.parent / "tests/name_addresses"

SECONDS = 0.3
FREQUENCY = 2000
# What work.c calls: with debug information, and by symbols alone.
INLINED = ("work", "hidden_loop", "inlined_outer", "inlined_inner")
SYMBOLS = INLINED[:2]
# In an ELF file's header.
SECTION_TABLE_OFFSET = 0x28
SECTION_COUNT_OFFSET = 0x3c

Place = namedtuple("Place", "name file line")


def needs_program(name):
    return pytest.mark.skipif(not shutil.which(name), reason=f"{name} is not installed")


def tool(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True,
                          **options).stdout


def build(output, *sources, flags=(), compiler="cc"):
    """Functions stay in the order of the source, and every call stays a call."""
    order = ("-fno-toplevel-reorder",) if compiler == "cc" else ()
    tool(compiler, "-O2", "-g", "-fno-optimize-sibling-calls", *order, "-Wl,--build-id",
         "-o", output, *(NAMES / source for source in sources), *flags)
    return Path(output).resolve()


def build_program(*flags, output="program", compiler="cc"):
    return build(output, "main.c", "work.c", flags=flags, compiler=compiler)


def build_library(*flags, output="libwork.so"):
    return build(output, "work.c", flags=("-shared", "-fPIC", *flags))


def build_with_library():
    library = build_library()
    return build("program", "main.c", flags=(library,)), library


def split_debug(file, debug=None, link=True):
    """Strips a file, and moves what it loses to `debug`."""
    debug = Path(debug or f"{file}.debug")
    debug.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", file, debug)
    tool("objcopy", "--strip-all", *([f"--add-gnu-debuglink={debug}"] if link else []), file)
    return debug


def keep_only_minidebuginfo(program):
    debug = split_debug(program, link=False)
    tool("objcopy", "--strip-debug", debug)
    tool("xz", debug)
    tool("objcopy", f"--add-section=.gnu_debugdata={debug}.xz", program)


def build_id(file):
    return re.search(r"Build ID: (\w+)", tool("readelf", "-n", file, stderr=subprocess.DEVNULL))[1]


def section(file, name):
    """Its address, its offset in the file and its size."""
    found = re.search(rf" {re.escape(name)} +\w+ +(\w+) (\w+) (\w+)", tool("readelf", "-SW", file))
    return [int(number, 16) for number in found.groups()]


def code_of(file):
    start, _, size = section(file, ".text")
    return range(start, start + size)


def symbol(file, name):
    return int(re.search(rf"(?m)^(\w+) . {re.escape(name)}$", tool("nm", file))[1], 16)


def overwrite(file, offset, contents):
    with open(file, "r+b") as opened:
        opened.seek(offset)
        opened.write(contents)


def line_of(source, words):
    lines = (NAMES / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if words in line)


def environment(**added):
    """With no debuginfod server but one that the test names."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("DEBUGINFOD")}
    return {**kept, "no_proxy": "*", **{name: str(value) for name, value in added.items()}}


def name_addresses(file, addresses, *wanted_id, **variables):
    """For each address its Places, outermost first; and the notes."""
    lines = tool(NAME_ADDRESSES, file, *wanted_id, input="".join(f"{at:x}\n" for at in addresses),
                 env=environment(**variables), errors="replace", timeout=120).split("\n")
    answers = [[Place(*frame.rsplit("|", 2)) for frame in line.split("\t")]
               for line in lines[:len(addresses)]]
    return answers, "\n".join(lines[len(addresses):])


def names_of(answer):
    return tuple(place.name for place in answer)


@dataclass
class Recording:
    stacks: dict
    said: str

    def assert_whole(self):
        assert share(self.stacks, "[incomplete]") <= 1, self.said

    def assert_implies(self, *calls, under="main"):
        """Judges the stacks that hold `under` or one of `calls`, which must be most of them.

        99% of those hold `under`, and go on through `calls` in order as far as they go. 90% reach
        the last call. A stack with none of `calls` may be elsewhere, as in reading the clock.
        """
        def is_right(stack):
            below = frames_below(stack, under)
            return under in stack and (below == calls[:len(below)] or not set(calls) & set(stack))

        judged = {stack: count for stack, count in self.stacks.items()
                  if {under, *calls} & set(stack)}
        evidence = sorted(self.stacks.items(), key=lambda item: -item[1])[:5], self.said
        self.assert_whole()
        assert share(self.stacks, judged.__contains__) >= 75, evidence
        assert share(judged, is_right) >= 99, evidence
        assert share(judged, lambda stack: frames_below(stack, under) == calls) >= 90, evidence


def frames_below(stack, caller):
    inner = stack[stack.index(caller) + 1:] if caller in stack else ()
    return tuple(frame for frame in inner if not frame.endswith("_[k]"))


def profile(*arguments, prefix=(), **variables):
    said = run("-F", FREQUENCY, "-o", "names.pb.gz", *arguments, prefix=prefix,
               env=environment(**variables)).stderr
    return Recording(fold("names.pb.gz"), said)


def record(*command, **options):
    return profile("--", *command, **options)


def record_shell(script, *, under=(), **options):
    return record(*under, "sh", "-ec", script, **options)


def start_working(start, *command):
    """Returns the process once it has loaded its libraries."""
    process = start(*command, stdout=subprocess.PIPE)
    with process.stdout:
        assert process.stdout.readline() == b"ready\n"
    return process

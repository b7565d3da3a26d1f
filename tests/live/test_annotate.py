"""`profile annotate`: a function's lines and instructions, and the files that they come from."""

import csv
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import debug_server
from support.product import FIXTURES, fold, run, run_json
from support.stack_kinds import perf

SOURCE = (FIXTURES / "annotate/mixer.c").read_text()
ROUNDS = 6000
on_x86 = pytest.mark.skipif(os.uname().machine != "x86_64", reason="it names x86's instructions")


def line_with(words):
    return next(number for number, line in enumerate(SOURCE.split("\n"), 1) if words in line)


def build(*flags, source=SOURCE):
    Path("src").mkdir(exist_ok=True)
    Path("src/mixer.c").write_bytes(source.encode(errors="surrogateescape"))
    subprocess.run(["gcc", "-O2", "-g", "-Wl,--build-id", *flags, "-o", "mixer", "src/mixer.c"],
                   check=True)


def record(*flags, rounds=ROUNDS // 4, **options):
    build(*flags, **options)
    run("-F", 4000, "-o", "mixer.svg", "--", "./mixer", rounds)


def annotate(name, *flags, **options):
    return run_json("annotate", "mixer.svg", name, *flags, **options)


def hottest(rows, column="self"):
    return max(rows, key=lambda row: row[column])


def make_newer(path):
    later = Path("mixer.svg").stat().st_mtime + 10
    os.utime(path, (later, later))


@on_x86
def test_lines_and_instructions_add_up_to_the_functions_own_and_inlined_samples():
    record()
    own = sum(count for stack, count in fold("mixer.svg").items()
              if stack[-1] in ("mix", "scramble"))
    found = annotate("mix")
    lines, instructions = found["lines"], found["instructions"]
    assert own == found["self"] > 50
    assert sum(row["self"] for row in lines) == own == sum(row["self"] for row in instructions)
    assert [row["text"] for row in lines] == [SOURCE.split("\n")[row["line"] - 1] for row in lines]
    assert line_with("without code") in [row["line"] for row in lines]
    assert hottest(lines)["line"] == line_with("the inlined call")
    assert hottest(lines)["inlined"] == ["scramble"]
    division = next(i for i, row in enumerate(instructions) if row["text"].startswith("div"))
    assert instructions[division]["inlined"] == "scramble"
    assert instructions.index(hottest(instructions)) in (division, division + 1)

    inlined = annotate("scramble")
    assert hottest(inlined["lines"])["line"] == line_with("the division")
    assert {row["function"] for row in inlined["instructions"]} == {"mix"}

    caller = annotate("main")
    assert hottest(caller["lines"], "calls")["line"] == line_with("the real call")
    assert re.fullmatch(r"callq? +0x\w+ <mix>", hottest(caller["instructions"], "calls")["text"])


def test_every_format_has_the_same_samples():
    record()
    total = annotate("mix")["self"]
    text = run("annotate", "mixer.svg", "mix").stdout
    assert "[inlined scramble]" in text and "land after the costly instruction" in text
    assert sum(map(int, re.findall(r"^ *[<>]?[\d.]+% +(\d+) ", text, re.MULTILINE))) == 2 * total
    rows = csv.DictReader(run("annotate", "mixer.svg", "mix", "--format", "csv").stdout.split("\n"))
    assert sum(int(row["self"]) for row in rows if row["kind"] == "instruction") == total
    assert "<b>" not in run("annotate", "mixer.svg", "mix", "--format", "markdown").stdout


@pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")
@pytest.mark.slow("perf takes over a second to start")
def test_each_instruction_has_the_samples_that_perf_annotate_gives_it(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    build()
    perf("record", "--no-bpf-event", "-e", "cpu-clock:u", "-F", 4000, "-o", "perf.data",
         "--", "./mixer", ROUNDS)
    text = perf("annotate", "-i", "perf.data", "--stdio", "-n", "--no-source", "mix").decode()
    theirs = {int(address, 16): int(count) for count, address
              in re.findall(r"^ +(\d+) +: +([0-9a-f]+): +\S", text, re.MULTILINE)}
    ours = run_json("annotate", "perf.data", "mix")["instructions"]
    assert {row["address"]: row["self"] for row in ours} == theirs and sum(theirs.values()) > 100


@on_x86
def test_an_instruction_that_capstone_lacks_does_not_spoil_the_next():
    unknown = 'asm volatile("jmp 1f; vpdpbusd 64(%rax), %ymm17, %ymm18; kmovq %k1, %rax; 1:");'
    record(source=SOURCE.replace("    return state;", f"    {unknown} return state;"))
    listed = subprocess.run(["objdump", "--disassemble=mix", "--no-show-raw-insn", "mixer"],
                            capture_output=True, text=True, check=True).stdout
    addresses = [int(address, 16) for address in re.findall(r"^ +(\w+):\t", listed, re.MULTILINE)]
    assert [row["address"] for row in annotate("mix")["instructions"]] == addresses


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)], ids=["build-id", "no-build-id"])
def test_a_program_that_was_rebuilt_is_refused(flags):
    record(*flags)
    build("-O1", *flags)
    make_newer("mixer")
    refused = run("annotate", "mixer.svg", "mix", status=2)
    assert "mixer has changed since it was recorded" in refused.stderr and not refused.stdout


def test_a_source_that_was_edited_is_refused_and_the_instructions_stay():
    record()
    Path("src/mixer.c").write_text("/* a new line */\n" + SOURCE)
    make_newer("src/mixer.c")
    found = annotate("mix")
    assert not any(row["text"] for row in found["lines"]) and found["instructions"]
    assert "mixer.c has changed since the program was built" in found["notes"][0]
    assert "is newer than the code that ran" in annotate("mix", "--source", ".")["notes"][0]
    Path("src/mixer.c").write_text("short\n")
    assert "it has no line" in annotate("mix", "--source", ".")["notes"][0]


def test_files_that_moved_are_found_in_the_source_directory():
    record()
    expected = annotate("mix")
    Path("copy").mkdir()
    for name in ("src", "mixer"):
        Path(name).rename(f"copy/{name}")
    assert "--source DIR" in run("annotate", "mixer.svg", "mix", status=2).stderr
    assert annotate("mix", "--source", "copy") == expected
    assert "takes a directory" in run("annotate", "mixer.svg", "mix", "--source", "nowhere",
                                      status=2).stderr


@debug_server.needs_client
def test_the_program_and_its_source_come_from_debuginfod():
    record()
    expected = annotate("mix")
    kept = {"executable": Path("mixer").rename("kept"), "source": Path("src/mixer.c").rename("c")}
    with debug_server.serving_each(lambda _, kind: kept.get(kind)) as variables:
        assert annotate("mix", env=os.environ | variables) == expected


def test_a_source_saved_on_windows_reads_the_same():
    record(source="\ufeff" + SOURCE.replace("\n", "\r\n").rstrip())
    assert all(row["text"] == SOURCE.split("\n")[row["line"] - 1]
               for row in annotate("main")["lines"])


def test_a_stripped_program_has_instructions_and_no_lines():
    record("-s")
    found = annotate("[mixer]")
    assert sum(row["self"] for row in found["instructions"]) == found["self"] > 50
    assert [row["line"] for row in found["lines"]] == [0]


def test_a_graph_carries_source_and_code_only_when_asked():
    record(source=SOURCE.replace("bold", "\uffff\udce9\x01"))
    run("flame", "mixer.svg", "--annotate", "-o", "annotated.svg")

    def settings(path):
        return json.loads(ElementTree.parse(path).find(".//*[@id='settings']").text)

    carried = {found["name"]: found for found in settings("annotated.svg")["annotations"]}
    for rows in ("lines", "instructions"):
        assert ([(row["text"], row["self"]) for row in carried["mix"][rows]]
                == [(row["text"], row["self"]) for row in annotate("mix")[rows]])
    run("flame", "annotated.svg", "-o", "redrawn.svg")
    for path in ("mixer.svg", "redrawn.svg"):
        assert "annotations" not in settings(path) and "inlined call" not in Path(path).read_text()


@pytest.mark.parametrize("operands, words", [
    (["mix"], "no addresses or lines"), (["mixx"], "Did you mean mix?"),
    (["@kernel"], "is a group"), (["schedule"], "in the kernel"), ([], "the name of one function")])
def test_what_cannot_be_annotated_says_why(operands, words):
    Path("in.folded").write_text("main;mix 3\nmain;schedule_[k] 1\n")
    assert words in run("annotate", "in.folded", *operands, status=2).stderr

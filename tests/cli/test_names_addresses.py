"""Names of chosen addresses, sampled or not."""

import os
import random
import re
import struct
import subprocess
from pathlib import Path

import pytest

from support import debug_server
from support.names import (INLINED, NAMES, build, build_id, build_library, build_program, code_of,
                           line_of, name_addresses, names_of, needs_program, overwrite, section,
                           split_debug, symbol, tool)
from support.product import ROOT

SHARED = ("-shared", "-nostdlib", "-g0")


@pytest.mark.parametrize("compiler, flag", [("cc", "-gdwarf-4"), ("cc", "-gdwarf-5"),
                                            ("cc", "-flto"), ("clang", "-g")])
def test_each_inlined_frame_has_the_file_and_line_of_its_call(compiler, flag):
    program = build_program(flag, compiler=compiler)
    source = str(NAMES / "work.c")
    expected = [(name, source, str(line_of("work.c", words))) for name, words in
                zip(INLINED[1:], ("calls outer", "calls inner", "the hot line"))]
    assert expected in name_addresses(program, code_of(program))[0]


def test_the_stand_in_for_a_hidden_caller_does_not_make_a_program_stripped():
    program = build_program()
    answers, notes = name_addresses(program, [0])
    assert answers[0][0][0] == "[program]" and "lacks names" not in notes
    assert "lacks names" in name_addresses(program, [1])[1]


def test_split_dwarf_whose_files_are_fifos_gives_lines_and_a_note():
    program = build_program("-gsplit-dwarf")
    parts = list(Path().glob("*.dwo"))
    assert parts
    for part in parts:
        part.unlink()
        os.mkfifo(part)
    expected = [("hidden_loop", str(NAMES / "work.c"), str(line_of("work.c", "the hot line")))]
    answers, notes = name_addresses(program, code_of(program))
    assert expected in answers and "Inlined functions of" in notes


def ask_addr2line(file, addresses):
    output = tool("addr2line", "-a", "-f", "-i", "-e", file,
                  input="".join(f"{address:x}\n" for address in addresses))
    return [re.findall(r"(.*)\n.*:([\d?]+).*\n", part)[::-1]
            for part in re.split(r"(?m)^0x\w+\n", output)[1:]]


def without_repeats(names):
    """A function that gcc split and joined again is one frame to us, and two to addr2line."""
    plain = [name.split(".")[0] for name in names]
    return [name for name, before in zip(plain, [None, *plain]) if name != before]


def test_the_names_in_a_real_program_are_those_of_addr2line():
    program = ROOT / "profile"
    if ".debug_info" not in tool("readelf", "-SW", program):
        pytest.skip("it was built without -g")
    addresses = sorted(random.Random(1).sample(code_of(program), 1000))
    pairs = [(ours, theirs) for ours, theirs in
             zip(name_addresses(program, addresses)[0], ask_addr2line(program, addresses))
             if ours[-1].line != "0" and not ours[0].name.startswith("[")]
    differing = [(ours, theirs) for ours, theirs in pairs
                 if without_repeats(names_of(ours)) != without_repeats(name for name, _ in theirs)
                 or ours[-1].line != theirs[-1][1]]
    assert len(pairs) > 500
    assert sum(len(ours) > 1 for ours, _ in pairs) > 100
    assert len(differing) <= len(pairs) / 50, differing[:3]


@pytest.mark.parametrize("compiler, flags", [
    ("cc", "-gdwarf-2"), ("cc", "-gdwarf-4"), ("cc", "-gdwarf-5"), ("cc", "-gno-as-loc-support"),
    ("cc", "-ffunction-sections"), ("clang", "-gdwarf-4"), ("clang", "-gdwarf-5 -gdwarf64")])
def test_every_address_has_the_line_that_the_table_gives_it(compiler, flags):
    program = build_program(*flags.split(), compiler=compiler)
    table = tool("readelf", "-W", "--debug-dump=decodedline", program, stderr=subprocess.DEVNULL)
    rows = re.findall(r"(?m)^(\S+) +(\d+|-) +0x(\w+)", table)
    expected = {address: (os.path.basename(file), line)
                for (file, line, start), (_, _, end) in zip(rows, rows[1:]) if line != "-"
                for address in range(int(start, 16), int(end, 16))}
    addresses = sorted(expected)
    found = {address: (os.path.basename(answer[-1].file), answer[-1].line)
             for address, answer in zip(addresses, name_addresses(program, addresses)[0])
             if answer[0].name != "[program]"}  # the padding between functions
    assert len(set(found.values())) > 10
    assert found == {address: expected[address] for address in found}


@pytest.mark.parametrize("flags", [
    "", pytest.param("-fuse-ld=gold -gno-as-loc-support", marks=needs_program("ld.gold"))])
def test_code_that_the_linker_discarded_does_not_lend_its_lines(flags):
    """It lies at address 0, and is long enough to reach the code that was kept."""
    Path("long.c").write_text("volatile int sink;\n"
                              "void unused(void) {\n" + "sink++;\n" * 1000 + "}\n"
                              "int main(void) { sink = 1; sink = 2; sink = 3; return sink; }\n")
    program = build("program", Path("long.c").resolve(),
                    flags=("-ffunction-sections", "-fno-reorder-functions", "-Wl,--gc-sections",
                           *flags.split()))
    answers, _ = name_addresses(program, code_of(program))
    assert {answer[0].line for answer in answers if answer[0].name == "main"} == {"1004"}


@pytest.mark.parametrize("directory", ["./x", "./x/", "/x"])
def test_a_source_file_has_the_directory_of_its_compilation_once(directory):
    Path("short.c").write_text("int main(void) { return 0; }\n")
    tool("cc", "-g", f"-fdebug-prefix-map={os.getcwd()}={directory}", "-o", "program", "short.c")
    (answer,), _ = name_addresses(Path("program").resolve(), [symbol("program", "main")])
    assert os.path.normpath(answer[0].file) == os.path.normpath(f"{directory}/short.c")


def test_no_address_of_a_stripped_library_takes_a_name_that_is_not_its_own():
    library = build_library()
    before = name_addresses(library, code_of(library))[0]
    tool("strip", library)
    after = name_addresses(library, code_of(library))[0]
    changes = {(old[0].name, new[0].name) for old, new in zip(before, after)}
    assert {("decoy", "decoy"), ("hidden_loop", "[libwork.so]"), ("work", "work")} <= changes
    assert all(new in (old, "[libwork.so]") for old, new in changes)


def test_a_symbol_without_a_size_ends_where_the_next_function_begins():
    library = build("unsized.so", "unsized.s", flags=SHARED)
    addresses = [symbol(library, "kept") + 8, symbol(library, "dropped") + 8]
    tool("strip", "--strip-symbol=dropped", library)
    answers = name_addresses(library, addresses)[0]
    assert list(map(names_of, answers)) == [("kept",), ("[unsized.so]",)]


@pytest.mark.parametrize("flags", [
    "-Wl,-z,lazy", "-Wl,-z,now", "-fcf-protection -Wl,-z,ibtplt",
    pytest.param("-fuse-ld=lld", marks=needs_program("ld.lld"))])
def test_a_plt_stub_is_named_after_the_function_that_it_leads_to(flags):
    program = build_program(*flags.split())
    stubs = re.findall(r"(?m)^(\w+) <(\w+@plt)>:", tool("objdump", "-d", program))
    assert "clock@plt" in dict(stubs).values()
    answers = name_addresses(program, [int(address, 16) + 1 for address, _ in stubs])[0]
    assert list(map(names_of, answers)) == [(name,) for _, name in stubs]


def test_the_vdso_goes_by_its_own_names_also_where_an_entry_only_jumps():
    vdso = build("vdso", "vdso.s", flags=SHARED)
    addresses = [symbol(vdso, name) for name in ("body", "clock_gettime", "unreached")]
    digits = build_id(vdso)
    cached = Path(f".build-id/{digits[:2]}/{digits[2:]}/vdso")
    cached.parent.mkdir(parents=True)
    tool("strip", "-o", cached, vdso)
    answers = name_addresses("[vdso]", addresses, digits, PERF_BUILDID_DIR=Path.cwd())[0]
    assert [answer[0].name for answer in answers] == [*["__vdso_clock_gettime"] * 2, "[vdso]"]


def test_the_table_of_go_1_20_gives_inlined_calls_and_lines():
    program = build("go", "go_table.s", flags=("-static", "-nostdlib", "-g0", "-Wl,-e0,-s"))
    outer, inner = ("main.outer", "/src/main.go", "10"), ("main.inner", "/src/main.go", "20")
    assert name_addresses(program, code_of(program)[::16])[0] == [[outer], [outer, inner]]


@pytest.mark.parametrize("linking", [
    "-static", "-pie", pytest.param("-pie -fuse-ld=lld", marks=needs_program("ld.lld"))])
def test_go_1_26_is_named_where_its_code_follows_c_code(linking):
    program = build("go", "unsized.s", "go_table.s", flags=(
        *linking.split(), "-nostdlib", "-g0", "-Wl,-e0,-s", "-Wa,--defsym,GO_1_26=1"))
    answers = name_addresses(program, code_of(program)[-33::16])[0]
    assert list(map(names_of, answers)) == [("[go]",), ("main.outer",),
                                            ("main.outer", "main.inner")]


def test_a_recorded_file_that_is_now_another_build_gives_no_names():
    recorded = build_id(build_library())
    library = build_library("-Dhidden_loop=impostor")
    answers, notes = name_addresses(library, [symbol(library, "impostor")], recorded)
    assert names_of(answers[0]) == ("[libwork.so]",)
    assert "the build that was recorded is neither there nor in ~/.debug" in notes


def test_dwarf_whose_links_lead_back_is_damage_and_not_a_hang():
    library = build("tangled.so", "tangled.s", flags=SHARED)
    answers, notes = name_addresses(library, [symbol(library, "tangled")])
    assert names_of(answers[0]) == ("tangled",)
    assert "is damaged" in notes


@pytest.mark.parametrize("claimed", [1 << 30, 1 << 62])
def test_a_section_that_claims_to_inflate_beyond_reason_is_refused(claimed):
    library = build_library("-gz")
    address = symbol(library, "hidden_loop")
    overwrite(library, section(library, ".debug_info")[1] + 8, struct.pack("<Q", claimed))
    answers, notes = name_addresses(library, [address])
    assert names_of(answers[0]) == ("hidden_loop",)
    assert "is damaged or too large" in notes


@debug_server.needs_client
def test_a_library_that_is_cut_in_the_midst_of_naming_gives_no_names():
    library = build_library()
    addresses = code_of(library)
    debug = split_debug(library, link=False)

    def cut_and_find(_):
        os.truncate(library, 100)
        return debug

    with debug_server.serving(cut_and_find) as client:
        answers, notes = name_addresses(library, addresses, **client)
    assert set(map(names_of, answers)) == {("[libwork.so]",)}
    assert "overwritten or cut short" in notes


@pytest.mark.parametrize("flag", ["-gz=none", "-gz"])
def test_damage_anywhere_in_a_file_leaves_every_address_an_answer(flag):
    library = build_library(flag, "-Wl,-z,noseparate-code")
    addresses = code_of(library)[::8]
    sound = library.read_bytes()
    chance = random.Random(2)
    for attempt in range(60):
        damaged = bytearray(sound if attempt % 6 else sound[:chance.randrange(64, len(sound))])
        for _ in range(chance.choice([4, 40, 400])):
            damaged[chance.randrange(len(damaged))] = chance.choice([0, 1, 0x7f, 0x80, 0xff])
        library.write_bytes(damaged)
        assert all(answer[0].name for answer in name_addresses(library, addresses)[0]), attempt

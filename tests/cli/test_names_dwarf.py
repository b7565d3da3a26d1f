"""Names that only DWARF can give: of lambdas, folded functions, new manglings and split units."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest

from support.names import (INLINED, NAMES, build, build_program, code_of, line_of, name_addresses,
                           names_of, needs_program, symbol, tool)
from support.product import ROOT


def all_names(program):
    answers, notes = name_addresses(program, code_of(program))
    return set(map(names_of, answers)), notes


def test_each_inlined_lambda_has_a_name_of_its_own():
    stacks = all_names(build("lambdas", "lambdas.cpp", compiler="c++"))[0]
    leaves = {stack[-1] for stack in stacks if stack[0] == "main" and len(stack) > 1}
    first, pair, outer, macro = (line_of("lambdas.cpp", words) for words in
                                 ("auto first", "auto left", "auto outer", "BOTH();"))
    assert sorted(re.sub(r":\d+(#2)?}", r"\1}", leaf) for leaf in leaves) == sorted([
        f"main::{{lambda:{first}}}::operator()", f"main::{{lambda:{pair}}}::operator()",
        f"main::{{lambda:{pair}}}::operator()<int>",
        f"main::{{lambda:{outer}}}::operator()::Local::run",
        f"main::{{lambda:{macro}}}::operator()", f"main::{{lambda:{macro}#2}}::operator()"])


@pytest.mark.parametrize("compiler, flags", [
    pytest.param(compiler, f"-fuse-ld={linker} {flags}", marks=needs_program(f"ld.{linker}"))
    for compiler, linker, flags in [
        ("clang", "lld", ""), ("clang", "lld", "-DLINKAGE=static"), ("clang", "gold", ""),
        ("clang", "lld", "-gsplit-dwarf"), ("cc", "gold", "-fno-ipa-icf"),
        ("c++", "lld", "-fno-ipa-icf -DLINKAGE=static")]])
def test_folded_functions_keep_their_own_inlined_frames(compiler, flags):
    program = build("twins", "twins.c", compiler=compiler,
                    flags=("-ffunction-sections", "-Wl,--icf=all", *flags.split()))
    stacks, notes = all_names(program)
    steps = {stack for stack in stacks if stack[-1].endswith("_step")}
    assert steps in ({("castor_twin", "castor_step")}, {("pollux", "pollux_step")})
    assert len({stack[0] for stack in stacks} & {"castor_twin", "pollux"}) == 1
    assert re.search(r"(castor_twin|pollux), in .* may be (?!\1)(castor_twin|pollux)", notes)


def test_an_alias_is_not_taken_for_a_folded_function():
    program = build("twins", "twins.c")
    answers, notes = name_addresses(program, [symbol(program, "take")])
    assert (names_of(answers[0]), notes) == (("take",), "")


def build_constrained(debug):
    tool("clang++", "-O2", debug, "-S", NAMES / "constrained.cpp")
    assembly = Path("constrained.s")
    assembly.write_text(re.sub(r"(total|add)IlE(?=E)", r"\1IlQgtstT_Li1EE", assembly.read_text()))
    tool("clang++", "-o", "constrained", assembly)
    return Path("constrained").resolve()


def test_a_symbol_that_cannot_be_demangled_takes_its_name_from_dwarf():
    stacks, notes = all_names(build_constrained("-g"))
    line = line_of("constrained.cpp", "Number each")
    assert ("store::total<long>", f"store::total<long>::{{lambda:{line}}}::operator()",
            "store::add<long>") in stacks
    assert not any(name.startswith("_Z") for stack in stacks for name in stack)
    assert "demangled" not in notes


def test_without_dwarf_a_note_says_why_it_stays_mangled():
    stacks, notes = all_names(build_constrained("-g0"))
    assert any(stack[0].startswith("_ZN5store5totalIlQ") for stack in stacks)
    assert "cannot be demangled" in notes


# Real code has inlined calls that lie in several ranges.
SOURCES = [ROOT / "model/name.c", ROOT / "model/base/text.c", NAMES / "shapes.cpp"]
slow = pytest.mark.slow("the matrix of compilers and versions of DWARF")


def build_sources(output, compiler, flags):
    tool(compiler, "-O2", "-D_GNU_SOURCE", "-I", ROOT, "-fPIC", "-c", *flags, *SOURCES)
    tool(compiler, "-shared", "-o", output, *(f"{source.stem}.o" for source in SOURCES))
    return Path(output).resolve()


@pytest.mark.parametrize("compiler, flags, packer", [
    pytest.param("cc", "-gdwarf-4", "dwp", marks=needs_program("dwp")),
    pytest.param("clang", "-gdwarf-5", "llvm-dwp", marks=needs_program("llvm-dwp")),
    pytest.param("cc", "-gdwarf-5", None, marks=slow),
    pytest.param("cc", "-gdwarf-5 -gz -ffunction-sections -fdebug-types-section", None, marks=slow),
    pytest.param("clang", "-gdwarf-4", "llvm-dwp", marks=[slow, needs_program("llvm-dwp")])])
def test_split_dwarf_gives_every_address_the_frames_that_whole_dwarf_does(compiler, flags, packer):
    whole = build_sources("library", compiler, flags.split())
    expected = name_addresses(whole, code_of(whole))[0]
    assert sum(len(answer) > 2 for answer in expected) > 100
    split = build_sources("library", compiler, [*flags.split(), "-gsplit-dwarf"])
    assert name_addresses(split, code_of(split))[0] == expected
    if packer:
        parts = list(Path().glob("*.dwo"))
        tool(packer, "-o", "library.dwp", *parts)
        for part in parts:
            part.unlink()
        assert name_addresses(split, code_of(split))[0] == expected


def test_split_dwarf_is_found_beside_a_program_that_was_moved():
    build_program("-gsplit-dwarf")
    files = list(Path().iterdir())
    os.mkdir("moved")
    for file in files:
        shutil.move(file, "moved")
    assert INLINED[1:] in all_names(Path("moved/program").resolve())[0]


def test_split_dwarf_of_another_build_is_not_used():
    program = build_program("-gsplit-dwarf").rename("first").resolve()
    build_program("-gsplit-dwarf", "-Dinlined_inner=impostor")
    stacks, notes = all_names(program)
    assert {stack for stack in stacks if stack[0] == "hidden_loop"} == {("hidden_loop",)}
    assert "work.dwo, is missing, damaged or of another build" in notes


@needs_program("dwp")
def test_damage_anywhere_in_a_package_leaves_every_function_its_name():
    program = build_program("-gdwarf-4", "-gsplit-dwarf")
    tool("dwp", "-e", program)
    for part in Path().glob("*.dwo"):
        part.unlink()
    package = Path("program.dwp")
    sound = package.read_bytes()
    address = symbol(program, "hidden_loop") + 8
    assert names_of(name_addresses(program, [address])[0][0]) == INLINED[1:]
    chance = random.Random(3)
    for attempt in range(60):
        damaged = bytearray(sound)
        for _ in range(chance.choice([2, 10, 50])):
            damaged[chance.randrange(len(damaged))] = chance.choice([0, 1, 0x7f, 0x80, 0xff])
        package.write_bytes(damaged)
        assert name_addresses(program, [address])[0][0][0].name == "hidden_loop", attempt

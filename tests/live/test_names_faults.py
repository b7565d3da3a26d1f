"""A target's files are input: whatever is done to them costs names, and the note says why."""

import os
import re
from pathlib import Path

import pytest

from support.access import needs_root
from support.names import (INLINED, SECONDS, SECTION_TABLE_OFFSET, SYMBOLS, build_id,
                           build_library, build_program, build_with_library, overwrite, profile,
                           record, record_shell, section, split_debug, start_working, tool)
from support.product import share

damage = pytest.mark.slow("a matrix of damage to the target's files")


@pytest.mark.parametrize("harm", ["truncate -s 0", "truncate -s 5000", "cat other.so >"])
@damage
def test_a_library_that_is_cut_or_overwritten_in_place_loses_its_names(harm):
    build_with_library()
    build_library("-Dhidden_loop=impostor", output="other.so")
    opened = "until grep -q libwork /proc/$PPID/maps; do sleep 0.01; done"
    recording = record_shell(f"./program {SECONDS}; {opened}; {harm} libwork.so")
    assert share(recording.stacks, "[libwork.so]") > 70
    assert share(recording.stacks, "impostor") == 0
    assert re.search("libwork.so lacks names .* overwritten or cut short", recording.said)


@pytest.mark.parametrize("copy", ["cp", "cp -p"])
@damage
def test_a_program_that_is_overwritten_before_it_is_opened_loses_its_names(copy):
    build_program("-Dhidden_loop=impostor", output="other")
    build_program()
    stopped = "kill -STOP $PPID; until grep -q stopped /proc/$PPID/status; do sleep 0.01; done"
    recording = record_shell(f"trap 'kill -CONT $PPID' EXIT; {stopped}; "
                             f"./program {SECONDS}; {copy} other program")
    assert share(recording.stacks, "impostor") == 0
    assert re.search("program lacks names .* overwritten or cut short", recording.said)


def test_a_program_with_damaged_section_headers_still_has_whole_stacks():
    program = build_program()
    overwrite(program, SECTION_TABLE_OFFSET, b"\xff" * 7)
    recording = record(program, SECONDS)
    recording.assert_whole()
    assert re.search("program lacks names .* section headers are missing or damaged",
                     recording.said)


@pytest.mark.parametrize("name, flag", [(".debug_info", "-gz=none"), (".debug_info", "-gz"),
                                        (".debug_abbrev", "-gz=none")])
@damage
def test_damaged_debug_information_leaves_the_symbols(name, flag):
    program = build_program(flag)
    _, offset, size = section(program, name)
    overwrite(program, offset + size // 16, b"\xfe" * (size - size // 16))
    recording = record(program, SECONDS)
    recording.assert_implies(*SYMBOLS)
    assert f"The debug information of {program} is damaged" in recording.said


@pytest.mark.parametrize("plant", [
    os.mkfifo,
    os.mkdir,
    lambda path: os.symlink(path, path),
    lambda path: os.symlink("/dev/zero", path),
    lambda path: path.write_bytes(Path("kept").read_bytes()[:3000]),
], ids=["FIFO", "directory", "loop", "device", "cut short"])
@damage
def test_what_stands_in_place_of_a_debug_file_is_passed_over(plant):
    program, library = build_with_library()
    debug = split_debug(library)
    debug.rename("kept")
    plant(debug)
    recording = record(program, SECONDS)
    recording.assert_implies("work", "[libwork.so]")
    assert f"{library} lacks names" in recording.said


@pytest.mark.parametrize("plant", [os.mkfifo, lambda path: os.symlink("other", path)],
                         ids=["FIFO", "link"])
@pytest.mark.parametrize("prefix", [
    (), pytest.param(("setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"), marks=needs_root)
], ids=["plainly", "without map_files"])
@damage
def test_what_stands_in_place_of_a_mapped_file_is_passed_over(start, plant, prefix):
    program, library = build_with_library()
    build_library("-Dhidden_loop=impostor", output="other")
    process = start_working(start, program, 100)
    library.unlink()
    plant(library)
    plant(f"{library} (deleted)")
    recording = profile("--pid", process.pid, "-d", 0.5, prefix=prefix)
    assert share(recording.stacks, "impostor") == 0
    if os.geteuid() == 0 and not prefix:
        recording.assert_implies(*INLINED)
    else:
        assert f"{library} lacks" in recording.said


@needs_root
def test_a_link_does_not_lead_out_of_the_root_of_the_target():
    Path("root").mkdir()
    program = build_program("-static", output="root/program")
    digits = build_id(program)
    outside = split_debug(program, Path("outside.debug").resolve(), link=False)
    link = Path(f"root/usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug")
    link.parent.mkdir(parents=True)
    link.symlink_to(outside)
    recording = record("chroot", "root", "/program", SECONDS)
    assert share(recording.stacks, "hidden_loop") == 0

    inside = Path(f"root{outside}")
    inside.parent.mkdir(parents=True)
    outside.rename(inside)
    record("chroot", "root", "/program", SECONDS).assert_implies(*INLINED)


def test_the_names_of_a_target_cannot_forge_stacks_or_steer_the_terminal():
    program, library = build_with_library()
    tool("objcopy", "--strip-debug", "--redefine-sym", "hidden_loop=a;b 9\nforged\x1b[2J", library)
    tool("strip", program)
    renamed = program.rename("pro\x1b[2Jgram").resolve()
    recording = record(renamed, SECONDS)
    assert "gram lacks names" in recording.said
    assert "\x1b" not in recording.said
    assert share(recording.stacks, lambda stack: stack[-1].startswith("a:b 9")) > 70
    assert share(recording.stacks, lambda stack: stack[0].startswith("forged")) == 0

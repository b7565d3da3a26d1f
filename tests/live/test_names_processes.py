"""Names come from the very file that was mapped, whatever becomes of it and of its process."""

import os
import re
from pathlib import Path

import pytest

from support.access import needs_root
from support.names import (FREQUENCY, INLINED, SECONDS, build, build_library, build_program,
                           build_with_library, frames_below, profile, record, record_shell,
                           split_debug, start_working, tool)
from support.product import fold, run, share
from support.recording import finish, start_recording
from support.servers import wait_until

CONTAINER = ("unshare", "--mount", "--pid", "--fork", "--kill-child")


def attach(process, **options):
    return profile("--pid", process.pid, "-d", 1, **options)


@pytest.mark.parametrize("replaced", [False, True], ids=["deleted", "replaced"])
@pytest.mark.slow("the matrix of what becomes of a mapped file")
def test_a_program_that_left_the_disk_before_we_attached_keeps_its_names(start, replaced):
    program = build_program()
    process = start_working(start, program, 100)
    program.unlink()
    if replaced:
        build_program("-Dhidden_loop=impostor")
    attach(process).assert_implies(*INLINED)


def start_and_replace_library(start):
    program, library = build_with_library()
    process = start_working(start, program, 100)
    library.unlink()
    build_library("-Dhidden_loop=impostor")
    return process


@needs_root
def test_a_library_that_was_replaced_before_we_attached_keeps_its_names(start):
    attach(start_and_replace_library(start)).assert_implies(*INLINED)


@needs_root
@pytest.mark.slow("the matrix of what becomes of a mapped file")
def test_without_privilege_a_replaced_library_has_no_names_and_the_note_says_why(start):
    recording = attach(start_and_replace_library(start),
                       prefix=("setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"))
    assert share(recording.stacks, "impostor") == 0
    assert re.search("libwork.so lacks names .* it was deleted or replaced", recording.said)


def test_a_program_that_is_replaced_during_the_recording_keeps_its_names(start):
    program = build_program()
    other = build_program("-Dhidden_loop=impostor", output="other")
    process = start_working(start, program, 100)
    profiler = start_recording(start, "--pid", process.pid, "-d", 1, "-F", FREQUENCY)
    other.replace(program)
    finish(profiler)
    assert share(fold("profile.svg"), lambda stack: frames_below(stack, "main") == INLINED) > 70


def test_two_builds_that_run_under_one_path_have_each_their_own_names():
    build_program(output="first")
    build_program("-Dhidden_loop=second_loop", output="second")
    recording = record_shell(f"for i in first second; do mv $i program; ./program {SECONDS}; done")
    recording.assert_whole()
    assert 35 < share(recording.stacks, "hidden_loop") < 60
    assert 35 < share(recording.stacks, "second_loop") < 60


def test_libraries_that_take_turns_at_one_address_have_each_their_own_names():
    plugins = build("plugins", "plugins.c")
    for name in "one", "two":
        build_library(f"-DWORK={name}", f"-Dhidden_loop=in_{name}", output=f"lib{name}.so")
    output = run("-F", FREQUENCY, "--", plugins, 0.02, *("./libone.so", "one", "./libtwo.so",
                                                         "two") * 10).stdout
    assert len(set(re.findall(r"at (0x\w+)", output))) == 1, "the addresses differ"
    stacks = fold("profile.svg")
    assert share(stacks, "[incomplete]") <= 1
    for name, other in ("one", "two"), ("two", "one"):
        calls = (name, f"in_{name}", *INLINED[2:])
        assert 35 < share(stacks, lambda stack: frames_below(stack, "main") == calls) < 60
        assert share(stacks, lambda stack: name in stack and f"in_{other}" in stack) == 0


def test_children_that_live_20_ms_are_named():
    build_with_library()
    record_shell("for i in $(seq 30); do ./program 0.02; done").assert_implies(*INLINED)


def test_after_exec_the_same_addresses_have_the_names_of_the_new_program():
    build("second", "main.c", "work.c", flags=("-no-pie", "-Dhidden_loop=second_loop"))
    first = build("first", "successor.c", "work.c", flags=("-no-pie",))
    recording = record(first, SECONDS, "./second")
    recording.assert_whole()
    for command, loop in ("first", "hidden_loop"), ("second", "second_loop"):
        calls = ("work", loop, *INLINED[2:])
        assert 35 < share(recording.stacks, lambda stack: frames_below(stack, "main") == calls) < 60
        assert share(recording.stacks, lambda stack: loop in stack and stack[0] != command) == 0


def prepare_container():
    """A script that puts the program and its debug file where, outside, there is another."""
    split_debug(build_program())
    Path("inside").mkdir()
    build_program("-Dhidden_loop=impostor", output="inside/program")
    return "mount -t tmpfs none inside; cp program program.debug inside; "


@needs_root
def test_a_running_process_in_other_mount_and_pid_namespaces_is_named(start):
    script = prepare_container() + "exec inside/program 100"
    outer = start_working(start, *CONTAINER, "sh", "-ec", script)
    inner = Path(f"/proc/{outer.pid}/task/{outer.pid}/children")
    pid = wait_until(inner.read_text, "the container has its process")
    profile("--pid", pid, "-d", 1).assert_implies(*INLINED)


@needs_root
@pytest.mark.slow("the matrix of containers")
def test_short_lived_children_are_named_after_their_container_is_gone():
    script = prepare_container() + "for i in $(seq 30); do inside/program 0.02; done"
    record_shell(script, under=CONTAINER).assert_implies(*INLINED)


@needs_root
@pytest.mark.slow("the matrix of containers")
def test_a_debug_file_is_found_in_one_container_among_many(start):
    script = prepare_container() + "exec inside/program 100"
    busy = start_working(start, "unshare", "--mount", "sh", "-ec", script)
    idle = [start_working(start, "unshare", "--mount", "sh", "-c", "echo ready; exec sleep 100")
            for _ in range(40)]
    pids = [process.pid for process in (busy, *idle)]
    profile("--pid", *pids, "-d", 1).assert_implies(*INLINED)


@needs_root
@pytest.mark.parametrize("kept", ["inside", "outside"])
def test_split_dwarf_is_read_only_from_the_targets_root(start, kept):
    os.mkdir("built")
    build_program("-gsplit-dwarf", output="built/program")
    os.rename("built", "original")
    os.mkdir("built")
    if kept == "outside":
        tool("cp", "-r", "original/.", "built")
    files = "*" if kept == "inside" else "program"
    script = f"mount -t tmpfs none built; cp original/{files} built; exec built/program 100"
    busy = start_working(start, "unshare", "--mount", "sh", "-ec", script)
    recording = profile("--pid", busy.pid, "-d", SECONDS)
    recording.assert_implies(*(INLINED if kept == "inside" else INLINED[:2]))
    assert ("Inlined functions of" in recording.said) == (kept == "outside")

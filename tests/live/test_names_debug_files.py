"""Names come from wherever a program's debug information was put."""

import shutil
import socket
from pathlib import Path

import pytest

from support import debug_server
from support.access import needs_root
from support.markers import slow_cases
from support.names import (INLINED, SECONDS, SYMBOLS, build_id, build_program, build_with_library,
                           keep_only_minidebuginfo, needs_program, record, split_debug, tool)
from support.product import share


@pytest.mark.parametrize("compiler, flags", [
    ("cc", "-gdwarf-5"), ("clang", "-g"),
    pytest.param("cc", "-fuse-ld=lld", marks=needs_program("ld.lld")),
    *slow_cases("the matrix of builds", ("cc", "-gdwarf-4"), ("cc", "-static"), ("cc", "-no-pie"),
                ("cc", "-ffunction-sections -Wl,--gc-sections"))])
def test_inlined_functions_are_frames(compiler, flags):
    record(build_program(*flags.split(), compiler=compiler), SECONDS).assert_implies(*INLINED)


def test_symbols_alone_name_the_functions_that_were_not_inlined():
    recording = record(build_program("-g0"), SECONDS)
    recording.assert_implies(*SYMBOLS)
    assert "program lacks names" not in recording.said


@pytest.mark.parametrize("method", ["zlib",
                                    *slow_cases("the matrix of builds", "zlib-gnu", "zstd")])
def test_compressed_sections_are_read(method):
    if method not in tool("objcopy", "--help"):
        pytest.skip(f"objcopy lacks {method}")
    program = build_program()
    plain_size = program.stat().st_size
    tool("objcopy", f"--compress-debug-sections={method}", program)
    assert program.stat().st_size < plain_size
    record(program, SECONDS).assert_implies(*INLINED)


@pytest.mark.parametrize("place, flag", [("program.debug", "-Wl,--build-id"),
                                         (".debug/program", "-Wl,--build-id=none")])
def test_a_debug_link_is_followed(place, flag):
    program = build_program(flag)
    split_debug(program, place)
    record(program, SECONDS).assert_implies(*INLINED)


@needs_root
def test_a_debug_file_is_found_by_build_id_in_the_root_of_the_target():
    Path("root").mkdir()
    program = build_program("-static", output="root/program")
    digits = build_id(program)
    split_debug(program, f"root/usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug", False)
    record(shutil.which("chroot"), "root", "/program", SECONDS).assert_implies(*INLINED)


@pytest.mark.parametrize("flag", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_the_debug_file_of_another_build_gives_no_names(flag):
    program = build_program(flag)
    debug = split_debug(program)
    split_debug(build_program(flag, "-Dhidden_loop=impostor", output="other"), debug)
    recording = record(program, SECONDS)
    assert share(recording.stacks, "impostor") == 0
    assert f"{debug} is damaged or not the debug file of this build" in recording.said


def share_with_dwz():
    program = build_program()
    shutil.copy(program, "twin")
    tool("dwz", "-m", "common.dwz", "-M", "common.dwz", program, "twin")
    split_debug(program)
    return program


@needs_program("dwz")
def test_what_dwz_moved_to_a_shared_file_is_read():
    record(share_with_dwz(), SECONDS).assert_implies(*INLINED)


@needs_program("dwz")
@pytest.mark.slow("the matrix of broken debug files")
def test_a_missing_dwz_file_costs_only_the_inlined_functions():
    program = share_with_dwz()
    Path("common.dwz").unlink()
    recording = record(program, SECONDS)
    recording.assert_implies(*SYMBOLS)
    assert "refers to a dwz file that is missing or damaged" in recording.said


def test_minidebuginfo_names_what_stripping_removed():
    program = build_program()
    keep_only_minidebuginfo(program)
    record(program, SECONDS).assert_implies(*SYMBOLS)


def test_a_stripped_function_does_not_take_the_name_of_its_neighbour():
    program, library = build_with_library()
    tool("strip", library)
    recording = record(program, SECONDS)
    recording.assert_implies("work", "[libwork.so]")
    assert share(recording.stacks, "decoy") == 0
    assert f"{library} lacks names in " in recording.said
    assert ("it is stripped; use a build that is not stripped, or install its debug file, "
            "or set DEBUGINFOD_URLS") in recording.said


@debug_server.needs_client
class TestDebuginfod:
    def test_a_debug_file_is_fetched_once_and_then_kept(self):
        program = build_program()
        files = {build_id(program): split_debug(program, link=False)}
        with debug_server.serving(lambda wanted: files.pop(wanted, None)) as client:
            record(program, SECONDS, **client).assert_implies(*INLINED)
            assert not files
            record(program, SECONDS, **client).assert_implies(*INLINED)

    @needs_program("dwz")
    def test_the_dwz_file_is_fetched_too(self):
        program = share_with_dwz()
        Path("store").mkdir()
        files = {build_id(name): shutil.move(name, "store")
                 for name in ("program.debug", "common.dwz")}
        with debug_server.serving(files.get) as client:
            record(program, SECONDS, **client).assert_implies(*INLINED)

    @pytest.mark.slow("the matrix of broken debug files")
    def test_a_file_of_another_build_is_not_believed(self):
        program, library = build_with_library()
        tool("strip", library)
        with debug_server.serving(lambda _: program) as client:
            recording = record(program, SECONDS, **client)
        recording.assert_implies("work", "[libwork.so]")
        assert f"{library} lacks names" in recording.said

    @pytest.mark.parametrize("listens", [False, True], ids=["refuses", "stalls"])
    @pytest.mark.slow("the matrix of broken debug files")
    def test_a_server_that_fails_costs_names_and_not_the_profile(self, listens):
        program, library = build_with_library()
        tool("strip", library)
        with socket.socket() as server:
            server.bind(("127.0.0.1", 0))
            if listens:
                server.listen()
            recording = record(program, SECONDS, DEBUGINFOD_TIMEOUT=1, DEBUGINFOD_RETRY_LIMIT=0,
                               **debug_server.client_of(server.getsockname()[1]))
        recording.assert_implies("work", "[libwork.so]")
        assert "Debug files could not be fetched from DEBUGINFOD_URLS: " in recording.said

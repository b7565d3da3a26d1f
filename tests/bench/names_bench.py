"""The share of samples that are rightly named, for each kind of file and process."""

import os
import tempfile
from pathlib import Path

from support import measure
from support.names import (INLINED, SYMBOLS, build, build_library, build_program,
                           build_with_library, environment, frames_below, keep_only_minidebuginfo,
                           split_debug, tool)
from support.product import PROFILE, fold, share

PERF = measure.peer("perf")
RUN = "./program 1"


def linked_debug_file():
    split_debug(build_program())
    return RUN, INLINED


def compressed_sections():
    build_program("-gz")
    return RUN, INLINED


def minidebuginfo():
    keep_only_minidebuginfo(build_program())
    return RUN, SYMBOLS


def stripped_library():
    tool("strip", build_with_library()[1])
    return RUN, ("work", "[libwork.so]")


def deleted_program():
    build_program(output="original")
    return f"cp original program; (sleep 0.3; rm program) & {RUN}", INLINED


def container():
    build_program(output="original")
    Path("inside").mkdir()
    script = "mount -t tmpfs none inside; cp original inside/program; inside/program 1"
    return f"unshare --user --map-root-user --mount --pid --fork sh -ec '{script}'", INLINED


def libraries_in_turn():
    build("plugins", "plugins.c")
    build_library(output="one.so")
    build_library("-DWORK=other", output="two.so")
    return "./plugins 0.05" + " ./one.so work ./two.so other" * 10, INLINED, ("other", *INLINED[1:])


def brief_children():
    build_program()
    return "for i in $(seq 50); do ./program 0.02; done", INLINED


def compiled_code():
    build("compiler", "compiler.c")
    return "exec ./compiler 1 removed", ("Compiled:count down",)


KINDS = {
    "A separate debug file": linked_debug_file,
    "Compressed sections": compressed_sections,
    "MiniDebugInfo": minidebuginfo,
    "A stripped library": stripped_library,
    "A program deleted while it runs": deleted_program,
    "A container that is gone by the end": container,
    "Two libraries in turn at one address": libraries_in_turn,
    "Children that live 20 ms": brief_children,
    "Compiled code whose map is deleted at exit": compiled_code,
}


def by_us(script):
    measure.run(PROFILE, "-o", "ours.folded", "--", "sh", "-ec", script, env=environment())
    return fold("ours.folded")


def by_perf(script):
    own_cache = environment(HOME=Path.cwd())
    measure.run(PERF, "record", "-F", 999, "--call-graph", "dwarf", "--", "sh", "-ec", script,
                env=own_cache)
    measure.run(PERF, "script", stdout="perf.txt", env=own_cache)
    return fold("perf.txt")


def right_share(stacks, paths):
    """Of all samples, so the time that a program takes to start counts against both."""
    def is_right(stack):
        below = frames_below(stack, "main")
        return below in paths or any("clock" in frame for frame in below[:1])

    return share(stacks, is_right)


def main():
    rows = []
    for title, prepare in KINDS.items():
        with tempfile.TemporaryDirectory() as directory:
            os.chdir(directory)
            script, *paths = prepare()
            rows.append([title, right_share(by_us(script), paths),
                         PERF and right_share(by_perf(script), paths)])
    measure.table("Samples with every frame right from main on, in percent",
                  ["Kind", "Flamerig", "perf record --call-graph dwarf"], rows)


if __name__ == "__main__":
    main()

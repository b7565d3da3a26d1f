"""The kinds of stack in fixtures/stacks, and the frames that their source implies."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import servers
from support.product import FIXTURES, PROFILE, PROGRAMS, ROOT

STACKS = PROGRAMS / "stacks"
SOURCES = [FIXTURES / f"stacks/{name}.c"
           for name in ("main", "frames", "system", "machine", "middle")]
# The programs of tests/programs that belong to the build under test.
CHECKERS = (ROOT / "build" if PROFILE.parent == ROOT else PROFILE.parent) / "tests"

# The C library's own frames differ between versions, and have names only with its debug file.
FIXTURE_NAMES = re.compile(
    r"main|spin|inner|descend|big_inner|allocate|realign|brief_\w+|never_returns|ends_in_call"
    r"|handler|interrupted|compare|\w+_main(?<!start_main)(?<!call_main)(?<!dl_main)|run_\w+"
    r"|middle_\w+|called_\w+|spin_and_escape|by_expression|main\.\w+"
)
LIBRARY = "..."


@dataclass
class Kind:
    """`paths` are the calls of the source, from the root, with "..." for one or more frames of a
    library. A sample in the fixture's own functions must stand somewhere on one of them."""

    title: str
    program: str
    argument: str
    paths: tuple
    hot: str = "spin"
    hot_percent: float = 90  # the least share of the samples that hold `hot`
    own_percent: float = 95  # the same for any function of the fixture; the rest start or end it
    seconds: float = 0.4  # longer where the first moments are cut, until the stack has been read

    @property
    def name(self):
        return f"{self.program}-{self.argument}"

    @property
    def command(self):
        """None if the program's compiler or linker is not installed."""
        program = STACKS / self.program
        return [program, self.argument, self.seconds] if program.exists() else None

    def allows(self, frames):
        """Whether the fixture's functions among these user frames call each other as in the source.

        Frames with none of those functions pass. is_right() and `own_percent` hold them in check.
        """
        shape = []
        for frame in frames:
            name = frame if FIXTURE_NAMES.fullmatch(frame) else LIBRARY
            if name != LIBRARY or shape[-1:] != [LIBRARY]:
                shape.append(name)
        # Any function may be in a library for a moment: to set up, or to read the clock.
        if shape[-1:] == [LIBRARY]:
            shape.pop()
        return any(path.split()[: len(shape)] == shape for path in self.paths)

    def may_lack_name(self, frames, position):
        frame, callee = frames[position], "".join(frames[position + 1:position + 2])
        if frame == "[unknown]":
            return "run_generated" in frames[:position]
        # A function of Go's runtime that has no frame can hide who called it.
        if frame == f"[{self.program}]":
            return callee.startswith("runtime.")
        return ".so" in frame or frame == "[vdso]"

    def is_right(self, stack):
        """Whether a stack is whole, has every name that can be known, and follows the source."""
        frames = user_frames(stack)
        return is_whole(stack) and self.allows(frames) and all(
            self.may_lack_name(frames, position)
            for position, frame in enumerate(frames) if frame.startswith("["))


def under_main(title, argument, *calls, program="bfd-pie", **options):
    return Kind(title, program, argument, tuple(f"... main {path}" for path in calls), **options)


def mixed(title, program):
    inner = "run_mixed middle_outer middle_inner"
    calls = f"{inner} middle_brief middle_leaf", f"{inner} called_back spin"
    return under_main(title, "mixed", *calls, program=program, hot_percent=15)


def linked(linker, how, title):
    return under_main(f"{title}, by {linker.replace('bfd', 'ld')}, through the PLT", "plt",
                      "run_plt", program=f"{linker}-{how}", hot="run_plt")


def go(title, program, argument, calls, hot, hot_percent, own_percent=90):
    paths = f"... main.worker {calls}", "... main.worker main.secondsUsed", "... main.main"
    return Kind(title, program, argument, paths, hot, hot_percent, own_percent)


HANDLED = "interrupted ... handler spin"
ENDLESS = "run_endless middle_endless middle_inner"
COMPUTE = "main.compute main.inner main.leaf"

KINDS = [
    under_main("Recursion 1,000 deep", "recursion", "run_recursion " + "descend " * 1000 + "spin"),
    under_main("Two frames of 20 KiB", "big-frames", "run_big_frames big_inner spin",
               seconds=1.5),
    # Its first samples are cut at pages that it has not touched.
    under_main("`alloca`", "alloca", "run_alloca allocate spin", seconds=1.2),
    under_main("A realigned frame", "realigned", "run_realigned realign spin"),
    under_main("Prologues and epilogues", "prologues", "run_prologues brief_outer brief_inner",
               hot="brief_inner", hot_percent=15),
    under_main("Calls that never return", "no-return",
               "run_no_return ends_in_call never_returns spin"),
    under_main("A signal handler", "signal", f"run_signal {HANDLED}"),
    under_main("A handler on an alternate stack", "long-handler",
               f"run_long_handler run_alternate_stack {HANDLED}", seconds=3),
    under_main("A signal handler in a static program", "signal", f"run_signal {HANDLED}",
               program="bfd-static"),
    under_main("The vDSO", "vdso", "run_vdso", hot="run_vdso"),
    under_main("A callback from `qsort`", "callback", "run_callback ... compare", hot="compare",
               hot_percent=15),
    under_main("`dlopen`, `_init` and `_fini`", "dlopen", "run_dlopen", hot="run_dlopen"),
    Kind("Short threads", "bfd-pie", "threads", ("... main run_threads", "... thread_main spin")),
    under_main("Children of `vfork`", "vfork", "run_vfork spin"),
    under_main("Children that re-exec and live 30 ms", "children", "run_children",
               "run_plain inner spin", hot_percent=70, own_percent=70),
    Kind("A `makecontext` coroutine", "bfd-pie", "coroutine",
         ("... main run_coroutine", "... coroutine_main spin")),
    under_main("A rule that is an expression", "expression", "run_expression by_expression spin"),
    mixed("`.debug_frame` only, among DWARF", "debug-frame"),
    mixed("Frame pointers only, among DWARF", "frame-pointers"),
    under_main("Frame pointers only, in an endless loop", "endless",
               f"{ENDLESS} middle_brief middle_leaf", f"{ENDLESS} spin_and_escape spin",
               program="frame-pointers", hot_percent=15),
    mixed("Neither rules nor frame pointers", "no-rules"),
    under_main("Generated code, among DWARF", "generated",
               "run_generated ... called_from_generated", hot="called_from_generated",
               hot_percent=2),
    *(linked(linker, how, title)
      for linker in ("bfd", "gold", "lld")
      for how, title in (("pie", "PIE"), ("fixed", "Non-PIE"), ("static", "Static"))),
    linked("bfd", "static-pie", "Static PIE"),
    under_main("musl", "callback", "run_callback ... compare", program="musl", hot="compare",
               hot_percent=8),
    go("Go", "go", "compute", COMPUTE, "main.inner", 15),
    go("Go, stripped PIE", "go-stripped", "compute", COMPUTE, "main.inner", 15),
    go("Go in the vDSO", "go", "clock", "main.readClock", "main.readClock", 85),
    # The collector's own threads take a share that grows with the number of CPUs.
    go("Go's collector, on the system stack", "go", "allocate", "main.allocate",
       "runtime.systemstack", 8, own_percent=10),
]

# The stack that such a handler interrupts is not in the sample, and changes too soon to be read.
BRIEF_HANDLERS = under_main("Handlers of 2 ms on an alternate stack", "alternate-stack",
                            f"run_alternate_stack {HANDLED}")


def built(program):
    """The path of a program of fixtures/stacks. Skips the test if it is not there."""
    if not (STACKS / program).exists():
        pytest.skip(f"{program} is not built: `make test-programs` needs its compiler and linker")
    return STACKS / program


def runtimes(seconds):
    """{title: command}, with None for a runtime that is not installed."""
    work = ("import json, re, time\n"
            f"while time.process_time() < {seconds}:\n"
            "    re.findall(r'\\d+', json.dumps(sorted(range(5000), key=lambda n: n * 7 % 101)))")
    node, java = shutil.which("node"), (STACKS / "Hot.class").exists() and shutil.which("java")
    java_words = ["-XX:+PreserveFramePointer", "-XX:-UsePerfData", "-cp", STACKS, "Hot", seconds]
    return {
        "python3": ["/usr/bin/python3", "-c", work],
        "node": [node, FIXTURES / "stacks/hot.js", seconds] if node else None,
        "java": [java, *java_words] if java else None,
    }


@contextlib.contextmanager
def busy_redis():
    """Gives the pid of a redis-server that its own benchmark loads, through a Unix socket."""
    with tempfile.TemporaryDirectory(prefix="redis-") as directory:
        socket = Path(directory, "socket")
        with servers.process_group("redis-server", "--port", 0, "--unixsocket", socket, "--save",
                                   "", cwd=directory, stdout=subprocess.DEVNULL) as server:
            servers.wait_until(socket.exists, "redis listens")
            with servers.process_group("redis-benchmark", "-s", socket, "-l", "-t", "set,get,sadd",
                                       "-r", 1000, "-P", 16, stdout=subprocess.DEVNULL):
                servers.wait_until(lambda: servers.sockets_of(server.pid) > 10, "redis has clients")
                yield server.pid


def perf(*arguments, **options):
    """Runs the real perf, with its cache of binaries in the current directory. Gives its output."""
    environment = {**os.environ, "HOME": os.getcwd(), "DEBUGINFOD_URLS": ""}
    environment.pop("PERF_BUILDID_DIR", None)
    result = subprocess.run(["perf", *map(str, arguments)], stdin=subprocess.DEVNULL, timeout=300,
                            capture_output=True, env=environment, **options)
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return result.stdout


def user_frames(stack):
    return [frame for frame in stack[1:] if not frame.endswith("_[k]")]


def is_in_fixture(stack):
    return any(map(FIXTURE_NAMES.fullmatch, user_frames(stack)))


def is_whole(stack):
    return "[incomplete]" not in stack

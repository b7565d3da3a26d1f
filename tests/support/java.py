"""Finds the JVMs that are installed, and judges profiles of the Java fixtures."""

import shutil
import subprocess
from collections import Counter

from support.node import is_whole
from support.product import FIXTURES
from support.runtimes import RUNTIMES, Verdict

VERSIONS = ("11", "17", "21", "25")
SOURCES = FIXTURES / "runtimes"

# Who calls each method of the fixtures, model-labelled from their source. The JDK's methods and
# the classes of lambdas are left out, and so is the class that holds `main`.
CALLERS = {
    "Shares": {"serve": {"main"}, **dict.fromkeys(("sixty", "thirty", "ten"), {"serve"}),
               "spin": {"sixty", "thirty", "ten"}, "stir": {"spin", "sixty", "thirty", "ten"}},
    "Calls": {**dict.fromkeys(("copy", "allocate", "compress", "recover", "supply",
                               "throughNativeCode"), {"round"}),
              **dict.fromkeys(("Square.area", "Strip.area", "Wedge.area"), {"dispatch"}),
              "round": {"main"}, "dispatch": {"round", "supply"}, "fail": {"recover"},
              "even": {"round", "odd", "calledBack"}, "odd": {"even"},
              "lambda$throughNativeCode$0": {"throughNativeCode"},
              "calledBack": {"lambda$throughNativeCode$0"}},
    "Stuck": {"trust": {"main"}, "betray": {"trust"}, "spin": {"betray"}},
    "Naps": dict.fromkeys(("sixty", "thirty", "ten"), {"main"}),
    "Plugins": {"first": {"main"}, "second": {"main"}, "load": {"first", "second"},
                "<init>": {"load"}, "Plugin1.run": {"first"}, "Plugin2.run": {"second"},
                **{f"Plugin{number}.{method}": callers for number in (1, 2) for method, callers in (
                    ("step", {f"Plugin{number}.run"}), ("<init>", {"load"}),
                    ("<clinit>", {"load"}))}},
}


def java_of(version):
    """The path of that version, or of the java on the PATH for "path"; None if there is none."""
    return shutil.which("java" if version == "path" else RUNTIMES / f"java-{version}/bin/java")


def compile_fixtures(directory):
    subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "--release", VERSIONS[0], "-d", directory,
                    *SOURCES.glob("*.java")], check=True)
    return directory


def fault_of(stack, program):
    """What is wrong with a whole stack of a fixture's main thread, or None."""
    own = [frame for frame in stack if frame.file == f"{program}.java"]
    names = [frame.name[len(program) + 1:] for frame in own]
    if "[unknown]" in (frame.name for frame in stack):
        return "it has an unknown frame"
    if names and names[0] not in ("main", "<clinit>"):
        return f"it starts at {names[0]}"
    source = (SOURCES / f"{program}.java").read_text().split("\n")
    for frame, caller, callee in zip(own, names, names[1:]):
        if names[0] == "main" and caller not in CALLERS[program].get(callee, ()):
            return f"{caller} calls {callee}"
        word = callee.split(".")[-1]
        if word.isalpha() and word not in source[frame.line - 1] and caller != "supply":
            return f"{caller} calls {callee} at line {frame.line}"
    return None


def judge(stacks, program):
    """Percentages of the samples that run Java or are cut: those that are whole and hold the
    callers that the source implies, each at the line of its call, and those that are whole and do
    not. The JVM's own threads are whole without entering Java."""
    ours = {stack: samples for stack, samples in stacks.items()
            if not is_whole(stack) or any(frame.file.endswith(".java") for frame in stack)}
    faults = Counter()
    for stack in filter(is_whole, ours):
        faults[fault_of(stack, program)] += ours[stack]
    total = sum(ours.values())
    right = faults.pop(None, 0)
    return Verdict(total, 100 * right / total, 100 * sum(faults.values()) / total, faults)

"""Finds the versions of node that are installed, and judges profiles of the JavaScript fixtures."""

import re
import shutil
import signal
import subprocess
from collections import Counter

from support import servers
from support.measure import cpu_seconds_of
from support.product import FIXTURES, PROFILE, fold
from support.runtimes import RUNTIMES, Verdict

VERSIONS = ("18", "20", "22", "24", "25", "26")
SHARES = FIXTURES / "runtimes/shares.js"
CALLS = FIXTURES / "runtimes/calls.js"
SERVICE = FIXTURES / "runtimes/service.js"

# Who calls each function of the fixtures, model-labelled from their source.
CALLERS = {
    SHARES: {"Shop.serve": {"main"}, "crunch": {"sixty", "thirty", "ten"}, "mix": {"crunch"},
             **dict.fromkeys(("sixty", "thirty", "ten"), {"Shop.serve"}),
             "Shop": {"main"}, "main": {"<anonymous shares.js:1>"}},
    CALLS: {**dict.fromkeys(("mapping", "sorting", "capturing", "recursing", "generating",
                             "loading", "constructing", "matching", "parsing"), {"round"}),
            "withExtraArguments": {"mapping"}, "tiny": {"withExtraArguments"},
            "ascending": {"sorting"}, "shortLived": {"capturing"}, "even": {"recursing", "odd"},
            "odd": {"even"}, "counting": {"generating"}, "adding": {"loading"},
            "sizeOf": {"adding"}, "Größe": {"constructing"}, "reviver": {"parsing"},
            "<regular expression>": {"matching"}, "round": {"main"},
            "main": {"<anonymous calls.js:1>"}},
}


def node_of(version):
    """The path of that version, or of the node on the PATH for "path"; None if there is none."""
    return shutil.which("node" if version == "path" else RUNTIMES / f"node-{version}/bin/node")


def version_of(node):
    return subprocess.run([node, "-p", "process.versions.node"], stdout=subprocess.PIPE, text=True,
                          check=True).stdout.strip()


def record_busy(pid, cpu_seconds, *flags):
    """Records to node.pb.gz until the process has used that much, however busy the machine is."""
    with servers.process_group(PROFILE, "--pid", pid, "-d", 0, "-o", "node.pb.gz", *flags,
                               stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as profiler:
        assert any(line.startswith("Sampling") for line in profiler.stderr)
        began = cpu_seconds_of([pid])
        for tenths in range(1, 11):  # each wait has its own patience
            servers.wait_until(lambda: cpu_seconds_of([pid]) - began > cpu_seconds * tenths / 10,
                               "node has run")
        profiler.send_signal(signal.SIGINT)
        assert "Wrote" in profiler.communicate()[1]
    return fold("node.pb.gz")


def is_whole(stack):
    return all(frame.name != "[incomplete]" for frame in stack)


def own_name(name):
    return name.split(".")[-1]


def lines_of(name, source):
    """The numbers of the lines that a function of a fixture spans."""
    own = own_name(name)
    first = next(number for number, line in enumerate(source, 1)
                 if re.search(rf"(function\*?|class) {own}\b|\.{own} = function", line))
    if not source[first - 1].endswith("{"):
        return range(first, first + 1)
    end = re.match(" *", source[first - 1])[0] + "}"
    return range(first, next(number for number, line in enumerate(source, 1)
                             if number > first and line.startswith(end)) + 1)


def fault_of(stack, script, exact_lines=False):
    """What is wrong with a whole stack of a fixture's main thread or worker, or None."""
    source = script.read_text().split("\n")
    callers = CALLERS[script]
    own = [frame for frame in stack
           if frame.file.endswith(script.name) or frame.name == "<regular expression>"]
    if not own or "[unknown]" in (frame.name for frame in stack):
        return "it has an unknown frame, or none of the script's"
    if own[0].name not in callers["main"]:
        return f"it starts at {own[0].name}"
    for caller, callee in zip(own, own[1:]):
        if caller.name not in callers.get(callee.name, ()):
            return f"{caller.name} calls {callee.name}"
        # A function that is leaving its frame has no line.
        if callee.line and callee.line not in lines_of(callee.name, source):
            return f"{callee.name} is at line {callee.line}"
        if exact_lines and callee.file and own_name(callee.name) not in source[caller.line - 1]:
            return f"{caller.name} calls {callee.name} at line {caller.line}"
    return None


def judge(stacks, script, exact_lines=False):
    """Percentages of the samples of the thread that runs the script: those that are whole and
    hold the callers that its source implies, and those that are whole and do not. Each frame's
    line must be in its function, and with `exact_lines` it must be that of the call."""
    # V8's other threads compile and collect. Their stacks are whole without entering JavaScript.
    ours = {stack: samples for stack, samples in stacks.items()
            if not is_whole(stack) or any(frame.name == "Builtins_JSEntry" or
                                          frame.file.endswith(script.name) for frame in stack)}
    faults = Counter()
    for stack in filter(is_whole, ours):
        faults[fault_of(stack, script, exact_lines)] += ours[stack]
    total = sum(ours.values())
    right = faults.pop(None, 0)
    return Verdict(total, 100 * right / total, 100 * sum(faults.values()) / total, faults)

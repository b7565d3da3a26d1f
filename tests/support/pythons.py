"""Finds the versions of Python that are installed, and judges profiles of shop.py."""

import ast
import functools
import re
import subprocess
from collections import Counter
from pathlib import Path

from support.product import FIXTURES
from support.runtimes import RUNTIMES, Verdict, loaded_script

DEBIAN = Path("/usr/bin/python3")
VERSIONS = ("3.10", "3.11", "3.12", "3.13", "3.14", "3.13t", "3.14t")
SHOP = FIXTURES / "runtimes/shop.py"
SOURCE = SHOP.read_text(encoding="utf-8")
LOOP = "_PyEval_EvalFrameDefault"

# For each kind of work, the deepest chains of shop.py's own functions, model-labelled from its
# source. A right stack holds the start of one.
MAIN = "<module> main repeat"
CHAINS = {
    "split": [f"{MAIN} split {name} spin" for name in ("slow_lookup", "render", "log")],
    "generators": [f"{MAIN} generators spin", f"{MAIN} generators relay produce spin"],
    "coroutines": [f"{MAIN} coroutines {rest}" for rest in
                   ("serve handle", "handle spin", "handle fetch spin")],
    "callbacks": [f"{MAIN} callbacks rank weigh spin"],
    "tiny_calls": [f"{MAIN} tiny_calls same", f"{MAIN} tiny_calls count_up"],
    "natives": [f"{MAIN} natives checksum", f"{MAIN} natives draw"],
    "fresh_code": [f"{MAIN} fresh_code {rest}" for number in range(10) for rest in
                   ("<module>", f"made_{number} {'odd' if number % 2 else 'even'} spin")],
    "deep": [f"{MAIN} deep{' descend' * 501} spin"],
    "wide_names": [f"{MAIN} wide_names größe 価格 𠮷 spin"],
    "naps": [f"{MAIN} naps short_nap", f"{MAIN} naps long_nap"],
    "threads": ["<module> main threads", "in_thread repeat even spin", "in_thread repeat odd spin"],
    "forks": [f"{MAIN} forks in_child spin"],
}
CALLED_ONLY_BY = {"crc32_z": "checksum", "getrandom": "draw"}


def python_of(version):
    """The path of conda-forge's build, or of Debian's for "debian"; None if it is not there."""
    path = DEBIAN if version == "debian" else RUNTIMES / f"python-{version}/bin/python3"
    return path if path.exists() else None


def build_on_libpython(directory):
    """Links a program with Debian's shared libpython. None if that is not installed."""
    name = f"lib{DEBIAN.resolve().name}.so.1.0"
    library = next(Path("/usr/lib").glob(f"*/{name}"), None)
    if not library:
        return None
    program = Path(directory).resolve() / "embedder"
    subprocess.run(["cc", "-o", program, FIXTURES / "runtimes/embedder.c", library], check=True)
    return program


def start_shop(start, python, kind, prefix=(), script=SHOP):
    """Returns the process once it works."""
    process = start(*prefix, python, "-S", script, kind, stdout=subprocess.PIPE)
    with process.stdout:
        assert process.stdout.readline() == b"ready\n"
    return process


def loaded_service(python, *prefixes):
    return loaded_script(python, FIXTURES / "runtimes/service.py", *prefixes)


def is_python(frame):
    return frame.file.endswith((".py", ">")) and frame.file != "<artificial>"


def is_whole(stack):
    return any(map(is_python, stack)) and all(frame.name != "[incomplete]" for frame in stack)


@functools.cache
def lines_by_function():
    functions = (node for node in ast.walk(ast.parse(SOURCE))
                 if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)))
    return {node.name: range(node.lineno, node.end_lineno + 1) for node in functions}


def fault_of_place(frame, name):
    if name.startswith("made_"):
        return frame.file != f"<made {name[-1]}>" and f"{name} is in {frame.file}"
    # Some instructions have no line, such as the jump that closes a loop.
    if name != "<module>" and frame.line and frame.line not in lines_by_function()[name]:
        return f"{name} is at line {frame.line}"
    return None


def fault_of(stack, kind):
    """What is wrong with a whole stack, or None."""
    for caller, frame in zip(stack, stack[1:]):
        if is_python(frame) and not is_python(caller) and not caller.name.startswith(
                (LOOP, "[python", "[libpython")):
            return f"{frame.name} stands on {caller.name}"
    own = [frame for frame in stack if re.search(r"shop\.py$|^<made", frame.file)]
    names = [frame.name.split(".")[-1] for frame in own]
    if not any(chain.split()[:len(names)] == names for chain in CHAINS[kind]):
        return f"no such chain: {' '.join(names)[-200:]}"
    for frame in stack:
        if frame.name in CALLED_ONLY_BY and names[-1:] != [CALLED_ONLY_BY[frame.name]]:
            return f"{frame.name} is not called by {CALLED_ONLY_BY[frame.name]}"
    for caller, name in zip(own, names[1:]):
        call = SOURCE.split("\n")[caller.line - 1]
        if caller.file.endswith(".py") and not re.search(rf"{name}|work\(|asyncio|exec|made", call):
            return f"{caller.name} calls {name} at line {caller.line}"
    return next(filter(None, map(fault_of_place, own, names)), None)


def judge(stacks, kind):
    """Percentages of all samples: those that are whole and hold the callers and lines that the
    source implies, and those that are whole and do not."""
    faults = Counter()
    for stack in filter(is_whole, stacks):
        faults[fault_of(stack, kind)] += stacks[stack]
    total = sum(stacks.values())
    right = faults.pop(None, 0)
    return Verdict(total, 100 * right / total, 100 * sum(faults.values()) / total, faults)


def share_of(stacks, name):
    """Of the samples with Python frames, the percentage that has a function of that own name."""
    shown = {stack: samples for stack, samples in stacks.items() if any(map(is_python, stack))}
    return 100 * sum(samples for stack, samples in shown.items()
                     if any(frame.name.split(".")[-1] == name for frame in stack
                            if is_python(frame))) / sum(shown.values())

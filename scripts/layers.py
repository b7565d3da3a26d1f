"""Checks the shape of the C source: the direction of includes, that no files or folders include or
call each other in a circle, and that only the command line prints or exits.

Run it from the top of the tree. It prints each offence as FILE:LINE: TEXT.
"""

import re
import sys
from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

MAY_INCLUDE = {
    "model": {"model"},
    "collector": {"collector", "model"},
    "analyzer": {"analyzer", "model"},
    "harness": {"harness", "collector", "analyzer", "model"},
    "cli": {"cli", "harness", "collector", "analyzer", "model"},
    "server": {"server"},
}
OUR_DIRECTORIES = {*MAY_INCLUDE, "tests", "fixtures", ".."}
MAY_PRINT = ("cli/", "server/main.c")

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<](?:\./)?([^/">]+/[^">]*)[">]', re.MULTILINE)
COMMENT_OR_LITERAL = re.compile(r'''/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*\'''',
                                re.DOTALL)
# _exit is allowed: it is how the child of a fork must end.
PRINT_OR_EXIT = re.compile(
    r"(?<![\w.>])(?:(?:stdout|stderr)\b"
    r"|(?:v?printf|puts|putchar|perror|psignal|v?errx?|v?warnx?|error|exit|quick_exit)(?=\s*\()"
    r"|(?:write|v?dprintf)(?=\s*\(\s*(?:STDOUT_FILENO|STDERR_FILENO|1|2)\b))")
# clang-format starts a definition in the first column, and gives its brace a line of its own.
DEFINITION = re.compile(r"^(static )?\w[^;{}()=]*?\b(\w+)\([^;{}]*\)\n\{", re.MULTILINE)
CALL = re.compile(r"(?<![\w.>])(\w+)\(")


class Use(NamedTuple):
    """A line of `user` includes `used`, or calls a function that it defines."""
    user: Path
    line: int
    used: Path


def line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


def without_words(source: str) -> str:
    """The source without comments and literals, on the same lines."""
    return COMMENT_OR_LITERAL.sub(lambda match: "\n" * match[0].count("\n"), source)


def list_includes(sources: dict[Path, str]) -> Iterator[Use]:
    for path, source in sources.items():
        for match in INCLUDE.finditer(source):
            yield Use(path, line_of(match), Path(match[1]))


def list_calls(code: dict[Path, str]) -> Iterator[Use]:
    """A call against the direction of includes is a hook, such as the program's out_of_memory."""
    definitions = {path: DEFINITION.findall(text) for path, text in code.items()}
    homes = {name: path for path, found in definitions.items() for static, name in found
             if not static}
    for path, text in code.items():
        own = {name for _, name in definitions[path]}
        for match in CALL.finditer(text) if path.suffix == ".c" else ():
            home = homes.get(match[1])
            if home and match[1] not in own and home.parts[0] in MAY_INCLUDE[path.parts[0]]:
                yield Use(path, line_of(match), home)


def as_modules(use: Use) -> tuple[str, str]:
    """A .c file and its header are one module."""
    return str(use.user.with_suffix("")), str(use.used.with_suffix(""))


def as_folders(use: Use) -> tuple[str, str]:
    return f"{use.user.parent}/", f"{use.used.parent}/"


def as_siblings(use: Use) -> tuple[str, str]:
    """The two entries, of the deepest folder that holds both files, that lead to them."""
    user, used = (Path(module).parts for module in as_modules(use))
    depth = next((at for at, names in enumerate(zip(user, used)) if len(set(names)) > 1), len(user))
    return "/".join(user[:depth + 1]), "/".join(used[:depth + 1])


def find_circles(uses: list[Use], ends: Callable[[Use], tuple[str, str]]) -> Iterator[str]:
    edges = {ends(use): use for use in reversed(uses) if len(set(ends(use))) > 1}
    while True:
        sorter: TopologicalSorter[str] = TopologicalSorter()
        for user, used in sorted(edges):
            sorter.add(used, user)
        try:
            sorter.prepare()
            return
        except CycleError as error:
            circle: list[str] = error.args[1]
        steps = [edges.pop(edge) for edge in zip(circle, circle[1:])]
        others = ", ".join(f"{step.user}:{step.line}" for step in steps[1:])
        yield f"{steps[0].user}:{steps[0].line}: a circle, {' -> '.join(circle)}; see also {others}"


def find_offences(sources: dict[Path, str]) -> Iterator[str]:
    code = {path: without_words(source) for path, source in sources.items()}
    includes = list(list_includes(sources))
    for user, line, used in includes:
        if used.parts[0] in OUR_DIRECTORIES - MAY_INCLUDE[user.parts[0]]:
            yield f"{user}:{line}: {user.parts[0]}/ may not include {used.parts[0]}/"
    for path, text in code.items():
        for match in () if str(path).startswith(MAY_PRINT) else PRINT_OR_EXIT.finditer(text):
            yield (f"{path}:{line_of(match)}: {match[0]}: only cli/ prints or exits; "
                   "return a struct error")
    uses = [*includes, *list_calls(code)]
    for ends in (as_modules, as_folders, as_siblings):
        yield from find_circles(uses, ends)


def main() -> int:
    sources = {path: path.read_text()
               for layer in MAY_INCLUDE for path in sorted(Path(layer).rglob("*.[ch]"))}
    offences = list(dict.fromkeys(find_offences(sources)))
    for offence in offences:
        print(offence, file=sys.stderr)
    return 1 if offences else 0


if __name__ == "__main__":
    sys.exit(main())

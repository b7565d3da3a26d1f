"""Checks the direction of includes, and that only the command line prints or exits.

Run it from the top of the tree. It prints each offence as FILE:LINE: TEXT.
"""

import re
import sys
from pathlib import Path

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

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<](?:\./)?([^/">]+)/[^">]*[">]', re.MULTILINE)
COMMENT_OR_LITERAL = re.compile(r'''/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*\'''',
                                re.DOTALL)
# _exit is allowed: it is how the child of a fork must end.
PRINT_OR_EXIT = re.compile(
    r"(?<![\w.>])(?:(?:stdout|stderr)\b"
    r"|(?:v?printf|puts|putchar|perror|psignal|v?errx?|v?warnx?|error|exit|quick_exit)(?=\s*\()"
    r"|(?:write|v?dprintf)(?=\s*\(\s*(?:STDOUT_FILENO|STDERR_FILENO|1|2)\b))")


def line_of(match):
    return match.string.count("\n", 0, match.start()) + 1


def offences(path):
    source = path.read_text()
    layer = path.parts[0]
    for match in INCLUDE.finditer(source):
        if match[1] in OUR_DIRECTORIES - MAY_INCLUDE[layer]:
            yield line_of(match), f"{layer}/ may not include {match[1]}/"
    if not str(path).startswith(MAY_PRINT):
        code = COMMENT_OR_LITERAL.sub(lambda match: "\n" * match[0].count("\n"), source)
        for match in PRINT_OR_EXIT.finditer(code):
            yield line_of(match), f"{match[0]}: only cli/ prints or exits; return a struct error"


def main():
    found = [f"{path}:{line}: {text}"
             for layer in MAY_INCLUDE for path in sorted(Path(layer).rglob("*.[ch]"))
             for line, text in offences(path)]
    for offence in found:
        print(offence, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

"""Names stay text in every table of report and diff, and large profiles go through."""

import csv
import html
import io
import os
import pty
import re
import subprocess

import pytest

from support import many_stacks
from support.made_profiles import changes, line_with, rows, write_folded
from support.manual import run_page
from support.product import PROFILE, run

FORMULAS = ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", '=HYPERLINK("a","b")']
AWKWARD = ["operator|", "a||b", "back\\|slash", "`code`", "*star*", "__init__", "vector<int>",
           "<b>bold</b>", "[link](there)", "a&amp", "~~gone~~", "$x$", 'say "a, b"', "größe"]
COMMANDS = {"report": ("report", "a.folded", "--top", 0), "diff": ("diff", "a.folded", "a.folded",
                                                                   "--top", 0)}


def markdown_cells(line):
    assert line.startswith("| ") and line.endswith(" |")
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", line[1:-1])]


@pytest.mark.parametrize("verb", COMMANDS)
def test_no_csv_cell_is_a_formula_and_every_name_comes_back(verb):
    write_folded("a.folded", {f"app;{name}": 5 for name in FORMULAS + AWKWARD})
    table = list(csv.reader(io.StringIO(run(*COMMANDS[verb], "--format", "csv").stdout)))
    assert len({len(row) for row in table}) == 1 and table[0][0] == "name"
    assert not [cell for row in table for cell in row if cell.startswith(tuple("=+-@\t\r"))]
    assert {row[0] for row in table} >= {*AWKWARD, *("'" + name for name in FORMULAS)}


def test_csv_keeps_numbers_numbers_and_guards_its_headings():
    write_folded("=a", {"app;x": 750, "app;y": 250})
    write_folded("b", {"app;x": 500, "app;y": 500})
    table = csv.DictReader(io.StringIO(run("diff", "=a", "b", "--format", "csv").stdout))
    assert [(row["name"], row["delta"], row["significant"]) for row in table] == [
        ("y", "25", "true"), ("x", "-25", "true"), ("app", "0", "false")]
    text = run("report", "=a", "b", "--match=[xy]", "--format=csv").stdout
    row, = csv.DictReader(io.StringIO(text))
    assert (row["'=a share"], row["b samples"], row["matched"]) == ("100", "1000", "x;y")


@pytest.mark.parametrize("verb", COMMANDS)
def test_no_markdown_cell_breaks_its_table_or_is_markup(verb):
    write_folded("a.folded", {f"app;{name}": 5 for name in AWKWARD})
    text = run(*COMMANDS[verb], "--format", "markdown").stdout
    heading, rule, *lines = text.split("\n\n")[0].splitlines()
    assert re.fullmatch(r"(\|-+:?)+\|", rule)
    table = [markdown_cells(line) for line in (heading, *lines)]
    assert {len(row) for row in table} == {rule.count("|") - 1}
    names = [row[0] for row in table]
    assert not [name for name in names if re.search(r"[`*<\[~$]|_$", re.sub(r"\\.", "x", name))]
    shown = {re.sub(r"\\(.)|&\w+;", lambda match: match[1] or html.unescape(match[0]), name)
             for name in names}
    assert shown >= set(AWKWARD)


@pytest.mark.parametrize("verb", COMMANDS)
@pytest.mark.parametrize("form", ["text", "markdown", "csv", "json"])
def test_control_bytes_and_broken_utf8_are_spelled_out(verb, form):
    write_folded("a.folded", {"app;red\x1b[31m": 5, "app;bad\udcff": 5, "app;flip\u202eit": 5})
    text = run(*COMMANDS[verb], "--format", form).stdout
    assert text.isascii() and "\x1b" not in text and "\\xff" in text


def on_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    subprocess.run([PROFILE, *arguments], stdout=theirs, env=environment, check=True)
    os.write(theirs, b"the end")
    shown = b""
    while not shown.endswith(b"the end"):
        shown += os.read(ours, 4096)
    os.close(theirs)
    os.close(ours)
    return shown.decode()


def test_colour_is_only_for_a_terminal_that_wants_it():
    files = write_folded("a", {"x": 900, "y": 100}), write_folded("b", {"x": 100, "y": 900})
    assert line_with(on_terminal("diff", *files), "grew").startswith("\x1b[")
    assert "\x1b" not in on_terminal("diff", *files, NO_COLOR="1")
    assert "\x1b" not in on_terminal("report", *files, "--format=markdown")
    assert "\x1b" not in run("diff", *files).stdout


def test_a_stack_10000_deep_goes_through_every_table():
    chain = ";".join(f"f{depth}" for depth in range(10_000))
    recursion = ";".join(["again"] * 10_000)
    write_folded("a", {f"app;{chain}": 300, f"app;{recursion}": 700})
    write_folded("b", {f"app;{chain}": 600, f"app;{recursion}": 400})
    assert rows("a")["again"]["samples"] == 700
    assert len(rows("a", "--callers", "f9999", "--top", 0)) == 10_000
    assert list(rows("a", "--callees", "f0"))[:3] == ["f1", "f2", "f3"]
    assert len(changes("a", "b")) == 10_002
    assert run("diff", "a", "b").stdout.splitlines()[1].endswith("f9999")


@pytest.mark.unsanitized("smaller profiles take the same paths")
@pytest.mark.slow("making 100,000 stacks takes 6 s")
def test_100000_distinct_stacks_go_through():
    many_stacks.write("a", "a program's", 100_000)
    assert rows("a", "--symbol", "main")["main"]["share"] == 100
    found = changes("a", "a")
    assert len(found) > 1000 and {change["delta"] for change in found.values()} == {0}


@pytest.mark.parametrize("page", ["report.md", "diff.md"])
def test_the_manual_shows_what_the_commands_print(page):
    for command in run_page(page):
        assert command.stdout.strip() == command.shown.strip(), command.line

"""What is kept of a command's output, and which changes to it would break a user.

A check reads an answer from the output. Its `losses` are the ways in which today's answer falls
short of the release's: a later release may add to an answer, and may not take from it.
"""

import csv
import io
import json
import math
import re
from collections import namedtuple
from xml.etree import ElementTree

from release.pprof_samples import read_samples
from support.graphs import SVG

Check = namedtuple("Check", "read losses")

# Sentences may be reworded. Their figures are under other keys too.
SENTENCES = {"trust", "found", "advice", "cost", "remedy", "command", "risk", "reason", "meaning",
             "warnings", "explanations"}
# These lists may gain entries anywhere.
GROWING_LISTS = {"checks", "notes", "warnings", "explanations", "host_differences"}


def json_type(value):
    return {type(None): "null", bool: "boolean", int: "integer", float: "real", str: "string",
            list: "list", dict: "object"}[type(value)]


def value_losses(old, new, path="", key=""):
    if json_type(old) != json_type(new):
        yield f"{path} was {old!r:.200}, and is the {json_type(new)} {new!r:.200}"
    elif isinstance(old, dict):
        for name, value in old.items():
            if name in new:
                yield from value_losses(value, new[name], f"{path}.{name}", name)
            else:
                yield f"{path}.{name} is gone"
    elif isinstance(old, list) and key in GROWING_LISTS:
        rest = iter(new)
        for value in old:
            if all(any(value_losses(value, other, path, key)) for other in rest):
                yield f"{path} lacks {value!r:.400}"
                break
    elif isinstance(old, list):
        if len(old) != len(new):
            yield f"{path} had {len(old)} entries, and has {len(new)}"
        for index, pair in enumerate(zip(old, new)):
            yield from value_losses(*pair, f"{path}[{index}]", key)
    elif not is_same(old, new, key):
        yield f"{path} was {old!r}, and is {new!r}"


def is_same(old, new, key):
    if isinstance(old, float):
        return math.isclose(old, new, rel_tol=1e-6)
    if isinstance(old, str) and key in SENTENCES:
        return bool(new) or not old
    return old == new


def walk(value, path=""):
    yield path, json_type(value)
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from walk(inner, f"{path}.{name}")
    elif isinstance(value, list):
        for inner in value:
            yield from walk(inner, f"{path}[]")


def read_keys(output):
    """{path: its types}, in which all the entries of a list share a path."""
    types = {}
    for path, kind in walk(json.loads(output)):
        types.setdefault(path, set()).add(kind)
    return {path: sorted(kinds - {"null"}) for path, kinds in types.items()}


def key_losses(old, new):
    """Null stands for what a run could not measure, so it fits any type."""
    for path, types in old.items():
        if path not in new:
            # Whether a list of sentences is empty hangs on the run.
            if not (path.endswith("[]") and types == ["string"] and path[:-2] in new):
                yield f"{path} is gone"
        elif types and not set(new[path]) <= set(types):
            yield f"{path} was {types}, and is {new[path]}"


def read_rows(output):
    return list(csv.DictReader(io.StringIO(output)))


def read_header(output):
    return next(csv.reader(io.StringIO(output)))


def header_losses(old, new):
    """Scripts cut columns by number, so new ones go last."""
    return value_losses(old, new[:len(old)])


def read_flags(output):
    """Each option of a --help, such as "--pid" and "-p, --pid"."""
    options = re.findall(r"^ {2,6}(-\w, )?(--[\w-]+)", output, re.MULTILINE)
    return sorted({flag for short, long in options for flag in (long, short + long)})


def flag_losses(old, new):
    return (f"{flag} is gone" for flag in old if flag not in new)


def read_boxes(output):
    """The kind and the title of each box of a flame graph. A title has the name and the figures."""
    frames = ElementTree.fromstring(output).find(".//*[@id='frames']")
    return sorted(f"{box.get('data-kind', 'user')}: {box.findtext(SVG + 'title')}"
                  for box in frames)


CHECKS = {
    "text": Check(str.splitlines, value_losses),
    "json": Check(json.loads, value_losses),
    "keys": Check(read_keys, key_losses),
    "csv": Check(read_rows, value_losses),
    "header": Check(read_header, header_losses),
    "flags": Check(read_flags, flag_losses),
    "boxes": Check(read_boxes, value_losses),
    "pprof": Check(read_samples, value_losses),
}

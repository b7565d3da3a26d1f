"""--symbol finds a function of Python, Java or JavaScript under each name that it goes by."""

from pathlib import Path

import pytest

from support.product import run_json

FOLDED = """\
main;com.example.Shop.find 1
main;com.example.Shop.refind 2
main;JS:*render /app/web.js:2:19 4
main;JS:~render /app/web.js:2:19 8
main;py::Cart.total:/app/cart.py 16
main;int com.example.Shop.count 32
main;parse;json.parse 64
main;copy.cold 128
"""


def matched(name):
    Path("in.folded").write_text(FOLDED)
    found, = run_json("report", "in.folded", "--symbol", name)["profiles"][0]["symbols"]
    return sorted(found["matched"])


@pytest.mark.parametrize("name, names", [
    ("find", ["com.example.Shop.find"]),
    ("Shop.find", ["com.example.Shop.find"]),
    ("int com.example.Shop.find(int)", ["com.example.Shop.find"]),
    ("render", ["JS:*render /app/web.js:2:19", "JS:~render /app/web.js:2:19"]),
    ("JS:*render /app/web.js:2:19", ["JS:*render /app/web.js:2:19"]),
    ("total", ["py::Cart.total:/app/cart.py"]),
    ("count", ["int com.example.Shop.count"]),
    ("parse", ["parse"])])
def test_a_function_is_found_by_the_end_of_its_name_and_by_its_name_in_a_perf_map(name, names):
    assert matched(name) == names


@pytest.mark.parametrize("name", ["ind", "hop.find", "Shop", "cold", "js"])
def test_another_part_of_a_name_finds_nothing(name):
    assert matched(name) == []

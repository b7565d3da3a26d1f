"""Names are text, and the picture and the page spell, shorten and colour them alike."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest

from support.graphs import Picture, draw, folded
from support.product import fold, run

MARK = "window.ran=1"
# A name, and how it is shown.
AWKWARD = {name: name for name in (
    f"</script><script>{MARK}</script>", "]]>", f'"><img src=x onerror="{MARK}">', "<!--", "&amp",
    f"'><svg onload='{MARK}'>", "</title></desc>", "__proto__", "constructor", "${x}\\", "%s%n",
    "日本語の関数", "a\u2028b", "🔥")} | {
    "bad\udcff\udcc3(": "bad\ufffd\ufffd(", "cut\udce2\udc82": "cut\ufffd",
    "half\udced\udca0\udc80": "half\ufffd\ufffd\ufffd", "bell\a\x1b[0m": "bell␇␛[0m",
    "turn\u202e": "turn\ufffd", "none\uffff": "none\ufffd"}

HOVER_OVER_EACH = """
return Array.from(document.querySelectorAll("#boxes > g"), (box) => {
  box.dispatchEvent(new MouseEvent("mousemove", { bubbles: true }));
  return document.querySelector("#tooltip .name").textContent;
});
"""


def assert_nothing_ran(page):
    assert page.run("return window.ran") is None
    assert page.run("return document.querySelectorAll('script, img, [onload]').length") == 2


@pytest.mark.parametrize("flags", [(), ("--no-embed",)])
def test_awkward_names_leave_a_well_formed_file_and_run_nothing(page, flags):
    stacks = folded({f"main;{name}": 5 for name in AWKWARD})
    graph = draw(stacks, *flags)
    assert Picture(graph).names() == {"all", "main", *AWKWARD.values()}
    page.open(graph)
    boxes = page.boxes()
    assert {box["name"] for box in boxes} == Picture(graph).names()
    assert page.run(HOVER_OVER_EACH) == [box["name"] for box in boxes]
    page.zoom(f'"><img src=x onerror="{MARK}">')
    assert page.search(f"</script><script>{MARK}").startswith("Matched: 5.00%")
    assert_nothing_ran(page)
    assert flags or fold(graph) == fold(input=stacks)


def test_awkward_words_in_flags_and_in_a_diff_stay_text(page):
    words = f']]></style></script><script>{MARK}</script>"\udcff'
    flags = [part for flag in ("title", "subtitle", "notes", "countname", "nametype", "fonttype")
             for part in (f"--{flag}", words)]
    page.open(draw("".join(f"main;{name} 5 {number * 90}\n"
                           for number, name in enumerate(AWKWARD)), *flags))
    assert page.text("h1") == Picture("graph.svg").heading[0] == words[:-1] + "\ufffd"
    assert words[:-1] in page.hover("main")
    assert_nothing_ran(page)


def test_awkward_threads_modules_and_files_stay_text(page):
    tag = "<img/src=x/onerror=ran=1>"
    page.open(draw("".join(f"{tag} 1/{tid} 1.0: 1 cycles:\n\t10 work+0x1 (/{tag})\n  {tag}.c:7\n\n"
                           for tid in (1, 2))), "?threads=apart")
    assert f"/{tag} {tag}.c:7" in page.hover("work") and f"{tag} (tid 2)" in page.names()
    assert_nothing_ran(page)


def random_names(count):
    generator = random.Random(5)
    pieces = ["std", "::", "<", ">", "(", ")", "/", ".", "Map", "_", "get", "operator", "->", "é",
              "語", "🔥", "[", "]", " ", "&", "\udcf0\udc9f", "\x01", "L", "$", "org/", ":::"]
    return {f"n{number}" + "".join(generator.choices(pieces, k=generator.randint(1, 30))) + "z"
            for number in range(count)}


@pytest.mark.parametrize("palette", ["kernel", "java", "js"])
def test_the_page_labels_and_colours_every_box_as_the_picture_does(page, palette):
    names = sorted(random_names(360)) + ["org/shop/Cart.add", "hot_[j]", "vfs_read", "odd_driver"]
    towers = {";".join(names[tower::7]): 3 + 5 * tower for tower in range(7)}
    stacks = folded(towers | {"vfs_read;odd_driver": 1})
    page.open(draw(stacks, "--colors", palette))
    width = page.run("return document.getElementById('graph').clientWidth")
    picture = Picture(draw(stacks, "--colors", palette, "--width", width + 32))
    assert sum("…" in box.label for box in picture.boxes) > 100
    assert {(box["title"], box["label"], box["fill"]) for box in page.boxes()} == {
        (box.title, box.label, box.fill) for box in picture.boxes}


@pytest.mark.skipif(not shutil.which("rsvg-convert"), reason="needs librsvg2-bin")
def test_any_bytes_leave_a_file_that_converts():
    generator = random.Random(3)
    allowed = [byte for byte in range(1, 256) if byte not in b";\n\r"]
    Path("in.folded").write_bytes(b"main;first 1\n" * 400 + b"".join(
        b"main;x" + bytes(generator.choices(allowed, k=12)) + b"x 9\n" for _ in range(60)))
    run("flame", "in.folded", "-o", "graph.svg")
    assert len(Picture("graph.svg").boxes) == 63
    subprocess.run(["rsvg-convert", "graph.svg", "-o", "graph.png"], check=True)


VECTOR = "std::vector<std::pair<int, char>, std::allocator<int> >::push_back"
FLUSH = "io/net/channel/AbstractChannelContext.flush(Lio/net/Buffer:)Lio/net/Future:"


@pytest.mark.parametrize("name, columns, label", [
    (VECTOR, 30, "std::vector<…>::push_back"),
    (VECTOR, 22, "…vector<…>::push_back"),
    (VECTOR, 14, "…push_back"),
    (FLUSH, 50, "io/net/channel/AbstractChannelContext.flush(…)"),
    (FLUSH, 25, "…ChannelContext.flush(…)"),
    ("github.com/shop/cart.(*Cart).Add", 20, "…cart.(*Cart).Add"),
    ("std::ostream::operator<<", 14, "…operator<<"),
    ("tcp_rcv_established.isra.0", 14, "tcp_rcv_estab…"),
    ("handle (app/views/orders.py:120)", 14, "handle (app/v…"),
    ("日本語の関数の名前がとても長い", 14, "日本語の関数…"),
])
def test_labels_lose_the_least_telling_part_first(name, columns, label):
    width = 32 + 6 + round((columns + 0.5) * 11 * 0.602)
    assert Picture(draw(f"{name} 1\n", "--width", width))[name].label == label

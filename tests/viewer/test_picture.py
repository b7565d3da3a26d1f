"""The graph without scripts, and the flags of `flame`."""

import base64
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.graphs import SVG, Picture, draw, folded, hue
from support.manual import run_page
from support.product import PROFILE, fold, run

STACKS = folded({"app;main;work": 60, "app;main;read;vfs_read_[k]": 30, "app;main": 9,
                 "app;tiny": 1})
needs_rsvg = pytest.mark.skipif(not shutil.which("rsvg-convert"), reason="needs librsvg2-bin")


def test_boxes_are_as_wide_as_their_shares_and_stand_on_their_callers():
    picture = Picture(draw(STACKS))
    whole, main, read, work = (picture[name] for name in ("all", "main", "read", "work"))
    assert picture.root.get("width") == "1600"
    assert work.title == "work (60 samples, 60.00%)"
    assert work.width == pytest.approx(0.6 * whole.width, abs=0.01)
    assert (read.x, work.x) == pytest.approx((main.x, main.x + read.width), abs=0.02)
    assert read.y == work.y == main.y - main.height - 1


def test_the_heading_has_the_title_then_the_trust_line_then_the_legend(shop_graph):
    trust = run("flame", shop_graph).stderr.splitlines()[0]
    assert trust.startswith("4,000 samples")
    assert Picture(shop_graph).heading[1:] == [trust, "User", "Kernel"]


def test_many_cut_stacks_make_the_trust_line_a_warning():
    def is_warning(cut):
        picture = Picture(draw(folded({"app;main": 100, "app;[incomplete];work": cut})))
        return "warning" in picture.part("heading")[1].get("class")

    assert is_warning(20) and not is_warning(1)


def test_user_code_is_blue_the_kernel_is_warm_and_a_name_keeps_its_colour():
    one = Picture(draw(STACKS))
    other = Picture(draw("x;y;vfs_read_[k] 1\nx;work 7\nx;org/shop/Cart.add 2\n"))
    assert [hue(one[name].fill) for name in ("work", "vfs_read_[k]")] == ["blue", "warm"]
    assert all(one[name].fill == other[name].fill for name in ("work", "vfs_read_[k]"))
    assert hue(other["org/shop/Cart.add"].fill) == "green"


def test_unmarked_kernel_code_is_coloured_by_a_guess_that_the_legend_admits():
    picture = Picture(draw("app;read;vfs_read;odd_driver;memcpy 5\napp;memcpy 5\n"))
    hues = [hue(picture[name].fill) for name in ("read", "vfs_read", "odd_driver", "memcpy")]
    assert hues == ["blue", "warm", "warm", "blue"]
    assert picture.heading[-2:] == ["Other", "Kernel, judging by names"]


def test_callees_too_narrow_to_draw_do_not_pass_for_self_time():
    stacks = {f"main;busy;leaf{number}": 1 for number in range(100)} | {"main;busy": 100}
    picture = Picture(draw(folded(stacks), "--minwidth", "1%"))
    assert picture.names() == {"all", "main", "busy"}
    left, right = re.fullmatch(r"M(\S+) \d+H(\S+?)v.*", picture.part("remnants").get("d")).groups()
    assert float(right) - float(left) == pytest.approx(picture["busy"].width / 2, abs=0.2)
    assert len(fold("graph.svg")) == 101


def test_one_rare_deep_stack_does_not_leave_the_picture_blank():
    stacks = folded({"main;work": 2000, "main;" + ";".join(["again"] * 200): 1})
    assert int(Picture(draw(stacks)).root.get("height")) < 400
    assert fold("graph.svg") == fold(input=stacks)
    assert len(Picture(draw(stacks, "--no-embed")).boxes) == 203


def test_the_file_refers_to_nothing_outside_itself(shop_graph):
    text = re.sub(r"<metadata>.*</metadata>", "", shop_graph.read_text())
    assert set(re.findall(r"https?://[^\"]*", text)) == {
        "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xhtml"}
    assert not re.search(r"url\(|@import|\b(src|href)=|\bfetch\(", text)


# The commonest colour of each rectangle of a PNG, and how many of its pixels are dark.
PIXELS = """
const [source, rectangles] = arguments;
const image = new Image();
image.src = source;
return image.decode().then(() => {
  const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
  canvas.drawImage(image, 0, 0);
  return rectangles.map((rectangle) => {
    const { data } = canvas.getImageData(...rectangle);
    const counts = new Map();
    let dark = 0;
    for (let i = 0; i < data.length; i += 4) {
      const colour = "#" + (1 << 24 | data[i] << 16 | data[i + 1] << 8 | data[i + 2])
        .toString(16).slice(1);
      counts.set(colour, (counts.get(colour) ?? 0) + 1);
      dark += Math.max(data[i], data[i + 1], data[i + 2]) < 150;
    }
    return [[...counts].sort((one, other) => other[1] - one[1])[0][0], dark];
  });
});
"""


def assert_complete(page, picture, png):
    boxes = [box for box in picture.boxes if box.width > 60]
    lines = [[float(text.get("x")), float(text.get("y")) - 10, 30, 11]
             for text in picture.part("heading").iter(SVG + "text")]
    found = page.run(
        PIXELS, "data:image/png;base64," + base64.b64encode(png).decode(),
        lines + [[box.x, box.y, box.width, box.height] for box in boxes])
    assert len(boxes) > 15 and len(lines) == 4
    assert [colour for colour, _ in found] == ["#ffffff"] * 4 + [box.fill for box in boxes]
    assert min(dark for _, dark in found) > 5, "some text is missing"


@needs_rsvg
def test_rsvg_convert_draws_every_box_label_and_line(page, shop_graph):
    result = subprocess.run(["rsvg-convert", shop_graph], capture_output=True, check=True)
    page.load("about:blank")
    assert_complete(page, Picture(shop_graph), result.stdout)


def test_an_img_shows_every_box_label_and_line(page, shop_graph):
    Path("post.html").write_text(f'<body style="margin: 0"><img src="{shop_graph.as_uri()}">')
    page.resize(1700, 600)
    page.load(Path("post.html").resolve().as_uri())
    assert_complete(page, Picture(shop_graph), page.driver.screenshot())


def test_pasted_into_a_page_it_stays_a_picture(page, shop_graph):
    Path("post.xhtml").write_text('<html xmlns="http://www.w3.org/1999/xhtml"><body>'
                                  + shop_graph.read_text().split("\n", 1)[1] + "</body></html>")
    page.load(Path("post.xhtml").resolve().as_uri())
    assert page.bounds("#frames")["width"] > 1500 and page.texts("#search") == []


def test_flamegraph_pl_s_flags_for_words():
    picture = Picture(draw(STACKS, "--title=Disk", "--subtitle", "host 7", "--notes", "cold cache",
                           "--countname", "bytes", "--hash"))
    assert picture.heading[:2] == ["Disk", "host 7"] and "cold cache" in picture.heading
    assert picture.root.findtext(SVG + "title") == "Disk"
    assert picture["work"].title == "work (60 bytes, 60.00%)"


def test_flamegraph_pl_s_flags_for_sizes():
    picture = Picture(draw(STACKS, "--width", 832, "--height", 30, "--fontsize", 14.5,
                           "--fonttype", "Verdana"))
    assert (picture["all"].width, picture["all"].y - picture["app"].y) == (800, 30)
    frames = picture.part("frames")
    assert (frames.get("font-size"), frames.get("font-family")) == ("14.5", "Verdana")


@pytest.mark.parametrize("minimum, drawn", [(15, True), (16, False), ("1%", True), ("1.1%", False)])
def test_minwidth_takes_pixels_or_a_share(minimum, drawn):
    assert ("tiny" in Picture(draw(STACKS, "--minwidth", minimum)).names()) == drawn


@pytest.mark.parametrize("palette, wanted", [
    ("hot", "warm"), ("mem", "green"), ("io", "blue"), ("java", "warm"), ("purple", "purple")])
def test_colors_chooses_a_palette(palette, wanted):
    assert hue(Picture(draw(STACKS, "--colors", palette))["work"].fill) == wanted


def test_inverted_hangs_from_the_top_and_reverse_starts_from_the_sampled_functions():
    picture = Picture(draw(STACKS, "--inverted", "--reverse"))
    assert picture["all"].y < picture["work"].y < picture["main"].y < picture["app"].y
    assert picture["work"].y == picture["vfs_read_[k]"].y
    assert fold("graph.svg") == fold(input=STACKS)


@pytest.mark.parametrize("flags", [(), ("--reverse",), ("--inverted",)])
def test_no_embed_leaves_the_profile_out_and_the_boxes_readable(flags):
    assert Picture(draw(STACKS, "--no-embed", *flags)).root.find(SVG + "metadata") is None
    assert fold("graph.svg") == fold(input=STACKS)


@pytest.mark.parametrize("flag, value, remedy", [
    ("--colors", "plaid", "hot, mem"), ("--minwidth", "thin", "0.1%"), ("--width", "5", "100"),
    ("--bgcolors", '"/><x', "#eeeeff"), ("--height", "0", "2 to"), ("--fontsize", "nan", "1 to")])
def test_a_bad_value_is_refused_with_the_good_ones(flag, value, remedy):
    result = run("flame", flag, value, input=STACKS, status=2)
    assert f"{flag} cannot be" in result.stderr and remedy in result.stderr
    assert result.stdout == ""


def test_one_input_always_gives_the_same_file(shop_graph):
    assert run("flame", shop_graph).stdout == shop_graph.read_text()


def test_a_full_disk_behind_standard_output_is_an_error():
    with open("/dev/full", "wb") as full:
        result = subprocess.run([PROFILE, "flame"], input=STACKS, text=True, stdout=full,
                                stderr=subprocess.PIPE)
    assert result.returncode == 2 and "No space left" in result.stderr


def test_the_manual_s_commands_work():
    run_page("flame-graph.md")
    assert len(list(Path().glob("*.svg"))) == 4

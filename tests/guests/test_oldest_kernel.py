"""The guests themselves, and the main job on the oldest kernel that is tested."""

import pytest

from support import product
from support.guests import STEADY_CLOCK, Guest


@pytest.fixture(scope="module")
def guest():
    with Guest("amd64", "5.10", cpus=1, qemu=STEADY_CLOCK) as booted:
        yield booted


@pytest.mark.brief
def test_a_guest_gives_back_output_status_and_files(guest):
    result = guest.run("uname -r; echo kept >file; echo said >&2; exit 7", status=7)
    assert result.stdout.startswith("5.10.") and result.stderr == "said\n"
    assert (guest.share / "file").read_text() == "kept\n"


@pytest.mark.brief
def test_the_main_job_on_the_oldest_kernel(guest):
    guest.compile(product.FIXTURES / "recording/split.c")
    guest.run("profile -o split.svg -- ./split 1")
    stacks = product.fold(guest.share / "split.svg")
    assert sum(stacks.values()) > 500
    assert product.share(stacks, "_start") >= 99
    for name, share in (("sixty", 60), ("thirty", 30), ("ten", 10)):
        assert product.share(stacks, name) == pytest.approx(share, abs=3)

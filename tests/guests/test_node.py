"""JavaScript on arm64, in Debian's node."""

import pytest

from support import product
from support.guests import STEADY_CLOCK, Guest
from support.node import CALLS, SHARES, judge
from support.product import ROOT
from support.runtimes import stacks_of


@pytest.fixture(scope="module")
def guest():
    with Guest("arm64", cpus=1, packages=["nodejs"], qemu=STEADY_CLOCK) as booted:
        yield booted


def record(guest, script, seconds, *flags):
    guest.run(f"""
        rm -f /tmp/said; mkfifo /tmp/said
        node {' '.join(flags)} /src/{script.relative_to(ROOT)} >/tmp/said &
        read ready </tmp/said
        profile --pid $! -F 4999 -d {seconds} -o node.pb.gz
        kill $!""", timeout=400)
    verdict = judge(stacks_of(guest.share / "node.pb.gz"), script)
    assert verdict.samples > 400 and verdict.right >= 97 and verdict.wrong < 0.5, verdict
    return product.fold(guest.share / "node.pb.gz")


def test_shares_of_60_30_and_10_read_so(guest):
    stacks = {stack: count for stack, count in record(guest, SHARES, 3).items()
              if "main" in stack}
    shares = [product.share(stacks, name) for name in ("sixty", "thirty", "ten")]
    assert shares == pytest.approx([60, 30, 10], abs=3)


@pytest.mark.parametrize("flags", [(), ("--no-opt",), ("--no-opt", "--no-sparkplug")])
def test_short_calls_keep_their_callers_in_each_tier(guest, flags):
    assert product.share(record(guest, CALLS, 1, *flags), "Builtins_ArrayPrototypeSort") > 1

"""Java on arm64, in Debian's JVM."""

import shutil

import pytest

from support import product
from support.guests import STEADY_CLOCK, Guest
from support.java import compile_fixtures, judge
from support.runtimes import stacks_of

JVM = "/usr/lib/jvm/java-17-openjdk-arm64"

pytestmark = pytest.mark.skipif(not shutil.which("javac"), reason="there is no javac")


@pytest.fixture(scope="module")
def guest():
    with Guest("arm64", cpus=1, packages=["openjdk-17-jre-headless"], qemu=STEADY_CLOCK) as booted:
        compile_fixtures(booted.share)
        yield booted


def record(guest, program, words, warming, seconds):
    guest.run(f"""
        mkfifo /tmp/{guest.jobs}
        {JVM}/bin/java -XX:+UseG1GC -XX:-UsePerfData {words} >/tmp/{guest.jobs} & java=$!
        head -n 1 /tmp/{guest.jobs} && sleep {warming}
        profile --pid $java -F 4999 -d {seconds} -o java.pb.gz
        kill -9 $java""", timeout=500)
    verdict = judge(stacks_of(guest.share / "java.pb.gz"), program)
    assert verdict.samples > 400 and verdict.right >= 97 and verdict.wrong < 0.5, verdict
    return {stack: count for stack, count in product.fold(guest.share / "java.pb.gz").items()
            if f"{program}.main" in stack}


def test_shares_of_60_30_and_10_read_so(guest):
    stacks = record(guest, "Shares", "Shares own", 0.3, 1.2)
    shares = [product.share(stacks, f"Shares.{name}") for name in ("sixty", "thirty", "ten")]
    assert shares == pytest.approx([60, 30, 10], abs=3)


@pytest.mark.parametrize("flag", ["-Xint", "-Xmixed"])
def test_every_kind_of_call_keeps_its_callers(guest, flag):
    assert product.share(record(guest, "Calls", f"{flag} Calls", 0.5, 1), "Calls.calledBack") > 0

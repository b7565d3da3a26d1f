"""Python's frames under other kernels, whose verifiers differ, and on the other processor."""

import pytest

from support import pythons
from support.guests import STEADY_CLOCK, Guest
from support.runtimes import stacks_of


@pytest.mark.parametrize("architecture, kernel, has_bpf", [
    pytest.param("amd64", "6.1", True, marks=pytest.mark.brief),
    ("arm64", "6.1", True), ("amd64", "5.10", False)])
def test_python_is_read(architecture, kernel, has_bpf):
    with Guest(architecture, kernel, cpus=1, qemu=STEADY_CLOCK,
               packages=["python3-minimal", "libpython3-stdlib"]) as guest:
        for kind in "natives", "callbacks":
            said = guest.run(f"""
                rm -f /tmp/ready; mkfifo /tmp/ready
                python3 -S /src/fixtures/runtimes/shop.py {kind} >/tmp/ready &
                read -r line </tmp/ready
                profile --pid $! -d 1 -o {kind}.pb.gz
                kill $!""", timeout=400).stderr
            assert ("without BPF" not in said) == has_bpf, said
            verdict = pythons.judge(stacks_of(guest.share / f"{kind}.pb.gz"), kind)
            assert verdict.samples > 300 and verdict.right > 95 and verdict.wrong < 0.5, verdict

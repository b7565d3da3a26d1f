"""The judges of the live tests refuse stacks that are wrong in a plausible way."""

import pytest

from support.names import Recording
from support.stack_kinds import KINDS

pytestmark = pytest.mark.unsanitized("runs no C")


@pytest.mark.parametrize("name, frames, is_right", [
    ("bfd-pie-alloca", "_start [libc.so.6] main run_alloca allocate spin", True),
    ("bfd-pie-alloca", "_start _dl_start", True),
    ("bfd-pie-alloca", "[unknown] [unknown] [unknown]", False),
    ("bfd-pie-alloca", "[bfd-pie] [libc.so.6] [bfd-pie] [bfd-pie]", False),
    ("bfd-pie-alloca", "_start main run_alloca [bfd-pie] [bfd-pie]", False),
    ("bfd-pie-alloca", "_start main allocate spin", False),
    ("bfd-pie-alloca", "[incomplete] main run_alloca allocate spin", False),
    ("bfd-pie-generated", "_start main run_generated [unknown] called_from_generated", True),
    ("bfd-pie-generated", "[unknown] main run_generated", False),
    ("go-allocate", "runtime.goexit main.worker [go] runtime.gcWriteBarrierCX", True),
    ("go-allocate", "runtime.goexit main.worker [go]", False),
])
def test_a_kind_needs_the_names_and_the_calls_of_its_source(name, frames, is_right):
    kind, = (kind for kind in KINDS if kind.name == name)
    assert kind.is_right((kind.program, *frames.split())) == is_right


def judge(other_stack, percent):
    stacks = {("app", "_start", "main", "outer", "inner"): 100 - percent,
              ("app", *other_stack.split()): percent}
    Recording(stacks, "").assert_implies("outer", "inner")


@pytest.mark.parametrize("stack", ["_start _dl_start", "_start main clock", "_start main outer"])
def test_a_recording_may_spend_a_little_time_around_its_calls(stack):
    judge(stack, 5)


@pytest.mark.parametrize("stack, percent", [
    ("_start outer inner", 2),
    ("_start main inner", 2),
    ("_start main outer impostor", 2),
    ("[incomplete] main outer inner", 2),
    ("_start main outer", 15),
    ("_start _dl_start", 28),
])
def test_a_recording_that_misses_a_caller_or_a_callee_is_refused(stack, percent):
    with pytest.raises(AssertionError):
        judge(stack, percent)

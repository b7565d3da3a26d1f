"""Each kind of stack on Arm, with plain and with signed return addresses."""

import dataclasses
from collections import Counter

import pytest

from support.guests import SIGNS_RETURNS, STEADY_CLOCK, Guest, make_build, root_of
from support.product import ROOT, fold, share
from support.stack_kinds import KINDS, is_in_fixture, is_whole, user_frames

BY_CLANG = [dataclasses.replace(kind, program="clang") for kind in KINDS
            if kind.name in ("bfd-pie-prologues", "bfd-pie-callback", "no-rules-mixed")]
# See the test of Go's system stack.
ON_ARM = [kind for kind in KINDS + BY_CLANG if kind.name != "go-allocate"]


class Subjects:
    def __init__(self, guest, build, signs):
        self.guest, self.build, self.signs = guest, build, signs

    def path(self, program):
        """Go signs nothing."""
        signed = "signed/" if self.signs and not program.startswith("go") else ""
        return f"{self.build}/fixtures/stacks/{signed}{program}"

    def record(self, program, kind, seconds, flags=""):
        self.guest.run(f"profile -e cycles -F 1999 {flags} -o stacks.folded "
                       f"-- {self.path(program)} {kind} {seconds}")
        return fold(self.guest.share / "stacks.folded")


@pytest.fixture(scope="module", params=["plain", "signed"])
def subjects(request):
    root_of("arm64", ["musl-dev"])
    build = f"/src/{make_build('arm64', 'stack-programs').relative_to(ROOT)}"
    signs = request.param == "signed"
    with Guest("arm64", cpus=1, cpu=SIGNS_RETURNS if signs else None, qemu=STEADY_CLOCK) as guest:
        yield Subjects(guest, build, signs)


@pytest.mark.parametrize("kind", ON_ARM, ids=lambda kind: kind.name)
def test_stacks_are_whole_and_hold_the_frames_of_the_source(subjects, kind):
    stacks = subjects.record(kind.program, kind.argument, kind.seconds)
    wrong = {stack: count for stack, count in stacks.items() if not kind.is_right(stack)}
    print(f"{kind.name}: {share(stacks, kind.is_right):.1f}% of {sum(stacks.values())}")
    assert sum(stacks.values()) > 500
    assert share(stacks, kind.is_right) >= 99, str(Counter(wrong).most_common(5))
    assert share(stacks, is_in_fixture) > kind.own_percent
    assert share(stacks, kind.hot) > kind.hot_percent


@pytest.mark.parametrize("program, kinds", [
    ("bfd-pie", "recursion big-frames alloca realigned prologues mixed generated expression "
                "signal vdso plt callback switches"),
    *((program, "mixed") for program in ("debug-frame", "frame-pointers", "no-rules")),
    ("clang", "big-frames alloca realigned prologues mixed"),
])
def test_at_every_instruction_the_stack_is_that_of_the_calls_made(subjects, program, kinds):
    """Not musl: single steps never get through the exclusive store in its locks."""
    lines = subjects.guest.run(f"{subjects.build}/tests/step_stacks {subjects.path(program)} "
                               f"briefly {kinds}").stdout.splitlines()
    assert len(lines) > 200
    flawed = [line for line in lines if not line.startswith("whole")]
    assert not flawed, "\n".join(flawed)


@pytest.mark.parametrize("program, kind, calls", [
    ("all-pointers", "alloca", "main run_alloca allocate spin"),
    ("all-pointers", "threads", "thread_main spin"),
    ("all-pointers", "vdso", "main run_vdso"),
    ("all-pointers", "prologues", "main run_prologues"),
    ("musl", "alloca", "main run_alloca allocate spin"),
    ("musl", "threads", "thread_main spin"),
    ("go", "compute", "main.worker main.compute"),
    ("go", "clock", "main.worker main.readClock"),
])
def test_frame_pointers_make_whole_stacks(subjects, program, kind, calls):
    stacks = subjects.record(program, kind, 0.3, "--unwind fp")
    cut = Counter({stack: count for stack, count in stacks.items() if not is_whole(stack)})
    assert share(stacks, is_whole) >= 99, cut.most_common(5)
    assert share(stacks, lambda stack: f" {calls} " in f" {' '.join(stack)} ") > 85


def test_a_program_without_frame_pointers_is_cut_when_they_are_followed(subjects):
    stacks = subjects.record("bfd-pie", "recursion", 0.1, "--unwind fp")
    assert share(stacks, "spin") > 50
    assert not any(is_whole(stack) for stack in stacks if "spin" in stack)


def test_stubs_and_the_vdso_have_names(subjects):
    for program in ("bfd-pie", "lld-pie", "bfd-static"):
        assert share(subjects.record(program, "plt", 0.1), "strlen@plt") > 5
    assert share(subjects.record("bfd-pie", "vdso", 0.1), "__kernel_clock_gettime") > 20


@pytest.mark.parametrize("kind, calls", [
    ("fiber", "start_fiber fiber_main spin"),
    ("other-stack", "main run_other_stack called_on_stack fiber_main spin"),
])
def test_other_stacks_are_whole(subjects, kind, calls):
    stacks = subjects.record("bfd-pie", kind, 0.5)
    assert share(stacks, lambda stack: is_whole(stack) and " ".join(stack).endswith(calls)) > 90


def test_a_rule_that_is_nonsense_cuts_the_stack_there(subjects):
    stacks = subjects.record("bfd-pie", "damaged", 0.4)
    spinning = {tuple(user_frames(stack)) for stack in stacks if "spin" in stack}
    assert len(spinning) == 7 and {len(stack) for stack in spinning} == {3}
    assert not any(map(is_whole, spinning))


def test_go_on_the_system_stack_is_whole_or_marked(subjects):
    """Go 1.19 keeps no link to the goroutine's stack, and the kernel follows none downwards."""
    kind = next(kind for kind in KINDS if kind.name == "go-allocate")
    stacks = subjects.record(kind.program, kind.argument, kind.seconds)
    assert share(stacks, "runtime.systemstack") > kind.hot_percent
    assert share(stacks, lambda stack: kind.is_right(stack) or
                 stack[1:3] == ("[incomplete]", "runtime.systemstack")) >= 99

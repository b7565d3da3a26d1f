"""Each kind of stack, and real programs, recorded live."""

import re
import shutil
from pathlib import Path

import pytest

from support.markers import slow_cases
from support.product import fold, run, share
from support.stack_kinds import (BRIEF_HANDLERS, KINDS, STACKS, built, busy_redis,
                                 is_in_fixture, is_whole, runtimes, user_frames)


def record(*arguments, frequency=2999):
    run("-F", frequency, "-o", "stacks.folded", *arguments)
    return fold("stacks.folded")


def too_many_cut(stacks):
    """A stall of the profiler can cut the stacks of a recording's first moments."""
    total, whole = sum(stacks.values()), share(stacks, is_whole)
    return (total < 100 or whole < 99) and f"{whole:.1f}% of {total} stacks were whole"


def record_and_judge(kind):
    """No stall excuses a stack that is whole and wrong."""
    stacks = record("--", *kind.command)
    wrong = {stack: count for stack, count in stacks.items()
             if is_whole(stack) and not kind.is_right(stack)}
    assert share(stacks, wrong.__contains__) <= 0.5, wrong
    return stacks


# One kind for each way in which a stack is unwound.
EVERYDAY = {"bfd-pie-recursion", "bfd-pie-big-frames", "bfd-pie-signal", "bfd-pie-vdso",
            "bfd-pie-threads", "bfd-pie-expression", "debug-frame-mixed", "frame-pointers-mixed",
            "no-rules-mixed", "bfd-pie-generated", "bfd-static-plt", "go-compute"}


@pytest.mark.parametrize("kind", [
    *(kind for kind in KINDS if kind.name in EVERYDAY),
    *slow_cases("the matrix of kinds", *(kind for kind in KINDS if kind.name not in EVERYDAY)),
], ids=lambda kind: kind.name)
def test_stacks_are_whole_and_hold_the_frames_of_the_source(retry, kind):
    built(kind.program)
    stacks = retry(lambda: record_and_judge(kind), too_many_cut)
    assert share(stacks, kind.is_right) >= 99
    assert share(stacks, is_in_fixture) > kind.own_percent
    assert share(stacks, kind.hot) > kind.hot_percent


def test_brief_handlers_on_an_alternate_stack_get_no_wrong_callers():
    stacks = record("--", *BRIEF_HANDLERS.command)
    assert share(stacks, lambda stack: user_frames(stack)[-2:] == ["handler", "spin"]) > 50
    assert share(stacks, lambda stack: is_whole(stack) and not BRIEF_HANDLERS.is_right(stack)) < 1


def test_a_fiber_of_boost_context_is_whole_from_its_start():
    stacks = record("--", STACKS / "bfd-pie", "fiber", 0.2)
    assert share(stacks, lambda stack: stack[1:4] == ("start_fiber", "fiber_main", "spin")) > 90


def test_a_switch_between_fibers_has_its_callers():
    stacks = record("--", STACKS / "bfd-pie", "switches", 0.2)
    switching = {stack: count for stack, count in stacks.items() if "switch_fiber" in stack}
    assert share(stacks, switching.__contains__) > 30
    assert {tuple(user_frames(stack)[-3:]) for stack in switching} == {
        ("main", "run_switches", "switch_fiber")}
    assert all(map(is_whole, switching))


@pytest.mark.alone("stitching reads the live stack every few milliseconds")
def test_a_call_on_another_stack_is_stitched_to_its_callers():
    stacks = record("--", STACKS / "bfd-pie", "other-stack", 1)
    calls = ["main", "run_other_stack", "called_on_stack", "fiber_main", "spin"]
    assert share(stacks, lambda stack: is_whole(stack) and user_frames(stack)[-5:] == calls) > 80


@pytest.mark.parametrize("unwind", ["dwarf", "fp"])
def test_generated_code_without_a_frame_pointer_loses_no_caller_unmarked(unwind):
    stacks = record("--unwind", unwind, "--", built("all-pointers"), "frameless", 0.3)
    called = {stack: count for stack, count in stacks.items() if "called_with_buffer" in stack}
    assert share(stacks, called.__contains__) > 80
    assert share(called, lambda stack: is_whole(stack) and "run_frameless" not in stack) < 1
    assert unwind == "fp" or share(called, is_whole) > 99


def test_a_32_bit_program_has_its_function_and_is_marked_as_cut():
    try:
        stacks = record("-d", 0.3, "--", STACKS / "narrow")
    except AssertionError as error:
        if "Exec format error" in str(error):
            pytest.skip("the kernel runs no 32-bit programs")
        raise
    assert share(stacks, "narrow_spin") > 50
    assert not any(is_whole(stack) for stack in stacks if "narrow_spin" in stack)


@pytest.mark.parametrize("name, holds", [
    ("python3", "_PyEval_EvalFrameDefault"),
    *slow_cases("the matrix of runtimes", ("node", "node::Start"), ("java", "JavaMain"))])
def test_stacks_of_a_runtime_are_whole(retry, name, holds):
    command = runtimes(1.5)[name]
    if not command:
        pytest.skip(f"{name} is not installed")
    stacks = retry(lambda: record("--", *command, frequency=999), too_many_cut)
    roots = ("_start", "clone", "clone3", "__clone", "[libc.so.6]", f"[{name}]")
    assert share(stacks, lambda stack: stack[1] in roots) > 95
    if name != "java" or share(stacks, "start_thread"):  # those names need debug files
        assert share(stacks, holds) > 10


@pytest.mark.slow("the matrix of runtimes")
def test_compiled_java_has_its_callers_in_order():
    command = runtimes(1.5)["java"]
    if not command:
        pytest.skip("java is not installed")
    said = run("-o", "java.folded", "--", command[0], "-XX:+UnlockDiagnosticVMOptions",
               "-XX:+DumpPerfMapAtExit", "-XX:-Inline", *command[1:]).stderr
    pid = re.search(r"pid (\d+)", said)[1]
    Path(f"/tmp/perf-{pid}.map").unlink()
    callers = {}
    for stack, count in fold("java.folded").items():
        for caller, callee in zip(stack, stack[1:]):
            if "Hot.inner" in callee:
                callers[(caller,)] = callers.get((caller,), 0) + count
    assert share(callers, lambda caller: re.search("Hot.outer|Interpreter", caller[0])) > 95


@pytest.mark.skipif(not shutil.which("redis-server"), reason="redis-server is not installed")
@pytest.mark.slow("the matrix of real programs")
def test_stacks_of_redis_are_whole(retry):
    with busy_redis() as pid:
        stacks = retry(lambda: record("--pid", pid, "-d", 1), too_many_cut)
    assert share(stacks, lambda stack: "main" in stack and "aeMain" in stack) > 90


BY_POINTERS = [
    ("all-pointers", "alloca", "main run_alloca allocate spin"),
    ("all-pointers", "threads", "thread_main spin"),
    *slow_cases("the matrix of kinds",
                ("all-pointers", "realigned", "main run_realigned realign spin"),
                ("all-pointers", "vdso", "main run_vdso"),
                ("musl", "alloca", "main run_alloca allocate spin"),
                ("musl", "threads", "thread_main spin"),
                ("go", "compute", "main.worker main.compute")),
]


@pytest.mark.parametrize("program, kind, calls", BY_POINTERS)
def test_frame_pointers_that_reach_the_start_make_a_whole_stack(program, kind, calls):
    stacks = record("--unwind", "fp", "--", built(program), kind, 0.4)
    assert share(stacks, lambda stack: is_whole(stack) and f" {calls} " in f" {' '.join(stack)} "
                 ) > 80


@pytest.mark.parametrize("program, kind", [
    ("bfd-pie", "recursion"),  # it has no frame pointers
    ("bfd-pie", "big-frames"),
    ("all-pointers", "recursion"),  # the kernel stops after 127 frames
])
def test_frame_pointers_that_stop_short_make_a_cut_stack(program, kind):
    if kind == "recursion" and int(Path("/proc/sys/kernel/perf_event_max_stack").read_text()) > 999:
        pytest.skip("kernel.perf_event_max_stack is raised")
    stacks = record("--unwind", "fp", "--", STACKS / program, kind, 0.2)
    assert share(stacks, "spin") > 50
    assert not any(is_whole(stack) for stack in stacks if "spin" in stack)

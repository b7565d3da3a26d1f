"""The unwinder against libunwind, against the calls that a program really made, and damaged."""

import random
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.product import fold, run, share
from support.recording import samples_taken, summary
from support.stack_kinds import CHECKERS, STACKS, built, is_whole, runtimes, user_frames

OWN_CODE = ("recursion", "big-frames", "alloca", "prologues", "mixed", "generated", "expression")
THROUGH_LIBRARIES = ("signal", "vdso", "plt", "callback", "threads")


def run_checker(name, *arguments):
    """Gives its output, and the numbers of walks and of those in which libunwind differs."""
    result = subprocess.run([CHECKERS / name, *map(str, arguments)], capture_output=True, text=True,
                            stdin=subprocess.DEVNULL, timeout=600)
    if "cannot sample" in result.stderr and result.returncode == 2:
        pytest.skip("sampling needs privilege here")
    assert result.returncode == 0, result.stderr
    walks, differing = re.search(r"Compared (\d+) walks .*: (\d+) differ", result.stderr).groups()
    return result, int(walks), int(differing)


def step_through(program, *kinds):
    result, _, differing = run_checker("step_stacks", built(program), "briefly", *kinds)
    lines = result.stdout.splitlines()
    assert len(lines) > 300
    assert [line for line in lines if line.startswith("wrong")] == []
    return Counter(line.split()[0] for line in lines), differing


@pytest.mark.parametrize("command", [
    runtimes(0.5)["python3"],
    *([STACKS / program, kind, 0.2] for program, kind in [
        ("bfd-pie", "prologues"), ("bfd-pie", "callback"), ("bfd-pie", "signal"),
        ("bfd-pie", "vdso"), ("bfd-pie", "plt"), ("bfd-static", "callback")]),
], ids=lambda command: f"{Path(command[0]).name}-{command[1]}")
def test_the_rule_cache_and_libunwind_find_the_same_frames_in_recorded_samples(command):
    result, walks, differing = run_checker("profile-twice", "-F", 1999, "--no-stitch", "-o",
                                           "twice.folded", "--", *command)
    assert walks > 100 and differing == 0, result.stderr


@pytest.mark.parametrize("program, kinds", [
    ("bfd-pie", OWN_CODE + THROUGH_LIBRARIES), ("debug-frame", ["mixed"]),
    ("frame-pointers", ["mixed"]), ("no-rules", ["mixed"]),
])
def test_at_every_instruction_the_stack_is_that_of_the_calls_made(program, kinds):
    verdicts, differing = step_through(program, *kinds)
    assert set(verdicts) == {"whole"} and differing == 0


@pytest.mark.parametrize("program", ["lld-pie", "musl"])
def test_code_without_rules_in_stubs_and_libraries_gets_no_wrong_caller(program):
    verdicts, _ = step_through(program, "plt", "signal", "callback")
    assert verdicts["cut"] < 0.05 * verdicts["whole"]


def test_the_epilogue_of_a_realigned_frame_loses_no_caller():
    """gcc leaves a stale rule there, which libunwind follows."""
    verdicts, _ = step_through("all-pointers", "realigned")
    assert set(verdicts) == {"whole"}


def test_a_rule_that_is_nonsense_cuts_the_stack_there_and_is_counted():
    said = run("--", STACKS / "bfd-pie", "damaged", 0.4).stderr
    spinning = {stack: count for stack, count in fold("profile.svg").items() if "spin" in stack}
    assert {tuple(user_frames(stack)) for stack in spinning} == {
        ("[incomplete]", f"rule_{fault}", "spin") for fault in (
            "loops", "divides", "underflows", "reads_nowhere", "stands_still", "leaps",
            "lacks_register")}
    assert summary()["quality"]["incomplete"] >= sum(spinning.values())
    assert "no unwind rule" in said


def scattered(seed):
    def damage(table):
        generator = random.Random(seed)
        return bytes(generator.randrange(256) if generator.random() < 0.03 else byte
                     for byte in table)
    return damage


DAMAGES = {"zeros": lambda table: bytes(len(table)), "ones": lambda table: b"\xff" * len(table),
           **{f"scattered-{seed}": scattered(seed) for seed in range(4)}}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("program, section", [
    ("bfd-pie", ".eh_frame"), ("bfd-pie", ".eh_frame_hdr"), ("debug-frame", ".debug_frame")])
@pytest.mark.slow("a matrix of tables and damage")
def test_a_damaged_table_loses_no_sample_and_counts_each_cut(program, section, damage):
    subprocess.run(["objcopy", "--dump-section", f"{section}=table", STACKS / program, "subject"],
                   check=True)
    table = Path("table").read_bytes()
    Path("subject").write_bytes((STACKS / program).read_bytes().replace(table,
                                                                        DAMAGES[damage](table)))
    run("-F", 1999, "--", "./subject", "mixed", 0.1)
    stacks = fold("profile.svg")
    assert samples_taken() > 150 and share(stacks, "spin") > 5
    cut = sum(count for stack, count in stacks.items() if not is_whole(stack))
    assert summary()["quality"]["incomplete"] == cut
    assert all("main" in stack for stack in stacks if is_whole(stack) and "spin" in stack)

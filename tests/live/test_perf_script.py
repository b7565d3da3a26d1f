"""The real `perf script` prints one recording in many shapes, and each folds to the same stacks."""

import os
import shutil
import subprocess
from collections import Counter

import pytest

from support.product import PROGRAMS, fold, run, share

COMMAND = "reed 2"
WHOLE = [
    "--header -I --ns", "--reltime", "-F +pid,+misc", "-F -period,-event", "-F -time",
    "-F +srcline", "-F +srccode", "-F +insn,+insnlen", "-F +uregs", "-F +addr",
    "--show-mmap-events --show-task-events --show-round-events",
    "-F comm,ip,sym,dso", "-F comm,tid,ip,sym,dso", "-F comm,period,event,ip,sym,dso",
]
WITHOUT_COMMAND = ["-F -comm", "-F ip,sym,dso", "-F tid,period,ip,sym,dso"]


def perf(*arguments, **options):
    return subprocess.run(["perf", *map(str, arguments)], capture_output=True,
                          stdin=subprocess.DEVNULL, **options)


@pytest.fixture(scope="module", params=[["-g"], []], ids=["call chains", "flat"])
def recording(request, tmp_path_factory):
    if not shutil.which("perf"):
        pytest.skip("needs perf")
    directory = tmp_path_factory.mktemp("perf")
    shutil.copy(PROGRAMS / "recording/split-fp", directory / COMMAND)
    # With --show-round-events, perf prints each CPU's records in turn and not by time. After a move
    # to another CPU, samples would come before the mappings that name them.
    one_cpu = {min(os.sched_getaffinity(0))}
    result = perf("record", "--no-buildid", "--no-bpf-event", "-e", "cpu-clock:u", "-F", "499",
                  "--data", "--sample-cpu", "--user-regs=ax,sp", *request.param,
                  "-o", directory / "perf.data", directory / COMMAND, "0.2",
                  preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))
    if result.returncode:
        pytest.skip(f"perf cannot record here: {result.stderr[:200]}")
    return directory / "perf.data"


def script(recording, options=""):
    return perf("script", "-i", recording, *options.split(), check=True).stdout


def test_every_choice_of_fields_gives_the_same_stacks(recording):
    stacks = fold(input=script(recording))
    assert sum(stacks.values()) == len(script(recording, "-F tid").splitlines())
    assert share(stacks, COMMAND) == 100
    headless = Counter()
    for stack, count in stacks.items():
        headless[stack[1:] or ("[unknown]",)] += count
    for options in WHOLE + WITHOUT_COMMAND:
        text = script(recording, options)
        assert fold(input=text) == (stacks if options in WHOLE else headless), options
        assert "not understood" not in run("fold", input=text).stderr, options


def test_the_text_of_perf_report_is_refused_with_the_remedy(recording):
    text = perf("report", "-i", recording, "--stdio", check=True).stdout
    assert "the output of `perf script`" in run("fold", input=text, status=2).stderr

"""Long recordings: --name, --keep, a failed write, letting go, and reading a span of files."""

import os
import re
import shutil
import socket
import subprocess
import time
from datetime import datetime
from pathlib import Path

import pytest

from support.access import needs_root
from support.product import PROFILE, fold, run, run_json, share
from support.recording import finish, fixture, start_recording, wait_for_work
from support.servers import wait_until

SPLIT = fixture("split")


def test_keep_deletes_only_what_this_run_wrote_and_nobody_changed(start):
    Path("p-0007.folded").write_text("earlier 1\n")
    profiler = start_recording(start, "--pid", start(SPLIT, 60).pid, "-d", 0, "--every", 0.1,
                               "--keep", "1s", "-o", "p.folded")
    wait_until(Path("p-0010.folded").exists, "three profiles are written")
    Path("mine").write_text("mine 1\n")
    Path("mine").rename("p-0009.folded")
    wait_until(lambda: not Path("p-0010.folded").exists(), "the third is deleted")
    profiler.terminate()
    finish(profiler)
    left = sorted(path.name for path in Path().glob("p-*"))
    assert left[:2] == ["p-0007.folded", "p-0009.folded"] and left[2] > "p-0010.folded"


def test_a_failed_write_costs_its_interval_and_is_said_once(start):
    Path("out").mkdir()
    target = start(SPLIT, 60)
    profiler = start_recording(start, "--pid", target.pid, "-d", 0, "--every", 0.1,
                               "-o", "out/p.folded")
    wait_until(Path("out/p-0001.folded").exists, "a profile is written")
    Path("out").rename("away")
    time.sleep(1)
    Path("out").mkdir()
    wait_until(lambda: list(Path("out").glob("p-*.folded")), "writing goes on")
    profiler.terminate()
    said = finish(profiler, status=2)
    assert said.count("Recording goes on") == 1
    assert re.search(r"\d+ of \d+ intervals could not be written", said)


def test_name_waits_for_a_service_and_follows_it_through_restarts(start):
    name = f"service-{os.getpid()}-of-a-long-name"
    shutil.copy(SPLIT, name)
    profiler = start(PROFILE, "--name", name, "-d", 0, "-o", "p.pb.gz", stderr=subprocess.PIPE)
    profiler.said = profiler.stderr.readline().decode()
    assert "Waiting for a process" in profiler.said
    start(SPLIT, 60)
    pids = set()
    for _ in range(3):
        service = start(f"./{name}", 60)
        wait_for_work(service.pid, 0.6)
        service.kill()
        pids.add(service.pid)
    profiler.terminate()
    finish(profiler)
    for pid in pids:
        stacks = fold("p.pb.gz", "--thread", pid)
        assert sum(stacks.values()) > 100 and share(stacks, "main") > 90
    assert {stack[0] for stack in fold("p.pb.gz")} == {name[:15]}


@needs_root
def test_name_follows_a_services_waits_through_a_restart(start):
    name = f"nap-{os.getpid()}"
    shutil.copy(shutil.which("sleep"), name)
    first = start(f"./{name}", 60)
    profiler = start_recording(start, "--name", name, "--off-cpu", "-d", 0, "-o", "p.pb.gz")
    first.kill()
    second = start(f"./{name}", 60)
    time.sleep(1.5)
    profiler.terminate()
    finish(profiler)
    assert sum(fold("p.pb.gz", "--thread", second.pid).values()) > 200_000


def test_a_program_is_let_go_after_its_interval_and_later_ones_keep_their_own_names(start):
    script = f"""for i in 1 2 3 4; do
        cp {SPLIT} gone; ./gone 0.1; rm gone; cp {fixture('bushy')} gone; ./gone 0.1; rm gone
        done; touch ended; exec sleep 60"""
    profiler = start_recording(start, "--every", 0.1, "-o", "p.pb.gz", "--", "sh", "-c", script)
    wait_until(Path("ended").exists, "the programs have run")
    wait_until(lambda: "gone" not in Path(f"/proc/{profiler.pid}/maps").read_text(),
               "their files are let go")
    profiler.terminate()
    finish(profiler)
    stacks = {stack: count for stack, count in fold(".").items() if stack[0] == "gone"}
    of_split, of_bushy = {"sixty", "thirty", "ten"}, {"north", "east", "south", "west"}
    assert share(stacks, lambda stack: bool(of_split & set(stack))) > 10
    assert share(stacks, lambda stack: bool(of_bushy & set(stack))) > 10
    assert share(stacks, "main") > 80


def test_a_build_with_renamed_symbols_does_not_get_the_names_of_an_earlier_interval():
    subprocess.run(["objcopy", "--strip-debug", SPLIT, "first"], check=True)
    Path("second").write_bytes(Path("first").read_bytes().replace(b"\0sixty\0", b"\0SIXTY\0"))
    os.chmod("second", 0o755)
    os.mkdir("series")
    run("--every", 0.2, "-o", "series/p.pb.gz", "--", "sh", "-c", "./first 0.4; ./second 0.4")
    assert {(stack[0], name) for stack in fold("series") for name in stack
            if name.lower() == "sixty"} == {("first", "sixty"), ("second", "SIXTY")}


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    """The directory, and each file's start and samples."""
    directory = tmp_path_factory.mktemp("series")
    run("--every", 0.3, "-o", directory / "p.pb.gz", "--label", "role=test", "--", SPLIT, 1.5)
    files = run_json("report", *sorted(directory.iterdir()))["profiles"]
    return directory, files


def test_a_directory_is_the_sum_of_its_profiles_and_tells_its_host_and_time(series):
    directory, files = series
    assert sum(fold(directory).values()) == sum(file["samples"] for file in files)
    line = (f"Recorded on {socket.gethostname()} from "
            f"{datetime.fromtimestamp(files[0]['start']):%F %T}")
    assert line in run("report", directory).stderr and line in run("flame", directory).stdout
    assert "Recorded on" not in run("flame", directory, "--no-embed").stdout
    assert "with role=test" in run("report", directory).stderr


def test_two_spans_that_meet_divide_the_samples_between_them(series):
    directory, files = series
    middle = datetime.fromtimestamp(int(files[0]["start"] + 1.2))
    for when in (f"{middle:%T}", f"{middle:%F %T}"):
        spans = run_json("report", directory, "--until", when, "--until", "0s", "--since", when)
        counts = [span["samples"] for span in spans["profiles"]]
        assert min(counts) > 0 and sum(counts) == sum(file["samples"] for file in files)
        assert spans["profiles"][1]["start"] > middle.timestamp() - 0.02
    assert "changed significantly" in run("diff", directory, "--until", when, "--until", "0s",
                                          "--since", when).stdout


def test_files_outside_the_span_are_not_read(series):
    directory, files = series
    for number, file in enumerate(files, 2):
        os.link(file["file"], f"p-{number:04}.pb.gz")
    for name, written in (("p-0001.pb.gz", files[0]["start"] - 3600), ("p-0999.pb.gz", None)):
        Path(name).write_text("damaged")
        os.utime(name, written and (written, written))
    until = f"{datetime.fromtimestamp(int(files[0]['start'] + 1.2)):%T}"
    assert "left out" not in run("report", ".", "--since", "30m", "--until", until).stderr
    assert "2 of the directory's files are left out" in run("report", ".").stderr


@pytest.mark.parametrize("flags, words", [
    (["--since", "soon"], "Give how long ago"), (["--since", "10m", "--until", "15m"], "not later"),
    (["--until", "2001-01-01"], "no samples are from the start to 2001-01-01 00:00:00"),
    (["--since", "1m", "--since", "2m"], "given twice")])
def test_a_span_that_is_wrong_or_empty_says_so(series, flags, words):
    assert words in run("fold", series[0], *flags, status=2).stderr


def test_an_input_without_a_time_of_day_is_refused():
    assert "this input has none" in run("fold", "--since", "1m", input="a;b 1\n", status=2).stderr

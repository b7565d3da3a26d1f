"""report --waits, wall time's tables and colours, and the trace."""

import csv
import json
from pathlib import Path

import pytest

from support.made_profiles import Sample, line_with, rows, write_folded, write_perf_script
from support.product import run, run_json
from support.timelines import (BEGAN_EARLIER, CONTINUES, OUTSIDE, SLEEP, STALL_US, UNFINISHED,
                               Entry, Waker, stalled_shop, write_timeline)

ENTRIES = stalled_shop()
CONDITION = ("pthread_cond_wait@libc.so.6", "futex_wait_[k]", "[blocked]")
POLL = ("epoll_wait@libc.so.6", "ep_poll_[k]", "[blocked]")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return write_timeline(tmp_path_factory.mktemp("shop") / "shop.pb", ENTRIES, 4)


def waits(*arguments):
    return run_json("report", "--waits", *arguments)["waits"]


def test_the_stalls_come_first_each_whole_and_with_its_waker(shop):
    found = waits(shop)
    blocked = [entry for entry in ENTRIES if entry.waker and "find_price" in entry.stack]
    assert sorted((wait["tid"], wait["start"], wait["duration"], wait["waker"]["tid"])
                  for wait in found) == sorted(
        (entry.tid, entry.start / 1e6, (entry.length + 200) / 1e6, entry.waker.tid)
        for entry in blocked)
    assert found == sorted(found, key=lambda wait: -wait["duration"])
    first = min(found, key=lambda wait: wait["start"] + wait["duration"])
    assert (first["thread"], first["runnable"], first["stack"][:3]) == (
        "clerk-0", 0.0002, ["serve", "find_price", "pthread_mutex_lock"])
    assert first["waker"]["thread"] == "sweeper"
    assert first["waker"]["stack"] == ["sweep", "pthread_mutex_unlock", "do_syscall_64",
                                       "futex_wake"]


def test_top_0_lists_the_idle_waits_too(shop):
    found = waits(shop, "--top", 0)
    assert len(found) == sum(entry.length > 0 and entry.marks != CONTINUES for entry in ENTRIES)
    assert [found[0][key] for key in ("thread", "idle", "began_earlier", "unfinished", "waker")
            ] == ["shop", True, True, True, None]
    assert (found[1]["waker"]["thread"], found[1]["waker"]["tid"]) == ("[interrupt]", 0)
    assert len(waits(shop, "--top", 2)) == 2


def test_the_table_names_the_program_s_own_functions_and_sums_the_idling(shop):
    text = run("report", shop, "--waits", "--top", 3, "--thread", "clerk-0").stdout
    assert "blocked find_price > pthread_mutex_lock sweeper (104) in sweep" in line_with(
        text, "1.311 s")
    asleep = sum(entry.length for entry in ENTRIES
                 if entry.tid == 101 and "next_request" in entry.stack)
    assert line_with(text, "next_request").startswith(f"{asleep / 1e6:.2f} s 2.5 ms clerk-0 (101)")
    listed = list(csv.DictReader(run("report", shop, "--waits", "--format", "csv").stdout
                                 .splitlines()))
    assert [float(row["duration"]) for row in listed] == [wait["duration"] for wait in waits(shop)]


def test_the_cause_is_traced_through_those_that_queued_ahead(shop):
    text = run("report", shop, "--waits").stdout
    assert "clerk-1 (102)" in text.splitlines()[1]
    assert "queued behind clerk-0 (101), whose wait was ended by sweeper (104) in sweep." in text


def test_a_queue_is_idling_only_where_its_thread_usually_waits():
    entries = [Entry(("pool", "take_job", *CONDITION), 1, at, 90_000)
               for at in range(0, 1_000_000, 100_000)]
    entries += [Entry(("pool", "borrow_connection", *CONDITION), 1, 1_000_000, 40_000),
                Entry(("loop", "run_events", *POLL), 2, 0, 1_100_000),
                Entry(("postgres", "ProcSleep", "WaitLatch", *POLL), 3, 0, 1_100_000,
                      waker=Waker(("psql",), 77, OUTSIDE)),
                Entry(("old", "[already blocked]"), 4, 0, 1_100_000, BEGAN_EARLIER)]
    path = write_timeline("in.pb", entries, 1.1)
    assert [wait["stack"][0] for wait in waits(path)] == ["ProcSleep", "borrow_connection"]
    assert "psql (pid 77)" in run("report", path, "--waits").stdout
    run("export", path, "--time", "1-1.04", "--thread", "pool", "-o", "part.pb.gz")
    assert [wait["stack"][0] for wait in waits("part.pb.gz")] == ["borrow_connection"]


def test_waiting_for_a_cpu_after_a_sleep_is_not_idling():
    path = write_timeline("in.pb", [Entry(("app", "tick", *SLEEP, "[blocked]"), 1, 0, 500_000),
                                    Entry(("app", "tick", *SLEEP, "[runnable]"), 1, 500_000, 30_000,
                                          CONTINUES)], 1)
    assert [(wait["state"], wait["start"], wait["duration"]) for wait in waits(path)] == [
        ("runnable", 0.5, 0.03)]


def test_a_wait_that_spans_two_profiles_of_a_series_is_one():
    stack = ("app", "save", "io_schedule_[k]", "[blocked]")
    first = write_timeline("1.pb", [Entry(stack, 1, 900_000, 100_000, UNFINISHED)], 1)
    second = write_timeline("2.pb", [Entry(stack, 1, 0, 50_000, BEGAN_EARLIER)], 1)
    assert [(wait["start"], wait["duration"], wait["unfinished"])
            for wait in waits(first, second)] == [(0.9, 0.15, False)]


def test_an_input_without_waits_says_how_to_record_them(shop):
    write_folded("in.folded", {"app;main": 3})
    write_timeline("old.pb", ENTRIES, 4, with_log=False)
    for name in "in.folded", "old.pb":
        assert "--wall or --off-cpu" in run("report", name, "--waits", status=2).stderr
    assert "different tables" in run("report", shop, "--waits", "--by", "cpu", status=2).stderr


def test_a_share_of_wall_time_is_divided_by_state(shop):
    whole = sum(entry.weight for entry in ENTRIES)

    def share(*leaves):
        return pytest.approx(100 * sum(entry.weight for entry in ENTRIES if "serve" in entry.stack
                                       and entry.stack[-1] in leaves) / whole)

    row = rows(shop, "--symbol", "serve")["serve"]
    assert (row["running_share"], row["runnable_share"], row["blocked_share"]) == (
        share("parse"), share("[runnable]"), share("[blocked]"))
    assert run("report", shop).stdout.split()[:4] == ["Total", "Running", "Runnable", "Blocked"]


def trace_of(*arguments):
    run("export", *arguments, "-o", "out.trace.json")
    return json.loads(Path("out.trace.json").read_text())["traceEvents"]


def test_a_trace_has_each_thread_s_stacks_nested_and_its_waits_with_their_wakers(shop):
    events = trace_of(shop, "--time", "1.2-1.5")
    assert {event["tid"]: event["args"]["name"] for event in events
            if event["name"] == "thread_name"} == {entry.tid: entry.stack[0] for entry in ENTRIES}
    open_until = {}
    for event in events:
        if event["ph"] == "X" and event["cat"] != "wake-up":
            ends = [end for end in open_until.get(event["tid"], []) if end > event["ts"]]
            assert event["dur"] > 0 and all(event["ts"] + event["dur"] <= end for end in ends)
            open_until[event["tid"]] = [*ends, event["ts"] + event["dur"]]
    stall = next(entry for entry in ENTRIES if entry.tid == 101 and entry.waker)
    [found] = [event for event in events
               if event["tid"] == 101 and "waker" in event.get("args", {})]
    assert (found["name"], found["ts"], found["dur"]) == ("blocked", stall.start, stall.length)
    assert found["args"]["waker"]["thread"] == "sweeper"
    arrows = {(event["ph"], event["tid"]) for event in events if event.get("id") == 1}
    assert arrows == {("s", 104), ("f", 101)}
    [work] = [event for event in events if event["tid"] == 104 and event["name"] == "checksum"]
    assert work["dur"] == pytest.approx(STALL_US, abs=2)


def test_a_trace_keeps_any_name_as_text_and_shows_other_events_as_instants():
    name = 'quote"back\\slash'
    samples = [Sample(("app", name), 7, at / 100) for at in range(3)]
    events = trace_of(write_perf_script("faults.txt", samples, "page-faults"))
    assert [(event["ts"], event["args"]["stack"]) for event in events
            if event["name"] == "page-faults"] == [(0, name), (10_000, name), (20_000, name)]


def test_a_trace_needs_times_and_leaves_no_file_without():
    write_folded("in.folded", {"app;main": 3})
    assert "each sample's time" in run("export", "in.folded", "-o", "a.trace.json", status=2).stderr
    assert not Path("a.trace.json").exists()

"""What a report shows, and what it says when it cannot."""

from pathlib import Path

import re

import pytest
from pytest import approx

from support.made_profiles import (Sample, flagged, line_with, rows, write_folded,
                                   write_perf_script, write_stored)
from support.product import FIXTURES, run, run_json

BEFORE, AFTER = FIXTURES / "reports/interrupts.folded", FIXTURES / "reports/busy-poll.folded"
STUDY = ["ret_from_intr", "nf_hook_slow", "napi_busy_loop"]
IDLE = "swapper;cpu_startup_entry_[k];do_idle_[k];default_idle_[k]"
WHOLE_CPU = {IDLE: 600, IDLE + ";asm_common_interrupt_[k];net_rx_action_[k]": 100, "app;work": 300}


def test_json_has_the_promised_keys():
    report, = run_json("report", input="app;main;work 3\napp;main;read_[k] 1\n")["profiles"]
    assert {key: report[key] for key in ("file", "samples", "weight", "unit")} == {
        "file": "-", "samples": 4, "weight": 4, "unit": "samples"}
    quality = {"lost": None, "incomplete": None, "stitched": None, "unknown": None, "kernel": True}
    assert quality.items() <= report["quality"].items()
    first = {"name": "work", "samples": 3, "self": 3, "share": 75, "matched": ["work"]}
    assert first.items() <= report["symbols"][0].items()


def test_the_trust_line_goes_to_standard_error():
    write_stored("in.pb", [Sample(("app", "work"), count=990)], knows_lost=1, lost=10, kernel=2)
    result = run("report", "in.pb")
    assert result.stderr.startswith("990 samples: 10 lost (1.0%), kernel stacks included")
    assert "lost" not in result.stdout
    assert "990 samples: 10 lost" in run("report", "in.pb", "--format", "markdown").stdout


def test_the_studys_rows_follow_the_hottest_once_each():
    write_folded("in.folded", {f"app;f{number}_[k]": 100 + number for number in range(30)})
    assert list(rows("in.folded")) == [f"f{number}" for number in range(29, 9, -1)] + STUDY
    names = [row["name"] for row in run_json("report", AFTER, "--top", 0)["profiles"][0]["symbols"]]
    assert [names.count(name) for name in STUDY] == [1, 1, 1]


def last_words(text):
    return [line.removesuffix(" [k]").split()[-1] for line in text.splitlines()]


def test_in_text_the_studys_rows_stand_apart_and_leave_the_ranking_whole():
    write_folded("in.folded", {"app;nf_hook_slow_[k]": 9, "app;work": 5})
    ranking, apart = run("report", "in.folded").stdout.split("\n\n")
    assert last_words(ranking) == ["Symbol", "nf_hook_slow", "work", "app"]
    assert last_words(apart) == STUDY


@pytest.mark.parametrize("flags", [(), ("--top", 5)])
def test_without_kernel_frames_text_leaves_the_studys_rows_out_and_json_keeps_them(flags):
    write_folded("in.folded", {"app;work": 5})
    assert last_words(run("report", "in.folded", *flags).stdout) == ["Symbol", "work", "app"]
    assert list(rows("in.folded", *flags))[-3:] == STUDY


IPI = "asm_sysvec_call_function_single_[k]"


@pytest.mark.parametrize("flags", [(), ("--symbol", "ret_from_intr"), ("--format", "markdown")])
def test_interrupts_stand_beside_ret_from_intr_when_packets_arrive_by_another(flags):
    write_folded("in.folded", {f"app;{IPI};net_rx_action_[k]": 30, "app;work": 70})
    text = run("report", "in.folded", *flags).stdout
    assert re.search(r"ret_from_intr.*\n.*(30.0%.*@interrupts|@interrupts.*30.0%)", text)
    assert text.count("packets arrive by another interrupt") == 1
    assert "@interrupts" not in rows("in.folded")


@pytest.mark.parametrize("stacks", [
    [f"app;{IPI};flush_tlb_func_[k]", "app;net_rx_action_[k]"],
    [f"app;net_rx_action_[k];{IPI}"],
    [f"app;{IPI};net_rx_action_[k]", "app;asm_common_interrupt_[k];net_rx_action_[k]"]])
def test_no_other_interrupt_is_blamed_unless_it_alone_brings_packets(stacks):
    write_folded("in.folded", dict.fromkeys(stacks, 10))
    assert "@interrupts" not in run("report", "in.folded").stdout


def test_rows_that_would_go_to_dust_go_to_the_callers():
    counts = {f"app;main;dust{number}": 1 for number in range(40)}
    write_folded("in.folded", {**counts, "app;main;load;spin": 6000, "app;main;save;spin": 4000})
    assert {"spin", "main", "load", "save"} <= set(rows("in.folded"))
    assert "load" not in rows("in.folded", "--top", 20)


def test_top_beside_a_symbol_does_not_repeat_it():
    symbols = run_json("report", "--symbol", "hot", "--top", 1,
                       input="app;hot 9\napp;warm 5\n")["profiles"][0]["symbols"]
    assert [symbol["name"] for symbol in symbols] == ["hot", "warm"]


def test_a_row_says_which_alias_it_found():
    text = run("report", AFTER, "--symbol", "ret_from_intr").stdout
    assert line_with(text, "ret_from_intr") == (
        "0.0% 6.0% 5.5-6.5% 600 ret_from_intr [k] (found asm_common_interrupt, common_interrupt)")


@pytest.mark.parametrize("typed, samples", [
    ("send [k]", 1), ("send", 3), ("Hot.run_[j]", 4), ("Hot.run", 4), ("os.File", 8),
    ("ns::get(int)", 16), ("work.part.0", 32), ("work", 96)])
def test_a_name_is_found_as_any_output_spells_it(typed, samples):
    write_folded("in.folded", {"a;send_[k]": 1, "a;send": 2, "a;Hot.run_[j]": 4, "a;os.File": 8,
                               "a;ns::get(int) [clone .cold]": 16, "a;work.part.0": 32,
                               "a;work": 64, "a;os.File.cold": 128})
    assert rows("in.folded", "--symbol", typed)[typed]["samples"] == samples


@pytest.mark.parametrize("query", [
    "--symbol=nf_hook_slow", "--symbol=anything_[k]", "--symbol=@kernel", "--symbol=@softirq",
    "--match=audit|seccomp"])
def test_the_kernel_is_not_zero_where_it_cannot_be_seen(query):
    write_perf_script("in.txt", [Sample(("app", "main"), 1000)], "cycles:u")
    row, = rows("in.txt", query).values()
    assert (row["share"], row["low"], row["high"]) == (None, None, None)
    assert row["reason"] == "the profile has no kernel stacks"
    _, line, reason = run("report", "in.txt", query).stdout.splitlines()
    assert line.split()[:4] == ["n/a"] * 4 and reason == "n/a: the profile has no kernel stacks."


@pytest.mark.parametrize("query", ["--symbol=nf_hook_slow", "--symbol=@syscalls", "--match=^nf_"])
@pytest.mark.parametrize("frame", ["[unknown]_[k]", "[kernel.kallsyms]_[k]"])
def test_a_kernel_whose_names_were_hidden_is_not_zero(query, frame):
    write_folded("in.folded", {"app;main": 3, f"app;main;{frame}": 1})
    asked, kernel = rows("in.folded", query, "--symbol=@kernel").values()
    assert (asked["share"], asked["reason"]) == (None, "the profile's kernel frames have no names")
    assert kernel["share"] == 25


def test_a_diff_does_not_take_hidden_kernel_names_for_vanished_code():
    write_folded("named.folded", {"app;main": 500, "app;main;tcp_sendmsg_[k]": 500})
    write_folded("hidden.folded", {"app;main": 500, "app;main;[unknown]_[k]": 500})
    assert not flagged("named.folded", "hidden.folded")


def test_an_unmarked_kernel_function_is_not_zero_in_a_column_without_the_kernel():
    write_folded("whole.folded", {"app;main;tcp_sendmsg": 5})
    write_folded("user.folded", {"app;main": 5})
    assert rows("whole.folded", "user.folded", column=1)["tcp_sendmsg"]["share"] is None


def test_a_kernel_function_that_was_not_sampled_is_zero():
    row = rows(BEFORE)["napi_busy_loop"]
    assert row["share"] == 0 and 0 < row["high"] < 0.1 and "reason" not in row


def test_one_column_tells_another_that_a_name_is_the_kernels():
    write_folded("whole.folded", {"app;main;rare_driver_[k]": 5})
    write_folded("user.folded", {"app;main": 5})
    for query in ("--symbol", "rare_driver"), ("--top", 0), ("--callees", "main"):
        assert rows("whole.folded", "user.folded", *query, column=1)["rare_driver"]["share"] is None
    alone = run("report", "user.folded", "--symbol", "rare_driver").stdout
    assert "If it is in the kernel, it cannot be seen" in alone


def test_a_graph_without_marks_has_groups_but_no_kernel_share():
    write_folded("in.folded", {"app;main": 3, "app;__do_softirq;net_rx_action": 1})
    found = rows("in.folded", "--symbol=@softirq", "--symbol=@kernel", "--symbol=@user",
                 "--symbol=nf_hook_slow")
    assert [row["share"] for row in found.values()] == [25, None, None, 0]
    assert found["@kernel"]["reason"] == "the input does not mark its kernel frames"


@pytest.mark.parametrize("typed, meant", [
    ("tcp_sendmgs", "tcp_sendmsg"), ("TCP_SENDMSG", "tcp_sendmsg"),
    ("serialise", "Json::serialise"), ("_ZN4Json9serialiseEv", "Json::serialise"),
    ("Json::serialise(int)", "Json::serialise"), ("udp_recv", None), ("map", None)])
def test_a_near_name_is_suggested(typed, meant):
    write_folded("in.folded", {"app;main;Json::serialise": 1, "app;main;tcp_sendmsg_[k]": 1})
    assert rows("in.folded", "--symbol", typed)[typed].get("did_you_mean") == meant
    text = run("report", "in.folded", "--symbol", typed).stdout
    assert f"did you mean {meant}?" in text if meant else "did you mean" not in text


def test_callers_show_that_the_driver_moved():
    shares = [{name: row["share"] for name, row in
               rows(BEFORE, AFTER, "--callers", "ena_io_poll", column=column).items()}
              for column in (0, 1)]
    assert [(column["ret_from_intr"], column["napi_busy_loop"]) for column in shares] == [
        (25, 0), (6, 22)]
    text = run("report", BEFORE, AFTER, "--callers", "ena_io_poll").stdout
    assert line_with(text, "net_rx_action") == "25.0% 6.0% net_rx_action [k] (direct)"
    assert "ena_io_poll holds 25.0% in interrupts.folded, 28.0% in busy-poll.folded." in text


def test_slight_callers_are_counted_and_top_0_shows_them():
    write_folded("in.folded", {"app;often;lock": 1000, "app;seldom;lock": 1})
    text = run("report", "in.folded", "--callers", "lock").stdout
    assert "seldom" not in text and "--top 0 shows all of its callers: 1 more." in text
    assert "seldom" in rows("in.folded", "--callers", "lock", "--top", 0)
    assert "It has no callees" in run("report", "in.folded", "--callees", "lock").stdout


def test_lines_divide_a_function_and_include_its_calls():
    write_stored("in.pb", [Sample(("app", "scan@@scan.c:7"), 50, count=50),
                           Sample(("app", "scan@@scan.c:9", "copy@@copy.c:1"), 25, count=25),
                           Sample(("app", "scan.cold@@scan.c:9"), 5, count=5),
                           Sample(("app", "other@@scan.c:30"), 20, count=20)])
    found = rows("in.pb", "--lines", "scan")
    assert [(name, row["share"], row["self"], row["within"]) for name, row in found.items()] == [
        ("scan.c:7", 50, 50, 62.5), ("scan.c:9", 30, 5, 37.5)]


def test_whole_cpus_have_shares_of_busy_time_in_which_interrupts_are_busy():
    write_folded("in.folded", WHOLE_CPU)
    found = rows("in.folded", "--symbol=work", "--symbol=net_rx_action", "--symbol=@idle")
    assert [(row["share"], row["busy_share"]) for row in found.values()] == [
        (30, 75), (10, 25), (60, 0)]
    text = run("report", "in.folded").stdout
    assert line_with(text, "work") == "30.0% 30.0% 27.2-33.0% 75.0% 300 work"
    assert "The CPUs were busy in 40.0% of the samples." in text
    assert "busy_share" not in rows(BEFORE)["nf_hook_slow"]


def test_cycles_of_whole_cpus_get_their_share_of_all_time_from_the_busy_time():
    write_stored("in.pb", [Sample(("app", "work"), 300), Sample(("app", "rest"), 100)], "cycles",
                 "cycles", seconds=5, whole_cpus=2, cpu_time_ns=2 * 10**9)
    row = rows("in.pb")["work"]
    assert (row["share"], row["busy_share"], row["time_share"]) == approx((75, 75, 15))
    text = run("report", "in.pb").stdout
    assert "Of all time" in text and "Totals are shares of cycles, not of all time." in text


def test_waits_go_by_time_and_the_rows_by_the_programs_own_code():
    kernel = tuple(f"enter{depth}_[k]" for depth in range(20))
    library = tuple(f"wrap{depth}@/lib/libc.so.6" for depth in range(20))
    write_stored("in.pb", [Sample(("app", "main", "fetch", *library, *kernel), 900_000, count=2),
                           Sample(("app", "main", "lock", *kernel), 100_000, count=98)],
                 "off-cpu", "microseconds", off_cpu=1)
    report, = run_json("report", "in.pb")["profiles"]
    assert (report["unit"], report["weight"], report["samples"]) == ("microseconds", 10**6, 100)
    found = rows("in.pb", "--top", 2)
    assert [(name, found[name]["share"]) for name in found][:2] == [("fetch", 90), ("lock", 10)]
    text = run("report", "in.pb").stdout
    assert "Off-CPU microseconds" in text and line_with(text, "fetch").endswith("900,000 2 fetch")


def test_columns_go_by_what_tells_their_paths_apart_or_by_labels():
    for directory in "runs/old", "runs/new":
        Path(directory).mkdir(parents=True)
        write_folded(f"{directory}/in.folded", {"app;main": 1})
    files = "runs/old/in.folded", "runs/new/in.folded"
    assert run("report", *files).stdout.split()[:2] == ["old/in.folded", "new/in.folded"]
    assert run("report", *files, "--label=Old", "--label=New").stdout.split()[:2] == ["Old", "New"]
    assert tuple(column["file"] for column in run_json("report", *files)["profiles"]) == files


def test_columns_of_different_events_get_a_warning():
    files = [write_perf_script(event, [Sample(("app", "main"), 9)], event)
             for event in ("cycles", "cache-misses")]
    assert "differ in event: cycles and cache-misses" in run("report", *files).stderr


@pytest.mark.parametrize("arguments, words", [
    (["--symbol", "@softirqs"], "The groups are @softirq, @interrupts"),
    (["--symbol", ""], "--symbol is empty"),
    (["--match", "("], "is not a regular expression"),
    (["--callers", "ena_io_pol"], "Did you mean ena_io_poll?"),
    (["--callers", "main", "--symbol", "main"], "ask for different tables"),
    (["--lines", "main"], "no source lines for main"),
    (["--by", "cpu"], "does not say on which CPU"),
    (["--by", "socket"], "thread"),
    (["--top", "-1"], "--top"),
    (["--label", "a", "--label", "b"], "one --label for each input"),
    (["-", "-"], "standard input is named twice"),
    (["missing.svg"], "missing.svg"),
])
def test_a_mistake_is_named_and_prints_no_table(arguments, words):
    result = run("report", BEFORE, *arguments, status=2)
    assert words in result.stderr and result.stdout == ""


def test_a_symbol_version_is_part_of_a_name_and_no_other_function():
    write_folded("perf", {"app;memcpy@@GLIBC_2.14": 30, "app;memcpy@plt": 1, "app;work": 69})
    write_folded("ours", {"app;memcpy": 30, "app;memcpy@plt": 1, "app;work": 69})
    for name in ("memcpy", "memcpy@@GLIBC_2.14"):
        report, = run_json("report", "perf", "--symbol", name)["profiles"]
        assert report["symbols"][0]["samples"] == 30
    assert {change["delta"] for change in run_json("diff", "perf", "ours")["changes"]} == {0}

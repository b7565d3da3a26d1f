"""Every figure of a report, against a plain count over the samples of seeded random profiles."""

import random
import re
from collections import Counter

import pytest
from pytest import approx

from support.made_profiles import KERNEL, Sample, rows, wilson, write_folded, write_perf_script
from support.product import run_json

USER = ["main", "parse", "parse.cold", "parse.isra.0", "parser", "read@/lib/libc.so.6",
        "copy@/lib/libc.so.6", "pack.constprop.1.part.2@/lib/libz.so"]
IN_KERNEL = [name + KERNEL for name in (
    "entry_SYSCALL_64", "copy", "nf_hook_slow", "ipt_do_table", "asm_common_interrupt",
    "common_interrupt", "handle_softirqs", "__do_softirq", "tcp_ack.part.3")]
ALIASES = [{"ret_from_intr", "asm_common_interrupt", "common_interrupt"},
           {"__do_softirq", "__softirqentry_text_start", "handle_softirqs"}]


def name_of(frame):
    return frame.removesuffix(KERNEL).partition("@")[0]


def is_symbol(typed):
    wanted = typed.removesuffix(KERNEL)
    names = next((names for names in ALIASES if wanted in names), {wanted})
    return lambda frame: (name_of(frame).split(".")[0] in names
                          and (frame.endswith(KERNEL) or not typed.endswith(KERNEL)))


def is_row(name):
    """In a ranking, a user function and its namesake in the kernel have a row each."""
    return lambda frame: is_symbol(name)(frame) and not (name == "copy" and frame.endswith(KERNEL))


def percent(part, samples):
    return approx(100 * sum(sample.weight for sample in part)
                  / sum(sample.weight for sample in samples))


def check(row, samples, matches, among=None):
    holding = [sample for sample in among or samples if any(map(matches, sample.stack))]
    ending = [sample for sample in holding if matches(sample.stack[-1])]
    assert (row["samples"], row["self"]) == (len(holding), len(ending)), row["name"]
    assert row["weight"] == sum(sample.weight for sample in holding)
    assert row["share"] == percent(holding, samples)
    assert row["self_share"] == percent(ending, samples)
    assert row["low"] <= row["share"] <= row["high"]


@pytest.fixture(params=range(3))
def samples(request):
    """Recursive, weighted and on several threads and CPUs; written to `in.txt`."""
    generator = random.Random(request.param)
    made = []
    for _ in range(600):
        tid = generator.randrange(1, 4)
        stack = (["app", "io worker"][tid > 1], *generator.choices(USER, k=generator.randint(1, 5)),
                 *generator.choices(IN_KERNEL, k=generator.choice([0, 0, 1, 4])))
        made.append(Sample(stack, generator.randint(100, 9000), generator.uniform(0, 5), tid,
                           generator.choice([0, 2, 10])))
    write_perf_script("in.txt", made, "cycles")
    return made


def test_a_symbol_counts_a_sample_once_with_its_clones_and_aliases(samples):
    names = ["main", "parse", "parser", "pars", "copy", "copy_[k]", "pack", "tcp_ack",
             "tcp_ack_[k]", "ret_from_intr", "common_interrupt", "__softirqentry_text_start"]
    found = rows("in.txt", *(f"--symbol={name}" for name in names))
    assert list(found) == names
    for name in names:
        check(found[name], samples, is_symbol(name))
    assert found["parse"]["matched"] == ["parse", "parse.cold", "parse.isra.0"]
    assert found["ret_from_intr"]["matched"] == ["asm_common_interrupt", "common_interrupt"]


def test_the_ranking_has_every_function_once_and_hottest_first(samples):
    found = rows("in.txt", "--top", 0)
    assert set(found) == {"main", "parse", "parser", "read", "copy", "copy_[k]", "pack", "tcp_ack",
                          "entry_SYSCALL_64", "nf_hook_slow", "ipt_do_table", "ret_from_intr",
                          "__do_softirq", "napi_busy_loop"}
    for name, row in found.items():
        check(row, samples, is_row(name))
    selves = [row["self_share"] for row in found.values()]
    assert selves == sorted(selves, reverse=True) and sum(selves) == approx(100)
    totals = [row["share"] for row in rows("in.txt", "--top", 0, "--sort", "total").values()]
    assert totals == sorted(totals, reverse=True)
    assert list(rows("in.txt", "--top", 3))[:3] == list(found)[:3]


def test_a_match_is_one_row_for_all_that_it_finds(samples):
    for pattern in "^pars", "copy|nf_", "k":
        row = rows("in.txt", "--match", pattern)[pattern]
        check(row, samples, lambda frame: re.search(pattern, name_of(frame)))
    check(rows("in.txt", "--match", r"y_\[k\]$")[r"y_\[k\]$"], samples, is_symbol("copy_[k]"))


def test_groups_count_a_sample_once(samples):
    groups = {"@softirq": "handle_softirqs|__do_softirq", "@netfilter": "nf_hook|ipt_do",
              "@interrupts": "common_interrupt", "@syscalls": "entry_SYS", "@kernel": r"_\[k\]",
              "@mitigations": "^$"}
    found = rows("in.txt", "--symbol=@user", *(f"--symbol={name}" for name in groups))
    for name, pattern in groups.items():
        check(found[name], samples, re.compile(pattern).search)
    assert found["@user"]["samples"] + found["@kernel"]["samples"] == len(samples)
    assert found["@user"]["share"] + found["@kernel"]["share"] == approx(100)


def test_weight_samples_counts_each_as_one_with_wilsons_interval(samples):
    row = rows("in.txt", "--symbol", "parser", "--weight", "samples")["parser"]
    assert row["share"] == approx(100 * row["samples"] / len(samples))
    assert (row["low"], row["high"]) == approx(wilson(row["samples"], len(samples)))
    weighted = rows("in.txt", "--symbol", "parser")["parser"]
    assert weighted["high"] - weighted["low"] > row["high"] - row["low"]


@pytest.mark.parametrize("part, label", [
    ("thread", lambda sample: f"{sample.stack[0]} ({sample.tid})"),
    ("cpu", lambda sample: f"CPU {sample.cpu}"),
])
def test_threads_and_cpus_divide_the_profile_and_each_symbol(samples, part, label):
    parts = {name: [sample for sample in samples if label(sample) == name]
             for name in set(map(label, samples))}
    found = rows("in.txt", "--by", part)
    assert {name: (row["samples"], row["share"]) for name, row in found.items()} == {
        name: (len(own), percent(own, samples)) for name, own in parts.items()}
    divided = run_json("report", "in.txt", "--by", part, "--symbol", "parse")["profiles"][0]
    assert sorted(row["part"] for row in divided["symbols"]) == sorted(parts)
    for row in divided["symbols"]:
        own = parts[row["part"]]
        check(row, samples, is_symbol("parse"), among=own)
        assert row["within"] == approx(100 * row["weight"] / sum(sample.weight for sample in own))


def test_modules_have_a_total_and_a_self(samples):
    modules = {"libc.so.6": "libc", "libz.so": "libz", "[kernel]": r"_\[k\]",
               "app": r"^(main|pars)"}
    found = rows("in.txt", "--by", "module")
    assert set(found) == set(modules)
    for name, pattern in modules.items():
        check(found[name], samples, re.compile(pattern).search)


@pytest.mark.parametrize("flag", ["--callers", "--callees"])
def test_callers_and_callees_count_only_the_functions_samples(samples, flag):
    is_subject = is_symbol("parser")
    found = rows("in.txt", flag, "parser", "--top", 0)
    holding = [sample for sample in samples if any(map(is_subject, sample.stack))]
    assert "parser" not in found and {"main", "parse", "copy"} <= set(found)
    for name, row in found.items():
        related, direct = [], []
        for sample in holding:
            stack = sample.stack if flag == "--callees" else sample.stack[::-1]
            beyond = stack[stack.index("parser"):]
            next_to = [far for near, far in zip(beyond, beyond[1:])
                       if is_subject(near) and not is_subject(far)]
            related += [sample] * any(map(is_row(name), beyond))
            # A recursive function's direct caller is that of its innermost call.
            next_to = next_to[:1] if flag == "--callers" else next_to
            direct += [sample] * any(map(is_row(name), next_to))
        assert row["samples"] == len(related), name
        assert row["share"] == percent(related, samples)
        assert row["within"] == percent(related, holding)
        assert row["direct_share"] == percent(direct, samples)


def test_focus_and_ignore_give_shares_of_what_is_kept(samples):
    kept = [sample for sample in samples
            if "parser" in sample.stack and "nf_hook_slow_[k]" not in sample.stack]
    report = run_json("report", "in.txt", "--focus", "^parser", "--ignore", "nf_hook",
                      "--symbol", "main")["profiles"][0]
    assert report["samples"] == len(kept)
    check(report["symbols"][0], kept, is_symbol("main"))


def test_a_column_is_the_same_beside_others_as_alone(samples):
    counts = Counter(";".join(frame.partition("@")[0] for frame in sample.stack)
                     for sample in samples[:100])
    write_folded("other.folded", counts)
    beside = rows("other.folded", "in.txt", "--top", 0, column=1)
    assert {name: beside[name] for name in rows("in.txt", "--top", 0)} == rows("in.txt", "--top", 0)


def test_intervals_of_weighted_samples_hold_the_truth_95_times_in_100():
    generator = random.Random(5)
    # A heavy function in 2% of the samples has 20 of every 118 cycles.
    files = [write_perf_script(f"{number}.txt", [
        Sample(("app", "heavy"), 10_000) if generator.random() < 0.02 else
        Sample(("app", "light"), 1000) for _ in range(1000)], "cycles") for number in range(200)]
    columns = run_json("report", *files, "--symbol", "heavy")["profiles"]
    covered = sum(row["low"] <= 100 * 20 / 118 <= row["high"]
                  for column in columns for row in column["symbols"])
    assert 182 <= covered <= 198

"""The JavaScript of a running node, which was started with no flag for our sake."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.access import needs_root
from support.markers import slow_cases
from support.node import CALLS, SERVICE, SHARES, VERSIONS, judge, node_of, record_busy, version_of
from support.product import FIXTURES, fold, run, run_json, share
from support.runtimes import loaded_script, stacks_of

pytestmark = needs_root

FREQUENCY = 4999
OTHERS = slow_cases("the node on the PATH stands for the other versions", *VERSIONS)
TIERS = {"interpreted": ["--no-opt", "--no-sparkplug", "--no-maglev"],
         "baseline": ["--no-opt", "--always-sparkplug", "--no-maglev"]}


def installed(version="path"):
    node = node_of(version)
    if not node:
        pytest.skip(f"node {version} is not installed: scripts/runtimes.sh installs it")
    if version_of(node).split(".")[0] not in VERSIONS:
        pytest.skip(f"{node} is not of a version that we know")
    return node


@pytest.fixture
def running(start):
    """Starts node, and returns its pid once its script is warm."""
    def start_node(*command):
        process = start(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert process.stdout.readline() == b"ready\n"
        return process.pid

    return start_node


def record(pid, *flags, samples=1000):
    return record_busy(pid, samples / FREQUENCY, "-F", FREQUENCY, *flags)


def assert_right(script, **options):
    verdict = judge(stacks_of("node.pb.gz"), script, **options)
    assert verdict.right >= 97 and verdict.wrong < 0.5, verdict


def assert_sixty_thirty_ten(stacks):
    served = {stack: count for stack, count in stacks.items() if "Shop.serve" in stack}
    shares = [share(served, name) for name in ("sixty", "thirty", "ten")]
    assert shares == pytest.approx([60, 30, 10], abs=3)


@pytest.mark.parametrize("version", ["path", *OTHERS])
def test_shares_of_60_30_and_10_read_so_through_inlined_functions(running, version):
    stacks = record(running(installed(version), SHARES), samples=6000)
    assert_sixty_thirty_ten(stacks)
    assert_right(SHARES)
    assert share(stacks, "mix") > 5


@pytest.mark.parametrize("version", ["path", *OTHERS])
def test_short_calls_keep_their_callers_among_builtins(running, version):
    stacks = record(running(installed(version), CALLS), samples=2500)
    assert_right(CALLS)
    assert any(re.search(r";sorting;Builtins_ArrayPrototypeSort;.*;ascending\b", ";".join(stack))
               for stack in stacks)
    assert any(re.search(r";parsing;.*JsonParse", ";".join(stack)) for stack in stacks)
    assert share(stacks, "<regular expression>") > 0


@pytest.mark.slow("the tiers that a warm program leaves")
@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize("version", ["path", VERSIONS[-1]])
def test_a_caller_stands_at_the_line_of_its_call(running, version, tier):
    record(running(installed(version), *TIERS[tier], CALLS))
    assert_right(CALLS, exact_lines=True)


@pytest.mark.slow("the tiers that a warm program leaves")
@pytest.mark.parametrize("version", ["24", VERSIONS[-1]])
def test_maglev_s_inlined_functions_are_in_order(running, version):
    stacks = record(running(installed(version), "--no-turbofan", CALLS))
    assert_right(CALLS)
    assert share(stacks, "withExtraArguments") + share(stacks, "even") > 0


@pytest.mark.slow("one more kind of thread")
def test_a_worker_thread_has_its_own_functions(running):
    stacks = record(running(installed(), SHARES, "worker"))
    assert_right(SHARES)
    assert share(stacks, lambda stack: "crunch" in stack and
                 any(name.startswith("node::worker::Worker") for name in stack)) > 90


@pytest.mark.slow("needs a load")
def test_the_report_of_a_service_puts_its_slow_function_first():
    with loaded_script(installed(), SERVICE) as service:
        record(service.pid, samples=4000)
    symbols = run_json("report", "node.pb.gz")["profiles"][0]["symbols"]
    assert [row["name"] for row in symbols if row["name"] in ("slowLookup", "answer")][0] == (
        "slowLookup")
    stacks = fold("node.pb.gz")
    assert share(stacks, lambda stack: "answer;slowLookup" in ";".join(stack)) == share(
        stacks, "slowLookup") > 10


def test_off_cpu_time_is_charged_to_the_function_that_waits():
    run("--off-cpu", "-o", "waits.pb.gz", "--", installed(), FIXTURES / "runtimes/naps.js")
    stacks = {stack: count for stack, count in fold("waits.pb.gz").items() if "nap" in stack}
    assert share(stacks, lambda stack: stack[stack.index("nap") - 1] == "longNap") > 55
    assert share(stacks, lambda stack: stack[stack.index("nap") - 1] == "shortNap") > 15
    assert sum(stacks.values()) > 250_000


@pytest.mark.slow("one more kind of source")
def test_names_and_lines_survive_modules_wide_text_and_windows_line_ends(running):
    lines = ["import fs from 'fs';", "// \u2028// \U0001f525", "async function 計算() {",
             "  fs.writeSync(1, 'ready\\n'); for (;;) { await [1].map(() => spin()); }", "}",
             "function spin() { let sum = 0; while (sum < 1e5) sum++; }", "計算();"]
    Path("wide.mjs").write_text("\r\n".join(lines), encoding="utf-8")
    record(running(installed(), "wide.mjs"), samples=300)
    frames = {frame for stack in stacks_of("node.pb.gz") for frame in stack}
    file = str(Path("wide.mjs").resolve())
    assert {("計算", file, 5), ("<anonymous wide.mjs:5>", file, 5), ("spin", file, 7)} <= frames


@pytest.mark.slow("one more kind of stack")
def test_a_stack_deeper_than_the_copy_is_whole(running):
    Path("deep.js").write_text("""
        function spin() { require('fs').writeSync(1, 'ready\\n'); for (;;); }
        function descend(depth) { return depth ? descend(depth - 1) + 1 : spin(); }
        descend(1500);""")
    # Slowly enough that a reader under the sanitizers keeps up with stacks of this depth.
    stacks = record_busy(running(installed(), "deep.js"), 1.5, "-F", 499)
    whole = {stack: count for stack, count in stacks.items()
             if "spin" in stack and "[incomplete]" not in stack}
    assert {stack.count("descend") for stack in whole} == {1501}
    assert sum(whole.values()) > 0.5 * sum(stacks.values())


@pytest.mark.slow("one more kind of place")
@pytest.mark.parametrize("version", ["path", VERSIONS[-1]])
def test_a_write_barrier_is_charged_to_the_inlined_function_that_stores(running, version):
    Path("stores.js").write_text("""
        const kept = new Array(1000).fill(null);
        function storing(i) { kept[i % 1000] = { list: [i] }; }
        function checking(i) { if (i < 0) throw new Error(); return i & 1; }
        function loop() {
            let sum = 0;
            for (let i = 0; i < 1e5; i++) { storing(i); sum += checking(i); }
            return sum;
        }
        for (let round = 0; ; round++) {
            loop();
            if (round === 100) require('fs').writeSync(1, 'ready\\n');
        }""")
    stacks = record(running(installed(version), "stores.js"))
    barriers = {stack: count for stack, count in stacks.items()
                if any("RecordWrite" in name for name in stack)}
    assert sum(barriers.values()) > 10 and share(barriers, "storing") > 95


@pytest.mark.slow("one more kind of code")
@pytest.mark.parametrize("version", ["path", VERSIONS[0]])
def test_webassembly_is_unknown_but_has_its_callers(running, version):
    # The module exports f, which counts its argument down to zero.
    Path("count.js").write_text("""
        const { f } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(
            '0061736d0100000001060160017f017f03020100070501016600000a12011000' +
            '0340200041016b22000d000b20000b', 'hex'))).exports;
        function enter() { return f(100000); }
        require('fs').writeSync(1, 'ready\\n');
        for (;;) enter();""")
    stacks = record(running(installed(version), "count.js"))
    assert share(stacks, lambda stack: "enter" in stack and "[unknown]" in stack) > 50
    assert share(stacks, "[incomplete]") < 3


@pytest.mark.slow("makes and drops functions for two seconds")
def test_code_that_is_replaced_does_not_keep_its_old_name():
    run("-F", FREQUENCY, "-o", "node.pb.gz", "--", installed(), "--expose-gc",
        FIXTURES / "runtimes/churn.js")
    stacks = fold("node.pb.gz")
    pairs = [(caller, callee, count) for stack, count in stacks.items()
             for caller, callee in zip(stack, stack[1:])
             if callee.startswith("inner") and "[incomplete]" not in stack]
    assert len(pairs) > 20
    wrong = sum(count for caller, callee, count in pairs
                if caller != callee.replace("inner", "outer"))
    assert wrong < 0.005 * sum(count for _, _, count in pairs)


@pytest.mark.slow("the other runtimes' tests have --native too")
def test_native_leaves_javascript_out(running):
    stacks = record(running(installed(), SHARES), "--native", samples=100)
    assert share(stacks, "crunch") == 0 and share(stacks, "[unknown]") > 50


def copy_of_node():
    """Returns the command, and the copy of the file that holds V8."""
    node = Path(installed()).resolve()
    libraries = subprocess.check_output(["ldd", node], text=True)
    linked = re.search(r"=> (\S+/libnode\.so\S*)", libraries)
    copy = Path(shutil.copy(linked[1] if linked else node, ".")).resolve()
    return ["env", f"LD_PRELOAD={copy}", node] if linked else [copy], copy


@pytest.mark.slow("copies and strips node")
def test_a_stripped_node_has_the_names_of_its_builtins(running):
    command, copy = copy_of_node()
    subprocess.run(["strip", copy], check=True)
    stacks = record(running(*command, CALLS))
    assert_right(CALLS)
    assert any(re.search(r";sorting;Builtins_ArrayPrototypeSort;.*;ascending\b", ";".join(stack))
               for stack in stacks)


def test_an_unknown_version_gets_its_native_stacks_and_a_note(running):
    Path("future.c").write_text("""
        #include <unistd.h>
        int v8dbg_SmiTag = 0, _ZN2v88internal7Version6major_E = 99;
        int main(void) { write(1, "ready\\n", 6); for (;;); }""")
    subprocess.run(["cc", "-rdynamic", "-o", "future", "future.c"], check=True)
    assert share(record(running("./future"), samples=100), "main") > 90
    assert "V8 99.0 is not a version that we know" in run("report", "node.pb.gz").stderr

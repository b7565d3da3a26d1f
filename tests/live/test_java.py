"""The methods of a running JVM, which was started with no flag for our sake."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support import servers
from support.access import needs_root
from support.java import SOURCES, VERSIONS, compile_fixtures, java_of, judge
from support.markers import slow_cases
from support.product import fold, run, run_json, share
from support.recording import summary
from support.runtimes import stacks_of

pytestmark = [needs_root, pytest.mark.skipif(not shutil.which("javac"), reason="there is no javac")]

OUTPUT = "java.pb.gz"
OTHERS = slow_cases("the java on the PATH stands for the other versions", *VERSIONS)
ONE_BY_ONE = ("-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Stuck::*")
EXACT = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints")
# The default, unless the machine is very small.
G1 = "-XX:+UseG1GC"


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    return compile_fixtures(tmp_path_factory.mktemp("classes"))


@pytest.fixture
def running(start, classes):
    """Starts a fixture, and returns its pid once it is warm."""
    def start_java(*words, version="path", prefix=()):
        java = java_of(version)
        if not java:
            pytest.skip(f"java {version} is not installed: scripts/runtimes.sh installs it")
        process = start(*prefix, java, "-XX:-UsePerfData", "-cp", classes, *words,
                        stdout=subprocess.PIPE)
        assert process.stdout.readline() == b"ready\n"
        return process.pid

    return start_java


def record(pid, *flags, samples=1000, seconds=None):
    """Tries again for longer until there are that many samples. Returns the folded stacks."""
    seconds = seconds or samples / 4000
    rate = () if "--off-cpu" in flags else ("-F", 4999)
    for _ in range(6):
        record.said = run("--pid", pid, *rate, "-d", f"{seconds:.2f}", "-o", OUTPUT, *flags).stderr
        shortfall = samples / max(summary(OUTPUT)["samples"], 1)
        if shortfall <= 1:
            return fold(OUTPUT)
        seconds = min(seconds * min(1.4 * shortfall, 8), 40)
    raise AssertionError("java hardly ran")


def assert_right(program, least=97):
    verdict = judge(stacks_of(OUTPUT), program)
    assert verdict.right >= least and verdict.wrong < 0.5, verdict


def within(stacks, name):
    return {stack: count for stack, count in stacks.items() if name in stack}


def assert_sixty_thirty_ten(stacks, program="Shares", points=3):
    shares = [share(within(stacks, f"{program}.main"), f"{program}.{name}")
              for name in ("sixty", "thirty", "ten")]
    assert shares == pytest.approx([60, 30, 10], abs=points)


@pytest.mark.parametrize("version, loops", [
    ("path", "own"),
    *slow_cases("the other versions and shapes", ("path", "shared"),
                *((version, "own") for version in VERSIONS))])
def test_shares_of_60_30_and_10_read_so_through_inlined_methods(running, version, loops):
    assert_sixty_thirty_ten(record(running(G1, "Shares", loops, version=version), samples=5000))
    assert_right("Shares")
    assert "records inlining only at safepoints" in record.said
    for name in "thirty", "Shares.thirty", "void Shares.thirty(int, boolean)":
        found, = run_json("report", OUTPUT, "--symbol", name)["profiles"][0]["symbols"]
        assert found["matched"] == ["Shares.thirty"]


@pytest.mark.parametrize("version", ["path", *OTHERS])
def test_every_kind_of_call_has_its_callers_and_their_lines(running, version):
    stacks = record(running("Calls", version=version), samples=3000)
    assert_right("Calls")
    assert share(within(stacks, "Calls.copy"), lambda stack: any(
        name.endswith(("_arraycopy", "_arraycopy_avx3")) for name in stack)) > 5
    assert share(stacks, "Java_java_util_zip_Deflater_deflateBytesBytes") > 0
    assert share(within(stacks, "Calls.calledBack"), "JVM_CallStackWalk") == 100
    assert share(within(stacks, "Calls.supply"), "Calls$$Lambda.getAsLong") > 80


@pytest.mark.parametrize("flag", slow_cases(
    "the matrix of tiers and collectors", "-Xint", "-XX:TieredStopAtLevel=3",
    "-XX:-TieredCompilation", "-XX:+PreserveFramePointer", "-XX:+UseZGC"))
def test_each_tier_has_its_callers(running, flag):
    record(running("-XX:+UnlockExperimentalVMOptions", flag, "Calls"), samples=2000)
    assert_right("Calls")


@pytest.mark.slow("another collector")
def test_loops_without_safepoints_are_counted_and_the_advice_mends_them(running):
    flags = ("-XX:+UseSerialGC", "-Xbatch", "-XX:-TieredCompilation", "Shares", "own")
    record(running(*flags), samples=300)
    assert "samples are in Java loops without a safepoint" in record.said
    assert_right("Shares")
    assert all(flag in record.said for flag in EXACT)
    assert_sixty_thirty_ten(record(running(*EXACT, *flags), samples=5000))
    assert "safepoint" not in record.said


@pytest.mark.parametrize("version", ["path", *OTHERS[-1:]])
def test_a_method_that_takes_the_place_of_another_does_not_get_its_samples(running, version):
    stacks = record(running("Plugins", version=version), samples=2000)
    assert_right("Plugins", least=0)
    assert share(stacks, "Plugins.main") > 1


@pytest.mark.slow("the plugins must each run for a while")
def test_methods_that_replace_each_other_are_each_named(running):
    stacks = record(running("Plugins", "40"), samples=5000, seconds=2)
    assert_right("Plugins", least=50)
    assert min(share(stacks, f"Plugins$Plugin{number}.run") for number in (1, 2)) > 5


def test_a_frame_whose_code_was_given_up_keeps_its_line(running):
    stacks = record(running("-Xbatch", *ONE_BY_ONE, "Stuck", "doomed"), samples=100)
    assert share(within(stacks, "Stuck.spin"), "Stuck.trust") == 100
    assert_right("Stuck")


@pytest.mark.slow("stitching waits for evidence")
def test_a_stack_beyond_the_copy_is_stitched(running, retry):
    pid = running("Stuck", "deep")
    stacks = retry(lambda: within(record(pid, samples=3000), "Stuck.spin"),
                   lambda taken: share(taken, "[incomplete]") > 50 and "the JVM got too little CPU")
    assert {stack.count("Stuck.descend") for stack in within(stacks, "Stuck.main")} == {2001}


def test_waits_show_the_method_that_waited(running):
    stacks = record(running("Naps"), "--off-cpu", samples=40, seconds=1.2)
    assert_sixty_thirty_ten(stacks, "Naps", points=10)
    assert_right("Naps")


@pytest.mark.slow("a second way to record")
def test_a_command_is_read_from_its_start_and_so_are_the_threads_of_the_jvm(classes):
    run("-o", OUTPUT, "--", "sh", "-c", 'exec "$@"', "sh", "java", "-cp", classes, "Calls", 400)
    assert_right("Calls", least=90)  # the last samples come after its exit
    compiling = {stack: count for stack, count in fold(OUTPUT).items() if "Compiler" in stack[0]}
    cut = sum(count for stack, count in compiling.items() if "[incomplete]" in stack)
    assert cut <= 2 + 0.03 * sum(compiling.values()) and compiling  # there are only some dozens


@pytest.mark.slow("a second place to run")
def test_a_jvm_in_a_container_is_read_from_outside(running):
    container = running("Calls", prefix=("unshare", "--pid", "--fork", "--mount-proc"))
    record(*servers.children(container))
    assert_right("Calls")


@pytest.mark.slow("the matrix of real programs")
def test_the_stacks_of_javac_are_whole(running):
    stacks = record(running("Compile", SOURCES, Path.cwd()), samples=5000)
    assert share(stacks, "[incomplete]") < 5
    assert share(stacks, "com.sun.tools.javac.main.Main.compile") > 10


@pytest.mark.slow("a third kind of thread")
def test_a_resumed_virtual_thread_is_cut_and_the_note_says_why(running):
    stacks = record(running("Stuck", "resumed", version="21"), samples=300)
    assert share(within(stacks, "Stuck.spin"), "[incomplete]") == 100
    assert "A virtual thread that has resumed" in record.said


@pytest.mark.parametrize("flags, note", [(["--native"], ""), *slow_cases(
    "another way to get native stacks", (["--unwind", "fp"], "leave out --unwind fp"))])
def test_native_stacks_have_no_methods(running, flags, note):
    record(running("Calls"), *flags, samples=100)
    assert not any(frame.file.endswith(".java") for stack in stacks_of(OUTPUT) for frame in stack)
    assert note in record.said


@pytest.mark.slow("another version")
def test_a_version_that_is_not_known_gets_native_stacks_and_a_note(start, tmp_path):
    java = java_of("8") or pytest.skip("java 8 is not installed: scripts/runtimes.sh installs it")
    subprocess.run([f"{java}c", "-d", tmp_path, SOURCES / "Shares.java"], check=True)
    process = start(java, "Shares", "own", stdout=subprocess.PIPE)
    assert process.stdout.readline() == b"ready\n"
    assert share(record(process.pid, samples=100), "Shares.main") == 0
    assert "Java before 9 is not known" in record.said

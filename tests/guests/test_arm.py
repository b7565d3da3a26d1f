"""Every verb and the server on Arm, sampling the cycles of a PMU."""

import json

import pytest

from support import product
from support.guests import SIGNS_RETURNS, STEADY_CLOCK, Guest
from support.product import fold, share
from support.stack_kinds import is_whole

URL = "http://127.0.0.1:8080/json"
LOAD = f"""{{program}} --port 8080 >&2 & server=$!
    until wget -q -O answer {URL}; do sleep 0.05; done
    wrk -t 1 -c 8 -d 60 {URL} >&2 &
    trap "kill $server $!; wait" EXIT"""


@pytest.fixture(scope="module", params=["plain", "signed"])
def guest(request):
    signs = request.param == "signed"
    with Guest("arm64", cpus=1, cpu=SIGNS_RETURNS if signs else None, qemu=STEADY_CLOCK) as booted:
        assert (" paca " in booted.run("cat /proc/cpuinfo").stdout) == signs
        flags = [f"-mbranch-protection={'standard' if signs else 'none'}"]
        booted.compile(product.FIXTURES / "recording/split.c", *flags)
        first, *others = sorted((product.ROOT / "server").glob("*.c"))
        booted.compile(first, *others, *flags, '-DFLAMERIG_VERSION="0"', name="server")
        booted.signs = signs
        booted.said = booted.run("profile -o split.svg -- ./split 1").stderr
        yield booted


@pytest.mark.parametrize("guest", ["plain", pytest.param("signed", marks=pytest.mark.brief)],
                         indirect=True)
def test_the_main_job_samples_cycles_and_finds_the_known_shares(guest):
    stacks = fold(guest.share / "split.svg")
    assert "cycles" in guest.said and sum(stacks.values()) > 800
    assert share(stacks, is_whole) >= 99
    for name, percent in (("sixty", 60), ("thirty", 30), ("ten", 10)):
        assert share(stacks, name) == pytest.approx(percent, abs=3)


@pytest.mark.parametrize("unwind", ["dwarf", "fp"])
def test_the_loaded_server_has_whole_stacks_from_the_kernel_to_its_start(guest, unwind):
    program = "./server" if unwind == "dwarf" else "./server-fp"
    if unwind == "fp":
        first, *others = sorted((product.ROOT / "server").glob("*.c"))
        guest.compile(first, *others, "-fno-omit-frame-pointer", '-DFLAMERIG_VERSION="0"',
                      name="server-fp")
    guest.run(f"""{LOAD.format(program=program)}
        profile --unwind {unwind} -F 2999 --pid $server --children -d 0.5 -o server.folded""")
    assert json.loads((guest.share / "answer").read_text())
    stacks = fold(guest.share / "server.folded")
    print(f"{unwind}: {share(stacks, is_whole):.1f}% of {sum(stacks.values())}")
    assert sum(stacks.values()) > 300 and share(stacks, is_whole) >= 99
    assert share(stacks, lambda stack: "main" in stack and "tcp_sendmsg_[k]" in stack) > 20
    assert not any(frame.startswith("$") for stack in stacks for frame in stack)


def test_the_verbs_that_read_answer_as_on_the_host(guest):
    guest.run("profile export split.svg -o split.pb.gz; profile flame split.pb.gz -o again.svg")
    assert fold(guest.share / "again.svg") == fold(guest.share / "split.svg")
    for words in ("fold split.pb.gz", "report split.pb.gz --format json",
                  "diff split.svg again.svg --format json"):
        here = product.run(*words.split(), cwd=guest.share).stdout
        assert guest.run(f"profile {words}").stdout == here


def test_doctor_and_a_recording_know_the_processor(guest):
    report = json.loads(guest.run("profile doctor --format json").stdout)
    checks = {check["id"]: check for check in report["checks"]}
    assert [checks[name]["status"] for name in ("perf-access", "clocksource", "vdso")] == ["ok"] * 3
    assert "cycles" in checks["perf-access"]["found"] and "tsc" not in json.dumps(checks["vdso"])
    model = "Arm implementer 0x00, part 0x051" if guest.signs else "Arm Neoverse N1"
    assert model in guest.run("profile doctor split.svg").stderr
    assert "cycles cannot see code that runs with interrupts off" in guest.said


def test_off_cpu_finds_where_a_program_sleeps(guest):
    guest.run("profile --off-cpu -o waits.folded -- sleep 0.3")
    stacks = fold(guest.share / "waits.folded")
    assert share(stacks, lambda stack: is_whole(stack) and "clock_nanosleep" in stack) > 90


def test_compare_finds_the_slower_command(guest):
    answer = guest.run("profile compare --repeats 3 --format json './split 0.05' './split 0.15'")
    assert json.loads(answer.stdout)["cpu"]["change"] == pytest.approx(100, abs=15)


def test_softirqs_finds_the_network_under_load(guest):
    listed = guest.run(f"""{LOAD.format(program="./server")}
        profile softirqs -d 0.1 --format json""").stdout
    assert "NET_RX" in json.dumps(json.loads(listed))


def test_annotate_shows_arm_instructions(guest):
    listing = json.loads(guest.run("profile annotate split.svg sixty --format json").stdout)
    hot = [entry["text"] for entry in listing["instructions"] if entry["self"]]
    assert any(text.startswith(("ldr", "str", "cmp", "b.")) for text in hot)

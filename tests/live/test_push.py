"""--push and --label, against a stand-in for each store."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from support import profile_store
from support.access import needs_root
from support.product import fold, run, run_json, share
from support.recording import finish, fixture, start_recording
from support.servers import wait_until

SPLIT = fixture("split")


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def weight_of(*inputs):
    return sum(fold(*inputs, "--weight", "period").values())


@pytest.mark.parametrize("kind", ["pyroscope", "parca"])
def test_a_store_gets_the_files_stacks_as_cpu_time_with_their_labels(kind):
    began = time.time()
    with profile_store.serving(kind) as store:
        said = run("-e", "cpu-clock", "--push", f"{store.url}/", "--label", "region=é\"<st",
                   "--", SPLIT, 0.2).stderr
    [profile] = store.profiles
    assert profile.labels == {"__name__": "process_cpu", "host": socket.gethostname(),
                              "region": "é\"<st", "service_name": "split"}
    assert profile.kind == "cpu:nanoseconds" and began < profile.start < time.time()
    assert profile.stacks == fold("profile.svg", "--weight", "period")
    assert "Pushed 1 of 1 profiles" in said
    assert run_json("report", "profile.svg")["profiles"][0]["labels"] == {"region": "é\"<st"}


@pytest.mark.parametrize("flags, name, kind, scale", [
    (["--off-cpu", "--", "sleep", 0.1], "off_cpu", "off_cpu:nanoseconds", 1000),
    (["-e", "page-faults", "-c", 1, "--", "true"], "perf_events", "page_faults:count", 1)])
@needs_root
def test_what_is_not_cpu_time_has_a_type_of_its_own(flags, name, kind, scale):
    with profile_store.serving() as store:
        run("--push", store.url, *flags)
    [profile] = store.profiles
    assert (profile.labels["__name__"], profile.kind) == (name, kind)
    assert profile.total == scale * weight_of("profile.svg")


def test_cycles_are_sent_as_the_cpu_time_that_they_took():
    with profile_store.serving() as store:
        run("-e", "cycles", "--push", store.url, "--", SPLIT, 0.3,
            env={**os.environ, "LD_PRELOAD": str(fixture("clock_for_cycles")),
                 "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"})
    [profile] = store.profiles
    assert profile.kind == "cpu:nanoseconds" and 0.25e9 < profile.total < 0.5e9


@pytest.mark.parametrize("trouble", ["down", "hung"])
def test_a_store_in_trouble_delays_no_interval_and_gets_them_all_later(start, trouble):
    with profile_store.serving() as store:
        if trouble == "down":
            store.status = 503
        else:
            store.answers.clear()
        profiler = start_recording(start, "--pid", start(SPLIT, 60).pid, "-e", "cpu-clock", "-d", 0,
                                   "--every", 0.2, "-o", "p.pb.gz", "--push", store.url)
        wait_until(Path("p-0004.pb.gz").exists, "four profiles are written")
        assert not store.profiles
        store.status = 200
        store.answers.set()
        profiler.terminate()
        said = finish(profiler)
    files = sorted(Path().glob("p-*.pb.gz"))
    assert [profile.total for profile in store.profiles] == [weight_of(file) for file in files]
    assert f"Pushed {len(files)} of {len(files)} profiles; 0 dropped" in said
    assert said.count("cannot push") == (trouble == "down")


def test_a_profile_that_the_store_refuses_is_counted_and_its_file_stays():
    with profile_store.serving() as store:
        store.status = 400
        said = run("--push", store.url, "--", SPLIT, 0.1, status=2).stderr
    assert "Pushed 0 of 1 profiles; 1 dropped" in said and len(store.headers) == 1
    assert share(fold("profile.svg"), "main") > 50


@pytest.mark.slow("it takes over 16,000 samples")
@pytest.mark.unsanitized("the sanitizers' build is too slow for this rate")
def test_a_large_profile_is_cut_to_the_limits_with_its_total_kept():
    with profile_store.serving() as store:
        run("-e", "cpu-clock", "-F", 10000, "--push", store.url, "-o", "p.pb.gz",
            "--", fixture("bushy"), 3)
    [profile] = store.profiles
    whole = fold("p.pb.gz", "--weight", "period")
    assert len(whole) > 16000 and max(map(len, whole)) > 1000
    assert profile.total == sum(whole.values()) and share(profile.stacks, "[other]") > 0
    assert share(profile.stacks, "main") == pytest.approx(share(whole, "main"), abs=1)


@pytest.mark.parametrize("variables, header", [
    ({"FLAMERIG_PUSH_TOKEN": "s3cret"}, "Bearer s3cret"),
    ({"FLAMERIG_PUSH_TOKEN_FILE": "token"}, "Bearer s3cret"),
    ({"FLAMERIG_PUSH_USER": "u", "FLAMERIG_PUSH_PASSWORD": "s3cret"}, "Basic dTpzM2NyZXQ=")],
    ids=["token", "file", "password"])
def test_credentials_reach_the_store_and_nothing_else(variables, header):
    Path("token").write_text("s3cret\r\n")
    with profile_store.serving() as store:
        done = run("--push", store.url, "--", "sh", "-c", f"env; {SPLIT} 0.1",
                   env={**os.environ, **variables, "FLAMERIG_PUSH_TENANT": "team"})
    assert [(sent["Authorization"], sent["X-Scope-OrgID"]) for sent in store.headers] == [
        (header, "team")]
    assert "s3cret" not in done.stdout + done.stderr


@pytest.mark.slow("a store that cannot be reached is tried for five seconds")
@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_https_is_verified():
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=store",
                    "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "both.pem", "-out",
                    "certificate.pem"], check=True, capture_output=True)
    with open("both.pem", "a") as both:
        both.write(Path("certificate.pem").read_text())
    with profile_store.serving(certificate="both.pem") as store:
        assert "certificate" in run("--push", store.url, "--", SPLIT, 0.1, status=2).stderr
        assert not store.headers
        run("--push", store.url, "--", SPLIT, 0.1,
            env={**os.environ, "SSL_CERT_FILE": "certificate.pem"})
    assert len(store.profiles) == 1


@pytest.mark.parametrize("flags, words", [
    (["--push", "http://u:s3cret@127.0.0.1:1"], "holds credentials"),
    (["--push", "127.0.0.1:1"], "needs the URL of a store"),
    (["--label", "region"], "Give KEY=VALUE"), (["--label", "__name__=x"], "Give KEY=VALUE"),
    (["--keep", "10"], "Give a duration"), (["--keep", "10m"], "Add --every")])
def test_a_mistake_is_refused_before_the_command_runs(flags, words):
    said = run(*flags, "--", "touch", "ran", status=2).stderr
    assert words in said and "s3cret" not in said and not Path("ran").exists()

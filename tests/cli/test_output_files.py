"""A result appears whole or not at all, and belongs to the user."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

from support.access import needs_root
from support.product import PROFILE, fold, run

WRITERS = [("flame", "out.svg"), ("export", "out.pb.gz")]
NOBODY = 65534


@pytest.fixture
def big():
    """An input whose every form is larger than a pipe's buffer."""
    Path("big.folded").write_text("".join(f"loom;f{i * 7919 % 100003};g{i} {i + 1}\n"
                                          for i in range(20000)))
    return Path("big.folded").resolve()


@pytest.fixture
def on_a_small_disk():
    """Runs a script in a directory of 64 KiB that only it sees. $0 is the program."""
    os.mkdir("disk")
    prefix = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else []), "sh", "-c"]
    mount = "mount -t tmpfs -o size=64k small disk && cd disk"
    if subprocess.run([*prefix, mount], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    return lambda script: subprocess.run([*prefix, f"{mount} && {{ {script}; }}", PROFILE],
                                         capture_output=True, text=True)


@pytest.mark.parametrize("verb, name", WRITERS)
def test_an_existing_file_is_kept_as_old(verb, name):
    for count in 1, 2, 3:
        run(verb, "-o", name, input=f"a {count}\n")
    assert sorted(os.listdir()) == [name, f"{name}.old"]
    assert (fold(name), fold(f"{name}.old")) == ({("a",): 3}, {("a",): 2})


def test_a_file_may_be_redrawn_onto_itself_and_stays_private():
    run("flame", "-o", "out.svg", input="a 1\n")
    os.chmod("out.svg", 0o600)
    run("flame", "out.svg", "-o", "out.svg", "--inverted")
    assert fold("out.svg") == {("a",): 1}
    assert os.stat("out.svg").st_mode & 0o777 == 0o600


@pytest.mark.parametrize("verb, name", WRITERS)
def test_a_full_disk_leaves_the_existing_file_and_nothing_else(verb, name, big, on_a_small_disk):
    result = on_a_small_disk(f'echo kept > {name}; "$0" {verb} {shlex.quote(str(big))} -o {name}; '
                             f"echo $?; ls -A; cat {name}")
    assert result.stdout.split() == ["2", name, "kept"]
    assert f"cannot write {name}: No space left on device" in result.stderr


@pytest.mark.parametrize("verb", ["fold", "flame", "export -o -"])
def test_a_full_disk_under_standard_output_is_an_error(verb, big, on_a_small_disk):
    result = on_a_small_disk(f'"$0" {verb} {shlex.quote(str(big))} > out')
    assert result.returncode == 2
    assert "No space left on device" in result.stderr


def test_a_limit_on_file_size_is_an_error_and_not_a_signal(big):
    result = run("export", big, "-o", "out.pb.gz", prefix=("prlimit", "--fsize=4096"), status=2)
    assert "File too large" in result.stderr
    assert os.listdir() == [big.name]


@pytest.mark.parametrize("verb", ["fold", "flame", "export -o -"])
def test_a_reader_that_has_had_enough_ends_us_quietly(verb, big, start):
    process = start(PROFILE, *verb.split(), big, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert process.stdout.read(1)
    process.stdout.close()
    assert b"profile:" not in process.stderr.read()
    assert process.wait() == 0


def test_a_closed_pipe_that_was_named_is_an_error(big):
    reader, writer = os.pipe()
    os.close(reader)
    result = run("export", big, "-o", f"/dev/fd/{writer}", pass_fds=[writer], status=2)
    os.close(writer)
    assert "Broken pipe" in result.stderr


@pytest.mark.parametrize("path, cause", [("no/a.pb.gz", "No such file"), (".", "Is a directory")])
def test_the_output_is_checked_before_the_input_is_read(path, cause):
    assert f"cannot write {path}: {cause}" in run("export", "-o", path, status=2).stderr


def test_a_link_at_the_name_is_replaced_and_not_followed():
    Path("precious").write_text("kept")
    os.symlink("precious", "out.svg")
    os.symlink("precious", "out.svg.old")
    run("flame", "-o", "out.svg", input="a 1\n")
    assert Path("precious").read_text() == "kept"
    assert fold("out.svg") == {("a",): 1}


def test_a_fifo_without_a_reader_does_not_block_us():
    os.mkfifo("out.pb.gz")
    assert "start its reader first" in run("export", "-o", "out.pb.gz", input="a 1\n",
                                           status=2).stderr


@needs_root
def test_a_fifo_of_another_user_is_refused():
    os.mkfifo("out.svg")
    os.chown("out.svg", NOBODY, NOBODY)
    assert "a FIFO of another user" in run("flame", "-o", "out.svg", input="a 1\n", status=2).stderr


@needs_root
@pytest.mark.parametrize("verb, name", WRITERS)
def test_a_file_written_under_sudo_belongs_to_the_user(verb, name):
    run(verb, "-o", name, input="a 1\n",
        env={**os.environ, "SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY - 1)})
    assert (os.stat(name).st_uid, os.stat(name).st_gid) == (NOBODY, NOBODY - 1)

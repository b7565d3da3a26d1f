"""Runs the commands of a manual page, so that the page cannot drift from the product.

A command is a line that begins with "$ " in a ```console block; a backslash at its end continues
it. The block's other lines are the output that the page shows. Blocks of any other language are
for the reader alone: put there what changes the host or needs another machine.

The commands run in order in one bash, so variables and background jobs carry over. They run in
the current directory, where ./profile, build/ and fixtures/ are as in a checkout. `sudo` runs its
command as it is; a test of a page that needs root must skip without it.
"""

import os
import re
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.product import FIXTURES, PROFILE, PROGRAMS, ROOT, SERVER

COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
OWN_NETWORK = ("unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")


@dataclass
class Command:
    line: str
    shown: str = ""
    stdout: str = ""
    stderr: str = ""


class Commands(list):
    def having(self, words):
        """The one command that holds these words."""
        found = [command for command in self if words in command.line]
        assert len(found) == 1, f"{len(found)} commands hold {words!r}"
        return found[0]


def read_page(name):
    """The commands of docs/NAME."""
    text = (ROOT / "docs" / name).read_text()
    commands = Commands()
    for block in re.findall(r"^```console\n(.*?)^```$", text, re.MULTILINE | re.DOTALL):
        commands.extend(Command(line, shown) for line, shown in COMMAND.findall(block))
    assert commands, f"{name} has no commands"
    return commands


def lay_out_checkout():
    Path("build").mkdir(exist_ok=True)
    links = {"profile": PROFILE, "fixtures": FIXTURES, "build/server": SERVER,
             "build/fixtures": PROGRAMS}
    for name, target in links.items():
        if not os.path.lexists(name):
            os.symlink(target, name)


def run_script(script, timeout, prefix):
    """Ends whatever the script leaves running, while the shell's pid still names their group."""
    shell = subprocess.Popen(
        [*map(str, prefix), "timeout", "--foreground", str(timeout), "bash", "-c", script],
        stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        os.waitid(os.P_PID, shell.pid, os.WEXITED | os.WNOWAIT)
    finally:
        os.killpg(shell.pid, signal.SIGKILL)
    return shell.wait()


def run_page(name, replace=None, timeout=300, prefix=()):
    """Runs every command of docs/NAME, demands that each succeeds, and returns them with output.

    `replace` maps words of the page to what a test uses in their place, such as a shorter time or
    a free port. Each must occur in the page's commands. `prefix` is a command under which the
    shell runs, such as OWN_NETWORK.
    """
    commands = read_page(name)
    for words, replacement in (replace or {}).items():
        assert any(words in command.line for command in commands), f"{name} lacks {words!r}"
        for command in commands:
            command.line = command.line.replace(words, str(replacement))
    lay_out_checkout()
    with tempfile.TemporaryDirectory() as outputs:
        script = 'set -e -o pipefail\nsudo() { "$@"; }\n' + "".join(
            f"{{ {command.line}\n}} >'{outputs}/{number}.out' 2>'{outputs}/{number}.err'\n"
            for number, command in enumerate(commands))
        status = run_script(script, timeout, prefix)
        started = commands[:len(os.listdir(outputs)) // 2]
        for number, command in enumerate(started):
            command.stdout = Path(outputs, f"{number}.out").read_text(errors="replace")
            command.stderr = Path(outputs, f"{number}.err").read_text(errors="replace")
    assert started, f"bash cannot parse the commands of {name}"
    last = started[-1]
    assert status == 0 and len(started) == len(commands), (
        f"{name}: `{last.line}` gave {status}:\n{last.stderr}")
    return commands

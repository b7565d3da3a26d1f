"""The share of whole stacks for each kind, beside `perf record --call-graph dwarf`.

Both record at 999 Hz with their defaults. One judge reads both: a stack is whole if it holds a
function in which threads start and, for a fixture, only calls that its source makes.
"""

import contextlib
import os
import re
import shutil
import tempfile

from support import measure, servers
from support.product import fold, run, share
from support.stack_kinds import (BRIEF_HANDLERS, KINDS, busy_redis, is_whole, perf, runtimes,
                                 user_frames)

START = re.compile(r"_start|_dl_start_user|_*(GI___)?clone3?|__libc_start_\w+|start_thread|main"
                   r"|(thread|coroutine)_main"
                   r"|runtime\.(goexit|mstart|rt0_go|mcall|morestack)(\.abi0)?")
# On its way through these, a thread has no user stack.
STACKLESS = {"bprm_execve_[k]", "do_exit_[k]"}
SECONDS = 2


def by_us(target):
    run("-o", "ours.folded", *target)
    return fold("ours.folded")


def by_perf(target):
    perf("record", "-o", "perf.data", "--no-buildid", "--no-bpf-event", "-e", "cpu-clock",
         "-F", 999, "--call-graph", "dwarf", *target)
    return fold(input=perf("script", "-i", "perf.data", "--no-inline"))


def whole_share(stacks, kind):
    def is_right(stack):
        frames = user_frames(stack)
        return (is_whole(stack) and any(map(START.fullmatch, frames))
                and (not kind or kind.allows(["_start", *frames])))

    judged = {stack: count for stack, count in stacks.items() if not STACKLESS & set(stack)}
    return f"{share(judged, is_right):.1f}%"


def row(title, our_target, perf_target, kind=None):
    theirs = whole_share(by_perf(perf_target), kind) if measure.peer("perf") else None
    return [title, whole_share(by_us(our_target), kind), theirs]


def command_row(title, command, kind=None):
    return row(title, ["--", *command], ["--", *command], kind) if command else [title, None, None]


def server_row(title, serving):
    if not serving:
        return [title, None, None]
    with serving() as pid:
        return row(title, ["--pid", pid, "-d", SECONDS], ["-p", pid, "--", "sleep", SECONDS])


@contextlib.contextmanager
def busy_nginx():
    with servers.nginx() as server, servers.load(server.url):
        yield server.workers[0]


def main():
    rows = [command_row(kind.title, kind.command, kind) for kind in (*KINDS, BRIEF_HANDLERS)]
    rows.append(server_row("nginx", servers.NGINX and busy_nginx))
    rows.append(server_row("redis-server", shutil.which("redis-server") and busy_redis))
    rows += [command_row(name, command) for name, command in runtimes(SECONDS).items()]
    measure.table("Whole stacks", ["Kind", "profile", "perf"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="stacks-") as directory:
        os.chdir(directory)
        main()

"""Runs the product as a user does."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROFILE = Path(os.environ.get("FLAMERIG_PROFILE", ROOT / "profile")).resolve()
SERVER = Path(os.environ.get("FLAMERIG_SERVER", ROOT / "build/server")).resolve()
FIXTURES = ROOT / "fixtures"
PROGRAMS = ROOT / "build/fixtures"


def run(*arguments, status=0, prefix=(), timeout=120, **options):
    """Runs `profile` and demands the exit status. Output is text in which any byte survives."""
    if isinstance(options.get("input"), str):
        options["input"] = options["input"].encode(errors="surrogateescape")
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    command = [str(word) for word in (*prefix, PROFILE, *arguments)]
    result = subprocess.run(command, capture_output=True, timeout=timeout, **options)
    result.stdout = result.stdout.decode(errors="surrogateescape")
    result.stderr = result.stderr.decode(errors="surrogateescape")
    assert result.returncode == status, f"{command} gave {result.returncode}:\n{result.stderr}"
    return result


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--format", "json", **options).stdout)


def fold(*arguments, **options):
    """Returns {(root, ..., leaf): count}."""
    lines = run("fold", *arguments, **options).stdout.split("\n")[:-1]
    pairs = (line.rsplit(" ", 1) for line in lines)
    return {tuple(stack.split(";")): int(count) for stack, count in pairs}


def share(stacks, holds):
    """The percentage of fold()'s counts whose stack satisfies `holds`, or has that name."""
    test = holds if callable(holds) else lambda stack: holds in stack
    return 100 * sum(count for stack, count in stacks.items() if test(stack)) / sum(stacks.values())

"""The commands of docs/experiment.md and docs/study-tuning.md."""

import re
import shutil
from pathlib import Path

import pytest

from support import servers
from support.experiments import PLANS, PRIORITY, Experiment, needs_networks, write_plan
from support.manual import run_page
from support.product import ROOT, run

MANUAL = (ROOT / "docs/experiment.md").read_text()


@needs_networks
@pytest.mark.skipif(not servers.NGINX, reason="nginx is not installed")
@pytest.mark.slow("loads nginx for each step of a plan")
@pytest.mark.alone("polls busily, at a raised priority")
def test_the_manuals_plan_tunes_nginx():
    shutil.copy(PLANS / "nginx.conf", ".")
    plan = (PLANS / "nginx.ini").read_text()
    write_plan(f"{plan}\n[step Polling]\nbusy_poll = 500\n[experiment]\n{PRIORITY}\n"
               "repeats = 1\nconnections = 8\nfrequency = 2999\nsymbols = napi_busy_loop\n",
               "nginx.ini")
    run_page("experiment.md", {"fixtures/plans/nginx.ini": "nginx.ini"})

    steps = Experiment(Path("nginx-results")).steps
    assert steps["Start"]["requests_per_second"] > 0 and steps["Start"]["non_2xx"] == 0
    assert steps["Start"]["shares"]["vfs_write"] > steps["No access log"]["shares"]["vfs_write"]
    assert steps["Polling"]["omitted"] or steps["Polling"]["shares"]["napi_busy_loop"] > 0
    assert not list(Path("nginx-results/steps").glob("*/*"))


@pytest.mark.parametrize("plan", re.findall(r"```ini\n(.*?)```", MANUAL, re.DOTALL))
def test_each_plan_in_the_manual_is_valid(plan):
    plan = re.sub(r"server_cpus = .*", "", plan)
    shown = run("experiment", write_plan(plan + "[step Last]\n"), "--dry-run").stdout
    repeats = int(shown.split()[0])
    assert f"[step Last] {repeats + 1} runs" in shown


def test_the_manual_and_the_help_name_every_key():
    tables = "".join((ROOT / "harness/plan" / name).read_text() for name in ("key.c", "knob.c"))
    keys = set(re.findall(r'^    \{"(\w+)", ', tables, re.MULTILINE))
    assert len(keys) > 40
    assert not keys - set(re.findall(r"`(\w+)`", MANUAL))
    assert not keys - set(re.findall(r"\w+", run("experiment", "--help").stdout))


@pytest.mark.unsanitized("needs the short ladder")
@pytest.mark.slow("needs the short ladder")
@pytest.mark.alone("needs the short ladder")
def test_the_study_can_be_followed(short_ladder):
    shutil.copytree(short_ladder.directory, "ladder")
    finished = f"{short_ladder.directory.with_suffix('.ini')} --resume"
    commands = run_page("study-tuning.md", {"fixtures/plans/ladder.ini": finished})
    assert re.search(r"No netfilter +[\d,]+ +[-+][\d.]+%", commands.having("experiment").stdout)
    assert "nf_hook_slow" in commands.having("report").stdout
    assert "busy_loop" in commands.having("diff").stdout

"""The table that follows a recording."""

import re

import pytest

from support.experiments import experiment, needs_networks, needs_two_cpus
from support.product import PROFILE, SERVER


@needs_networks
@needs_two_cpus
@pytest.mark.slow("loads a server for a few seconds")
@pytest.mark.alone("packets must interrupt a server that is running")
def test_interrupts_stand_beside_ret_from_intr_on_a_veth():
    record = f"{PROFILE} --pid $(cat pid) -d 1 >> {{out_dir}}/summary"
    done = experiment(f"""
        [experiment]
        repeats = 1
        warmup = 0
        server = echo $$ > pid; exec {SERVER} --threads --bind {{address}} --port {{port}}
        load = {record} & wrk -t1 -c64 -d2 --latency {{url}}; wait
        [step A]
        """)
    summary = (done.directory / "summary").read_text()
    assert re.search(r"\n\n.* 0 +ret_from_intr.*\n.*@interrupts.*\n.*nf_hook_slow", summary)
    assert "packets arrive by another interrupt" in summary

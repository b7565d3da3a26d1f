"""The package's systemd unit, under systemd, pushing the whole machine to a store."""

import json

import pytest

from support import product
from support.guests import Guest

STORE = """import json, os, time
from support import profile_store
with profile_store.serving() as store:
    with open("/etc/default/flamerig", "w") as settings:
        print(f'FLAMERIG_OPTIONS="--all --push {store.url} --label region=east"', file=settings)
    while not os.path.exists("ended"):
        time.sleep(0.2)
with open("received.part", "w") as received:
    json.dump([[profile.labels, list(profile.stacks.items())] for profile in store.profiles],
              received)
os.rename("received.part", "received")
"""
SHOP = "[Service]\nType=oneshot\nExecStart=/opt/split 15\n"


@pytest.fixture(scope="module")
def served():
    """What the store received, the stacks of the unit's files, and its journal."""
    with Guest("amd64", packages=("systemd", "findutils", "python3"),
               boot=("manager=systemd", "systemd.firstboot=off")) as guest:
        guest.compile(product.FIXTURES / "recording/split.c")
        (guest.share / "store.py").write_text(STORE)
        (guest.share / "shop.service").write_text(SHOP)
        guest.run("""until [ -S /run/systemd/private ]; do sleep 0.2; done
            mkdir -p /etc/default /etc/systemd/system
            cp split /opt; cp shop.service /etc/systemd/system
            sed 's|@PREFIX@|/opt/flamerig|' /src/scripts/flamerig.service \
                >/etc/systemd/system/flamerig.service
            systemd-analyze verify --man=no flamerig.service
            PYTHONPATH=/src/tests python3 store.py >store.log 2>&1 &
            until [ -s /etc/default/flamerig ]; do sleep 0.2; done
            systemctl start flamerig; systemctl start shop; systemctl stop flamerig
            touch ended; until [ -e received ]; do sleep 0.2; done
            cp -rL /var/lib/flamerig files""")
        return (json.loads((guest.share / "received").read_text()),
                product.fold(guest.share / "files"), guest.run("journalctl -u flamerig").stdout)


def test_its_privilege_gives_whole_stacks_with_kernel_names(served):
    _, stacks, journal = served
    of_shop = {stack: count for stack, count in stacks.items() if stack[0] == "split"}
    assert product.share(of_shop, "main") >= 97, journal
    assert any("do_syscall_64_[k]" in stack for stack in stacks), journal


def test_each_unit_is_a_series_of_its_own_and_the_last_interval_is_pushed(served):
    received, _, journal = served
    assert all(labels["region"] == "east" for labels, _ in received)
    works = {labels["service_name"] for labels, stacks in received
             if any("sixty" in stack for stack, _ in stacks)}
    assert works == {"shop"}, journal
    seconds = sum(weight for labels, stacks in received for _, weight in stacks
                  if labels["service_name"] == "shop") / 1e9
    assert seconds == pytest.approx(15, rel=0.15), journal
    assert "; 0 dropped" in journal

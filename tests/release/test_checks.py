"""Each check fails when an answer loses something, and passes when it only gains."""

import pytest

from release.checks import CHECKS

pytestmark = pytest.mark.unsanitized("runs no C")


def graph(box):
    return f'<svg xmlns="http://www.w3.org/2000/svg"><g id="frames">{box}</g></svg>'


def losses(name, old, new):
    check = CHECKS[name]
    return list(check.losses(check.read(old), check.read(new)))


@pytest.mark.parametrize("check, old, new", [
    ("text", "a;b 1\n", "a;b 2\n"),
    ("text", "a 1\n", "a 1\nb 1\n"),
    ("json", '{"a": [{"b": null}]}', '{"a": [{}]}'),
    ("json", '{"a": 1}', '{"a": 1.0}'),
    ("json", '{"a": 1}', '{"a": true}'),
    ("json", '{"a": 0}', '{"a": null}'),
    ("json", '{"a": 25.0}', '{"a": 25.001}'),
    ("json", '{"symbols": [1]}', '{"symbols": [1, 2]}'),
    ("json", '{"notes": ["a", "b"]}', '{"notes": ["a", "c"]}'),
    ("json", '{"warnings": ["a", "b"]}', '{"warnings": ["a"]}'),
    ("json", '{"trust": "a"}', '{"trust": ""}'),
    ("keys", '{"a": [{"b": null}]}', '{"a": [{"c": null}]}'),
    ("keys", '{"a": [{"b": 1}]}', '{"a": []}'),
    ("keys", '{"a": [{"b": 1}]}', '{"a": [{"b": 1}, {"b": "1"}]}'),
    ("csv", "a,b\n1,2\n", "b,a\n1,2\n"),
    ("header", "a,b\n", "a,c,b\n"),
    ("header", "a,b\n", "a\n"),
    ("flags", "  -p, --pid PID", "      --pid PID"),
    ("boxes", graph('<g data-kind="inlined"><title>a</title></g>'),
     graph("<g><title>a</title></g>")),
])
def test_a_loss_is_found(check, old, new):
    assert losses(check, old, new)


@pytest.mark.parametrize("check, old, new", [
    ("json", '{"a": [{"b": 1}]}', '{"a": [{"b": 1, "c": 2}], "d": 3}'),
    ("json", '{"checks": [{"id": "a"}]}', '{"checks": [{"id": "b"}, {"id": "a"}]}'),
    ("json", '{"remedy": "a"}', '{"remedy": "b"}'),
    ("keys", '{"a": 1.5, "b": null, "c": ["d"]}', '{"a": null, "b": 1, "c": [], "e": 1}'),
    ("csv", "a\n1\n", "a,b\n1,2\n"),
    ("header", "a,b\n", "a,b,c\n"),
    ("flags", "      --pid PID", "  -p, --pid PID\n      --name NAME"),
])
def test_a_gain_is_allowed(check, old, new):
    assert not losses(check, old, new)

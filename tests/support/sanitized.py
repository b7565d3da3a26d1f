"""The pytest plugin of the pass under ASan and UBSan: it honours the `unsanitized` marker."""

import pytest


def is_left_out(item):
    marker = item.get_closest_marker("unsanitized")
    if marker and not (marker.args or marker.kwargs):
        raise pytest.UsageError(f"{item.nodeid}: the unsanitized marker needs a reason")
    return bool(marker)


def pytest_collection_modifyitems(config, items):
    """Deselects rather than skips, so that a skip always means that the machine lacks something."""
    config.hook.pytest_deselected(items=list(filter(is_left_out, items)))
    items[:] = [item for item in items if not is_left_out(item)]

"""The pytest plugin of the pass under ASan and UBSan: it honours the `unsanitized` marker."""

import pytest


def pytest_collection_modifyitems(items):
    for item in items:
        marker = item.get_closest_marker("unsanitized")
        if not marker:
            continue
        reasons = [*marker.args, *marker.kwargs.values()]
        if not reasons:
            raise pytest.UsageError(f"{item.nodeid}: the unsanitized marker needs a reason")
        item.add_marker(pytest.mark.skip(reason=f"not with sanitizers: {reasons[0]}"))

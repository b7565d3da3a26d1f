import os
from collections import Counter

import pytest

from support import browser, chromium, firefox, graphs
from support.product import run


IN_FIREFOX = pytest.param(firefox, id="firefox", marks=[
    pytest.mark.slow("a second browser"), pytest.mark.unsanitized("Chromium's run covers that")])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Firefox runs every third test of each file, or with FIREFOX=all every test."""
    if os.environ.get("FIREFOX") == "all":
        return
    seen, left_out = Counter(), set()
    for item in items:
        if hasattr(item, "callspec") and item.callspec.params.get("driver") is firefox:
            if seen[item.path] % 3:
                left_out.add(item)
            seen[item.path] += 1
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture(scope="session", params=[pytest.param(chromium, id="chromium"), IN_FIREFOX])
def driver(request):
    """One browser of each kind serves every test, since starting it costs more than most do."""
    if request.param.missing():
        pytest.skip(f"needs {request.param.missing()}")
    with request.param.launch() as started:
        yield started


@pytest.fixture
def page(driver):
    """A wide, light window. No script may fail in it."""
    page = browser.Page(driver)
    page.resize(1500, 900)
    page.prefer("light")
    page.errors()
    yield page
    assert page.errors() == []


@pytest.fixture(scope="session")
def samples():
    return list(graphs.shop_samples())


@pytest.fixture(scope="session")
def shop_graph(samples, tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.svg"
    run("flame", "-o", path, input=graphs.perf_script(samples))
    return path


@pytest.fixture
def shop(page, shop_graph):
    page.open(shop_graph)
    return page

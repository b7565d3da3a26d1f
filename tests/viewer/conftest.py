import pytest

from support import browser, graphs
from support.product import run


@pytest.fixture(scope="session")
def driver():
    """One browser serves every test, since starting it costs more than most of them."""
    if browser.missing():
        pytest.skip(f"needs {browser.missing()}")
    with browser.launch() as started:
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

import base64
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

import neurogrow as ng
from tests.programs import program

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, here):
    """Open a page; afterwards, check that it asked for nothing and complained of nothing."""
    page, seen = browser.new_page(), SimpleNamespace(requests=[], complaints=[])
    page.on("request", lambda request: seen.requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: seen.complaints.append(str(what)))

    def open_(name):
        page.goto((here / name).as_uri())
        assert page.evaluate("[...document.images].every(image => image.complete && image.naturalWidth > 0)")
        return page

    yield open_
    page.close()
    assert len([url for url in seen.requests if not url.startswith("data:")]) == 1
    assert not seen.complaints


def shown_diagram(page):
    return base64.b64decode(page.locator(".frame:visible .diagram").get_attribute("src").split(",")[1]).decode()


def test_the_slider_replays_growth_by_keyboard_and_mouse(cli, visit, here):
    (here / "s.yaml").write_text(
        "version: 1\ndata: {dataset: spirals, points: 12}\nstrategy: netlines\nstop: {exact: true}"
    )
    cli("fit", "s.yaml", "--no-baseline", "--report", "r.html")
    steps = ng.load("s.model.json").history.steps
    page = visit("r.html")
    caption, slider = page.locator(".frame:visible p"), page.locator("#step")
    assert "This is the saved model" in caption.inner_text()
    assert page.locator(".frame:visible .regions").is_visible()
    slider.press("Home")
    assert caption.inner_text().startswith(f"Step 1 of {len(steps)}: 1 neuron,")
    (first,) = steps[0].network.neurons.values()
    assert f">{first.weights['x'][0]:.2g}".replace("-", "−")[:4] in shown_diagram(page)
    slider.press("ArrowRight")
    assert caption.inner_text().startswith("Step 2 ")
    slider.click(position={"x": slider.bounding_box()["width"] - 2, "y": 5})
    assert caption.inner_text().startswith(f"Step {len(steps)} ")
    assert "name: netlines" in page.locator("pre").inner_text()


def test_hostile_names_stay_text(cli, visit, tables):
    table = tables / "hostile-names.csv"
    cli("fit", table, "--no-baseline", "-o", "m.json")
    assert cli("report", "m.json", table).code == 0
    page = visit("m.html")
    text = page.inner_text("body")
    assert "<script>alert(1)</script>" in text and "<b>&amp;" in text and "100.0%" in text
    assert page.locator("script").count() == 1
    assert "&lt;script&gt;alert(1)" in shown_diagram(page)


def test_a_hand_set_network_needs_no_table(cli, visit):
    cli("report", "xor")
    assert visit("xor.html").locator("img").count() == 2

"""The report as a reader meets it, in Chromium and in Firefox."""

import io
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

import neurogrow as ng
from neurogrow.model.predictions import Predictions
from neurogrow.views.report.page import write_report
from neurogrow.views.scored_rows import score_rows
from tests.conftest import TABLES
from tests.views.browsers import Chromium, Firefox

LAPTOP, PHONE = (1280, 800), (390, 844)
LUMINANCE = [0.2126, 0.7152, 0.0722]
HOSTILE = TABLES / "hostile-names.csv"
SMALLEST_TEXT = """Math.min(...$$('body *')
    .filter((e) => innerWidth > 860 || !e.matches('#diagram *'))
    .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim()))
    .map((e) => [parseFloat(getComputedStyle(e).fontSize), e.getScreenCTM?.() ?? {a: 1, b: 0}])
    .map(([size, m]) => size * Math.hypot(m.a, m.b)))"""


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """A network that grew on a plane, a wide one with a folded layer, one with hostile names, and a scorecard."""
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-1, 1, (2, 40))
    plane = {"x": x, "y": y, "side": np.where(x * y > 0, "same", "other")}
    columns = {f"a rather long name for column {n}": rng.normal(size=90) for n in range(8)}
    columns["class"] = [f"class number {n % 10}" for n in range(90)]
    layer = {
        "network": {"layers": [{"size": 40, "activation": "tanh"}]},
        "strategy": "fixed",
        "rule": {"name": "backprop", "epochs": 2},
    }
    loans = {f"x{n}": rng.normal(size=400) for n in range(22)} | {"home": rng.choice(["own", "rent", "free"], 400)}
    risk = 2 * (loans["home"] == "rent") + loans["x0"] ** 2 + loans["x1"] + rng.logistic(size=400) / 3
    loans["loan"] = np.where(risk > 2.5, "bad", "good")
    fits = {
        "table": ({"strategy": {"name": "widen", "additive": True}}, loans),
        "grown": ({"strategy": "netlines", "stop": {"exact": True}}, plane),
        "wide": (layer, columns),
        "hostile": ({"strategy": "tower", "stop": {"exact": True}}, HOSTILE),
    }
    folder, made = tmp_path_factory.mktemp("reports"), {}
    for name, (spec, rows) in fits.items():
        model = ng.fit(spec, table=rows) if isinstance(rows, dict) else ng.fit(rows, spec)
        table = model.table_of(rows)
        write_report(model, folder / f"{name}.html", table, score_rows("train", Predictions.on(model, table)))
        made[name] = SimpleNamespace(model=model, path=folder / f"{name}.html", rows=rows)
    return made


@pytest.fixture(scope="module", params=[Chromium, Firefox])
def browser(request, tmp_path_factory):
    with request.param.launched(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def visit(browser, reports):
    """Opens a report, and gives its model. Afterwards, the page must have complained of nothing."""

    def open_(name, size=LAPTOP, dark=False):
        browser.open(reports[name].path, size, dark)
        assert browser.js("[innerWidth, innerHeight]") == list(size)
        return reports[name].model

    yield open_
    assert not browser.complaints


def inspected(browser):
    """The inspector's title, and its facts and weights by name."""
    facts = browser.js("$$('#inspector dt').map((term) => [term.innerText, term.nextSibling.innerText])")
    weights = browser.js("$$('#inspector tr:has(td)').map((row) => [...row.cells].map((cell) => cell.innerText))")
    return browser.text("#inspector h3"), dict(facts + weights)


def assert_describes(browser, model, name):
    neuron, (title, shown) = model.network[name], inspected(browser)
    assert title == name
    assert shown["role"].startswith(neuron.role)
    sources = [source for source in neuron.sources if source in model.network.neurons] or ["x", "y"]
    numbers = [float(shown[key].replace("−", "-")) for key in ("bias", *sources)]
    assert numbers == pytest.approx([neuron.bias, *neuron.weights], rel=1e-3)


def test_pointing_at_a_neuron_describes_it(browser, visit):
    model = visit("grown")
    for name in (model.network.hidden[0], model.network.outputs[0]):
        browser.point(browser.middle(f"[data-neuron={name}] text"))
        assert_describes(browser, model, name)
    browser.point((5, 5))
    assert not browser.text("#inspector")


def test_tapping_a_neuron_describes_it_within_a_phones_screen(browser, visit):
    model = visit("grown", PHONE)
    (name,) = model.network.outputs
    browser.tap(browser.middle(f"[data-neuron={name}] text"))
    assert_describes(browser, model, name)
    assert browser.box("#inspector")["bottom"] <= PHONE[1] + 1
    browser.tap(browser.middle("#close"))
    assert not browser.text("#inspector")


def test_the_keyboard_reaches_every_neuron(browser, visit):
    model = visit("grown", PHONE)
    browser.js("$('#diagram').focus()")
    reached = set()
    for _ in model.network.neurons:
        browser.press("Tab")
        reached.add(name := browser.js("document.activeElement.dataset.neuron"))
        assert_describes(browser, model, name)
        box, pane = browser.box(":focus"), browser.box("#diagram")
        assert pane["left"] <= box["left"] and box["right"] <= pane["right"]
    assert reached == set(model.network.neurons)
    browser.press("Escape")
    assert not browser.text("#inspector")


@pytest.mark.parametrize("by", ["mouse", "keyboard"])
def test_a_block_opens_and_folds(browser, visit, by):
    hidden = set(visit("wide").network.hidden)

    def drawn():
        return hidden & set(browser.js("$$('#diagram [data-neuron]').map((each) => each.dataset.neuron)"))

    counts = [len(drawn())]
    while len(counts) < 4 and drawn() != hidden:
        if by == "mouse":
            browser.click("#diagram [data-size]")
        else:
            browser.js("$('#diagram [data-size]').focus()")
            browser.press("Enter")
        counts.append(len(drawn()))
    assert counts[0] == 0 and counts[-1] == len(hidden)
    assert browser.js("document.activeElement.dataset.neuron") in hidden
    browser.click("#fold")
    assert not drawn()


def test_a_table_s_page_opens_with_the_answer_and_a_lesson_s_with_the_replay(browser, visit):
    recall = visit("table").findings.held_out.scores.recall[0]
    assert f"It misses {1 - recall:.0%} of the “bad” rows" in browser.text("#answer")
    assert browser.box("#trust")["top"] < browser.box("#columns")["top"] < browser.box("#network")["top"]
    visit("grown")
    assert browser.box("#network")["top"] < browser.box("#trust")["top"]


def test_a_column_s_card_has_the_rates_of_its_effect_and_can_be_reached(browser, visit, reports):
    model = visit("table")
    (effect,) = model.effects(reports["table"].rows, ["home"]).columns
    browser.point(browser.middle("#diagram [data-column=home]"))
    title, shown = inspected(browser)
    assert title == "home" and "is loan bad?" in browser.js("$('#diagram').textContent")
    assert [shown[value] for value in effect.values] == [f"{rate:.1%}" for rate in effect.answers[:, 0]]
    pane = browser.box("#diagram")
    browser.point((round(pane["right"] - 9), round(pane["top"] + 9)))
    browser.click("#inspector .members :last-child")
    assert browser.text("#inspector h4").startswith("home (look-up")


def test_a_confusion_matrix_keeps_its_row_labels_as_it_scrolls(browser, visit):
    visit("wide", PHONE)
    label, cell = (browser.box(f".confusion tbody {part}")["left"] for part in ("th", "td"))
    browser.js("$('.confusion').parentNode.scrollBy(200, 0)")
    assert browser.box(".confusion tbody td")["left"] == pytest.approx(cell - 200, abs=1)
    assert browser.box(".confusion tbody th")["left"] == pytest.approx(label, abs=1)


@pytest.mark.parametrize("dark", [False, True])
def test_every_class_s_colour_stands_out_from_the_page(browser, visit, dark):
    def luminance(x, y):
        channels = np.array(screen.getpixel((x, y))) / 255
        return np.where(channels < 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4) @ LUMINANCE + 0.05

    visit("wide", dark=dark)
    browser.js("$('.key').scrollIntoView({block: 'center'})")
    keys = browser.js(
        "[...$('.key').parentNode.querySelectorAll('i')].map((key) => key.getBoundingClientRect().toJSON())"
    )
    screen = Image.open(io.BytesIO(browser.screenshot())).convert("RGB")
    ratios = [luminance(key["x"] + 5, key["y"] + 2) / luminance(2, 2) for key in keys]
    assert len(ratios) == 10 and min(max(ratio, 1 / ratio) for ratio in ratios) >= 3


def test_the_zoom_lasts_from_step_to_step(browser, visit):
    visit("grown")
    browser.click("#zoom-in")
    zoomed = browser.js("$('#diagram svg').getScreenCTM().a")
    browser.js("$('#step').focus()")
    browser.press("ArrowLeft")
    assert browser.js("$('#diagram svg').getScreenCTM().a") == pytest.approx(zoomed, rel=0.01)


def test_the_diagram_zooms_and_pans(browser, visit):
    visit("wide")
    first = browser.box("#diagram svg")
    browser.click("#zoom-in")
    browser.js("$('#diagram').focus()")
    browser.press("+", "+", "+")
    (x, y), zoomed = browser.middle("#diagram"), browser.box("#diagram svg")
    assert zoomed["width"] == pytest.approx(first["width"] * 1.3**4, abs=2)
    browser.drag((x, y), (x - 60, y - 40))
    moved = browser.box("#diagram svg")
    assert (moved["x"] - zoomed["x"], moved["y"] - zoomed["y"]) == pytest.approx((-60, -40), abs=1)
    browser.click("#fit")
    assert all(browser.box("#diagram svg")[side] <= browser.box("#diagram")[side] for side in ("width", "height"))


def test_the_replay_shows_what_each_step_added(browser, visit):
    history = visit("grown").history
    assert "the saved model" in browser.text("#caption") and len(history.steps) > 2
    browser.js("$('#step').focus()")
    browser.press("Home")
    before, marks, regions = set(history.steps[0].network.neurons), [], set()
    for number, step in enumerate(history.steps, 1):
        caption = browser.text("#caption")
        assert caption.startswith(f"Step {number} of {len(history.steps)}: {step.neurons:.0f} neuron")
        assert f"{step.error * 40:.0f} wrong among 40 training rows" in caption
        assert ("the saved model" in caption) == (number == len(history.steps))
        new = browser.js("$$('#diagram [data-new]').map((each) => each.dataset.neuron)")
        assert set(new) == step.network.neurons.keys() - before
        before = set(step.network.neurons)
        shown = "$$('#curve [id^=now-]').filter((mark) => getComputedStyle(mark).visibility === 'visible')"
        marks += browser.js(f"{shown}.map((mark) => mark.getBoundingClientRect().x)")
        regions.add(browser.js("$('#regions image').getAttribute('href')"))
        browser.press("ArrowRight")
    assert marks == sorted(set(marks)) and len(marks) == len(regions) == len(history.steps)
    browser.click("#play")
    assert browser.text("#caption").startswith("Step 1 of")


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_text_is_readable_diagrams_open_whole_and_the_replay_fits_one_screen(browser, visit, size):
    for name in ("table", "wide", "hostile", "grown"):
        visit(name, size)
        assert all(browser.box("#diagram svg")[side] <= browser.box("#diagram")[side] for side in ("width", "height"))
        assert browser.js(SMALLEST_TEXT) >= 9
        assert browser.js("document.documentElement.scrollWidth <= innerWidth")
    bottom = max(browser.box(part)["bottom"] for part in ("#diagram", "#regions"))
    assert bottom - (browser.box("#play")["top"] if size == PHONE else 0) <= size[1]


def test_dark_mode_darkens_the_pictures_too(browser, visit):
    for dark in (True, False):
        visit("grown", dark=dark)
        screen = Image.open(io.BytesIO(browser.screenshot())).convert("L")
        for part in ("header", "#diagram svg", "#regions"):
            box = browser.box(part)
            lightness = np.median(screen.crop([box[side] for side in ("left", "top", "right", "bottom")]))
            assert lightness < 80 if dark else lightness > 180


def test_printing_loses_nothing_at_the_edge(browser, visit):
    visit("wide", dark=True)
    spec = browser.text("pre")
    pages = PdfReader(io.BytesIO(browser.printed())).pages
    printed = "".join("".join(page.extract_text().split()) for page in pages)
    assert max(map(len, spec.splitlines())) > 110  # more than a page's width
    assert "".join(spec.split()) in printed
    assert "recall" in printed and "Dragtopan" not in printed
    rates = browser.js("$$('.confusion .rate').map((cell) => cell.textContent)")
    apart = " ".join(" ".join(page.extract_text().split()) for page in pages)
    assert all(f"{recall} {precision}" in apart for recall, precision in zip(rates[::2], rates[1::2], strict=True))


def test_closed_sections_print_open(browser, visit):
    visit("table")
    hidden = browser.js("$('details tr').textContent")
    assert not browser.text("details tr")
    printed = "".join(page.extract_text() for page in PdfReader(io.BytesIO(browser.printed())).pages)
    assert "".join(hidden.split()) in "".join(printed.split())


def test_hostile_names_stay_text(browser, visit):
    model = visit("hostile")
    assert all(name in browser.text("#details") for name in ("<script>alert(1)</script>", "<b>&amp;"))
    assert "<b>&amp;" in browser.text(".confusion")
    browser.click(f"[data-neuron='{next(iter(model.network.neurons))}'] text")
    assert "<script>alert(1)</script>" in inspected(browser)[1]
    assert browser.js("[$$('script').length, $$('#inspector b, .confusion b, #diagram b, img').length]") == [2, 0]

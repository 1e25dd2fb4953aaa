import io
import re
import warnings

import numpy as np
import pytest
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.legend import Legend

import neurogrow as ng
from neurogrow.results.history import History, Step
from tests.tables import LINEAR


def contours(figure):
    return [np.vstack(lines.allsegs[0]) for lines in figure.axes[0].collections if isinstance(lines, ContourSet)]


@pytest.mark.parametrize("criterion", ["validation", "gcv"])
def test_the_growth_curve_plots_the_score_that_chose(criterion):
    model = ng.fit({"data": {"dataset": "spirals", "points": 40}, "stop": {"criterion": criterion, "max_neurons": 8}})
    history, axes = model.history, ng.plot.growth(model).axes[0]
    scores, chosen = axes.lines
    assert list(scores.get_ydata()) == [step.score for step in history.search or history.steps]
    assert axes.get_ylabel() == f"{criterion} score"
    assert chosen.get_xdata()[0] == scores.get_xdata()[history.chosen]
    assert f" {model.network.n_neurons} neuron" in chosen.get_label()


def test_a_growth_curve_that_hardly_moves_looks_level():
    model = ng.load("xor")
    steps = [Step(neurons=n, parameters=n, error=0.2, score=0.5 - n / 4000) for n in (1, 2, 3)]
    model.history = History(rows=4, stop_reason="finished", stop_message="", search=steps)
    assert np.ptp(ng.plot.growth(model).axes[0].get_ylim()) > 50 * (steps[0].score - steps[-1].score)


def test_the_growth_curve_names_the_size_after_pruning():
    model = ng.fit(
        {"data": {"dataset": "checkerboard", "squares": 2, "points": 200}, "strategy": "tiling", "refine": ["prune"]}
    )
    grown, final = round(model.history.steps[-1].neurons), model.network.n_neurons
    assert final < grown
    assert ng.plot.growth(model).axes[0].lines[-1].get_label().endswith(f" {grown} neurons; {final} after prune")


def test_regions_of_a_long_table_keep_every_class():
    rows = np.arange(6000)
    x1, x2 = np.random.default_rng(0).random((2, len(rows)))
    for y in (rows % 2, rows == 4001):  # every other row, and a single one
        axes = ng.plot.regions(ng.load("xor"), {"x1": x1, "x2": x2, "y": y.astype(int)}, units=False).axes[0]
        _, no, yes = (len(points.get_offsets()) for points in axes.collections)
        assert (no, yes) == pytest.approx((1000, 1000) if y.sum() > 1 else (2000, 1), rel=0.01)


def test_long_class_names_stay_apart():
    labels = [f"the customer {verb} the contract {when} it ended" for verb in ("kept", "lost") for when in ("as", "if")]
    table = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": labels}
    model = ng.fit({"strategy": "tower", "stop": {"exact": True}}, table=table)
    legend = ng.plot.regions(model, table).axes[0].get_legend().get_texts()
    for texts in (legend, ng.plot.confusion(model, table).axes[0].get_yticklabels()):
        assert len({text.get_text() for text in texts}) == 4
    assert len(set(re.findall(r"→ [^<]*", model._repr_svg_()))) == 4


def test_a_plot_finds_a_font_for_letters_that_its_own_lacks():
    name = "の"  # which comes with matplotlib, in STIX
    assert ord(name[0]) not in get_font(findfont("DejaVu Sans")).get_charmap()
    model = ng.fit({"strategy": "tower", "stop": {"exact": True}}, table={name: [0, 1], "b": [1, 0], "y": [0, 1]})
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph .* missing")
        for axes in (None, Figure().add_subplot()):
            ng.plot.regions(model, axes=axes).savefig(io.BytesIO())


def test_regions_show_the_answers_and_each_units_line():
    figure = ng.plot.regions(ng.load("xor"))
    assert [line.sum(axis=1).mean() for line in contours(figure)] == pytest.approx([0.5, 1.5])
    image = figure.axes[0].images[0].get_array()
    assert (image[0, 0], image[0, -1], image[-1, -1]) == (0, 1, 0)
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_a_distance_unit_is_a_circle():
    ball = {"activation": "step", "centre": {"a": 0.5, "b": 0.25}, "weights": {"a": -1, "b": -1}, "bias": 0.16}
    model = ng.load({"network": {"inputs": ["a", "b"], "neurons": {"y": ball}, "outputs": ["y"]}})
    (circle,) = contours(ng.plot.regions(model))
    np.testing.assert_allclose(np.linalg.norm(circle - (0.5, 0.25), axis=1), 0.4, atol=1e-3)


def test_one_input_is_a_curve_and_more_than_two_are_refused():
    x, y = ng.plot.regions(ng.fit("rbf"), {"x": [-2.5, 0, 2.5]}).axes[0].lines[0].get_data()
    np.testing.assert_allclose(y, np.sin(x), atol=0.3)
    with pytest.raises(ng.DataError, match="two numeric inputs"):
        ng.plot.regions(ng.fit("iris", {"strategy": "fixed"}))


def test_the_confusion_matrix_counts_rows_and_keeps_labels_as_text():
    table = {"a": [0, 1, 2, 3, 4], "y": ["$\\oops{$"] * 2 + ["_b"] * 3}
    figure = ng.plot.confusion(ng.fit({"strategy": "tower", "stop": {"exact": True}}, table=table), table)
    assert [text.get_text() for text in figure.axes[0].texts] == ["2", "3"]
    assert figure._repr_png_().startswith(b"\x89PNG")  # read as a formula, the label would raise


def test_lines_are_named_and_masters_differ_from_ancillaries():
    axes = ng.plot.regions(ng.fit({"data": {"dataset": "boolean"}, "strategy": "tiling"})).axes[0]
    assert [text.get_text() for text in axes.texts] == ["master1", "ancillary1"]
    master, ancillary = (lines.get_linestyle()[0][1] for lines in axes.collections if isinstance(lines, ContourSet))
    assert master is None and ancillary


@pytest.mark.parametrize("size", [(5.4, 4.4), (4, 3.8)])
def test_the_legend_of_roles_covers_no_name(size):
    neurons = {
        "across": {"activation": "step", "role": "master", "weights": {"a": 0, "b": 1}, "bias": -0.5},
        "in_the_corner": {"activation": "step", "role": "ancillary", "weights": {"a": 1, "b": -6}, "bias": -2.9},
    }
    model = ng.load({"version": 1, "network": {"inputs": ["a", "b"], "neurons": neurons, "outputs": ["across"]}})
    figure = ng.plot.regions(model, axes=Figure(figsize=size).add_subplot())
    figure.draw_without_rendering()
    (legend,) = (artist for artist in figure.axes[0].artists if isinstance(artist, Legend))
    covered = [text.get_window_extent().overlaps(legend.get_window_extent()) for text in figure.axes[0].texts]
    assert covered == [False, False]


def test_the_components_add_up_to_the_curve():
    total, *parts = (line.get_ydata() for line in ng.plot.regions(ng.fit("approximation")).axes[0].lines)
    assert len(parts) == 4
    assert np.ptp(total - sum(parts)) < 1e-9 < 1 < np.ptp(total)


def test_pixels_show_patterns_and_weights_in_place():
    model = ng.fit("crosses")
    bar = {f"r{row}c{column}": [float(row == 2)] for row in range(1, 6) for column in range(1, 6)}
    pattern, weights = (axes.images[0].get_array() for axes in ng.plot.pixels(model, bar).axes if axes.images)
    assert pattern.sum(axis=1).tolist() == [0, 5, 0, 0, 0]
    np.testing.assert_array_equal(weights.ravel(), model.network["cross"].weights)
    with pytest.raises(ng.DataError, match="no image"):
        ng.plot.pixels(ng.load("xor"))


@pytest.mark.parametrize(("top", "is_apart"), [(1000, True), (5, False)])
def test_one_extreme_category_does_not_flatten_the_other_effects(top, is_apart):
    rng = np.random.default_rng(0)
    x, plan = rng.uniform(0, 10, 400), np.where(np.arange(400) < 20, "top", rng.choice(["basic", "plus"], 400))
    model = ng.fit({"x": x, "plan": plan, "y": 10 * x + top * (plan == "top") + 1e-3}, LINEAR)
    numbers, plans = ng.plot.effects(model, columns=["x", "plan"]).axes
    assert np.ptp(numbers.lines[0].get_ydata()) > 0.5 * np.ptp(numbers.get_ylim())
    assert plans.lines[0].get_ydata().max() < plans.get_ylim()[1]
    assert (plans.get_ylim() != numbers.get_ylim()) == ("wider scale" in plans.get_title()) == is_apart

"""What a model with one or two numeric inputs answers everywhere, and where its units switch."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox
from numpy.random import Generator
from numpy.typing import NDArray

from neurogrow.arrays import Array, Index
from neurogrow.data.task import Task
from neurogrow.encoding.columns import NumberColumn
from neurogrow.encoding.encoding import Encoding
from neurogrow.errors import DataError
from neurogrow.model.intervals import raw_columns
from neurogrow.model.model import Model
from neurogrow.model.scores import true_answers
from neurogrow.network.neuron import Neuron
from neurogrow.tables.table import Table
from neurogrow.views.figures import BLUE, axes_or_new, choose_fonts, class_colours, plain, plain_apart

GRID = 260
MAX_POINTS, MIN_OF_A_CLASS = 2000, 50
MAX_UNITS = 60
MAX_CENTRES = 400
MAX_LABELS = 12
FONT_SIZE = 8
ROLE_STYLES: list[Any] = ["solid", (0, (5, 2.5)), (0, (5, 1.5, 1, 1.5)), (0, (2, 2))]
PATCH_STYLE = (0, (1, 1.5))
MARKERS = "os^DvP*X"
ABOVE: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "frameon": False, "columnspacing": 1}
TINTED: dict[str, Any] = {"alpha": 0.22, "origin": "lower", "aspect": "auto", "interpolation_stage": "rgba"}
HALO = {"boxstyle": "round,pad=0.12", "facecolor": "white", "edgecolor": "none", "alpha": 0.75}


def can_map(encoding: Encoding) -> bool:
    """Whether the model takes two numbers or, for one regression target, one."""
    numeric = all(isinstance(column, NumberColumn) and column.kind == "number" for column in encoding.used)
    if encoding.task == "regression":
        return numeric and len(encoding.used) <= 2 and len(encoding.targets) == 1
    return numeric and len(encoding.used) == 2 and len(encoding.targets) <= 3


def regions(model: Model, table: Any = None, axes: Axes | None = None, *, units: bool = True) -> Figure:
    """The decision regions of a two-input model, with each unit's line or sphere, and the table's rows.

    A regression on one input is drawn as a curve, with each hidden unit's part in it.
    """
    encoding = model.encoding
    if not can_map(encoding):
        raise DataError(f"decision regions need two numeric inputs, and this model has {len(encoding.features)} inputs")
    figure, axes = axes_or_new(axes, (5.4, 4.4))
    points, truth = shown_rows(model, table)
    ticks = [_ticks(column, points[:, n]) for n, column in enumerate(encoding.used)]
    mesh = np.meshgrid(*ticks)
    grid = Table({column.name: values.ravel() for column, values in zip(encoding.used, mesh, strict=True)})
    answers, inputs = encoding.decide(model.outputs(grid, Counter())), encoding.encode(grid, Counter())
    task = Task("clustering", inputs, inputs[:, :0], np.ones(len(inputs)))
    across, up, *_ = (plain(each.name) for each in (*encoding.used, *encoding.targets))
    axes.set(xlabel=across, ylabel=up)
    if len(ticks) == 1:
        if truth is not None:
            axes.scatter(points[:, 0], truth[:, 0], s=10, color="0.6")
        axes.plot(ticks[0], answers[:, 0], color=BLUE, linewidth=2)
        if units:
            _draw_components(axes, model, ticks[0], task)
    else:
        if encoding.task == "regression":
            filled = axes.contourf(*mesh, answers.reshape(GRID, GRID), levels=20)
            figure.colorbar(filled, ax=axes, label=plain(encoding.targets[0].name))
            if truth is not None:
                dots = axes.scatter(points[:, 0], points[:, 1], s=14, c=truth[:, 0], edgecolors="white", linewidths=0.4)
                dots.set_clim(*filled.get_clim())
        else:
            _draw_classes(axes, model, ticks, answers, points, truth)
        axes.set(xlim=ticks[0][[0, -1]], ylim=ticks[1][[0, -1]])
        if units:
            _draw_units(axes, model, mesh, task)
            _draw_centres(axes, model)
    choose_fonts(axes)
    return figure


def shown_rows(model: Model, table: Any) -> tuple[Array, NDArray[Any] | None]:
    """Some rows' raw inputs and, if the table has them, their answers in the form that `decide` gives."""
    encoding = model.encoding
    if table is None:
        return np.empty((0, len(encoding.used))), None
    rows = model.table_of(table)
    truth = true_answers(encoding, rows) if encoding.has_targets_in(rows) else None
    classes = np.zeros(len(rows), int)
    if truth is not None and encoding.task != "regression":
        classes = np.unique(truth, axis=0, return_inverse=True)[1].ravel()
    shown = _sample(classes, np.random.default_rng(model.seed))
    points = np.column_stack([raw.values for raw in raw_columns(encoding, rows.take(shown)).values()])
    return points, None if truth is None else truth[shown]


def _sample(classes: Index, rng: Generator) -> Index:
    """About `MAX_POINTS` rows, in order. Each class has its share of them, or more if that would be few."""
    drawn = [np.empty(0, int)]
    for number in np.unique(classes):
        members = np.flatnonzero(classes == number)
        share = max(MAX_POINTS * len(members) // len(classes), MIN_OF_A_CLASS)
        drawn.append(rng.permutation(members)[:share])
    return np.sort(np.concatenate(drawn))


def _ticks(column: NumberColumn, values: Array) -> Array:
    values = values[np.isfinite(values)]
    if values.size and np.ptp(values):
        low, high = values.min(), values.max()
    elif (column.offset, column.scale) == (0, 1) and not column.two_valued:
        low, high = 0, 1
    else:
        low, high = column.decode(np.array([-1.0, 1.0]) * (1 if column.two_valued else 2.2))
    is_boolean = len(np.unique(values)) <= 2 and (values.size or column.two_valued or high - low == 1)
    margin = (high - low) * (0.5 if is_boolean else 0.07)
    return np.linspace(low - margin, high + margin, GRID)


def _draw_classes(
    axes: Axes, model: Model, ticks: list[Array], answers: NDArray[Any], points: Array, truth: NDArray[Any] | None
) -> None:
    targets = model.encoding.targets
    names = [str(label) for label in model.labels] or model.output_names
    if len(targets) > 1:
        names = [
            ", ".join(f"{t.name}={(t.labels or [])[-1 if number >> bit & 1 else 0]}" for bit, t in enumerate(targets))
            for number in range(2 ** len(targets))
        ]
    place_values = 2 ** np.arange(answers.shape[1])
    colours = class_colours(len(names))
    extent = (ticks[0][0], ticks[0][-1], ticks[1][0], ticks[1][-1])
    classes = (answers @ place_values).reshape(GRID, GRID)
    axes.imshow(classes, ListedColormap(colours), vmin=-0.5, vmax=len(names) - 0.5, extent=extent, **TINTED)
    size = 70 if len(points) <= 20 else 18 if len(points) <= 400 else 7
    true = np.full(len(points), -1) if truth is None else np.where((truth < 0).any(axis=1), -1, truth @ place_values)
    axes.scatter(points[true < 0, 0], points[true < 0, 1], s=size, color="0.35", linewidths=0, zorder=3)
    handles = []
    for number, colour in enumerate(colours):
        marker, (x, y) = MARKERS[number % len(MARKERS)], points[true == number].T
        rare_on_top = 3.5 - len(x) / max(len(points), 1) / 2
        axes.scatter(x, y, s=size, color=colour, marker=marker, edgecolors="white", linewidths=0.3, zorder=rare_on_top)
        handles.append(Line2D([], [], color=colour, marker=marker, linestyle=""))
    if len(names) <= 12:
        labels = plain_apart(names)
        columns = max(1, min(len(names), _letters_across(axes) // (4 + max(map(len, labels)))))
        title = plain(targets[0].name) if len(targets) == 1 else None
        axes.legend(handles, labels, title=title, ncols=columns, handletextpad=0.1, **ABOVE)


def _letters_across(axes: Axes) -> int:
    """About how many letters of a legend fit above the axes."""
    return max(int(10.6 * axes.bbox.width / axes.figure.dpi), 11)


def _draw_units(axes: Axes, model: Model, mesh: tuple[Array, ...], task: Task) -> None:
    """Where each unit that switches is half on."""
    network, units = model.network, dict(_switching_units(model))
    styles, faint = _role_styles(model), len(units) > MAX_LABELS
    lines = {}
    for name, neuron in units.items() if len(units) <= MAX_UNITS else ():
        level = task.field(network, name)
        if neuron.centre is not None and not neuron.activation.threshold:
            level = task.signals(network, [name])[:, 0] - sum(neuron.activation.levels) / 2
        if level.min() < 0 < level.max() and (model.encoding.task != "regression" or name not in network.outputs):
            style = styles.get(neuron.role or "", "solid")
            line = axes.contour(*mesh, level.reshape(GRID, GRID), [0], colors="0.25", linestyles=[style])
            line.set(linewidth=(1.3 if style == "solid" else 0.9) * (0.5 if faint else 1), alpha=0.6 if faint else 0.9)
            lines[name] = np.vstack(line.allsegs[0])
    shown = {units[name].role for name in lines}
    covered = _role_legend(axes, {role: style for role, style in styles.items() if role in shown})
    _name_lines(axes, {} if faint else lines, covered)


def _switching_units(model: Model) -> Iterator[tuple[str, Neuron]]:
    """Those that read the inputs. The contours of deep smooth units would hide the regions, so they are left out."""
    network = model.network
    given = {*network.inputs, *network.derived_inputs}
    for name, neuron in network.neurons.items():
        switches = neuron.group is None and neuron.gate is None and neuron.knots is None
        is_deep = name not in network.outputs and not given.issuperset(neuron.sources)
        if switches and not given.isdisjoint(neuron.sources) and (neuron.activation.threshold or not is_deep):
            yield name, neuron


def _role_legend(axes: Axes, styles: dict[str, Any]) -> Bbox | None:
    """What the dashes mean, if there are several. Returns the part of the axes that it covers."""
    if len(styles) < 2:
        return None
    handles = [Line2D([], [], color="0.25", linewidth=1.1, linestyle=style) for style in styles.values()]
    names = [plain(role) for role in styles]
    legend = Legend(axes, handles, names, loc="lower right", fontsize=FONT_SIZE, framealpha=0.85, edgecolor="none")
    axes.add_artist(legend).set_zorder(4.5)  # over the rows, and under the names of the lines
    choose_fonts(axes)  # before it is measured
    return legend.get_window_extent().transformed(axes.transAxes.inverted())


def _name_lines(axes: Axes, lines: dict[str, Array], legend: Bbox | None) -> None:
    """Each clear of the legend, and far from the other names and the frame. Places are shares of the axes' sides."""
    low, high = np.transpose([axes.get_xlim(), axes.get_ylim()])
    taken, em = np.empty((0, 2)), FONT_SIZE * axes.figure.dpi / 72 / np.array(axes.bbox.size)
    for name, line in lines.items():
        text, places = plain(name, 16), (line - low) / (high - low)
        from_frame = np.minimum(places, 1 - places).min(axis=1)
        from_names = np.linalg.norm((places[:, None] - taken) * [0.5, 1], axis=2).min(axis=1, initial=1)
        room = np.minimum(np.minimum(from_frame, from_names), 0.11) - 0.01 * from_frame  # the edge has fewer rows
        if legend:
            right, bottom = (places + em * [0.35 * len(text) + 0.5, -1.2]).T
            room[(right > legend.x0) & (bottom < legend.y1)] -= 1
        x, y = best = places[room.argmax()]
        axes.text(x, y, text, transform=axes.transAxes, ha="center", va="center", size=FONT_SIZE, bbox=HALO, zorder=5)
        taken = np.vstack([taken, best])


def _draw_centres(axes: Axes, model: Model) -> None:
    """In a tree each is joined to its parent's, by a line that thins with depth, and the top level is ringed."""
    network = model.network
    units = {
        name: n for name, n in network.neurons.items() if n.centre is not None and list(n.sources) == network.inputs
    }
    if not 0 < len(units) <= MAX_CENTRES:
        return
    coded = np.array([unit.centre for unit in units.values()])
    points = np.column_stack([column.decode(own) for column, own in zip(model.encoding.used, coded.T, strict=True)])
    axes.scatter(points[:, 0], points[:, 1], marker="+", color="0.15", s=28, linewidths=0.9, zorder=4)
    place, depth = dict(zip(units, points, strict=True)), dict.fromkeys(units, 0)
    branches = [(unit.gate, name) for name, unit in units.items() if unit.gate in units]
    for parent, child in branches:
        depth[child] = depth[parent] + 1
    lines = [(place[parent], place[child]) for parent, child in branches]
    widths = [2 / depth[child] for _, child in branches]
    axes.add_collection(LineCollection(lines, colors="0.15", linewidths=widths, zorder=3.9), autolim=False)
    if top := [place[name] for name, unit in units.items() if unit.group and unit.gate is None]:
        x, y = np.transpose(top)
        axes.scatter(x, y, s=110, facecolors="white", edgecolors="0.15", zorder=3.95)


def _role_styles(model: Model) -> dict[str, Any]:
    """A dash for each role, in the order in which the strategy lists them, so that the leading one is solid."""
    listed = model.history.roles if model.history else ()
    roles = dict.fromkeys([*listed, *(neuron.role for neuron in model.network.neurons.values() if neuron.role)])
    trained = [role for role in roles if role != "patch"]
    return {role: ROLE_STYLES[n % len(ROLE_STYLES)] for n, role in enumerate(trained)} | {"patch": PATCH_STYLE}


def _draw_components(axes: Axes, model: Model, ticks: Array, task: Task) -> None:
    """What each hidden unit adds to a linear output. Each is centred on the curve, which the bias makes up for."""
    network = model.network
    (name,), (target,) = network.outputs, model.encoding.targets
    output, total = network[name], task.signals(network, [name])[:, 0]
    terms = [(unit, span) for unit, span in network.spans(output.sources) if unit in network.neurons]
    if not (output.is_sum and 1 < len(terms) <= MAX_LABELS and np.allclose(total, task.field(network, name))):
        return
    low, high = axes.get_ylim()
    for (unit, span), colour in zip(terms, class_colours(len(terms) + 1)[1:], strict=True):
        part = task.signals(network, [unit]) @ output.weights[span] * target.scale
        centred = part - (part.min() + part.max()) / 2 + (low + high) / 2
        axes.plot(ticks, centred, color=colour, linewidth=1, linestyle="--", label=plain(unit), zorder=1)
    axes.set_ylim(*np.clip(axes.get_ylim(), 2 * low - high, 2 * high - low))
    axes.legend(ncols=_letters_across(axes) // 11, fontsize=9, **ABOVE)

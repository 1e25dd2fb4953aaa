"""What a model with one or two numeric inputs answers everywhere, and where its units switch."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from neurogrow.arrays import Array
from neurogrow.data.cells import read_numbers
from neurogrow.data.columns import NumberColumn
from neurogrow.data.encoding import Encoding
from neurogrow.data.table import Table
from neurogrow.data.task import Task
from neurogrow.errors import DataError
from neurogrow.model.model import Model
from neurogrow.views.figures import OKABE_ITO, axes_or_new, class_colours, plain

GRID = 260
MOST_POINTS = 2000
MOST_UNITS = 60
MOST_CENTRES = 400
MARKERS = "os^DvP*X"


def can_map(encoding: Encoding) -> bool:
    """Whether the model takes two numbers or, for one regression target, one."""
    numeric = all(isinstance(column, NumberColumn) and column.kind == "number" for column in encoding.used)
    if encoding.task == "regression":
        return numeric and len(encoding.used) <= 2 and len(encoding.targets) == 1
    return numeric and len(encoding.used) == 2 and len(encoding.targets) <= 3


def regions(model: Model, table: Any = None, axes: Axes | None = None, *, units: bool = True) -> Figure:
    """The decision regions of a two-input model, with each unit's line or sphere, and the table's rows.

    A regression on one input is drawn as a curve.
    """
    encoding = model.encoding
    if not can_map(encoding):
        raise DataError(f"decision regions need two numeric inputs, and this model has {len(encoding.features)} inputs")
    figure, axes = axes_or_new(axes, (5.4, 4.4))
    points, truth = _rows(model, table)
    ticks = [_ticks(column, points[:, n]) for n, column in enumerate(encoding.used)]
    mesh = np.meshgrid(*ticks)
    grid = Table({column.name: values.ravel() for column, values in zip(encoding.used, mesh, strict=True)})
    answers = encoding.decide(model.outputs(grid))
    axes.set_xlabel(plain(encoding.used[0].name))
    if len(ticks) == 1:
        if truth is not None:
            axes.scatter(points[:, 0], truth[:, 0], s=10, color="0.6")
        axes.plot(ticks[0], answers[:, 0], color=OKABE_ITO[0], linewidth=2)
        axes.set_ylabel(plain(encoding.targets[0].name))
        return figure
    axes.set_ylabel(plain(encoding.used[1].name))
    if encoding.task == "regression":
        filled = axes.contourf(*mesh, answers.reshape(GRID, GRID), levels=20)
        figure.colorbar(filled, ax=axes, label=plain(encoding.targets[0].name))
        if truth is not None:
            low, high = filled.get_clim()
            axes.scatter(
                points[:, 0], points[:, 1], c=truth[:, 0], vmin=low, vmax=high, s=14, edgecolors="white", linewidths=0.4
            )
    else:
        _draw_classes(axes, model, ticks, answers, points, truth)
    if units:
        _draw_units(axes, model, mesh, encoding.encode(grid))
    axes.set(xlim=ticks[0][[0, -1]], ylim=ticks[1][[0, -1]])
    return figure


def _rows(model: Model, table: Any) -> tuple[Array, NDArray[Any] | None]:
    """Some rows' raw inputs and, if the table has them, their answers in the form that `decide` gives."""
    encoding = model.encoding
    if table is None:
        return np.empty((0, len(encoding.used))), None
    rows = model.table_of(table)
    rows = rows.take(slice(None, None, len(rows) // MOST_POINTS + 1))
    encoding.encode(rows)  # names any missing column
    found = encoding.locate(list(rows.columns), rows.named)
    points = np.column_stack([column.read(rows, found[column.name]) for column in encoding.used])
    if not encoding.has_targets_in(rows):
        return points, None
    columns = [
        t.numbers(rows, found[t.name]) if t.labels else read_numbers(rows, found[t.name]) for t in encoding.targets
    ]
    return points, np.column_stack(columns)


def _ticks(column: NumberColumn, values: Array) -> Array:
    values = values[np.isfinite(values)]
    if values.size and np.ptp(values):
        low, high = values.min(), values.max()
    elif (column.offset, column.scale) == (0, 1) and not column.two_valued:
        low, high = 0, 1
    else:
        low, high = column.decode(np.array([-1.0, 1.0]) * (1 if column.two_valued else 2.2))
    margin = (high - low) * (
        0.5 if len(np.unique(values)) <= 2 and (values.size or column.two_valued or high - low == 1) else 0.07
    )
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
    axes.imshow(
        classes,
        ListedColormap(colours),
        vmin=-0.5,
        vmax=len(names) - 0.5,
        alpha=0.22,
        extent=extent,
        origin="lower",
        aspect="auto",
        interpolation_stage="rgba",
    )
    size = 70 if len(points) <= 20 else 18 if len(points) <= 400 else 7
    true = np.full(len(points), -1) if truth is None else np.where((truth < 0).any(axis=1), -1, truth @ place_values)
    axes.scatter(points[true < 0, 0], points[true < 0, 1], s=size, color="0.35", linewidths=0, zorder=3)
    handles = []
    for number, colour in enumerate(colours):
        marker, (x, y) = MARKERS[number % len(MARKERS)], points[true == number].T
        axes.scatter(x, y, s=size, color=colour, marker=marker, edgecolors="white", linewidths=0.3, zorder=3)
        handles.append(Line2D([], [], color=colour, marker=marker, linestyle=""))
    if len(names) <= 12:
        columns = max(1, min(len(names), 44 // (4 + max(len(plain(name)) for name in names))))
        title = plain(targets[0].name) if len(targets) == 1 else None
        axes.legend(
            handles,
            map(plain, names),
            title=title,
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=columns,
            frameon=False,
            handletextpad=0.1,
            columnspacing=1,
        )


def _draw_units(axes: Axes, model: Model, mesh: tuple[Array, ...], inputs: Array) -> None:
    """Where each unit that reads the inputs is half on, and the centres of the distance units."""
    network, columns = model.network, model.encoding.used
    given = {*network.inputs, *network.derived_inputs}
    readers = {name: neuron for name, neuron in network.neurons.items() if not given.isdisjoint(neuron.sources)}
    task = Task("clustering", inputs, inputs[:, :0], np.ones(len(inputs)))
    drawn = [name for name, neuron in readers.items() if neuron.group is None and neuron.gate is None]
    for name in drawn if len(drawn) <= MOST_UNITS else ():
        neuron = readers[name]
        level = task.field(network, name)
        if neuron.centre is not None and not neuron.activation.threshold:
            level = task.signals(network, [name])[:, 0] - sum(neuron.activation.levels) / 2
        if level.min() < 0 < level.max() and (model.encoding.task != "regression" or name not in network.outputs):
            faint = len(drawn) > 10
            axes.contour(
                *mesh,
                level.reshape(GRID, GRID),
                [0],
                colors="0.25",
                linewidths=0.5 if faint else 0.9,
                alpha=0.5 if faint else 0.9,
            )
    centres = [n.centre for n in readers.values() if n.centre is not None and list(n.sources) == network.inputs]
    if 0 < len(centres) <= MOST_CENTRES:
        x, y = (column.decode(coded) for column, coded in zip(columns, np.array(centres).T, strict=True))
        axes.scatter(x, y, marker="+", color="0.15", s=28, linewidths=0.9, zorder=4)

"""Tables whose columns are pixels: the patterns, and the weights that read them, as pictures."""

import re
from typing import Any

import numpy as np
from matplotlib.figure import Figure, SubFigure
from numpy.typing import NDArray

from neurogrow.arrays import Array, evenly_spaced
from neurogrow.encoding.encoding import Encoding
from neurogrow.errors import DataError
from neurogrow.model.intervals import raw_columns
from neurogrow.model.model import Model
from neurogrow.views.figures import Plot, plain_apart

PIXEL = re.compile(r"(\D*)(\d{1,3})(\D+)(\d{1,3})")
ACROSS, MAX_PICTURES, MIN_SIDE = 10, 20, 3


def pixel_names(encoding: Encoding) -> NDArray[Any] | None:
    """The columns' names laid out as the image, if they are like r1c1 or pixel_0_0 and fill a rectangle."""
    matches = [match for column in encoding.columns if (match := PIXEL.fullmatch(column.name))]
    numeric = all(column.kind == "number" for column in encoding.used)
    if not numeric or len(matches) < len(encoding.columns) or len({match.group(1, 3) for match in matches}) != 1:
        return None
    places = {(int(match[2]), int(match[4])): match[0] for match in matches}
    rows, columns = (sorted(set(each)) for each in zip(*places, strict=True))
    if len(places) < len(rows) * len(columns) or min(len(rows), len(columns)) < MIN_SIDE:
        return None
    return np.array([[places[row, column] for column in columns] for row in rows])


def pixels(model: Model, table: Any = None) -> Figure:
    """Some of the table's patterns with the model's answers, and the weights of the neurons that read them."""
    names = pixel_names(model.encoding)
    if names is None:
        raise DataError("these inputs are no image: its columns are named by row and column, such as r1c1")
    parts = {"Patterns, and the answers": _patterns(model, table, names), "Weights": _weights(model, names)}
    parts = {title: pictures for title, pictures in parts.items() if pictures}
    if not parts:
        raise DataError("no neuron of this model sums the pixels; give a table to see its patterns")
    across = min(max(*map(len, parts.values()), 4), ACROSS)
    heights = [
        0.4 + -(-len(pictures) // across) * (0.3 + 0.7 * len(names) / len(names.T)) for pictures in parts.values()
    ]
    figure = Plot(figsize=(0.8 * across + 0.6, sum(heights)), layout="constrained")
    panels = figure.subfigures(len(parts), 1, height_ratios=heights, squeeze=False)[:, 0]
    for panel, (title, pictures) in zip(panels, parts.items(), strict=True):
        panel.suptitle(title, fontsize=10)
        _draw(panel, pictures, across, signed=title == "Weights")
    return figure


def _patterns(model: Model, table: Any, names: NDArray[Any]) -> list[tuple[str, Array]]:
    if table is None:
        return []
    rows = model.table_of(table)
    rows = rows.take(np.array(evenly_spaced(range(len(rows)), MAX_PICTURES), dtype=int))
    titles = [f"{answer:.3g}" if isinstance(answer, float) else str(answer) for answer in model.predict(rows)]
    columns = raw_columns(model.encoding, rows)
    images = (_image({name: raw.values[row] for name, raw in columns.items()}, names) for row in range(len(rows)))
    return list(zip(titles, images, strict=True))


def _weights(model: Model, names: NDArray[Any]) -> list[tuple[str, Array]]:
    network, features = model.network, model.encoding.features
    columns = {given: features[span] for given, span in network.spans(network.inputs)}
    titles = dict(zip(network.outputs, model.output_names, strict=True))
    pictures = []
    for name, neuron in network.neurons.items():
        weights: dict[str, float] = {}
        for source, span in network.spans(neuron.sources) if neuron.is_sum else ():
            weights |= zip(columns.get(source, ()), neuron.weights[span], strict=False)
        if weights:
            pictures.append((titles.get(name, name), _image(weights, names)))
    return pictures[:MAX_PICTURES]


def _image(values: dict[str, float], names: NDArray[Any]) -> Array:
    return np.array([[values.get(name, 0.0) for name in row] for row in names])


def _draw(panel: SubFigure, pictures: list[tuple[str, Array]], across: int, *, signed: bool) -> None:
    values = np.array([image for _, image in pictures])
    high = np.nanmax(np.abs(values)) or 1.0
    low = -high if signed else min(np.nanmin(values), 0)
    cells = panel.subplots(-(-len(pictures) // across), across, squeeze=False).ravel()
    titles = plain_apart((title for title, _ in pictures), 12)
    for axes, title, image in zip(cells, titles, values, strict=False):
        shown = axes.imshow(image, cmap="RdBu" if signed else "Greys", vmin=low, vmax=high)
        axes.set_title(title, fontsize=9)
        axes.set(xticks=[], yticks=[])
    for axes in cells[len(pictures) :]:
        axes.set_axis_off()
    if signed:
        panel.colorbar(shown, ax=cells[: len(pictures)], aspect=10)

"""Tabulating a network on every combination of its Boolean inputs."""

import itertools
from typing import Any

import numpy as np

from neurogrow import limits
from neurogrow.data.task import Task
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.errors import DataError
from neurogrow.model.model import Model
from neurogrow.network.neuron import Neuron
from neurogrow.tables.table import Table


def truth_table(model: Model, *, bipolar: bool = False, neurons: bool = True) -> list[tuple[str, list[Any]]]:
    """Named columns: the inputs, the first changing fastest; each neuron's sum and output; the answers.

    Hand-declared inputs take 0 and 1 or, if `bipolar`, −1 and +1.
    """
    network, encoding = model.network, model.encoding
    if len(encoding.used) > limits.TRUTH_TABLE_INPUTS:
        raise DataError(f"it has {len(encoding.used)} inputs, and a truth table's limit is {limits.TRUTH_TABLE_INPUTS}")
    rows = list(itertools.product(*(_two_values(column, bipolar) for column in reversed(encoding.used))))
    given = {column.name: [row[-n] for row in rows] for n, column in enumerate(encoding.used, 1)}
    table = Table({name: np.array(cells, dtype=object) for name, cells in given.items()})
    inputs = encoding.encode(table)
    task = Task("clustering", inputs, inputs[:, :0], np.ones(len(inputs)))
    columns = list(given.items())
    for name in [*network.hidden, *network.outputs] if neurons else ():
        columns.append(
            (_sum_title(network[name], name), (task.field(network, name) - network[name].bias).round(12).tolist())
        )
        columns.append((name, task.signals(network, [name])[:, 0].tolist()))
    names = [target.name for target in encoding.targets] or ["cluster"]
    if not neurons or names != network.outputs:
        columns += zip(names, model.predict(table).reshape(len(rows), -1).T.tolist(), strict=True)
    return columns


def _sum_title(neuron: Neuron, name: str) -> str:
    """With the sum from which a threshold unit fires; for any other, with what is taken off the sum."""
    if neuron.activation.threshold and neuron.group is None:
        return f"Σ {name}≥{0.0 - neuron.bias:.4g}"
    return f"Σ {name}(θ={-neuron.bias:.4g})" if neuron.bias else f"Σ {name}"


def _two_values(column: NumberColumn | CategoryColumn, bipolar: bool) -> list[Any]:
    if isinstance(column, CategoryColumn):
        if len(column.categories) == 2:
            return column.categories
    elif column.two_valued:
        return [column.offset - column.scale, column.offset + column.scale]
    elif (column.offset, column.scale) == (0, 1):
        return [-1 if bipolar else 0, 1]
    raise DataError(f"a truth table needs two-valued inputs, and {column.name!r} is not one")

"""Each cluster's size, and the columns in which it differs most from the other rows."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.model.model import Model
from neurogrow.results.findings import Cluster, Trait
from neurogrow.tables.table import Table

MAX_TRAITS = 3
MIN_DIFFERENCE = 0.5
"""In standard deviations of the column, or of the 0/1 mark of a category."""
MIN_ROWS = 5
"""The means of fewer rows would give those rows away."""


def describe_clusters(model: Model, table: Table) -> list[Cluster]:
    encoding, size = model.encoding, len(model.network.outputs)
    cluster = encoding.decide(model.outputs(table, Counter()))[:, 0]
    names = encoding.names_in(table)
    traits: list[list[tuple[float, Trait]]] = [[] for _ in range(size)]
    for column in encoding.used:
        strongest: dict[int, tuple[float, Trait]] = {}
        for category, values in _as_numbers(column, column.read(table, names[column.name])):
            for number, difference, inside, outside in _differences(values, cluster, table.row_weights, size):
                strength = abs(difference) if category is None else difference  # what it has, not what it lacks
                if strength >= strongest.get(number, (MIN_DIFFERENCE,))[0]:
                    trait = Trait(column=column.name, category=category, inside=inside, outside=outside)
                    strongest[number] = strength, trait
        for number, found in strongest.items():
            traits[number].append(found)
    return [
        Cluster(rows=rows, traits=[trait for _, trait in sorted(own, key=lambda found: -found[0])[:MAX_TRAITS]])
        for rows, own in zip(np.bincount(cluster, minlength=size).tolist(), traits, strict=True)
    ]


def _as_numbers(column: NumberColumn | CategoryColumn, raw: Array) -> Iterator[tuple[str | None, Array]]:
    if isinstance(column, NumberColumn):
        yield None, raw
    else:
        yield from ((category, (raw == number).astype(float)) for number, category in enumerate(column.categories))


def _differences(values: Array, cluster: Index, weights: Array, size: int) -> Iterator[tuple[int, float, float, float]]:
    """For each cluster: its number, how far its mean lies from the other rows', and the two means, rounded."""
    present = ~np.isnan(values)
    values, cluster, weights = values[present], cluster[present], weights[present]
    rows = np.bincount(cluster, minlength=size)
    described = np.flatnonzero((rows >= MIN_ROWS) & (len(values) - rows >= MIN_ROWS))
    with np.errstate(over="ignore", invalid="ignore"):
        spread = float(values.std()) if described.size else 0.0
    if not 0 < spread < math.inf:
        return
    totals, sums = np.bincount(cluster, weights, size), np.bincount(cluster, weights * values, size)
    digits = 1 - math.floor(math.log10(spread))
    for number in described.tolist():
        inside = float(sums[number] / totals[number])
        outside = float((sums.sum() - sums[number]) / (totals.sum() - totals[number]))
        yield number, (inside - outside) / spread, round(inside, digits), round(outside, digits)

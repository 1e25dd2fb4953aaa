"""Training a saved model further: its encoding takes in the new rows, and its network keeps its function."""

import zlib
from dataclasses import replace

import numpy as np

from neurogrow.components.column_kind import ColumnKind
from neurogrow.components.registry import Registry
from neurogrow.data.rows import Rows
from neurogrow.encoding.columns import CategoryColumn, Column, NumberColumn, TextMatcher
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.learning import learn_columns
from neurogrow.encoding.sample import Sample
from neurogrow.encoding.targets import Target
from neurogrow.encoding.transforms import Feature, Indicator
from neurogrow.network.network import Network
from neurogrow.network.neuron import Input
from neurogrow.tables.cells import read_numbers
from neurogrow.tables.table import Table

CHECKED_ROWS = 1000


def checksum(rows: Rows) -> int:
    """Tells the table that a model was trained on from another of its length, and holds nothing of its rows."""
    task = rows.distinct.thinned(CHECKED_ROWS)
    return zlib.crc32(np.ascontiguousarray(task.inputs).data, zlib.crc32(task.targets.tobytes()))


def extended_encoding(saved: Encoding, table: Table, registry: Registry, embeds: bool) -> Encoding:
    """With the table's wider ranges and its new categories and words. Every saved input is made as before."""
    names, table = saved.used_columns(table), table.annotated(notes=[])
    samples = [_sample(table, name, column, embeds) for name, column in zip(names, saved.used, strict=True)]
    fresh, _ = learn_columns(samples, [kind() for kind in registry.all(ColumnKind).values()], jobs=1)
    by_name = {column.name: _extended(column, fresh[name]) for name, column in zip(names, saved.used, strict=True)}
    targets = zip(saved.targets, saved.target_columns(table), strict=True)
    return saved.replace(
        columns=[by_name.get(column.name, column) for column in saved.columns],
        targets=[_without_broken_floor(target, table, name) for target, name in targets],
    )


def extended_network(saved: Network, old: Encoding, new: Encoding) -> Network:
    """The same function on the extended encoding. A new category starts as an unknown one."""
    network = saved.copy()
    for before, after in reversed(list(zip(old.used, new.used, strict=True))):  # so that the earlier places stay true
        start = old.spans[before.name].start
        known = set(before.features)
        if places := [place for place, name in enumerate(after.features) if name not in known]:
            network = _with_inputs(network, start + places[0], len(places))
        elif before.takes_text and before.indexed and before.flags_gaps:
            _move_last_entry(network, start, len(before.categories), len(after.categories))
    return network


def _sample(table: Table, name: str, column: NumberColumn | CategoryColumn, embeds: bool) -> Sample:
    if isinstance(column, CategoryColumn):
        return Sample(table, CategoryColumn(name=name), embedded=column.indexed or bool(column.words))
    reading = column.model_dump(include={"kind", "decimal", "day_first", "utc_offsets", "minutes_first"})
    reader = NumberColumn(name=name, **reading)
    return Sample(table, reader, keep=True, embedded=embeds)


def _extended(saved: Column, fresh: Column) -> Column:
    if isinstance(saved, NumberColumn) and isinstance(fresh, NumberColumn) and saved.limits and fresh.limits:
        seen = _union(saved.range or saved.limits, fresh.range or fresh.limits)
        two_valued = saved.two_valued and fresh.limits == saved.limits
        ranges = {"limits": _union(saved.limits, fresh.limits), "range": saved.range and seen}
        return saved.replace(**ranges, two_valued=two_valued, integer=saved.integer and fresh.integer)
    if not (isinstance(saved, CategoryColumn) and isinstance(fresh, CategoryColumn) and saved.categories + saved.words):
        return saved
    places = TextMatcher(saved.categories)(fresh.categories)
    added = [text for text, place in zip(fresh.categories, places, strict=True) if place < 0 and saved.categories]
    words = list(dict.fromkeys([*saved.words, *fresh.words])) if saved.words else []
    changes: dict[str, object] = {"categories": [*saved.categories, *added], "words": words}
    if added and saved.signed:  # its one input stays as it is, and each new category gets one of its own
        numbered = enumerate(added, len(saved.categories))
        marks = [Feature(name=f"{saved.name}={text}", transforms=[Indicator(number=n)]) for n, text in numbered]
        changes |= {"direct": False, "derived": [*saved.inputs[: saved.direct], *saved.derived, *marks]}
    return saved.replace(**changes)


def _union(one: list[float], other: list[float]) -> list[float]:
    return [min(one[0], other[0]), max(one[1], other[1])]


def _without_broken_floor(target: Target, table: Table, name: str) -> Target:
    is_broken = target.floor is not None and read_numbers(table, name).min() < target.floor
    return target.model_copy(update={"floor": None}) if is_broken else target


def _with_inputs(network: Network, place: int, width: int) -> Network:
    """With `width` more inputs from `place` on. The sums that read the input before them read them too, at weight 0."""
    network.split_inputs([place])
    neighbour = next(name for name, span in network.spans(network.inputs) if span.stop == place)
    snapshot, name = network.snapshot(), network.new_name("x+")
    inputs = list(snapshot.inputs.items())
    inputs.insert(list(snapshot.inputs).index(neighbour) + 1, (name, Input(width)))
    extended = Network.from_snapshot(replace(snapshot, inputs=dict(inputs)), network.registry)
    for reader, neuron in snapshot.neurons.items():
        if neuron.is_sum and neighbour in neuron.sources:
            extended.connect(name, reader)
    return extended


def _move_last_entry(network: Network, place: int, old: int, new: int) -> None:
    """The entry for a missing cell follows those of the categories."""
    index = next(name for name, span in network.spans(network.inputs) if span.start == place)
    for name in list(network.graph.successors(index)):
        if network[name].look_up and len(entries := network[name].weights) > old:
            network.update(name, weights=np.insert(entries, old, np.zeros(new - old)))

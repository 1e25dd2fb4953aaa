"""A plan in SQL. Each slot is a column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neurogrow import OutputError
from neurogrow.toolkit import TIE_TOLERANCE, Array, Layer, Tree, Winner, sql_exp
from neurogrow_plugins.exporters._translation import require_form
from neurogrow_plugins.exporters.sql._cells import word_code
from neurogrow_plugins.exporters.sql._query import NEW_LINE, Query, case, cast, joined, remark

MAX_RIVALS = 8
"""The largest of more values is found in rounds, as each must be compared with all the others."""


@dataclass(frozen=True)
class Operand:
    """A slot's value."""

    value: str
    unscaled: tuple[str, float, float] | None = None
    """For a standardised input: the column in its own units, its offset and its scale."""
    entries: Sequence[str] = ()
    """For an index, what each of its values stands for."""


@dataclass(frozen=True)
class Words(Operand):
    """What fills all the slots of one text's words: the text of their codes."""

    name: str = ""
    slots: int = 0


def write_stage(sql: Query, stage: Layer | Tree, signals: Sequence[Operand]) -> list[str]:
    """The columns of the stage's slots."""
    sources = [signals[slot] for slot in stage.sources]
    if isinstance(stage, Tree):
        return _tree(sql, stage, sources)
    if stage.knots is not None:
        fields = [curve(sources[0], stage.knots, stage.weights[0] + stage.bias)]
    elif stage.look_up:
        fields = [total(stage.bias[0], look_ups(sources, stage.weights[0]))]
    else:
        fields = [_field(stage, row, sources) for row in range(len(stage.names))]
    return activate(sql, stage, fields, signals)


def activate(sql: Query, layer: Layer, fields: Sequence[str], signals: Sequence[Operand]) -> list[str]:
    activation, names, values = layer.activation, layer.names, fields
    if activation is not None and not activation.is_linear:
        fields = [sql.number(f"{name}: field", field) for name, field in zip(names, fields, strict=True)]
        if activation.joint:
            values = _compete(sql, layer, _scores(layer, fields))
        else:
            require_form(layer, "sql_form")
            values = [activation.sql_form(field) for field in fields]
    if layer.gate is not None:
        values = [f"CASE WHEN {value_of(signals[layer.gate])} > 0 THEN {value} ELSE 0 END" for value in values]
    return [sql.number(name, value) for name, value in zip(names, values, strict=True)]


def value_of(signal: Operand) -> str:
    if isinstance(signal, Words):
        raise OutputError(f"in SQL only a look-up can read the words of the column {signal.name!r}")
    return signal.value


def total(constant: float, terms: Sequence[str]) -> str:
    return joined("+", [str(constant), *terms] if constant or not terms else terms)


def curve(source: Operand, knots: Array, heights: Array, slope: float = 0.0) -> str:
    """Straight pieces, in the column's own units. Past its ends the curve has this slope."""
    x, offset, scale = source.unscaled or (value_of(source), 0.0, 1.0)
    slopes = np.r_[slope, np.diff(heights) / np.diff(knots), slope] / scale
    starts = [f"{knot:.15g}" for knot in knots * scale + offset]
    pieces = [
        f"{heights[knot]:.15g}" + f" + {rise:.15g} * ({x} - {starts[knot]})" * bool(rise)
        for knot, rise in zip([0, *range(len(knots))], slopes, strict=True)
    ]
    return case("", [f"{x} < {end} THEN {piece}" for end, piece in zip(starts, pieces, strict=False)], pieces[-1])


def look_ups(sources: Sequence[Operand], entries: Array) -> list[str]:
    """The terms of a look-up's field."""
    terms, listed = [], np.flatnonzero(entries).tolist()
    for source in dict.fromkeys(sources):
        names = {place: remark(name) for place, name in enumerate(source.entries)}
        if not isinstance(source, Words):
            branches = [f"{place} THEN {entries[place]}{names.get(place, '')}" for place in listed]
            index = source.value if names else f"floor({source.value})"
            terms += [case(index, branches, 0)] * sources.count(source)
        elif sources.count(source) == source.slots:
            has_word = f"CASE WHEN {source.value} LIKE '%{{}}%' THEN {{}}{{}}{NEW_LINE}  ELSE 0 END".format
            terms += [has_word(word_code(place), entries[place], names[place]) for place in listed if place in names]
        else:
            raise OutputError(f"in SQL a look-up must read all the words of the column {source.name!r}, or none")
    return list(map(cast, terms))


def largest(sql: Query, name: str, values: Sequence[str]) -> str:
    if len(values) > MAX_RIVALS:
        heats = [values[start : start + MAX_RIVALS] for start in range(0, len(values), MAX_RIVALS)]
        return largest(sql, name, [largest(sql, name, heat) for heat in heats])
    branches = [
        " AND ".join(f"{value} >= {rival}" for rival in values[place:]) + f" THEN {value}"
        for place, value in enumerate(values[:-1], 1)
    ]
    return sql.number(f"{name}: largest", case("", branches, values[-1]))


def first_best(sql: Query, name: str, scores: Sequence[str]) -> str:
    """The place of the first score that ties with the largest."""
    best = largest(sql, name, scores)
    branches = [f"{score} >= {best} - {TIE_TOLERANCE} * abs({best}) THEN {place}" for place, score in enumerate(scores)]
    return sql.define(f"{name}: winner", case("", branches, 0))


def _field(stage: Layer | Tree, row: int, sources: Sequence[Operand]) -> str:
    terms = []
    for place in np.flatnonzero(stage.weights[row]).tolist():
        x = value_of(sources[place])
        factor = x if stage.centres is None else f"power({x} - {stage.centres[row, place]}, 2)"
        terms.append(f"{stage.weights[row, place]} * {factor}")
    return total(stage.bias[row], terms)


def _scores(stage: Layer | Tree, fields: Sequence[str]) -> list[str]:
    return [field if stage.centres is None else f"(-{field})" for field in fields]


def _compete(sql: Query, layer: Layer, scores: Sequence[str]) -> list[str]:
    activation, name = layer.activation, f"group of {layer.names[0]}"
    assert activation is not None
    if type(activation) is Winner:
        winner = first_best(sql, name, scores)
        return [f"CASE {winner} WHEN {place} THEN 1 ELSE 0 END" for place in range(len(scores))]
    if activation.known_shape is None or activation.known_shape.name != "softmax":
        raise OutputError(f"SQL cannot express the joint activation {activation.name!r} (of the {name!r})")
    best = largest(sql, name, scores)
    odds = [sql.number(f"{own}: odds", sql_exp(f"{x} - {best}")) for own, x in zip(layer.names, scores, strict=True)]
    whole = sql.number(f"{name}: sum", joined("+", odds))
    return [f"{own} / {whole}" for own in odds]


def _tree(sql: Query, tree: Tree, sources: Sequence[Operand]) -> list[str]:
    """Each row's node goes down a level at a time. A node with too few children repeats its last, which cannot win."""
    node, level = sql.define("root", "0"), np.zeros(1, np.intp)
    while len(parents := level[tree.count[level] > 0]):
        fields = []
        for place in range(tree.count[parents].max()):
            children = tree.first[parents] + np.minimum(place, tree.count[parents] - 1)
            branches = [f"{n} THEN {_field(tree, child, sources)}" for n, child in zip(parents, children, strict=True)]
            fields.append(sql.number(f"child {place + 1}: field", case(node, branches, 0)))
        winner = first_best(sql, "children", _scores(tree, fields))
        node = sql.define("node", case(node, [f"{n} THEN {tree.first[n]} + {winner}" for n in parents], node))
        level = tree.children(parents)[0]
    return [
        sql.number("leaf's share", case(node, [f"{n} THEN {sums[n]}" for n in np.flatnonzero(sums)], 0))
        for sums in tree.path_sums.T * (tree.count == 0)
    ]

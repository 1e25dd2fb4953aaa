"""Columns that act together: which pairs do, and how."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from neurogrow.arrays import evenly_spaced
from neurogrow.errors import DataError
from neurogrow.explanation.effects import Dependence, Effect, Effects
from neurogrow.explanation.wording import describe_answer, describe_value
from neurogrow.results.findings import Importance
from neurogrow.text import shorten

MAX_COLUMNS, MAX_PAIRS = 16, 10
MAX_LEVELS, NUMBER_LEVELS = 7, 4
SHUFFLES = 4
MIN_STRENGTH = 0.01
"""As a share of the response's standard deviation. A weaker pair is too slight to see in its plot."""


class Interaction(NamedTuple):
    columns: list[str]
    strength: float
    """The standard deviation of the part of the response that needs both columns (Liu and Owen 2006)."""


def interactions(dependence: Dependence, importance: Importance | None) -> list[Interaction]:
    """Among the most important columns, the strongest first.

    Two columns interact as far as shuffling both does not change the response by the sum of shuffling each.
    """
    if (response := dependence.response).additive:
        return []
    mixer, rng = response.mixer, np.random.default_rng(dependence.model.seed)
    values = mixer.values(np.tile(dependence.rows, (SHUFFLES, 1)))
    others, intact = values[rng.permutation(len(values))], response.read(mixer.outputs(values))
    ranked = [name for name in (importance.columns if importance else mixer.own) if name in mixer.own][:MAX_COLUMNS]
    alone = {name: response.read(mixer.outputs_with(values, others, name)) - intact for name in ranked}
    found = []
    for first, second in combinations(ranked, 2):
        both = response.read(mixer.outputs_with(values, others, first, second)) - intact
        strength = np.sqrt(np.mean(np.square(both - alone[first] - alone[second]))) / 2
        if strength > MIN_STRENGTH * intact.std(axis=0).mean() + 1e-9 * np.abs(intact).max():
            found.append(Interaction([first, second], float(f"{strength:.3g}")))
    return sorted(found, key=lambda each: -each.strength)[:MAX_PAIRS]


def pair_effect(dependence: Dependence, pair: Sequence[str], of: str | None = None) -> Effects:
    """The effect of one column at some values of the other, which has fewer. These take the place of the `names`.

    `of` is by default the target or class that they part most.
    """
    if isinstance(pair, str) or len(pair) != 2 or pair[0] == pair[1]:
        raise DataError(f"a pair is two different columns, not {pair!r}")
    sweeps = {name: dependence.sweeps(name) for name in pair}
    name, other = sorted(pair, key=lambda name: -sum(len(sweep.values) for sweep in sweeps[name]))
    alone = zip(sweeps[other], dependence.effects_of(other), strict=True)
    levels, effect = max(alone, key=lambda each: each[1].changes.std())  # of a date's aspects
    first = len(levels.inputs) - len(levels.values)  # a sweep of words starts with none
    chosen = effect.strongest(MAX_LEVELS)
    if levels.kind != "category" and len(levels.values) > MAX_LEVELS:
        chosen = np.array(evenly_spaced(range(len(levels.values)), NUMBER_LEVELS))
    rows = [dependence.set_to(other, levels, slice(n, n + 1), dependence.rows)[0] for n in first + chosen]
    found = [[dependence.effect(name, sweep, each) for each in rows] for sweep in sweeps[name]]
    spreads = sum(np.std([each.answers for each in lines], axis=0).mean(axis=0) for lines in found)
    place = int(np.argmax(spreads)) if of is None else dependence.response.place_of(of)
    names = [f"{shorten(other, 20)} = {describe_value(levels.kind, levels.values[n], levels.aspect)}" for n in chosen]
    answer = describe_answer(dependence.model.encoding, [dependence.response.names[place]])
    columns, base = [_side_by_side(lines, place) for lines in found], dependence.base_answer[[place]]
    return replace(dependence.as_effects([]), columns=columns, names=names, answer=answer, base=base)


def as_grid(pair: Effects) -> dict[str, Any]:
    """`answers` has a row for each of the column's `values`, and in it an entry for each of the `levels`."""
    values = [describe_value(each.kind, value, each.aspect) for each in pair.columns for value in each.values]
    answers = np.vstack([each.answers for each in pair.columns]).tolist()
    return {
        "column": pair.columns[0].column,
        "values": values,
        "levels": pair.names,
        "answer": pair.answer,
        "answers": answers,
    }


def _side_by_side(lines: list[Effect], place: int) -> Effect:
    changes = np.column_stack([each.changes[:, place] for each in lines])
    answers = np.column_stack([each.answers[:, place] for each in lines])
    return replace(lines[0], changes=changes, answers=answers)

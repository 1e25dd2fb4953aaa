"""What the exporters that compute share: the checks, compact constants, the inputs, and how texts are matched."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurogrow import Model, OutputError, toolkit
from neurogrow.toolkit import Array, CategoryColumn, Encoding, Index, Rounding, transforms


def require_form(layer: toolkit.Layer, form: Literal["c_form", "onnx_form", "sql_form"]) -> None:
    if layer.activation is not None and not layer.activation.has_form(form):
        raise OutputError(
            f"the activation {layer.activation.name!r} (of the neuron {layer.names[0]!r}) has no "
            f"{form.removesuffix('_form').upper()} form; give its class the method `{form}`"
        )


def require_forms(model: Model, form: Literal["c_form", "onnx_form"], precision: str) -> None:
    """Refuse a model that cannot be written in floating point."""
    for stage in model.plan.stages:
        if isinstance(stage, toolkit.Layer):
            require_form(stage, form)
    least = float(np.finfo(precision).tiny)
    for column, features in zip(model.encoding.used, model.encoding.inputs, strict=True):
        if any(getattr(step, "scale", 1) < least for feature in features for step in feature.transforms):
            raise OutputError(f"the column {column.name!r} varies too little for {precision}")


class Wire(NamedTuple):
    """How one input is made: from which place in an export's row, through which transforms, to which slot."""

    column: int
    transforms: Sequence[transforms.Transform]
    slot: int


class RowLayout:
    """An export's row: a raw number for each column, and then the words of those texts whose words are read."""

    def __init__(self, model: Model) -> None:
        self.encoding = encoding = model.encoding
        self.read = {slot for stage in model.plan.stages for slot in stage.sources.tolist()}
        """The slots that a neuron reads."""
        self.wires: list[Wire] = []
        self.words: dict[int, CategoryColumn] = {}
        """The columns whose words it has, by the place of the first word."""
        self.places = list(range(len(encoding.columns)))
        """Where each of its places is in `Encoding.raw_rows`, which has the words of every text."""
        own_places = {column.name: place for place, column in enumerate(encoding.columns)}
        raw_place = len(self.places)
        for column, features in zip(encoding.used, encoding.inputs, strict=True):
            slots = dict(enumerate(features, encoding.spans[column.name].start))
            words = [slot for slot, feature in slots.items() if feature.word is not None]
            self.wires += [Wire(own_places[column.name], f.transforms, n) for n, f in slots.items() if f.word is None]
            if self.read.intersection(words):
                self.words[len(self.places)] = column
                self.wires += [Wire(place, slots[n].transforms, n) for place, n in enumerate(words, len(self.places))]
                self.places += range(raw_place, raw_place + len(words))
            raw_place += len(words)


def alike(wires: Sequence[Wire]) -> list[list[Wire]]:
    return [[wires[place] for place in group] for group in transforms.alike(wire.transforms for wire in wires)]


def rounded(values: ArrayLike, precision: str) -> NDArray[Any]:
    """The values in the export's precision, which must be able to hold them."""
    with np.errstate(over="ignore"):
        numbers = np.asarray(values, dtype=np.float64).astype(precision)
    if np.isinf(numbers).any():
        largest = np.nanmax(np.abs(np.asarray(values, dtype=np.float64)))
        raise OutputError(f"the model holds the number {largest:g}, which is too large for {precision}")
    return numbers


def in_float32(model: Model, rows: Array, remedy: str) -> Rounding:
    """Most of the loss is in the raw numbers: a date, as days since 1970, keeps only every third minute."""
    columns = [
        column.model_copy(update={"offset": float(np.float32(column.offset))}) if hasattr(column, "offset") else column
        for column in model.encoding.columns
    ]
    inputs = model.encoding.replace(columns=columns).inputs_of(rows.astype(np.float32).astype(float))
    return Rounding(inputs.astype(np.float32), model.plan, remedy)


def thresholds(encoding: Encoding, precision: str) -> NDArray[Any]:
    """For each target of labels, the output from which its last is predicted; NaN, which none reaches, if it has one.

    They are rounded up, so that an output which falls short of one in float64 does so in float32 too.
    """
    exact = np.array([target.threshold if len(target.labels or ()) > 1 else np.nan for target in encoding.targets])
    near = exact.astype(precision)
    return np.where(near < exact, np.nextafter(near, np.inf), near)


def without_repeats(table: NDArray[Any]) -> tuple[NDArray[Any], Index | None]:
    """The distinct rows and each row's number among them or, if that would save little, the table and None."""
    chosen, numbers = toolkit.distinct_rows(table.astype(np.float64))
    if len(chosen) > 1 and table[chosen].nbytes + 4 * len(table) > 0.75 * table.nbytes:
        return table, None
    return table[chosen], numbers


def spellings(column: CategoryColumn) -> dict[str, float]:
    """The texts that an export knows, with their raw numbers: each category, its usual variants, and the gaps."""
    variants = [
        variant
        for text in column.categories
        for variant in (text.lower(), text.upper(), text.capitalize(), *[f"{text}.0"] * text.lstrip("-").isdecimal())
    ]
    own = {text: float(number) for number, text in enumerate(column.categories)}
    known = {text: float(number) for text, number in zip(variants, column.number(variants), strict=True) if number >= 0}
    return known | own | dict.fromkeys(column.gaps, np.nan)


def picks_best(encoding: Encoding) -> bool:
    """Whether the largest output is the answer. Otherwise each label has a threshold, or the outputs are values."""
    return encoding.task in ("clustering", "classification") and not encoding.two_classes


def with_numbered_labels(model: Model) -> Model:
    """The model that a check exports, whose answers are those of `Encoding.decide`."""
    targets = [t.model_copy(update={"labels": t.labels and list(range(len(t.labels)))}) for t in model.encoding.targets]
    return model.replace(encoding=model.encoding.replace(targets=targets))

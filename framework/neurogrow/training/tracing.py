"""The trace: every row that the rule was shown, with the arithmetic that a student would do; or else the growth."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from neurogrow.arrays import Array
from neurogrow.components.hooks import Presentation, hookimpl
from neurogrow.components.registry import Registry
from neurogrow.errors import TrainingError
from neurogrow.model.model import Model
from neurogrow.network.network import Network
from neurogrow.notes import Note, Override, warn_of
from neurogrow.spec.checking import CheckedSpec
from neurogrow.tables.table import Table
from neurogrow.training.fitting import open_source, prepare, train
from neurogrow.training.growth_trace import GrowthTrace, Size, encoding_note, record_growth, source_names
from neurogrow.training.setup import Setup
from neurogrow.training.starting import outlined_network

if TYPE_CHECKING:
    import pandas as pd

FIGURES = {"sums": "sum", "outputs": "output", "targets": "target", "errors": "error", "deltas": "delta"}
"""The keys of a record that have a number for each neuron, and what one such number is called."""


@dataclass(frozen=True)
class Trace:
    """A record has `epoch`, `row`, `inputs`, the `FIGURES`, `weights`, and `pocket` where that changed.

    Epochs and rows count from 1. Weights are those after the row, by neuron and then by `bias` or source.
    """

    start: Mapping[str, Mapping[str, float]]
    records: Sequence[Mapping[str, Any]]
    model: Model
    notes: Sequence[Note]

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        place = pd.DataFrame(self.records, columns=["epoch", "row"])
        inputs = pd.DataFrame([record["inputs"] for record in self.records])
        return pd.concat([place, inputs, pd.DataFrame(list(map(_flat, self.records)))], axis=1)


def trace(
    source: Any, settings: Mapping[str, Any] | None = None, *, table: Any = None, plugins: Iterable[object] = ()
) -> "pd.DataFrame | GrowthTrace":
    """Train as `fit` does, and return an `Event` for each thing that grew or, if nothing grows, a line for each row.

    The lines are a DataFrame, with the columns `epoch`, `row` and the inputs; for a neuron y, `sum y`, `output y`,
    `target y`, `error y` and `delta y`; its new weights, such as `y.bias` and `y.x1`; and `pocket y.bias` and so on
    where the pocket changed.
    """
    traced = record_trace(*open_source(source, settings, Registry(plugins), table))
    warn_of(traced.notes, Override.as_setting)
    return traced if isinstance(traced, GrowthTrace) else traced.frame()


def record_trace(checked: CheckedSpec, table: Table | None = None) -> Trace | GrowthTrace:
    setup = prepare(checked, table)
    return record_growth(setup) if setup.recipe.strategy.grows else _record_rows(setup)


def _record_rows(setup: Setup) -> Trace:
    setup.recipe.registry.add(recorder := _Recorder())
    fit, shown = train(setup), recorder.shown
    if not shown:
        raise TrainingError(
            f"{setup.recipe.rule.name}, as it is set here, does not report rows one at a time, so there is nothing "
            "to trace; `fit --report` plots its learning curve"
        )
    network, task = outlined_network(setup), setup.task(setup.rows)
    if task.exact and not task.by_hand:
        task = task.consistent()
    features = setup.rows.encoding.features
    sources = {name: _weight_names(network, name, features) for name in network.neurons}
    levels = np.array([network[name].activation.levels for name in network.outputs]).T
    targets = levels[0] + task.targets * (levels[1] - levels[0]) if task.has_labels else task.targets
    rows = setup.row_numbers(task)

    def named(weights: Mapping[str, Array]) -> dict[str, dict[str, float]]:
        return {name: dict(zip(sources[name], each.tolist(), strict=False)) for name, each in weights.items()}

    def record(shown: Presentation) -> dict[str, Any]:
        wanted = dict(zip(network.outputs, targets[shown.row].tolist(), strict=True))
        wanted = {name: target for name, target in wanted.items() if name in shown.outputs}
        return {
            "epoch": shown.epoch,
            "row": int(rows[shown.row]),
            "inputs": dict(zip(features, task.inputs[shown.row].tolist(), strict=True)),
            "sums": dict(shown.sums),
            "outputs": dict(shown.outputs),
            "targets": wanted,
            "errors": {name: target - shown.outputs[name] for name, target in wanted.items()},
            **({"deltas": dict(shown.deltas)} if shown.deltas else {}),
            "weights": named(shown.after),
            **({"pocket": named(shown.pocket)} if shown.pocket else {}),
        }

    start: dict[str, Array] = {}
    for each in shown:
        start |= {name: weights for name, weights in each.before.items() if name not in start}
    notes = [*fit.notes, *encoding_note(setup)]
    return Trace(named(start), list(map(record, _side_by_side(shown, len(task)))), fit.model, notes)


class _Recorder:
    def __init__(self) -> None:
        self.shown: list[Presentation] = []
        self._size = Size("set fewer `rule.epochs`, or use fewer rows")

    @hookimpl
    def neurogrow_observe_row(self, presentation: Presentation) -> None:
        numbers = 25 + sum(map(len, presentation.after.values()))  # a row's other figures count as 25
        self._size.add(numbers, f"in epoch {presentation.epoch:,}")
        self.shown.append(presentation)


def _side_by_side(shown: Sequence[Presentation], rows: int) -> Sequence[Presentation]:
    """Units that were trained one by one, on rows in the same order, as a layer that learns together.

    A unit that has finished would go on as in its last epoch, if it changed nothing there.
    """
    by_unit: dict[tuple[str, ...], list[Presentation]] = {}
    for each in shown:
        by_unit.setdefault(tuple(each.after), []).append(each)
    longest = max(by_unit.values(), key=len)
    if len(by_unit) == 1:
        return shown
    for own in by_unit.values():
        if all(np.array_equal(each.before[name], each.after[name]) for each in own[-rows:] for name in each.after):
            own += own[-rows:] * ((len(longest) - len(own)) // rows)
        if [each.row for each in own] != [each.row for each in longest]:
            return shown
    keys = ("sums", "outputs", "before", "after", "pocket")

    def joined(parts: Sequence[Presentation]) -> dict[str, Any]:
        return {key: {name: value for part in parts for name, value in getattr(part, key).items()} for key in keys}

    together = zip(*by_unit.values(), strict=True)
    return [replace(lead, **joined(parts)) for lead, parts in zip(longest, together, strict=True)]


def _weight_names(network: Network, name: str, features: Sequence[str]) -> list[str]:
    sources = source_names(network, network[name].sources, features)
    return ["bias", *("bias (source)" if source == "bias" else source for source in sources)]


def _flat(record: Mapping[str, Any]) -> dict[str, float]:
    flat = {f"{word} {name}": value for key, word in FIGURES.items() for name, value in record.get(key, {}).items()}
    for key, prefix in ("weights", ""), ("pocket", "pocket "):
        for name, weights in record.get(key, {}).items():
            flat |= {f"{prefix}{name}.{source}": weight for source, weight in weights.items()}
    return flat

"""The trace: every row that the rule was shown, with the arithmetic that a student would do; or else the growth."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from neurogrow.arrays import Array
from neurogrow.components.hooks import Event, Presentation
from neurogrow.components.registry import Registry
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.errors import TrainingError, listing
from neurogrow.model.model import Model
from neurogrow.network.network import Network
from neurogrow.notes import Note, Override, warn_of
from neurogrow.spec.checking import CheckedSpec
from neurogrow.tables.table import Table
from neurogrow.text import html_table
from neurogrow.training.fitting import open_source, prepare, train
from neurogrow.training.setup import Setup
from neurogrow.training.starting import outlined_network

if TYPE_CHECKING:
    import pandas as pd

FIGURES = {"sums": "sum", "outputs": "output", "targets": "target", "errors": "error", "deltas": "delta"}
"""The keys of a record that have a number for each neuron, and what one such number is called."""
MAX_NUMBERS = 5_000_000
"""The most that a trace holds."""
FIRST_EVENTS, LAST_EVENTS, MAX_ITEMS = 40, 20, 16
"""What people are shown of a long trace, and of a long list in it."""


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


class GrowthTrace(list[Event]):
    """The events in order, with the `model` that they led to, and a sentence on their `ending`."""

    def __init__(self, events: Iterable[Event], model: Model, notes: Sequence[Note], ending: str) -> None:
        super().__init__(events)
        self.model, self.notes, self.ending = model, notes, ending

    def lines(self) -> Iterator[list[str]]:
        """For people: the step, the event, and each fact with its value. A long trace loses its middle."""
        step = None
        for place, event in enumerate(self):
            if FIRST_EVENTS <= place < len(self) - LAST_EVENTS:
                if place == FIRST_EVENTS:
                    yield ["…", "", "", f"{len(self) - FIRST_EVENTS - LAST_EVENTS:,} more events"]
                continue
            lead, step = [str(event.step) * (event.step != step), event.event], event.step
            for fact in list(_facts(event)) or [("", "")]:
                yield [*lead, *fact]
                lead = ["", ""]

    def _repr_html_(self) -> str:
        return html_table(["step", "event", "", ""], self.lines(), " ".join([*map(str, self.notes), self.ending]))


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
    return _record_growth(setup) if setup.recipe.strategy.grows else _record_rows(setup)


def _record_rows(setup: Setup) -> Trace:
    shown, numbers = list[Presentation](), 0

    def keep(presentation: Presentation) -> None:
        nonlocal numbers
        numbers += 25 + sum(map(len, presentation.after.values()))  # a row's other figures count as 25
        _check_length(numbers, f"in epoch {presentation.epoch:,}", "set fewer `rule.epochs`, or use fewer rows")
        shown.append(presentation)

    setup.recipe.registry.listen(neurogrow_observe_row=keep)
    fit = train(setup)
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
    targets = network.to_levels(task.targets) if task.has_labels else task.targets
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
    notes = [*fit.notes, *_encoding_note(setup)]
    return Trace(named(start), list(map(record, _side_by_side(shown, len(task)))), fit.model, notes)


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
    sources = _source_names(network, network[name].sources, features)
    return ["bias", *("bias (source)" if source == "bias" else source for source in sources)]


def _flat(record: Mapping[str, Any]) -> dict[str, float]:
    flat = {f"{word} {name}": value for key, word in FIGURES.items() for name, value in record.get(key, {}).items()}
    for key, prefix in ("weights", ""), ("pocket", "pocket "):
        for name, weights in record.get(key, {}).items():
            flat |= {f"{prefix}{name}.{source}": weight for source, weight in weights.items()}
    return flat


def _check_length(numbers: int, place: str, remedy: str) -> None:
    if numbers > MAX_NUMBERS:
        raise TrainingError(f"the trace is too long: it passed {MAX_NUMBERS:,} numbers {place}; {remedy}")


def _encoding_note(setup: Setup) -> list[Note]:
    """How the numbers in a trace differ from the table's."""
    encoding = setup.rows.encoding
    ways: dict[str, list[str]] = {}
    for column in encoding.used:
        if way := _encoded(column):
            ways.setdefault(way, []).append(column.name)
    told = [f"in {listing(names)}, {way}" for way, names in ways.items()]
    return [Note("method", f"The trace shows encoded inputs: {'; '.join(told[:MAX_ITEMS])}")] if told else []


def _encoded(column: NumberColumn | CategoryColumn) -> str:
    if isinstance(column, CategoryColumn):
        if column.signed:
            return f"{column.categories[0]!r} is −1 and {column.categories[-1]!r} is +1"
        return "each category has a number" if column.indexed else "each category is an input of 0 or 1"
    if column.two_valued:
        return f"{column.offset - column.scale:g} is −1 and {column.offset + column.scale:g} is +1"
    shift = f"{'−' if column.offset >= 0 else '+'} {abs(column.offset):g}"
    return f"x is (x {shift}) / {column.scale:g}" if (column.offset, column.scale) != (0, 1) else ""


def _source_names(network: Network, sources: Sequence[str], features: Sequence[str]) -> list[str]:
    """A name for each weight from these sources."""
    columns = {given: features[span] for given, span in network.spans(network.inputs)}
    return [column for source in sources for column in columns.get(source, [source])]


def _record_growth(setup: Setup) -> GrowthTrace:
    features, events, numbers = setup.rows.encoding.features, list[Event](), 0
    _check_length(len(setup.rows) * len(features), "in the table alone", "use fewer rows")

    def keep(event: Event) -> None:
        nonlocal events, numbers
        if events and event.step == 1 and (events[-1].step > 1 or "network_neurons" in events[-1]):
            events, numbers = [], 0  # growth starts again, within a smaller budget
        numbers += _size(event)
        _check_length(numbers, f"in step {event.step:,}", "set a lower `stop.max_neurons`, or use fewer rows")
        event.preview = None  # it would keep the strategy's arrays alive
        events.append(event)

    setup.recipe.registry.listen(neurogrow_observe_event=keep)
    fit = train(setup, explain=False)
    for event in events:
        names = _source_names(fit.model.network, event.get("sources", ()), features)
        if isinstance(weights := event.get("weights"), list) and len(weights) == len(names):
            event["weights"] = dict(zip(names, weights, strict=True))
            event.pop("sources", None)
    return GrowthTrace(events, fit.model, [*fit.notes, *_encoding_note(setup)], _ending(setup, fit.model))


def _ending(setup: Setup, model: Model) -> str:
    assert model.history is not None
    if not setup.sizing.holds_out:
        return f"Stopped: {model.history.stop_message}."
    run = "the first fold's run" if setup.recipe.strategy.finishes else "the final run, on all rows"
    return f"This was {run}. Held-out rows chose its size; that search stopped: {model.history.stop_message}."


def _size(value: Any) -> int:
    parts = value.values() if isinstance(value, Mapping) else value
    return sum(map(_size, parts)) if isinstance(value, Mapping | list) else 1


def _facts(event: Event) -> Iterator[tuple[str, str]]:
    """A list of mappings takes a line for each."""
    for key, value in event.items():
        if key not in ("step", "event"):
            several = isinstance(value, list) and value and isinstance(value[0], Mapping)
            for place, text in enumerate(_shortened(value) if several else [_worded(value)]):
                yield "" if place else key.replace("_", " "), text


def _shortened(items: Sequence[Any]) -> list[str]:
    return [*map(_worded, items[:MAX_ITEMS]), *[f"… {len(items):,} in all"] * (len(items) > MAX_ITEMS)]


def _worded(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(_shortened([f"{key}: {_worded(each)}" for key, each in value.items()]))
    if isinstance(value, list):
        return f"[{', '.join(_shortened(value))}]" if value else "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:z.4g}" if isinstance(value, float) else str(value)

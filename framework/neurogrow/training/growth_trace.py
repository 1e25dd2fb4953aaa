"""The growth trace: what a strategy did at each step, in its own terms."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from neurogrow.components.hooks import Event, hookimpl
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.errors import TrainingError, listing
from neurogrow.model.model import Model
from neurogrow.network.network import Network
from neurogrow.notes import Note
from neurogrow.text import html_table
from neurogrow.training.fitting import train
from neurogrow.training.setup import Setup

if TYPE_CHECKING:
    import pandas as pd

MAX_NUMBERS = 5_000_000
"""The most that a trace holds."""
FIRST_EVENTS, LAST_EVENTS, MAX_ITEMS = 40, 20, 16
"""What people are shown of a long trace, and of a long list in it."""


class GrowthTrace(list[Event]):
    """The events in order, with the `model` that they led to, and a sentence on their `ending`."""

    def __init__(self, events: Iterable[Event], model: Model, notes: Sequence[Note], ending: str) -> None:
        super().__init__(events)
        self.model, self.notes, self.ending = model, notes, ending

    def frame(self) -> "pd.DataFrame":
        """A line for each event and a column for each fact."""
        import pandas as pd

        return pd.DataFrame(map(dict, self), dtype=object)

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


class Size:
    """Counts the numbers in a trace, and ends a fit whose trace would be too long to hold."""

    def __init__(self, remedy: str) -> None:
        self._remedy, self._numbers = remedy, 0

    def add(self, numbers: int, place: str) -> None:
        self._numbers += numbers
        if self._numbers > MAX_NUMBERS:
            raise TrainingError(f"the trace is too long: it passed {MAX_NUMBERS:,} numbers {place}; {self._remedy}")


def encoding_note(setup: Setup) -> list[Note]:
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
    return f"x is (x − {column.offset:g}) / {column.scale:g}" if (column.offset, column.scale) != (0, 1) else ""


def source_names(network: Network, sources: Sequence[str], features: Sequence[str]) -> list[str]:
    """A name for each weight from these sources."""
    columns = {given: features[span] for given, span in network.spans(network.inputs)}
    return [column for source in sources for column in columns.get(source, [source])]


def record_growth(setup: Setup) -> GrowthTrace:
    features = setup.rows.encoding.features
    Size("use fewer rows").add(len(setup.rows) * len(features), "in the table alone")
    setup.recipe.registry.add(recorder := _Listener())
    model, notes, _ = train(setup, explain=False)
    for event in recorder.events:
        names = source_names(model.network, event.get("sources", ()), features)
        if isinstance(weights := event.get("weights"), list) and len(weights) == len(names):
            event["weights"] = dict(zip(names, weights, strict=True))
            event.pop("sources", None)
    return GrowthTrace(recorder.events, model, [*notes, *encoding_note(setup)], _ending(setup, model))


def _ending(setup: Setup, model: Model) -> str:
    assert model.history is not None
    if not setup.sizing.holds_out:
        return f"Stopped: {model.history.stop_message}."
    run = "the first fold's run" if setup.recipe.strategy.finishes else "the final run, on all rows"
    return f"This was {run}. Held-out rows chose its size; that search stopped: {model.history.stop_message}."


class _Listener:
    def __init__(self) -> None:
        self._begin()

    def _begin(self) -> None:
        self.events: list[Event] = []
        self._size = Size("set a lower `stop.max_neurons`, or use fewer rows")

    @hookimpl
    def neurogrow_observe_event(self, event: Event) -> None:
        if self.events and event.step == 1 and (self.events[-1].step > 1 or "network_neurons" in self.events[-1]):
            self._begin()  # growth starts again, within a smaller budget
        self._size.add(_size(event), f"in step {event.step:,}")
        event.preview = None  # it would keep the strategy's arrays alive
        self.events.append(event)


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

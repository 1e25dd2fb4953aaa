"""The growth trace: what a strategy did at each step, in its own terms."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from neurogrow.components.hooks import Event, hookimpl
from neurogrow.errors import TrainingError
from neurogrow.model.model import Model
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
    """The events in order, with the `model` that they led to."""

    def __init__(self, events: Iterable[Event], model: Model, notes: Sequence[Note]) -> None:
        super().__init__(events)
        self.model, self.notes = model, notes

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
        return html_table(["step", "event", "", ""], self.lines())


def record_growth(setup: Setup) -> GrowthTrace:
    if len(setup.rows) * len(setup.rows.encoding.features) > MAX_NUMBERS:
        raise TrainingError(f"the table is too large to trace: it has over {MAX_NUMBERS:,} numbers; use fewer rows")
    setup.recipe.registry.add(recorder := _Listener())
    model, notes, _ = train(setup, explain=False)
    return GrowthTrace(recorder.events, model, notes)


class _Listener:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self._numbers = 0

    @hookimpl
    def neurogrow_observe_event(self, event: Event) -> None:
        if self.events and event.step == 1 and (self.events[-1].step > 1 or "network_neurons" in self.events[-1]):
            self.events, self._numbers = [], 0  # growth starts again, within a smaller budget
        self._numbers += _size(event)
        if self._numbers > MAX_NUMBERS:
            raise TrainingError(
                f"the trace is too long: it passed {MAX_NUMBERS:,} numbers in step {event.step:,}; "
                "set a lower `stop.max_neurons`, or use fewer rows"
            )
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


def _shortened(items: list[Any]) -> list[str]:
    return [*map(_worded, items[:MAX_ITEMS]), *[f"… {len(items):,} in all"] * (len(items) > MAX_ITEMS)]


def _worded(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{key} {_worded(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(_shortened(value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:z.4g}" if isinstance(value, float) else str(value)

"""Filming a fit: the lines as a rule learns, or the regions as a network grows."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from neurogrow.components.hooks import Epoch, Event, Presentation, hookimpl
from neurogrow.components.registry import Registry
from neurogrow.errors import DataError, OutputError
from neurogrow.model.loading import model_at
from neurogrow.model.model import Model
from neurogrow.network.neuron import Neuron
from neurogrow.notes import Override, warn_of
from neurogrow.text import count
from neurogrow.training.fitting import open_source, prepare, train
from neurogrow.training.setup import Setup
from neurogrow.training.starting import outlined_network
from neurogrow.views.decision_regions import can_map
from neurogrow.views.film import Film, FilmFrame

T = TypeVar("T")

MAX_FRAMES = 48
SPACING = 1.15
"""Learning slows down, so each epoch that is filmed is at least this many times the last."""
MAX_PREVIEWED_ROWS = 5000
"""Listening for a strategy's previews costs a trace, so a longer table is filmed only step by step."""


def animate(
    source: Any,
    path: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    table: Any = None,
    plugins: Iterable[object] = (),
) -> Model | Film:
    """Train as `fit` does, on two inputs or a curve of one, and write the learning or the growth as a GIF.

    It returns the model or, with no path, the film, which plays in a notebook.
    """
    recorder = Recorder(path)
    checked, given = open_source(source, settings, Registry(plugins), table)
    recorder.start(setup := prepare(checked, given))
    result = train(setup)
    warn_of(result.notes, Override.as_setting)
    film = recorder.finish(result.model)
    if path is None:
        return film
    film.save(path)
    return result.model


class _Shot(NamedTuple):
    """The neurons that have changed. `row` is the one that changed them."""

    caption: str
    epoch: float
    neurons: Mapping[str, Neuron]
    row: int | None = None


class Recorder:
    """`start` it once the fit is set up, and `finish` when the model is there."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        if path is not None and Path(path).suffix.lower() != ".gif":
            raise OutputError(f"{path}: an animation is a .gif file")
        self._epochs, self._previews = _Epochs(), _Previews()
        self._rows: _Corrections | None = None

    def start(self, setup: Setup) -> None:
        if not can_map(encoding := setup.rows.encoding) or not encoding.targets:
            raise DataError(
                "an animation needs a target and two columns of numbers, or one for regression; "
                f"this table gives {count(len(encoding.features), 'input')} "
                f"and {count(len(encoding.targets), 'target')}"
            )
        self._setup, recipe = setup, setup.recipe
        if recipe.strategy.grows and len(setup.rows) <= MAX_PREVIEWED_ROWS:
            recipe.registry.add(self._previews)
        if not recipe.strategy.grows:
            self._network = outlined_network(setup)
            recipe.registry.add(self._epochs)
            if recipe.units == "threshold" and setup.task(setup.rows).by_hand and len(setup.rows) <= MAX_FRAMES:
                self._rows = _Corrections(self._network.neurons)
                recipe.registry.add(self._rows)

    def finish(self, model: Model) -> Film:
        frames = self._growth(model) if self._setup.recipe.strategy.grows else self._learning(model)
        return Film(frames, model, self._setup.rows.table)

    def _growth(self, model: Model) -> list[FilmFrame]:
        assert model.history is not None
        if self._previews.events:
            return self._within_steps(model)
        steps = model.history.steps if model.history.search else model.history.steps[: model.history.chosen + 1]
        earlier = steps if model.history.refinements else steps[:-1]
        saved = _evenly([number for number, step in enumerate(earlier) if step.network])
        models = {number + 1: model_at(model, earlier[number]) for number in saved} | {len(earlier) + 1: model}
        return [FilmFrame(each, _size(each), number) for number, each in models.items()]

    def _within_steps(self, model: Model) -> list[FilmFrame]:
        """The first events change the most, so the frames thin out."""
        events, frames = self._previews.events, []
        for number in np.unique(np.geomspace(1, len(events), MAX_FRAMES // 2).round().astype(int)).tolist():
            event = events[number - 1]
            assert event.preview is not None
            shown = Model(event.preview(), model.encoding)
            frames.append(FilmFrame(shown, f"{event.event.capitalize()} {number:,}: {_size(shown)}", number))
        return [*frames, FilmFrame(model, f"Finished: {_size(model)}", len(events) + 1)]

    def _learning(self, model: Model) -> list[FilmFrame]:
        shots = (self._rows and self._rows.shots) or [shot for own in self._epochs.shots.values() for shot in own]
        frames, neurons = [], dict(self._network.neurons)
        kept = set(_evenly(list(range(len(shots)))))
        for number, shot in enumerate(shots):
            neurons |= shot.neurons
            if number in kept:
                network = self._network.copy()
                network.edit(neurons)
                frames.append(FilmFrame(Model(network, model.encoding), shot.caption, shot.epoch, shot.row))
        last = model.history.learning_curve[-1][0] if model.history and model.history.learning_curve else 0
        return [*frames, FilmFrame(model, f"After {count(round(last), 'epoch')}" if last else "Trained", last)]


class _Previews:
    def __init__(self) -> None:
        self.events: list[Event] = []

    @hookimpl
    def neurogrow_observe_event(self, event: Event) -> None:
        if event.preview:
            self.events.append(event)


class _Epochs:
    """Keeps some epochs of each unit's last training, which is the one on all rows."""

    def __init__(self) -> None:
        self.shots: dict[str | None, list[_Shot]] = {}

    @hookimpl
    def neurogrow_observe_epoch(self, epoch: Epoch) -> None:
        shots = self.shots.setdefault(epoch.unit, [])
        if shots and epoch.number <= shots[-1].epoch:
            shots.clear()
        if not shots or epoch.number >= SPACING * shots[-1].epoch:
            shots.append(_Shot(f"Epoch {epoch.number:,.0f}", epoch.number, epoch.neurons))


class _Corrections:
    """Keeps a threshold unit's first weights, and its first corrections."""

    def __init__(self, neurons: Mapping[str, Neuron]) -> None:
        self.shots: list[_Shot] = []
        self._neurons, self._seen = neurons, set[str]()

    @hookimpl
    def neurogrow_observe_row(self, presentation: Presentation) -> None:
        ((name, after),), epoch, row = presentation.after.items(), presentation.epoch, presentation.row
        before = presentation.before[name]
        if name not in self._seen:
            self._seen.add(name)
            self.shots.append(_Shot("Start", 0, self._with(name, before)))
        if len(self.shots) < MAX_FRAMES * len(self._seen) and not np.array_equal(before, after):
            self.shots.append(_Shot(f"Epoch {epoch}: row {row + 1} was wrong", epoch, self._with(name, after), row))

    def _with(self, name: str, weights: Any) -> dict[str, Neuron]:
        return {name: replace(self._neurons[name], weights=weights[1:], bias=weights[0])}


def _evenly(items: list[T]) -> list[T]:
    places = np.linspace(0, len(items) - 1, min(len(items), MAX_FRAMES)).round().astype(int)
    return [items[place] for place in places]


def _size(model: Model) -> str:
    patches = model.network.n_patches
    return count(model.network.n_neurons, "neuron") + (f", with {count(patches, 'patch')}" if patches else "")
